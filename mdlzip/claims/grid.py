"""Two messages for coin flips over one grid of biases: the two-part code and the mixture.

No two registered codes share their hypotheses and prior, so these two are written here.
"""

from collections.abc import Callable
from math import log2
from typing import NamedTuple, TypeAlias

import numpy as np

from mdlzip.arrays import Floats, Words
from mdlzip.claims.lab import Lab, require_decoded
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter

_INDEX_BITS = 6
BIASES = (np.arange(1 << _INDEX_BITS) + 0.5) / (1 << _INDEX_BITS)

Predictor: TypeAlias = Callable[[int, int], float]  # From the tails and heads so far, P(heads).


class Lengths(NamedTuple):
    ideal: float
    file: int


def write_two_part(lab: Lab, flips: list[int]) -> Lengths:
    """The likeliest bias, and then the flips under it."""
    best = int(_log_likelihoods(flips.count(0), flips.count(1)).argmax())
    out = BitWriter()
    out.uint(best, _INDEX_BITS)
    ideal_bits = _INDEX_BITS + _encode(flips, lambda *_: BIASES[best], out)
    source = lab.write_bare(out)
    sent = source.uint(_INDEX_BITS)
    _check_decoding(source, flips, lambda *_: BIASES[sent])
    return Lengths(ideal_bits, source.position)


def write_mixture(lab: Lab, flips: list[int]) -> Lengths:
    """Each flip under the posterior mean of the biases."""
    out = BitWriter()
    ideal_bits = _encode(flips, _posterior_mean, out)
    source = lab.write_bare(out)
    _check_decoding(source, flips, _posterior_mean)
    return Lengths(ideal_bits, source.position)


def _log_likelihoods(tails: int, heads: int) -> Floats:
    return tails * np.log(1 - BIASES) + heads * np.log(BIASES)


def _posterior_mean(tails: int, heads: int) -> float:
    logs = _log_likelihoods(tails, heads)
    weights = np.exp(logs - logs.max())
    return float(weights @ BIASES / weights.sum())


def _encode(flips: list[int], predict: Predictor, out: BitWriter) -> float:
    words = rc.room_for(len(flips) * -log2(BIASES[0]))
    coder, ideal_bits = _run(flips, predict, words, decoding=False)
    rc.finish_encoder(coder, words, out)
    return ideal_bits


def _check_decoding(source: BitReader, flips: list[int], predict: Predictor) -> None:
    words, decoded = source.words(), [0] * len(flips)
    coder, _ = _run(decoded, predict, words, decoding=True)
    rc.finish_decoder(coder, words, source)
    require_decoded(decoded == flips, "a message over the grid")


@np.errstate(over="ignore")  # The coder's sums wrap around by design.
def _run(
    flips: list[int], predict: Predictor, words: Words, decoding: bool
) -> tuple[rc.Coder, float]:
    coder = rc.start_decoder(words) if decoding else rc.start_encoder()
    ideal_bits, heads = 0.0, 0
    for i in range(len(flips)):
        tails_frequency = round((1 - predict(i - heads, heads)) * rc.TOTAL)
        coder, is_head = rc.code_bit(coder, words, tails_frequency, flips[i] == 1, decoding)
        ideal_bits += log2(rc.TOTAL / (rc.TOTAL - tails_frequency if is_head else tails_frequency))
        flips[i] = int(is_head)
        heads += flips[i]
    return coder, ideal_bits
