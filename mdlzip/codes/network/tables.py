"""The decision tree and its tables, each sent as corrections to its parent's.

The root splits on the first feature, its children on the second, and so on. A node either keeps
its parent's table, or says which of that table's tokens it has and corrects their expected counts.
A count's square root has the same noise whatever the count, so corrections to it have one step:
that at which rounding loses about what a finer step would cost.
"""

from dataclasses import dataclass
from itertools import accumulate as running
from math import log2, sqrt
from operator import mul
from typing import NamedTuple, Self

import numpy as np

from mdlzip.arrays import Integers, i64
from mdlzip.codes.network.plan import MAX_ENTRIES, MAX_TOKENS, Plan
from mdlzip.coding import range_coder as rc
from mdlzip.coding.answers import (
    JEFFREYS,
    NUMBER_PLACES,
    Answers,
    code_flag,
    code_number,
    start_coder,
)
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.frequencies import accumulate
from mdlzip.coding.varints import fold, unfold
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import bit_length

# Roots of counts are in 128ths, and so weights are in units of 2^−14.
_ONE, _STEP, _LEAST_ROOT, _MOST_ROOT = 128, 224, 32, 1 << 19
_MOST_SIZE = 44  # A table counts about 2^(size / 2) values. More are scaled down to this.
_MOST_WEIGHT = 1 << 39
_FEWEST_TO_SPLIT = 8
_ENTRY_BITS, _ENTRY_WORK = 128, 30  # The most that an entry can take, and what reading it costs.

# Where each kind of answer is counted. Corrections have four, by the expected count.
_GAP, _ROOT, _OWNS, _SPLITS, _PRESENT, _HAS, _SIZE, _CORRECTION = range(
    0, 8 * NUMBER_PLACES, NUMBER_PLACES
)
_PLACES = _CORRECTION + 4 * NUMBER_PLACES


class Lookup(NamedTuple):
    first_entries: Integers  # For each cell, where its table starts in `cumulative`.
    cumulative: Integers


@dataclass(frozen=True, eq=False)
class Tables:
    tokens: Integers  # Those that have a probability, rising.
    lookup: Lookup
    has_offsets: bool
    description: BitWriter  # What was sent, or what was read.

    @classmethod
    def fit(cls, plan: Plan, tokens: Integers, counts: Integers) -> Self:
        """For counts[cell, place in `tokens`]."""
        by_level = [counts]
        for feature in reversed(plan.features):
            by_level.append(by_level[-1].reshape(-1, feature.levels, len(tokens)).sum(1, np.int32))
        counts = np.concatenate(by_level[::-1])
        bins = tokens[tokens >= plan.first_bin]
        skipped = int(bins[0]) - plan.first_bin if len(bins) else plan.bins.reach
        out = BitWriter()
        out.natural(len(tokens) - 1)
        out.natural(fold(skipped - plan.bins.reach))
        answers = Answers.of(
            rc.room_for(_ENTRY_BITS * (counts.size + len(counts))), _PLACES, False, JEFFREYS
        )
        coder, lookup = _run(plan, answers, tokens, skipped, counts)
        rc.finish_encoder(coder, answers.words, out)
        return cls(tokens, lookup, _has_offsets(plan, tokens), out)

    def write(self, out: BitWriter) -> None:
        out.bits += self.description.bits

    @classmethod
    def read(cls, source: BitReader, plan: Plan) -> Self:
        start, reach = source.position, plan.bins.reach
        tokens = np.zeros(
            source.natural(min(MAX_TOKENS, MAX_ENTRIES // plan.cells) - 1) + 1, np.int64
        )
        skipped = reach + unfold(source.natural(2 * reach - 1))
        entries = 2 * plan.cells * (len(tokens) + 1)
        source.budget.spend(_ENTRY_WORK * entries)
        answers = Answers.of(source.words(_ENTRY_BITS * entries), _PLACES, True, JEFFREYS)
        coder, lookup = _run(plan, answers, tokens, skipped, np.zeros((1, len(tokens)), np.int32))
        rc.finish_decoder(coder, answers.words, source)
        if tokens[-1] >= plan.first_bin + 2 * reach:
            raise DamagedError("a bin is out of range")
        description = BitWriter()
        description.bits += source.bits[start : source.position]
        return cls(tokens, lookup, _has_offsets(plan, tokens), description)


def _has_offsets(plan: Plan, tokens: Integers) -> bool:
    bins = tokens[tokens.searchsorted(plan.first_bin) :] - (plan.first_bin + plan.bins.reach)
    exact = 0 if plan.bins.shift else 2 << plan.bins.digits
    return len(bins) > 0 and not -exact <= bins[0] <= bins[-1] < exact


def _run(
    plan: Plan, answers: Answers, tokens: Integers, skipped: int, counts: Integers
) -> tuple[rc.Coder, Lookup]:
    levels = [feature.levels for feature in plan.features]
    nodes = sum(running(levels, mul, initial=1))
    tree = np.empty((2, nodes), np.int32)
    cumulative = np.empty(nodes * (len(tokens) + 1) + rc.OVERREAD, np.uint32)
    work = np.zeros((3, len(tokens)), np.int64)
    shape = np.array(levels, np.int64), plan.first_bin, skipped
    coder, valid = _code(answers, shape, tokens, counts, tree, cumulative, work)
    if not valid:
        raise DamagedError("a table is malformed")
    return coder, Lookup(tree[0, -plan.cells :], cumulative)


@kernel
def _code(
    answers: Answers,
    shape: tuple[Integers, int, int],
    tokens: Integers,
    counts: Integers,
    tree: Integers,
    cumulative: Integers,
    work: Integers,
) -> tuple[rc.Coder, bool]:
    """Go through the nodes a level at a time. `tree` gets each one's table, and if it is split."""
    levels, first_bin, skipped = shape
    tables, splits, weights = tree[0], tree[1], work[0]
    coder = start_coder(answers)
    coder, valid = _code_root(coder, answers, first_bin, skipped, tokens, counts[0], weights)
    if not valid:
        return coder, False
    accumulate(weights, cumulative)
    tables[0], splits[0] = 0, 1
    used, first_parent, node, size, owns = len(tokens) + 1, 0, 1, 0, 0
    for depth in range(len(levels)):
        parents, first_parent = range(first_parent, node), node
        for parent in parents:
            inherited = cumulative[tables[parent] :]
            for _ in range(levels[depth]):
                tables[node], splits[node] = tables[parent], 0
                seen = counts[0 if answers.decoding else node]
                if splits[parent]:
                    design = (0, 0) if answers.decoding else _design(seen, inherited, work)
                    coder, owns = code_flag(coder, answers, _OWNS + 2 * depth + owns, design[0] > 0)
                    if owns:
                        coder, size, valid = _code_table(
                            coder, answers, design, size, inherited, work
                        )
                        if not valid:
                            return coder, False
                        accumulate(weights, cumulative[used:])
                        tables[node], used = used, used + len(tokens) + 1
                    if depth + 1 < len(levels):
                        worth = not answers.decoding and _is_mixed(seen)
                        coder, splits[node] = code_flag(
                            coder, answers, _SPLITS + 2 * depth + owns, worth
                        )
                node += 1
    return coder, True


@step
def _code_root(
    coder: rc.Coder,
    answers: Answers,
    first_bin: int,
    skipped: int,
    tokens: Integers,
    counts: Integers,
    weights: Integers,
) -> tuple[rc.Coder, bool]:
    """Each token as a gap, less the `skipped` first bins, and its root as a change."""
    seen = _sum(counts)
    scale = min(_count_of(_MOST_SIZE) / max(seen, 1), 1.0)
    previous, root = -1, _ONE
    for place in range(len(tokens)):
        token = tokens[place] - skipped * i64(tokens[place] >= first_bin)
        coder, gap = code_number(coder, answers, _GAP, token - previous - 1)
        previous += gap + 1
        tokens[place] = previous + skipped * i64(previous >= first_bin)
        change = i64(round((sqrt(counts[place] * scale) * _ONE - root) / _STEP))
        coder, folded = code_number(coder, answers, _ROOT, fold(change))
        root = min(max(root + unfold(folded) * _STEP, _ONE), _MOST_ROOT)
        weights[place] = root * root
    return coder, _sum(weights) < _MOST_WEIGHT


@step
def _code_table(
    coder: rc.Coder,
    answers: Answers,
    design: tuple[int, int],
    size: int,
    inherited: Integers,
    work: Integers,
) -> tuple[rc.Coder, int, bool]:
    """Fill the weights, and give the table's size. The encoder has `work` from `_design`."""
    weights, present, corrections = work[0], work[1], work[2]
    offered = 0
    for place in range(len(weights)):
        offered += i64(_frequency(inherited, place) > 0)
    coder, wanted = code_number(coder, answers, _PRESENT, design[0] * i64(design[0] < offered))
    if wanted >= offered:
        return coder, size, False
    kept = wanted = wanted if wanted else offered
    unseen, mass = rc.TOTAL, 0
    for place in range(len(weights)):
        frequency = _frequency(inherited, place)
        has = i64(frequency > 0 and wanted == offered)
        if frequency and 0 < wanted < offered:
            odds = min(bit_length((wanted * frequency << 7) // unseen), 10)
            coder, has = code_flag(coder, answers, _HAS + odds, present[place] > 0)
        weights[place] = present[place] = has
        offered, wanted = offered - i64(frequency > 0), wanted - has
        unseen, mass = unseen - frequency, mass + has * frequency
    if kept > 1:
        coder, folded = code_number(coder, answers, _SIZE, fold(design[1] - size))
        size = min(max(size + unfold(folded), 0), _MOST_SIZE)
        for place in range(len(weights)):
            if present[place]:
                guess = _guess(size, _frequency(inherited, place), mass)
                kind = i64(guess > 90) + i64(guess > 256) + i64(guess > 720)
                first = _CORRECTION + kind * NUMBER_PLACES
                coder, folded = code_number(coder, answers, first, fold(corrections[place]))
                weights[place] = _corrected(guess, unfold(folded))
    return coder, size, _sum(weights) < _MOST_WEIGHT


@step
def _frequency(cumulative: Integers, place: int) -> int:
    return i64(cumulative[place + 1]) - i64(cumulative[place])


@step
def _sum(numbers: Integers) -> int:
    total = 0
    for number in numbers:
        total += i64(number)
    return total


@step
def _count_of(size: int) -> int:
    return 2 + (size & 1) << (size >> 1) >> 1


@step
def _guess(size: int, frequency: int, mass: int) -> int:
    """The root of the expected count. Below 2^52, the floor of a float's root is exact."""
    return max(i64(sqrt((_count_of(size) << 14) * frequency // mass)), 1)


@step
def _corrected(guess: int, correction: int) -> int:
    root = min(max(guess + correction * _STEP, min(guess, _LEAST_ROOT)), _MOST_ROOT)
    return root * root


@step
def _is_mixed(counts: Integers) -> bool:
    seen = most = 0
    for count in counts:
        seen, most = seen + i64(count), max(most, i64(count))
    return seen >= _FEWEST_TO_SPLIT and most < seen


@step
def _design(counts: Integers, inherited: Integers, work: Integers) -> tuple[int, int]:
    """The number of tokens and the size of a table for `counts`. No tokens if none would pay."""
    weights, present, corrections = work[0], work[1], work[2]
    seen = _sum(counts)
    if seen == 0:
        return 0, 0
    inherited_bits = missing = naming_bits = 0.0
    for place in range(len(counts)):
        expected = seen * _frequency(inherited, place) / rc.TOTAL
        if counts[place]:
            inherited_bits += counts[place] * log2(seen / expected)
            naming_bits += log2(1 + 1 / expected) + 0.3
        else:
            missing += expected
    sparse = 1.44 * missing > 2 + naming_bits / 2
    kept = mass = 0
    for place in range(len(counts)):
        present[place] = has = i64(
            counts[place] > 0 if sparse else _frequency(inherited, place) > 0
        )
        kept, mass = kept + has, mass + has * _frequency(inherited, place)
    size = min(i64(2 * log2(seen) + 0.4), _MOST_SIZE)
    bits = 5.0 + (naming_bits + min(1.44 * missing, 1.2 * kept) if sparse else 0.0)
    for place in range(len(counts)):
        weights[place] = present[place]
        if present[place] and kept > 1:
            guess = _guess(size, _frequency(inherited, place), mass)
            corrections[place] = _correction(guess, counts[place] * _count_of(size) / seen)
            weights[place] = _corrected(guess, corrections[place])
            bits += _correction_bits(corrections[place]) + (0.7 if guess > _ONE else 0.1)
        bits -= counts[place] * log2(max(weights[place], 1))
    bits += seen * log2(_sum(weights)) + 3.0 * (kept > 1)
    return (kept if bits < inherited_bits else 0), size


@step
def _correction_bits(correction: int) -> float:
    return 1.0 + 1.6 * log2(abs(correction)) + 1.2 if correction else 0.0


@step
def _correction(guess: int, count: float) -> int:
    """The one that makes itself and the data shortest, were the count Poisson."""
    nearer = i64((sqrt(count) * _ONE - guess) / _STEP)
    further = nearer + (1 if sqrt(count) * _ONE > guess else -1)
    best, best_bits = 0, 1e30
    for correction in (i64(0), nearer, further):
        expected = _corrected(guess, correction) / _ONE**2
        bits = 1.44 * expected - count * log2(expected) + _correction_bits(correction)
        if bits < best_bits:
            best, best_bits = correction, bits
    return best
