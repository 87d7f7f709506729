from functools import partial
from itertools import accumulate, pairwise

from reference import starts
from reference.codes import kt, stored, tree
from reference.codes.ar import recurrence, scaled
from reference.layout import signed
from reference.shape import Shape


def decode(reader, shape):
    count = reader.gamma()
    lengths = [1 + scaled(reader, (shape.n // count).bit_length()) for _ in range(count - 1)]
    assert sum(lengths) < shape.n
    spans = list(pairwise([0, *accumulate(lengths), shape.n]))
    if shape.m:
        parts = [chain(reader, shape, first, stop) for first, stop in spans]
        return [symbol for read_data in parts for symbol in read_data()]
    usual = reader.uint(9)
    parts = [recurrence(reader, stop - max(first, 1), usual) for first, stop in spans]
    y = [signed(reader.natural())]
    for extend in parts:
        extend(y)
    return y


def chain(reader, shape, first, stop):
    ends = [end for end in accumulate(shape.lengths) if first < end < stop]
    own = Shape(shape.m, [b - a for a, b in pairwise([first, *ends, stop])])
    return [
        lambda: partial(stored.decode, reader, own),
        lambda: starts.read(reader, own, partial(tree.read_model, fixed_order=True)),
        lambda: starts.read(reader, own, tree.read_model, any_depth=True),
        lambda: starts.read(reader, own, kt.read_model),
    ][reader.uint(2)]()
