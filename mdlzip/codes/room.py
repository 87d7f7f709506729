"""Finding room for an arithmetic-coded stream whose length is not known beforehand."""

from collections.abc import Callable
from math import inf, log2

from mdlzip.arrays import Words
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitWriter
from mdlzip.errors import UnsuitableError

IMPOSSIBLE = "the model gives these symbols a probability of zero"


def write_stream(
    encode: Callable[[Words], rc.Coder], likely_bits: float, out: BitWriter, limit_bits: float = inf
) -> float | None:
    """Append what `encode` writes, and give its ideal length, or None if that is past the limit.

    Data that the model was not fitted to can be far longer than likely, and is then coded again.
    """
    while True:
        words = rc.room_for(min(likely_bits, limit_bits))
        coder = encode(words)
        _, width, count = map(int, coder)
        if width == 0:  # Once an empty interval is coded, the width stays 0.
            raise UnsuitableError(IMPOSSIBLE)
        if count + 2 <= len(words):
            rc.finish_encoder(coder, words, out)
            return 32 * count + 64 - log2(width)
        if likely_bits >= limit_bits:
            return None
        likely_bits = 64 * count
