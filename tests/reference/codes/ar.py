from math import isqrt

from reference.codes.poly import curve, read_residuals
from reference.layout import signed


def decode(reader, shape):
    extend = recurrence(reader, shape.n - 1, reader.uint(9))
    y = [signed(reader.natural())]
    extend(y)
    return y


def scaled(reader, r):
    return reader.natural() * 2**r + reader.uint(r)


def recurrence(reader, n, usual):
    """Read a model, and give the function that reads its stream onto the end of a list."""
    walks, longer, size = reader.uint(1), reader.uint(1), n.bit_length()
    k = usual + signed(reader.gamma() - 1) * (1 + isqrt(800 // max(n, 1)))
    e = reader.gamma() - 1
    terms = [signed(scaled(reader, max(size // 2 - 1, 0))) for _ in range(1 - walks + longer)]
    count = reader.gamma() - 1
    q, lag, a = reader.uint(4) if count else 0, 0, {}
    for _ in range(count):
        lag += reader.gamma()
        a[lag] = signed(scaled(reader, q))
    assert (
        0 <= k <= 511
        and e <= 32
        and count <= 32
        and lag <= 4096
        and sum(map(abs, a.values())) <= 64 * 2**q
    )
    precision = max((k - 4 * size - 20) // 8, -2 if len(terms) == 2 else 0)

    def extend(y):
        before = y[-1]

        def base(t):
            return y[max(t - 1, 0)] if walks else before

        trend = curve(terms or [0], precision, range(n)) if n else []
        for f, residual in zip(trend, read_residuals(reader, n, k, e), strict=True):
            t = len(y)
            total = sum(a[lag] * (y[max(t - lag, 0)] - base(t - lag)) for lag in a)
            y.append(base(t) + (2**q // 2 + total) // 2**q + f + residual)
        assert max(map(abs, y[-n - 1 :])) <= 2**54

    return extend
