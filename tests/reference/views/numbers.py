from itertools import accumulate

from reference.layout import groups_in, interleave, numbers_in, signed
from reference.shape import Shape

SETTINGS, LAYOUT, SENDS_ALPHABET = 8, 6, False


def padded(string, count):
    numbers = numbers_in(string)
    assert len(numbers) <= count
    return numbers + [0] * (count - len(numbers))


def shape(n, aside):
    string, planes = aside.layout[2:4]
    b, stepped = divmod([*numbers_in(string), 0][0], 2)
    _, centre, first, *high_parts = padded(string, 3 + n - stepped)
    plane_size = (len(high_parts) + 7) // 8
    assert 1 <= n <= 2**24 and b <= 56 and len(planes) == b * plane_size
    x = []
    for i, high in enumerate(high_parts):
        low = sum((planes[j * plane_size + i // 8] >> 7 - i % 8 & 1) << j for j in range(b))
        x.append(signed(high * 2**b + low) + signed(centre))
    return Shape(0, [n], list(accumulate(x, initial=signed(first))) if stepped else x)


def join(values, aside):
    reading, x_column, y_column = aside.settings[0], aside.settings[1:4], aside.settings[4:7]
    numbers = []
    for x, y in zip(shape(len(values), aside).x, values, strict=True):
        assert reading < 20 and max(abs(x), abs(y)) <= 10**16
        numbers += [(x, x_column)] * (reading % 2) + [(y, y_column)]
    styles, spare = padded(aside.layout[4], len(numbers)), iter(aside.layout[5])
    items = [
        numeral(v, signed(s), f, style ^ usual, ".,"[reading // 2 % 2], spare).encode("latin-1")
        for (v, (s, f, usual)), style in zip(numbers, styles, strict=True)
    ]
    assert next(spare, None) is None
    return interleave(items, groups_in(*aside.layout[:2]))


def numeral(v, s, f, style, point, spare):
    def field(low, count=1):
        return style >> low & 2**count - 1

    digits = str(abs(v))
    highest = len(digits) - 1 - s if v else 0
    lowest = len(digits) - len(digits.rstrip("0")) - s
    e = highest + signed(field(22, 14)) if field(17, 2) else 0
    w = (max(highest - e + 1, 1) if v else 1) + signed(field(10, 7))
    d = (max(e - lowest, f) if v else f) + signed(field(0, 7))
    assert 0 <= w <= 48 and 0 <= d <= 48

    places = range(e + w - 1, e - d - 1, -1)
    fine = {place: chr(next(spare)) for place in places if place < -s}
    u = abs(v) - (v != 0 and fine.get(-s - 1, "0") >= "5")
    shown = "".join(fine[p] if p < -s else str(u // 10 ** (p + s) % 10) for p in places)
    text = "-" if v < 0 or field(8) else "+" * field(7)
    text += shown[:w] + point * (d > 0 or field(9)) + shown[w:]
    if count := field(17, 2):
        text += "eE"[field(19)] + ("-" if e < 0 or field(21) else "" if field(20) else "+")
        text += f"{abs(e):03}"[-count:]
    return text
