from collections import defaultdict
from itertools import accumulate

from reference import starts
from reference.reader import TOTAL


def decode(reader, shape):
    return starts.decode(reader, shape, read_model)


def read_model(reader, shape, k):
    assert shape.n <= 2**31
    m = shape.m
    digits = next(d for d in range(9) if 4**d >= m)
    weights, nodes = defaultdict(lambda: [1] * m), set()

    def symbol(stream, past):
        if len(past) < k:
            return stream.uniform(m)
        context = tuple(past[len(past) - k :])
        row = weights[context]
        if (total := sum(row)) <= TOTAL:
            v = stream.symbol([0] + [below * TOTAL // total for below in accumulate(row)])
        else:
            v = stream.weighted(row)
        row[v] += 2
        nodes.update((context, j, v // 4**j) for j in range(1, digits + 1))
        assert len(nodes) <= 2**23
        return v

    return symbol
