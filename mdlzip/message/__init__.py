"""A hypothesis and its data as one prefix-free bit string, and back.

    node  = filter* view code n [alphabet model data]     a leaf
          | filter* splitter part* column*                one stream as many
    part  = size node
    column = turn code [size] model data
    stage = number setting* layout*                       a filter, a view or a splitter

`hypothesis` is the tree as the encoder holds it, and writes it. `decoding` reads it.
"""

from mdlzip.message.decoding import Decoded, Outline, read_message
from mdlzip.message.hypothesis import (
    Branch,
    Hypothesis,
    Leaf,
    Node,
    Stage,
    framing_bits,
    message_of,
)

__all__ = [
    "Branch",
    "Decoded",
    "Hypothesis",
    "Leaf",
    "Node",
    "Outline",
    "Stage",
    "framing_bits",
    "message_of",
    "read_message",
]
