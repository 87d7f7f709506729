"""The order, and models of how sequences start.

`read_model(reader, shape, order)` gives a function from a stream and a past to the next symbol.
"""

from reference.reader import Stream
from reference.shape import Shape


def decode(reader, shape, read_model, any_depth=False):
    return read(reader, shape, read_model, any_depth)()


def read(reader, shape, read_model, any_depth=False):
    """Read part one, and give the function that reads part two."""
    word = reader.gamma()
    assert word <= 127
    if word <= 65:
        models = [(read_model(reader, shape, word - 1), shape.lengths)]
    else:
        p, models = word - 65, []
        assert max(shape.lengths) > p
        for j in range(p + 1):
            order = reader.gamma() - 1
            assert order <= j if any_depth else order == j
            goals = shape.lengths if j == p else [(j + 1) * (n > j) for n in shape.lengths]
            own = shape if j == p else Shape(shape.m, [goal for goal in goals if goal])
            models.append((read_model(reader, own, order), goals))
    return lambda: read_data(reader, shape, models)


def read_data(reader, shape, models):
    sequences = [[] for _ in shape.lengths]
    for symbol, goals in models:
        stream = Stream(reader)
        for past, goal in zip(sequences, goals, strict=True):
            while len(past) < goal:
                past.append(symbol(stream, past))
        stream.end()
    return [value for sequence in sequences for value in sequence]
