"""A quick look at whether copies may beat a code that goes by the symbols before alone.

They do on most binary data. On text they do only if it has records: then a copy that breaks off
goes on again at the same distance, before the last few symbols give any hint of it.
"""

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.coding.symbols import Symbols, pieces
from mdlzip.kernels import kernel

_FEWEST_SYMBOLS = 256  # Fewer cannot pay for the tables.
_PIECE, _LEAST_SAMPLE, _SAMPLE_SHARE = 1 << 11, 1 << 12, 32
_SLOT_BITS = 12
_SPACE = ord(" ")

_CONTROLS, _DIGITS = [*range(9), *range(14, 32)], list(b"0123456789")
_BINARY_SHARE = 0.01  # Text has fewer control bytes than this.
_NOISE_BITS = 7.99  # Bytes as even as this are compressed already.
# Of the symbols that their context misses, 1 to 8% resume a copy in prose, up to 15% in source
# code, and 10 to 60% in logs and tables. Numerals favour copies too, so the bar falls as their
# share rises.
_RESUMED_SHARES, _DIGIT_SHARES = (0.15, 0.04), (0.01, 0.1)


def may_win(symbols: Symbols) -> bool:
    n, alphabet = symbols.shape.n, symbols.shape.alphabet
    if alphabet is None or n < _FEWEST_SYMBOLS:
        return False
    shares = np.bincount(alphabet, symbols.counts / n, 256)
    if shares[_CONTROLS].sum() > _BINARY_SHARE:
        return bool(shares @ np.log2(np.maximum(shares, 1 / n)) > -_NOISE_BITS)
    size = max(n // _SAMPLE_SHARE, _LEAST_SAMPLE)
    sample = alphabet[np.concatenate(pieces(symbols.values, size, size // _PIECE))]
    missed, resumed = _look(sample, np.zeros(1 << _SLOT_BITS, np.int32))
    least = np.interp(shares[_DIGITS].sum(), _DIGIT_SHARES, _RESUMED_SHARES)
    return bool(resumed > least * missed)


@kernel
def _look(sample: Bytes, latest: Integers) -> tuple[int, int]:
    """Count the bytes that the last three do not foretell, and those of them that resume a copy."""
    missed = resumed = run = before = 0
    distance = 1
    for at in range(1, len(sample) - 1):
        byte, before = sample[u64(at)], (before << 8 | i64(sample[u64(at - 1)])) & 0xFFFFFF
        slot = u64(before * 0x9E3779B1 >> 32 - _SLOT_BITS & len(latest) - 1)
        earlier, latest[slot] = i64(latest[slot]), at
        is_foretold, is_copied = sample[u64(earlier)] == byte, sample[u64(at - distance)] == byte
        goes_on = is_copied & (sample[u64(at + 1 - distance)] == sample[u64(at + 1)])
        missed += 1 - i64(is_foretold)
        resumed += i64(goes_on & (not is_foretold) & (byte != _SPACE))
        run = (run + 1) * i64(is_foretold)
        distance = at - earlier if (run >= 2) & (not is_copied) else distance
    return missed, resumed
