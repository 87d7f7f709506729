from reference.layout import numbers_in

SETTINGS, LAYOUT = 0, 1


def columns(side, parts):
    return []


def join(side, parts, columns):
    listed, parts, out = numbers_in(side.layout[0]), [list(part) for part in parts], []
    assert len(listed) % 2 == 0
    for part, length in zip(listed[::2], listed[1::2], strict=True):
        assert length <= len(parts[part])
        out += parts[part][:length]
        del parts[part][:length]
    assert not any(parts)
    return out
