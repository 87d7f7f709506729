"""A rough price for a sample of bytes, at a tenth of the time that a code takes to fit it."""

from math import log2

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.kernels import kernel

_SLOTS = 1 << 16
_PRIOR = 4.0  # A context counts its shorter one's probabilities as so many symbols.


def rough_bits(sample: Bytes) -> float:
    """Under a model that learns as it goes, from the last two bytes, the last one, and none."""
    return _bits(sample, np.zeros((2, 256), np.int32), np.zeros((3, _SLOTS), np.int32))


@kernel
def _bits(sample: Bytes, small: Integers, large: Integers) -> float:
    singles, lasts, pairs, contexts, triples = small[0], small[1], large[0], large[1], large[2]
    bits, product, context = 0.0, 1.0, 0
    for i in range(len(sample)):
        byte = i64(sample[i])
        pair, last = u64((context & 255) << 8 | byte), u64(context & 255)
        triple = u64((context * 0x9E3779B1 >> 12) + byte & _SLOTS - 1)
        p = (singles[u64(byte)] + 0.25) / (i + 64)
        p = (pairs[pair] + _PRIOR * p) / (lasts[last] + _PRIOR)
        seen = contexts[u64(context)]
        product *= (min(triples[triple], seen) + _PRIOR * p) / (seen + _PRIOR)
        if i & 7 == 7:
            bits, product = bits - log2(product), 1.0
        singles[u64(byte)] += 1
        lasts[last] += 1
        pairs[pair] += 1
        contexts[u64(context)] += 1
        triples[triple] += 1
        context = i64(pair)
    return bits
