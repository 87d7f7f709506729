from functools import partial

from reference import starts
from reference.codes import tree


def decode(reader, shape):
    return starts.decode(reader, shape, partial(tree.read_model, fixed_order=True))
