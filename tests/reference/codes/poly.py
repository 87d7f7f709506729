from reference.layout import signed
from reference.reader import Stream, bounds_of


def decode(reader, shape):
    degree, p = reader.gamma() - 1, signed(reader.natural())
    c = [signed(reader.natural())]
    width = reader.uint(6) if degree else 0
    c += [signed(reader.uint(width)) for _ in range(degree)]
    k, e = reader.uint(9), reader.gamma() - 1
    assert degree <= 24 and p >= -24 and e <= 32
    residuals = read_residuals(reader, len(shape.x), k, e)
    return [f + residual for f, residual in zip(curve(c, p, shape.x), residuals, strict=True)]


def read_residuals(reader, n, k, e):
    b, weights = normal(k)
    bounds = bounds_of([*weights, max(sum(weights) // 2 ** (e - 1), 1) if e else 0])
    stream, values = Stream(reader), []
    for _ in range(n):
        symbol = stream.symbol(bounds)
        if symbol < len(weights):
            values.append(signed(symbol) * 2**b + plain_bits(stream, b) - 2**b // 2)
        else:
            length = stream.uniform(63)
            values.append(signed(2**length + plain_bits(stream, length)))
    stream.end()
    return values


def curve(c, p, xs):
    size = max(abs(c_j) for c_j in c).bit_length()
    assert size + max(p, 0) <= 56
    g, smallest, span = min(24, 56 - size - p), min(xs), max(xs) - min(xs)
    z = span.bit_length()
    for x in xs:
        t = times((2 * (x - smallest) - span) * 2 ** (60 - z), 2 ** (60 + z) // span) if span else 0
        chebyshev = [2**60, t]
        while len(chebyshev) < len(c):
            chebyshev.append(2 * times(t, chebyshev[-1]) - chebyshev[-2])
        total = sum(times(c_j * 2 ** (g + p), chebyshev[j]) for j, c_j in enumerate(c))
        yield (2**g // 2 + total) // 2**g


def times(a, b):
    return a * b // 2**60


def normal(k):
    b = max(k - 73, 0) // 8
    h = k - 8 * b
    v = h if h < 4 else (4 + h % 4) * 2 ** (h // 4 - 1)
    r = r_0 = 2**30 * v // (v + 1024)
    weights = [2**30]
    while weights[-1] * r // 2**30:
        weights += [weights[-1] * r // 2**30] * 2
        r = r * (r_0**2 // 2**30) // 2**30
    return b, weights


def plain_bits(stream, length):
    u = 0
    for group in [16] * (length // 16) + [length % 16]:
        u = u * 2**group + stream.uniform(2**group)
    return u
