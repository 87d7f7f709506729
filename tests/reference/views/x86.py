SETTINGS, LAYOUT = 0, 4
DATA_OPCODES = bytes.fromhex("10 11 28 39 3B 6F 80 83 89 8B 8D C6 C7 FF")


def join(rest, aside):
    choices, calls, data, jumps = map(list, aside.layout)
    out, a = [], 0
    for b in rest:
        out.append(b)
        source = None
        if b == 0xE8:
            source = calls
        elif b == 0xE9 or (a == 0x0F and 0x80 <= b <= 0x8F):
            source = jumps
        elif a in DATA_OPCODES and b in range(0x05, 0x3E, 8):
            source = data
        a = b
        if source is not None and choices.pop(0):
            address = int.from_bytes([source.pop(0) for _ in range(4)], "big")
            address -= 0 if source is jumps else len(out)
            out += (address % 2**32).to_bytes(4, "little")
            a = 0
    assert not (choices or calls or data or jumps)
    return out
