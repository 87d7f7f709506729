SETTINGS, LAYOUT = 0, 1


def join(rest, aside):
    (planes,) = aside.layout
    assert len(planes) % 12 == 0
    count, out = len(planes) // 12, []
    for i in range(count):
        copy = planes[i::count]
        kept, length, distance = (int.from_bytes(copy[j : j + 4], "big") for j in (0, 4, 8))
        assert kept <= len(rest)
        out += rest[:kept]
        rest = rest[kept:]
        assert 1 <= distance <= len(out)
        for _ in range(length):
            out.append(out[-distance])
    return [*out, *rest]
