from math import isqrt

from reference.layout import signed
from reference.reader import Stream, bounds_of


def decode(reader, shape):
    is_binned, order, m, sizes = not 0 < shape.m <= 65536, 0, shape.m, [shape.n]
    if is_binned:
        low, m, shift = signed(reader.natural()), reader.natural() + 1, reader.natural()
        assert m <= 1024 and shift <= 62
    elif not shape.columns and (order := reader.uint(1)):
        sizes = [3 * 2 ** reader.natural() // 4 for _ in range(m + 1)]
    rows, count = rows_of(shape)
    holder = shape.columns or shape
    if not reader.uint(1):
        shares, beliefs = [2**30], {}
    else:
        if not hasattr(holder, "classes"):
            classes = reader.gamma() + 1
            assert classes <= 64 and classes * count <= 2**26
            holder.classes = table(reader, count, classes), {}
        shares, beliefs = holder.classes
    assert len(shares) * len(sizes) * m <= 2**20
    read = normal if is_binned and m > 8 else table
    bounds = [
        [bounds_of(read(reader, size * share // 2**30, m) + [1] * is_binned) for size in sizes]
        for share in shares
    ]

    stream, tokens = Stream(reader), []
    for i, row in enumerate(rows):
        context = tokens[-1] if order and i and rows[i - 1] == row else -1
        belief, own = beliefs.get(row, shares), [of_class[context] for of_class in bounds]
        sums = [sum(map(int.__mul__, belief, starts)) for starts in zip(*own, strict=True)]
        tokens.append(t := stream.symbol([total // sum(belief) for total in sums]))
        digits = (sums[t + 1] - sums[t]).bit_length()
        products = (b * (c[t + 1] - c[t]) for b, c in zip(belief, own, strict=True))
        beliefs[row] = [product * 2**30 // 2**digits | 1 for product in products]
    stream.end()
    if not is_binned:
        return tokens
    offsets = plain(reader, sum(t < m for t in tokens), shift)
    escaped = plain(reader, tokens.count(m), 64)
    values = [low + (t * 2**shift + next(offsets) if t < m else next(escaped)) for t in tokens]
    return [(value + 2**63) % 2**64 - 2**63 for value in values]


def rows_of(shape):
    if shape.columns:
        counts = [rows for _, rows in shape.columns.declared if isinstance(rows, int)]
        return shape.columns.records(shape.index), max(counts)
    if not shape.m:
        return list(range(shape.n)), shape.n
    return [j for j, length in enumerate(shape.lengths) for _ in range(length)], len(shape.lengths)


def choice(reader, count):
    width = count.bit_length() - 1
    short, first = 2 ** (width + 1) - count, reader.uint(width)
    return first if first < short else 2 * first + reader.uint(1) - short


def table(reader, size, m, mass=2**30):
    steps = isqrt(3 * size * mass // 2**32)
    if m == 1 or steps == 0:
        return [mass // m + 1] * m
    a, b = 4 * choice(reader, steps + 1) + 1, 4 * steps + 2
    left = mass * a**2 * (3 * b - 2 * a) // b**3
    return table(reader, size, m // 2, left) + table(reader, size, m - m // 2, mass - left)


def normal(reader, size, m):
    r = max(isqrt(size // 3), 1)
    e = 512 * choice(reader, (m.bit_length() + 2) * r // 2 + 1) // r
    s = (256 + e % 256) * 2 ** (e // 256) // 4
    places = 256 * m * r // (2 * s) + 1
    centre = 256 * m * (2 * choice(reader, places) + 1) // (2 * places) - 128
    heights, ratio = [2**40], 8191 * 2**40 // 8192
    while heights[-1] >= 2**14:
        heights.append(heights[-1] * ratio // 2**40)
        ratio = ratio * 8191**2 // 8192**2
    distances = ((64 * abs(256 * b - centre) + s // 2) // s for b in range(m))
    return [1 + (heights[d] // 2**14 if d < len(heights) else 0) for d in distances]


def plain(reader, count, width):
    numbers = [0] * count
    for at in range(0, width, 31):
        numbers = [number + (reader.uint(min(width - at, 31)) << at) for number in numbers]
    return iter(numbers)
