from itertools import product

from reference.reader import Stream, bounds_of


def decode(reader, shape):
    k = reader.gamma() - 1
    assert k <= 64 and shape.m ** (k + 1) <= 2**26
    bounds = {}
    for context in product(range(shape.m), repeat=k):
        weights = [reader.uint(shape.n.bit_length()) for _ in range(shape.m - 1)]
        assert sum(weights) <= shape.n
        bounds[context] = bounds_of([*weights, shape.n - sum(weights)])

    stream, values = Stream(reader), []
    for length in shape.lengths:
        for i in range(length):
            context = tuple(values[len(values) - k :])
            values.append(stream.uniform(shape.m) if i < k else stream.symbol(bounds[context]))
    stream.end()
    return values
