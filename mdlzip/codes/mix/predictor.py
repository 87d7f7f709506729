"""The one loop that predicts each decision, codes it and learns from it, in either direction.

Buckets lie all over memory, and take as long to fetch as several decisions take to make. So a large
input is cut into strands that share all that is learnt, and take turns: each asks for its next
buckets, and leaves them to arrive while the others work.
"""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers, Words, i64, u64
from mdlzip.budget import Budget
from mdlzip.codes.mix import beliefs, feature, histories, match, mixer
from mdlzip.codes.mix.decisions import CHILD, COLUMNS, GUESS, LEAF, NEXT_SLOT, THRESHOLD, Decisions
from mdlzip.codes.mix.features import advance, as_byte, new_features
from mdlzip.codes.mix.histories import LANES
from mdlzip.codes.mix.plan import Plan, context_hashes, plan_for
from mdlzip.codes.mix.recipe import Recipe
from mdlzip.coding import range_coder as rc
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import aligned_zeros, convert, load, prefetch, store

TRACE = LANES + 2  # A decision's trace is each lane's log odds, the mixed log odds, and the answer.

SLIGHT_ERROR = 256  # The mixer does not stop to learn from less.

_BYTE_WORK = 100  # The match model, every feature, and the contexts' hashes.
_DECISION_WORK = 40  # The mixer and the coder,
_CONTEXT_WORK = 10  # and each context's history and belief.

# Where a strand stands.
_POSITION, _END, _NODE, _EXPECTED, _CONFIDENCE, _LAST_BYTE, _SELECTED, _DECIDED, _STATE = range(9)


class _Shared(NamedTuple):
    past: Bytes  # The bytes coded so far, zeros elsewhere, and one to spare.
    table: Bytes
    beliefs: Integers
    weights: Integers
    curves: Integers
    followers: Integers
    seen: Integers


class _Strands(NamedTuple):
    """A row for each."""

    state: Integers
    known: Integers
    match: Integers
    keys: Integers  # The contexts' hashes, then the keys of the buckets asked for.
    lanes: Integers


class _Job(NamedTuple):
    data: Bytes  # Only the encoder's holds anything.
    words: Words
    decoding: bool
    trace: Integers  # Room to record the first decisions. It is meant for a single strand.
    most_decisions: int  # The loop stops once it has made more.


class _Forecast(NamedTuple):
    inputs: mixer.Inputs
    chosen: mixer.Chosen
    odds: int
    curve: int
    probability: int


def run(
    recipe: Recipe,
    decisions: Decisions,
    data: Bytes,
    words: Words,
    decoding: bool,
    trace: Integers | None = None,
    budget: Budget | None = None,
) -> rc.Coder | None:
    """Code `data` into `words`, or the reverse. None if `words` ran out first."""
    line_bits, count = recipe.tuning.line_bits, recipe.tuning.more_strands + 1
    budget = budget or Budget(None)
    budget.spend(_BYTE_WORK * len(data))
    known, followers = new_features(count)
    matches, seen = match.new_match(count, line_bits)
    shared = _Shared(
        np.zeros(len(data) + 1, np.uint8),
        histories.new_table(line_bits),
        beliefs.FIRST_BELIEFS.copy(),
        mixer.new_weights(len(recipe.contexts)),
        aligned_zeros(256 * len(decisions.alphabet) * mixer.KNOTS, np.int16),
        followers,
        seen,
    )
    # The system clears a large table only as it is touched, so that work is still to come.
    budget.spend_on_tables(sum(table.nbytes for table in shared))
    state, cuts = np.zeros((count, _STATE), np.int64), np.arange(count + 1) * len(data) // count
    state[:, _POSITION], state[:, _END] = cuts[:-1], cuts[1:]
    keys = aligned_zeros(count * 2 * LANES, np.uint32).reshape(count, -1)
    lanes = aligned_zeros(count * beliefs.SCRATCH, np.int32).reshape(count, -1)
    strands = _Strands(state, known, matches, keys, lanes)
    trace = np.empty((0, TRACE), np.int16) if trace is None else trace
    decision_work = _DECISION_WORK + _CONTEXT_WORK * len(recipe.contexts)
    job = _Job(data, words, decoding, trace, budget.affords(decision_work))
    coder, done = _run(plan_for(recipe, decisions), shared, strands, job)
    budget.spend(decision_work * int(state[:, _DECIDED].sum()))
    if decoding:
        data[:] = shared.past[:-1]
    return coder if done == len(data) else None


@kernel
def _run(plan: Plan, shared: _Shared, strands: _Strands, job: _Job) -> tuple[rc.Coder, int]:
    coder = rc.start_decoder(job.words) if job.decoding else rc.start_encoder()
    done = decided = 0
    for strand in range(len(strands.state)):
        store(strands.keys[strand], 0, context_hashes(plan.hashing, strands.known[strand]))
        _ask_for_buckets(plan, shared, strands, u64(strand))
    while (
        done < len(job.data)
        and decided <= job.most_decisions
        and not rc.exhausted(coder, job.words)
    ):
        decided = 0
        for strand in range(u64(len(strands.state))):
            state, lanes = strands.state[strand], strands.lanes[strand]
            if state[_POSITION] < state[_END]:
                _find_buckets(plan, shared, strands.keys[strand], lanes)
                coder = _decide(plan, shared, state, lanes, job, coder, _rates(plan, done))
                if state[_NODE] >= LEAF:
                    _take_in(plan, shared, strands, strand, state[_NODE] - LEAF)
                    done += 1
                _ask_for_buckets(plan, shared, strands, strand)
            decided += state[_DECIDED]
    return coder, done


@step
def _decide(
    plan: Plan,
    shared: _Shared,
    state: Integers,
    lanes: Integers,
    job: _Job,
    coder: rc.Coder,
    rates: tuple[int, int],
) -> rc.Coder:
    """Make a strand's decisions as far as its present buckets reach."""
    node, byte, slot = state[_NODE], i64(job.data[u64(state[_POSITION])]), 1
    while slot:
        guessing, threshold = node == GUESS, plan.nodes[u64(COLUMNS * node + THRESHOLD)]
        hint = i64(state[_EXPECTED] >= threshold)
        match_state = (2 * state[_CONFIDENCE] + hint) * i64(state[_CONFIDENCE] > 0)
        beliefs.consult(shared.beliefs, shared.table, lanes, plan.contexts, slot, match_state)
        forecast = _forecast(shared, state, lanes, node)

        answer = byte == state[_EXPECTED] if guessing else byte >= threshold
        split = rc.TOTAL - (forecast.probability << 8)
        coder, bit = rc.code_bit(coder, job.words, split, answer, job.decoding)

        record_decision(job.trace, state[_DECIDED], forecast.inputs, forecast.odds, bit)
        state[_DECIDED] += 1
        _learn(shared, forecast, bit, rates[0], plan.calibration_rate)
        beliefs.remember(shared.beliefs, shared.table, lanes, plan.contexts, slot, bit, rates[1])
        state[_CONFIDENCE] *= i64(bit == hint)
        slot = plan.nodes[u64(COLUMNS * node + NEXT_SLOT + bit)]
        node = plan.nodes[u64(COLUMNS * node + CHILD + bit)] + state[_EXPECTED] * (bit & guessing)
    state[_NODE] = node
    return coder


@step
def _rates(plan: Plan, done: int) -> tuple[int, int]:
    """Of the mixer and of the beliefs. Both learn faster at first."""
    early = i64(u64(plan.early_rate * 12_000) // u64(12_000 + done))
    return plan.final_rate + early, plan.belief_rate - i64(done < 2000) - i64(done < 20_000)


@step
def _ask_for_buckets(plan: Plan, shared: _Shared, strands: _Strands, strand: int) -> None:
    state, keys = strands.state[strand], strands.keys[strand]
    question = state[_NODE] + state[_EXPECTED] * i64(state[_NODE] == GUESS)
    store(keys, LANES, histories.scramble(load(keys, 0, LANES), question))
    for lane in range(plan.contexts):
        prefetch(shared.table, histories.pair_of(shared.table, i64(keys[LANES + lane])))


@step
def _find_buckets(plan: Plan, shared: _Shared, keys: Integers, lanes: Integers) -> None:
    for lane in range(plan.contexts):
        lanes[beliefs.BUCKETS + lane] = histories.find_bucket(shared.table, i64(keys[LANES + lane]))


@step
def _take_in(plan: Plan, shared: _Shared, strands: _Strands, strand: int, byte: int) -> None:
    state, known, found = strands.state[strand], strands.known[strand], strands.match[strand]
    shared.past[u64(state[_POSITION])] = byte
    state[_POSITION] = position = state[_POSITION] + 1
    match.follow(found, shared.seen, shared.past, position, plan.shifts)
    state[_EXPECTED], state[_CONFIDENCE] = match.expectation(found, shared.past)
    advance(known, shared.followers, shared.past, position, plan.used, plan.sizes)
    known[feature.EXPECTED] = state[_EXPECTED] + i64(state[_CONFIDENCE] > 0)
    state[_SELECTED] = as_byte(known[u64(plan.selector)])
    state[_LAST_BYTE] = byte
    state[_NODE] = GUESS if state[_CONFIDENCE] >= plan.guess_confidence else 0
    store(strands.keys[strand], 0, context_hashes(plan.hashing, known))


@step
def _forecast(shared: _Shared, state: Integers, lanes: Integers, node: int) -> _Forecast:
    # The guess has the first curves, so that m symbols need only those of m nodes.
    curve = (node + 1 & GUESS) * 256 + state[_LAST_BYTE]
    prefetch(shared.curves, curve * mixer.KNOTS)
    inputs, informed = beliefs.inputs_of(lanes)
    by_knowledge = 257 + 8 * informed + (state[_CONFIDENCE] + 15 >> 4)
    chosen = 0, 1 + node, by_knowledge, 513 + state[_SELECTED]
    odds = mixer.mix(shared.weights, chosen, inputs)
    return _Forecast(inputs, chosen, odds, curve, mixer.calibrated(shared.curves, curve, odds))


@step
def _learn(shared: _Shared, forecast: _Forecast, bit: int, rate: int, curve_rate: int) -> None:
    error = (bit << 16) - mixer.squash(forecast.odds)
    if abs(error) > SLIGHT_ERROR:
        mixer.train(shared.weights, forecast.chosen, forecast.inputs, error * rate >> 8)
    error = (bit << 16) - forecast.probability
    mixer.calibrate(shared.curves, forecast.curve, forecast.odds, error * curve_rate)


@step
def record_decision(trace: Integers, place: int, inputs: mixer.Inputs, odds: int, bit: int) -> None:
    if place < len(trace):
        row = trace[place]
        store(row, 0, convert(inputs[0], np.int16))
        row[LANES], row[LANES + 1] = odds, bit
