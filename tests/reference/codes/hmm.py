from itertools import pairwise

from reference.codes.poly import normal
from reference.layout import signed
from reference.reader import Stream, bounds_of


def decode(reader, shape):
    k, cells, lowest, b, emission = reader.gamma(), shape.m, 0, 0, row
    if not shape.m:
        emission = poisson if reader.uint(1) else bell
        cells, lowest, b = reader.natural() + 1, signed(reader.natural()), reader.natural()
    assert k <= 16 and shape.m <= 256 and cells <= 2**14
    assert max(-lowest, lowest + cells) * 2**b <= 2**56
    moves = [row(reader, k) if k > 1 else [1] for _ in range(k + reader.uint(1))] + [[1] * k]
    sizes = [[high - low for low, high in pairwise(bounds_of(weights))] for weights in moves]
    bounds = [bounds_of([max(w, 1) for w in emission(reader, cells)]) for _ in range(k)]

    lows = [0] * shape.n
    for shift in range(0, b, 24):
        lows = [u + reader.uint(min(b - shift, 24)) * 2**shift for u in lows]
    stream, found = Stream(reader), []
    for length in shape.lengths:
        p = sizes[k]
        for _ in range(length):
            c = stream.symbol(Mixture(p, bounds))
            a = [p[s] * (bounds[s][c + 1] - bounds[s][c]) for s in range(k)]
            a = [a_s * 2**30 // 2 ** sum(a).bit_length() for a_s in a]
            p = [1 + sum(a[s] * sizes[s][j] for s in range(k)) // 2**30 for j in range(k)]
            found.append(c)
    stream.end()
    return [(lowest + c) * 2**b + u for c, u in zip(found, lows, strict=True)]


class Mixture:
    """A list of bounds, each worked out when it is asked for."""

    def __init__(self, p, bounds):
        self.p, self.bounds = p, bounds

    def __len__(self):
        return len(self.bounds[0])

    def __getitem__(self, c):
        return sum(p_s * own[c] for p_s, own in zip(self.p, self.bounds, strict=True)) // sum(
            self.p
        )


def row(reader, c):
    w = reader.uint(4)
    r, likeliest = w + 1 - reader.gamma(), reader.uint((c - 1).bit_length())
    assert w <= 12 and r >= 0 and likeliest < c
    roots = [
        2**w if place == likeliest else (reader.gamma() - 1) * 2**r + reader.uint(r)
        for place in range(c)
    ]
    assert max(roots) == 2**w
    return [64 * root**2 + 1 for root in roots]


def bell(reader, cells):
    centre = reader.uint((cells - 1).bit_length())
    g, weights = normal(reader.uint(7))
    assert centre < cells
    by_bin = {signed(place): weight for place, weight in enumerate(weights)}
    return [by_bin.get((c - centre + 2**g // 2) // 2**g, 0) // 16 for c in range(cells)]


def poisson(reader, cells):
    square = reader.uint(((64 * cells).bit_length() + 1) // 2) ** 2
    mode, weights = min(square // 64, cells - 1), [2**30]
    for c in range(mode + 1, cells):
        weights.append(weights[-1] * square // (64 * c))
    for c in range(mode, 0, -1):
        weights.insert(0, weights[0] * 64 * c // square)
    return weights
