from itertools import product

from reference import starts
from reference.reader import bounds_of


def decode(reader, shape):
    return starts.decode(reader, shape, read_model)


def read_model(reader, shape, k):
    assert shape.m ** (k + 1) <= 2**26
    bounds = {}
    for context in product(range(shape.m), repeat=k):
        weights = [reader.uint(shape.n.bit_length()) for _ in range(shape.m - 1)]
        assert sum(weights) <= shape.n
        bounds[context] = bounds_of([*weights, shape.n - sum(weights)])

    def symbol(stream, past):
        if len(past) < k:
            return stream.uniform(shape.m)
        return stream.symbol(bounds[tuple(past[len(past) - k :])])

    return symbol
