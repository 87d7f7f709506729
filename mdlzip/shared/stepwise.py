"""Coding symbols one by one, with intervals that Python code works out from the past."""

from collections.abc import Iterator

import numpy as np

from mdlzip.arrays import Integers, Words, i64, u64
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import TruncatedError
from mdlzip.kernels import kernel

SYMBOL_WORK = 3_000  # In the units of `Budget`. What the model itself takes is its owner's affair.


def pasts(values: Integers) -> Iterator[Integers]:
    """What stands before each of `values`, as they are when the next is asked for.

    Each is a read-only view of a copy, so no later value can be reached from it.
    """
    copy = np.zeros_like(values)
    shown = np.asarray(copy.data.toreadonly())
    for position in range(len(values)):
        yield shown[:position]
        copy[position] = values[position]


class Stream:
    """An arithmetic-coded stream: to be read from `source`, or else to be written."""

    def __init__(self, source: BitReader | None = None) -> None:
        self._source = source
        self._words = source.words() if source else rc.room_for(0)
        coder = rc.start_decoder(self._words) if source else rc.start_encoder()
        self._coder = np.array(coder, np.uint64)

    def put(self, bounds: Integers, symbol: int) -> None:
        if _code(self._coder, self._words, bounds, symbol, False)[1] + 4 > len(self._words):
            self._words = np.append(self._words, self._words)

    def take(self, bounds: Integers) -> int:
        symbol, count = _code(self._coder, self._words, bounds, 0, True)
        if count >= len(self._words):
            raise TruncatedError("the message is truncated")
        return symbol

    def finish_writing(self, out: BitWriter) -> None:
        rc.finish_encoder(tuple(self._coder), self._words, out)

    def finish_reading(self) -> None:
        assert self._source
        rc.finish_decoder(tuple(self._coder), self._words, self._source)


@kernel
def _code(
    state: Integers, words: Words, bounds: Integers, symbol: int, decoding: bool
) -> tuple[int, int]:
    """The symbol, and the number of words passed."""
    coder = u64(state[0]), u64(state[1]), i64(state[2])
    if decoding:
        point = rc.peek(coder)
        while bounds[symbol + 1] <= point:
            symbol += 1
    start, share = i64(bounds[symbol]), i64(bounds[symbol + 1] - bounds[symbol])
    coder = rc.drop(coder, words, start, share) if decoding else rc.put(coder, words, start, share)
    state[0], state[1], state[2] = coder
    return symbol, coder[2]
