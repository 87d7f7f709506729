"""The one loop that predicts each decision, codes it and learns from it, in either direction."""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers, Words, i64, u64
from mdlzip.codes.mix import histories, match, mixer
from mdlzip.codes.mix.decisions import BELOW, LEAF, SLOT, THRESHOLD, Decisions
from mdlzip.codes.mix.features import FEATURES, Feature, advance, new_features
from mdlzip.codes.mix.histories import LANES
from mdlzip.codes.mix.recipe import Recipe
from mdlzip.coding import range_coder as rc
from mdlzip.jit import kernel, step
from mdlzip.vectors import Vector, aligned_zeros, load, prefetch, store, total, where

TRACE = LANES + 2  # A decision's trace is each lane's log odds, the mixed log odds, and the answer.

_MATCH = LANES - 1
_ONE = 1 << 22  # A belief is the probability of a yes after some history.
_SLIGHT_ERROR = 256  # The mixer does not stop to learn from less.

# Odd multipliers that make a hash of features: one row a feature, and one to tell lanes apart.
_MULTIPLIERS = np.array(
    [pow(0x9E3779B1, (i + 1) ** 2, 2**32 - 5) | 1 for i in range((FEATURES + 1) * LANES)], np.uint32
).reshape(-1, LANES)

# Rows of the scratch array, with a column for each lane.
_BUCKETS, _ENTRIES, _BELIEFS, _ODDS = (row * LANES for row in range(4))


def _first_beliefs() -> Integers:
    beliefs = np.full((LANES, 256), _ONE // 2, np.int32)
    for number, (noes, yeses, _) in enumerate(histories.HISTORIES):
        doubt = 10 if noes and yeses else 3
        beliefs[:_MATCH, number] = _ONE * (25 * yeses + doubt) // (25 * (noes + yeses) + 2 * doubt)
    wrong = 2 * _ONE // (5 + np.arange(1, 128) // 4)
    beliefs[_MATCH, 2::2], beliefs[_MATCH, 3::2] = wrong, _ONE - wrong
    return beliefs.ravel()


_FIRST_BELIEFS = _first_beliefs()


class _Plan(NamedTuple):
    """The recipe as the kernel wants it."""

    nodes: Integers
    contexts: int
    used: int
    features: Integers  # Those used,
    multipliers: Integers  # and a row for each, 0 in the lanes that leave it out.
    sizes: Integers
    shifts: Integers
    selector: int
    final_rate: int
    early_rate: int
    belief_rate: int
    calibration_rate: int


class _Memory(NamedTuple):
    """All that is learnt."""

    table: Bytes
    beliefs: Integers
    weights: Integers
    curves: Integers
    known: Integers
    followers: Integers
    match: Integers
    seen: Integers
    keys: Integers
    scratch: Integers


def run(
    recipe: Recipe,
    decisions: Decisions,
    data: Bytes,
    words: Words,
    decoding: bool,
    trace: Integers | None = None,
) -> rc.Coder | None:
    """Code `data` into `words`, or the reverse. None if `words` ran out first."""
    tuning = recipe.tuning
    memory = _Memory(
        histories.new_table(tuning.line_bits),
        _FIRST_BELIEFS.copy(),
        mixer.new_weights(len(recipe.contexts)),
        aligned_zeros(256 * len(decisions.nodes) * mixer.KNOTS, np.int16),
        *new_features(),
        *match.new_match(tuning.line_bits),
        aligned_zeros(LANES, np.uint32),
        aligned_zeros(4 * LANES, np.int32),
    )
    trace = np.empty((0, TRACE), np.int16) if trace is None else trace
    coder, finished = _run(_plan(recipe, decisions), memory, data, words, decoding, trace)
    return coder if finished else None


def _plan(recipe: Recipe, decisions: Decisions) -> _Plan:
    tuning, masks = recipe.tuning, np.zeros(LANES, np.int64)
    masks[: len(recipe.contexts)] = recipe.contexts
    holds = (masks >> np.arange(FEATURES)[:, None] & 1).astype(np.uint32)
    features = np.flatnonzero(holds.any(axis=1))
    return _Plan(
        decisions.nodes.ravel(),
        len(recipe.contexts),
        int(np.bitwise_or.reduce(masks)) | 1 << tuning.selector,
        features,
        np.append((_MULTIPLIERS[:-1] * holds)[features], _MULTIPLIERS[-1]),
        np.array([recipe.stride, tuning.period]),
        np.array([tuning.short_shift, tuning.long_shift]) + 1,
        tuning.selector,
        4 * tuning.final_rate,
        16 * tuning.early_rate,
        tuning.belief_rate + 2,
        8 * tuning.calibration_rate,
    )


@kernel
def _run(
    plan: _Plan, memory: _Memory, data: Bytes, words: Words, decoding: bool, trace: Integers
) -> tuple[rc.Coder, bool]:
    coder = rc.start_decoder(words) if decoding else rc.start_encoder()
    traced = expected = confidence = 0
    for position in range(len(data)):
        if rc.exhausted(coder, words):
            return coder, False
        hashes = _hashes(plan, memory.known)
        last_byte, selected = memory.known[Feature.BYTE_1], _selected(memory.known[plan.selector])
        mixing_rate = plan.final_rate + plan.early_rate * 12_000 // (12_000 + position)
        belief_rate = plan.belief_rate - i64(position < 2000) - i64(position < 20_000)
        node = 0
        while node < LEAF:
            threshold, slot = (
                plan.nodes[u64(4 * node + THRESHOLD)],
                plan.nodes[u64(4 * node + SLOT)],
            )
            curve = node * 256 + last_byte
            prefetch(memory.curves, curve * mixer.KNOTS)
            if slot == 1:
                _find_buckets(memory, plan.contexts, histories.scramble(hashes, node))

            hint = i64(expected >= threshold)
            _consult(memory, plan.contexts, slot, (2 * confidence + hint) * i64(confidence > 0))
            inputs, informed = _inputs(memory.scratch)
            chosen = 0, 1 + node, 257 + 8 * informed + (confidence + 15 >> 4), 513 + selected
            odds = mixer.mix(memory.weights, chosen, inputs)
            probability = mixer.calibrated(memory.curves, curve, odds)

            coder, bit = _code(coder, words, decoding, probability, data[position] >= threshold)

            if traced < len(trace):
                _record(trace[traced], memory.scratch, odds, bit)
                traced += 1
            error = (bit << 16) - mixer.squash(odds)
            if abs(error) > _SLIGHT_ERROR:
                mixer.train(memory.weights, chosen, inputs, error * mixing_rate >> 8)
            error = (bit << 16) - probability
            mixer.calibrate(memory.curves, curve, odds, error * plan.calibration_rate)
            _remember(memory, plan.contexts, slot, bit, belief_rate)
            confidence *= i64(bit == hint)
            node = plan.nodes[u64(4 * node + BELOW + bit)]

        data[position] = node - LEAF
        match.follow(memory.match, memory.seen, data, position + 1, plan.shifts)
        expected, confidence = match.expectation(memory.match, data)
        advance(memory.known, memory.followers, data, position + 1, plan.used, plan.sizes)
        memory.known[Feature.EXPECTED] = expected + i64(confidence > 0)
    return coder, True


@step
def _hashes(plan: _Plan, known: Integers) -> Vector:
    hashes = load(plan.multipliers, len(plan.features) * LANES, LANES)
    for row in range(len(plan.features)):
        value = np.uint32(known[u64(plan.features[row])])
        hashes = hashes + load(plan.multipliers, row * LANES, LANES) * value
    return hashes


@step
def _selected(value: int) -> int:
    return (value + ((value >> 8) * 0x9E3779B1 >> 16)) & 255


@step
def _find_buckets(memory: _Memory, contexts: int, keys: Vector) -> None:
    store(memory.keys, 0, keys)
    for lane in range(contexts):
        prefetch(memory.table, histories.line_of(memory.table, i64(memory.keys[lane])))
    for lane in range(contexts):
        memory.scratch[_BUCKETS + lane] = histories.find_bucket(
            memory.table, i64(memory.keys[lane])
        )


@step
def _consult(memory: _Memory, contexts: int, slot: int, match_history: int) -> None:
    """Look up each lane's history, what has followed such a history, and its log odds."""
    for lane in range(contexts):
        _believe(memory, lane, i64(memory.table[u64(i64(memory.scratch[_BUCKETS + lane]) + slot)]))
    _believe(memory, _MATCH, match_history)


@step
def _believe(memory: _Memory, lane: int, history: int) -> None:
    belief = i64(memory.beliefs[u64(256 * lane + history)])
    memory.scratch[_ENTRIES + lane] = history
    memory.scratch[_BELIEFS + lane] = belief
    memory.scratch[_ODDS + lane] = mixer.STRETCH[u64(belief >> 10)]


@step
def _inputs(scratch: Integers) -> tuple[mixer.Inputs, int]:
    """Each lane's log odds, its probability, and the odds again if it has seen only one answer.

    Also how many lanes have seen anything.
    """
    entries = load(scratch, _ENTRIES, LANES)
    odds = where(entries > 0, load(scratch, _ODDS, LANES), 0)
    linear = where(entries > 0, load(scratch, _BELIEFS, LANES) - _ONE // 2 >> 11, 0)
    return (odds, linear, where(entries < histories.ONE_SIDED, odds, 0)), total(entries > 0)


@step
def _code(
    coder: rc.Coder, words: Words, decoding: bool, probability: int, answer: bool
) -> tuple[rc.Coder, int]:
    split = rc.TOTAL - (probability << 8)
    bit = i64(rc.reaches(coder, split) if decoding else answer)
    cumulative, frequency = (split, rc.TOTAL - split) if bit else (0, split)
    if decoding:
        return rc.drop(coder, words, cumulative, frequency), bit
    return rc.put(coder, words, cumulative, frequency), bit


@step
def _remember(memory: _Memory, contexts: int, slot: int, bit: int, rate: int) -> None:
    scratch = memory.scratch
    beliefs = load(scratch, _BELIEFS, LANES)
    store(scratch, _BELIEFS, beliefs - (beliefs - np.int32(bit * (_ONE - 512)) >> np.int32(rate)))
    for lane in range(contexts):
        history = i64(scratch[_ENTRIES + lane])
        memory.beliefs[u64(256 * lane + history)] = scratch[_BELIEFS + lane]
        memory.table[u64(i64(scratch[_BUCKETS + lane]) + slot)] = histories.NEXT[
            u64(bit), u64(history)
        ]
    memory.beliefs[u64(256 * _MATCH + i64(scratch[_ENTRIES + _MATCH]))] = scratch[_BELIEFS + _MATCH]


@step
def _record(row: Integers, scratch: Integers, odds: int, bit: int) -> None:
    for lane in range(LANES):
        row[lane] = scratch[_ODDS + lane] if scratch[_ENTRIES + lane] else 0
    row[LANES], row[LANES + 1] = odds, bit
