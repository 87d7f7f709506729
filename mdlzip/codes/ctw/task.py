"""What both kinds of weighting are asked to do."""

from typing import NamedTuple

from mdlzip.arrays import Integers, Words


class Task(NamedTuple):
    """Encode `values` into `words`, or decode them. Either stops at the end of `words`."""

    values: Integers
    ends: Integers
    depth: int
    skipped: int
    words: Words
    decoding: bool
