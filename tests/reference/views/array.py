from io import BytesIO

from reference.layout import numbers_in
from reference.units import Units, float_bits

SETTINGS, LAYOUT = 6, 1


def fields_of(side):
    width, kind, big_endian, count, rows, header = side.settings
    assert width <= 3 and kind <= 2 and big_endian <= 1 and (kind, width) != (2, 0)
    assert count <= 64 and max(rows, header) <= 2**28
    listed = numbers_in(side.layout[0])
    assert all(number < 2**62 for number in listed)
    fields = [
        (*divmod(listed.pop(0), 2), Units(listed, 2**width * (kind == 2))) for _ in range(count)
    ]
    assert not listed
    return fields


def columns(side, parts):
    declared, rows = [], side.settings[4]
    for e, filled, units in fields_of(side):
        own_rows = (len(declared), {0: 1}) if e and not filled else rows
        declared += [(e + 1, rows)] * (e > 0) + units.columns(own_rows)
    return declared


def join(side, parts, columns):
    width, kind, big_endian, _, rows, header_size = side.settings
    (part,), size, fields = parts, 2**width, fields_of(side)
    assert len(part) >= header_size + size * sum(e for e, _, _ in fields)
    rest, values = BytesIO(part), map(columns.values, range(len(columns.declared)))

    def element(number):
        bits = float_bits(number, 8 * size) if kind == 2 else number % 256**size
        return bits.to_bytes(size, "big" if big_endian else "little")

    header, by_field = rest.read(header_size), []
    for e, filled, units in fields:
        exceptions = [rest.read(size) for _ in range(e)]
        marks = next(values) if e else [0] * rows
        numbers, elements = iter(units.numbers(values)), []
        for mark in marks:
            number = next(numbers) if filled or not mark else None
            elements.append(exceptions[mark - 1] if mark else element(number))
        by_field.append(elements)
    return header + b"".join(map(b"".join, zip(*by_field, strict=True))) + rest.read()
