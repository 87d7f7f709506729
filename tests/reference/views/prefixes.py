SETTINGS, LAYOUT = 1, 0


def join(rest, aside):
    (counting,) = aside.settings
    assert counting <= 2
    if counting == 0:
        return rest
    rest, out, line = bytes(rest), b"", b""
    while rest:
        kept = rest[0] if counting == 1 else 0 if rest[0] == 255 else len(line) - rest[0]
        assert 0 <= kept <= len(line)
        new, line_feed, rest = rest[1:].partition(b"\n")
        line = line[:kept] + new
        out += line + line_feed
    return list(out)
