"""Regimes: stretches of the data grouped by the tokens that they use, for the trees to ask about.

They do for fixed tables what forgetting does for tables that learn, and a regime can come back.
"""

from collections.abc import Iterator

import numpy as np

from mdlzip.arrays import Floats, Integers, i64, u64
from mdlzip.codes.copies.steps import ROW, TREES, Regimes
from mdlzip.codes.copies.streams import Batch
from mdlzip.coding.answers import read_signed, write_signed
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.kernels import kernel

ONE_REGIME: Regimes = np.zeros(1, np.uint8), 0
_MAX_REGIMES = 16
_MAX_STRETCHES = 1 << 16

_LEAST_SHIFT, _STRETCHES_BITS = 8, 11  # Stretches of at least 256 symbols, and at most 2,048.
_TOKENS_A_REGIME = 3000  # k regimes take k² times so many tokens to pay for their tables.
_PRIOR_TOKENS = 200
_SWITCH_BITS = 20.0
_ROUNDS = 4


def choose_regimes(tokens: Iterator[Batch], n: int) -> Regimes:
    """By k-means, with a price on each change of regime."""
    shift = max(_LEAST_SHIFT, n.bit_length() - _STRETCHES_BITS)
    counts = np.zeros(((n - 1 >> shift) + 1, TREES * ROW), np.float32)
    for batch in tokens:
        _tally(batch, shift, counts)
    counts = counts[:, counts.any(axis=0)]
    sizes = counts.sum(axis=1).cumsum()
    kinds = int(min(max((sizes[-1] / _TOKENS_A_REGIME) ** 0.5, 2), _MAX_REGIMES))
    labels = (sizes * (kinds / (sizes[-1] + 1))).astype(np.uint8)
    prior = counts.sum(axis=0) * np.float32(_PRIOR_TOKENS / sizes[-1])
    for _ in range(_ROUNDS):
        sums = (labels == np.unique(labels)[:, None]) @ counts + prior
        shares = sums / sums.sum(axis=1, keepdims=True)
        _assign(counts @ -np.log2(shares).T, labels)
    return _neighbourly(np.sqrt(shares))[labels], shift


def _neighbourly(points: Floats) -> Integers:
    """Numbers for the regimes, with like ones close together, so that one question parts them."""
    likeness = points @ points.T
    chains = [[regime] for regime in range(len(points))]
    while len(chains) > 1:
        np.fill_diagonal(likeness, -1)
        a, b = divmod(int(likeness.argmax()), len(chains))
        likeness[a] = likeness[:, a] = (likeness[a] + likeness[b]) / 2
        likeness = np.delete(np.delete(likeness, b, 0), b, 1)
        chains[a] += chains[b]
        del chains[b]
    return np.argsort(chains[0]).astype(np.uint8)


@kernel
def _tally(batch: Batch, shift: int, counts: Floats) -> None:
    for i in range(len(batch.tokens)):
        if batch.trees[i] < TREES:
            kind = i64(batch.trees[i]) * ROW + i64(batch.tokens[i])
            counts[u64(batch.places[i] >> shift), u64(kind)] += 1


@kernel
def _assign(bits: Floats, labels: Integers) -> None:
    """The cheapest labels, by Viterbi's method. `bits[stretch, regime]` is overwritten."""
    for stretch in range(len(bits)):
        best = 0
        for regime in range(bits.shape[1]):
            if stretch:
                behind = bits[stretch - 1, regime] - bits[stretch - 1, labels[stretch - 1]]
                bits[stretch, regime] += min(behind, _SWITCH_BITS)
            best = regime if bits[stretch, regime] < bits[stretch, best] else best
        labels[stretch] = best
    for stretch in range(len(bits) - 2, -1, -1):
        if bits[stretch, labels[stretch + 1]] <= bits[stretch, labels[stretch]] + _SWITCH_BITS:
            labels[stretch] = labels[stretch + 1]


def write_regimes(regimes: Regimes, out: BitWriter) -> None:
    labels, shift = regimes
    out.natural(shift)
    out.natural(len(labels) - 1)
    write_signed(np.diff(labels.astype(np.int64), prepend=0), out)


def read_regimes(source: BitReader) -> Regimes:
    shift, count = source.natural(28), source.natural(_MAX_STRETCHES - 1) + 1
    source.budget.spend(200 * count)
    return (read_signed(source, count).cumsum() % _MAX_REGIMES).astype(np.uint8), shift
