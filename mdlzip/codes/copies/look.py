"""A quick look at whether copies may beat a code that goes by the symbols before alone.

They do on most binary data. On text they do if it has records: then a copy that breaks off goes on
again at the same distance, before the last few symbols give any hint of it. They also do on sorted
lists, where what recurs is mostly in the line before.
"""

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.coding.recurrence import recurrence
from mdlzip.coding.symbols import Symbols, pieces
from mdlzip.kernels import kernel

_FEWEST_SYMBOLS = 256  # Fewer cannot pay for the tables.
_PIECE, _LEAST_SAMPLE, _SAMPLE_SHARE = 1 << 11, 1 << 13, 32
_SLOT_BITS = 12
_SPACE = ord(" ")

_CONTROLS, _DIGITS = [*range(9), *range(14, 32)], list(b"0123456789")
_BINARY_SHARE = 0.01  # Text has fewer control bytes than this.
_NOISE_BITS = 7.99  # Bytes as even as this are compressed already,
_RECURRING_SHARE = 0.01  # unless so much of them has occurred before.
# Of the symbols that their context misses, 1 to 8% resume a copy in prose, up to 13% in source
# code, and 10 to 60% in logs and tables. Numerals favour copies too, so the bar falls as their
# share rises.
_RESUMED_SHARES, _DIGIT_SHARES = (0.13, 0.04), (0.01, 0.1)
# Of the triples that recur, about a fifth do so within a line in prose, and under half in source
# code. In a small alphabet most do, by chance.
_NEAR, _NEAR_SHARE, _SMALL_ALPHABET = 80, 0.5, 20


def may_win(symbols: Symbols) -> bool:
    n, alphabet = symbols.shape.n, symbols.shape.alphabet
    if alphabet is None or n < _FEWEST_SYMBOLS:
        return False
    shares = np.bincount(alphabet, symbols.counts / n, 256)
    if shares[_CONTROLS].sum() > _BINARY_SHARE:
        is_even = shares @ np.log2(np.maximum(shares, 1 / n)) <= -_NOISE_BITS
        return not is_even or recurrence(symbols.values, 8).repeated_share > _RECURRING_SHARE
    size = max(n // _SAMPLE_SHARE, _LEAST_SAMPLE)
    sample = alphabet[np.concatenate(pieces(symbols.values, size, size // _PIECE))]
    missed, resumed, met, near = _look(sample, np.zeros(1 << _SLOT_BITS, np.int32))
    least = np.interp(shares[_DIGITS].sum(), _DIGIT_SHARES, _RESUMED_SHARES)
    is_list = len(alphabet) > _SMALL_ALPHABET and near > _NEAR_SHARE * met
    return bool(resumed > least * missed or is_list)


@kernel
def _look(sample: Bytes, latest: Integers) -> tuple[int, int, int, int]:
    """Count the bytes that the last three do not foretell, and those of them that resume a copy.

    Then the triples that were met before, and those of them that were met nearby.
    """
    missed = resumed = met = near = run = before = 0
    distance = 1
    for at in range(1, len(sample) - 1):
        byte, before = sample[u64(at)], (before << 8 | i64(sample[u64(at - 1)])) & 0xFFFFFF
        slot = u64(before * 0x9E3779B1 >> 32 - _SLOT_BITS & len(latest) - 1)
        earlier, latest[slot] = i64(latest[slot]), at
        is_foretold, is_copied = sample[u64(earlier)] == byte, sample[u64(at - distance)] == byte
        goes_on = is_copied & (sample[u64(at + 1 - distance)] == sample[u64(at + 1)])
        missed += 1 - i64(is_foretold)
        resumed += i64(goes_on & (not is_foretold) & (byte != _SPACE))
        older, last = sample[u64(max(earlier - 2, 0))], sample[u64(max(earlier - 1, 0))]
        is_met = (
            (i64(older) << 8 | i64(last) == before & 0xFFFF) & (older != _SPACE) & (last != _SPACE)
        )
        met, near = met + i64(is_met), near + i64(is_met & (at - earlier <= _NEAR))
        run = (run + 1) * i64(is_foretold)
        distance = at - earlier if (run >= 2) & (not is_copied) else distance
    return missed, resumed, met, near
