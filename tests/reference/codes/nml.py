from itertools import accumulate

from reference.reader import TOTAL, Stream
from reference.reals import floor, over, plus, real, times


def decode(reader, shape):
    n, m = shape.n, shape.m
    if m == 1:
        return [0] * n
    assert n <= 2**20 if m == 2 else n <= 2**16 and m * n <= 2**24
    stream, t, counts = Stream(reader), table(m, n), []
    for s in range(m - 1):
        r = n - sum(counts)
        counts.append(count(stream, [times(t[c][1], t[r - c][m - 1 - s]) for c in range(r + 1)]))
    counts.append(n - sum(counts))
    values = []
    for left in range(n, 0, -1):
        values.append(stream.symbol([0] + [below * TOTAL // left for below in accumulate(counts)]))
        counts[values[-1]] -= 1
    stream.end()
    return values


def table(m, n):
    """table[r][j] = T(j, r)."""
    columns, factorial = [[real(1)] * m], real(1)
    for r in range(1, n + 1):
        factorial = times(factorial, real(r))
        power, square = real(1), real(r)
        for digit in reversed(f"{r:b}"):
            power = times(power, square) if digit == "1" else power
            square = times(square, square)
        t = [None, over(power, factorial)]
        if m > 2:
            terms = [2**40]
            while terms[-1]:
                terms.append(terms[-1] * (r - len(terms) + 1) // r)
            t.append(times(t[1], real(sum(terms), 2**40)))
        for j in range(1, m - 2):
            t.append(plus(t[j + 1], over(times(t[j], real(r)), real(j))))
        columns.append(t)
    return columns


def mass(weights):
    unit = max(weights)[0]
    return real(sum(floor(weight, -unit) for weight in weights), 1, unit)


def count(stream, weights):
    low, high = 0, len(weights)
    while high - low > 1:
        middle = (low + high) // 2
        a, b = mass(weights[low:middle]), mass(weights[middle:high])
        p = over(min(a, b), plus(a, b))
        f = floor(p, 24) + 1
        rare = stream.symbol([0, f, TOTAL]) == 0
        low, high = (middle, high) if rare == (b < a) else (low, middle)
        while rare and f < 2**12:
            p = over(p, real(f, TOTAL))
            f = min(floor(p, 24) + 1, TOTAL)
            stream.narrow(0, f)
    return low
