"""The one loop that predicts a record from a model's tables: to encode, to decode or to train.

It is made of the parts of `mix`. The tables stay as they are. What the record itself teaches goes
into a few histories, a match and one set of weights of its own.
"""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import Bytes, Integers, Words, i64, u64
from mdlzip.codes.mix import beliefs, histories, match, mixer
from mdlzip.codes.mix.beliefs import BUCKETS, STATES
from mdlzip.codes.mix.decisions import COLUMNS, LEAF, THRESHOLD
from mdlzip.codes.mix.features import KNOWN, advance, as_byte
from mdlzip.codes.mix.histories import LANES
from mdlzip.codes.mix.predictor import SLIGHT_ERROR, TRACE, record_decision
from mdlzip.coding import range_coder as rc
from mdlzip.kernels import kernel, step
from mdlzip.shared.trained.tables import (
    OWN_CONTEXTS,
    OWN_MATCH,
    TEXT_MATCH,
    TEXT_SHIFTS,
    Tables,
    after,
    ask_for_buckets,
    remember,
)

SIXTEENTH = rc.TOTAL >> 4
CODED_SHARES = 15  # Of sixteen. No stream therefore starts with four ones.

_OWN_TABLE_BYTES = (histories.LINE << 10) + histories.BUCKET
_OWN_SLOTS = 1 << 12
_OWN_SHIFTS = (16, 6)  # A record repeats short things, such as a name or a number.
_OWN_SHORTEST, _TEXT_SHORTEST = 2, 4
_CONFIDENCE_CLASSES = np.searchsorted([1, 24, 64], np.arange(112), "right")


class Lesson(NamedTuple):
    """What training takes from the records. With a rate of 0 it takes nothing."""

    rate: int
    tallies: Integers  # Of the answers after each lane's states.
    trace: Integers
    traced: Integers  # Its one item counts the decisions.


NO_LESSON = Lesson(0, np.zeros(0, np.int64), np.zeros((0, TRACE), np.int16), np.zeros(1, np.int64))


class _Own(NamedTuple):
    histories: Bytes
    seen: Integers
    weights: Integers
    known: Integers
    matches: Integers  # Into the record, and into the text.
    keys: Integers
    lanes: Integers


class _Job(NamedTuple):
    data: Bytes  # The record without a last line feed, or room for it. One byte more is spare.
    is_line: bool
    words: Words
    decoding: bool


def run(
    tables: Tables,
    data: Bytes,
    is_line: bool,
    words: Words,
    decoding: bool,
    lesson: Lesson = NO_LESSON,
) -> tuple[rc.Coder, int, int]:
    """The coder, the bytes done and `is_line`. It stops if `words` or `data` runs out."""
    own = _Own(
        np.zeros(_OWN_TABLE_BYTES, np.uint8),
        np.zeros(_OWN_SLOTS, np.int32),
        np.zeros(mixer.SET, np.int32),
        np.zeros(KNOWN, np.int64),
        np.zeros((2, match.STATE), np.int64),
        np.zeros(LANES, np.uint32),
        np.zeros(beliefs.SCRATCH, np.int32),
    )
    return _run(tables, own, _Job(data, is_line, words, decoding), lesson)


@kernel
def _run(tables: Tables, own: _Own, job: _Job, lesson: Lesson) -> tuple[rc.Coder, int, int]:
    coder, is_line = _open(tables, job)
    for position in range(len(job.data)):
        if rc.exhausted(coder, job.words):
            return coder, position, is_line
        at_end = position == len(job.data) - 1
        byte = tables.end if at_end else i64(job.data[position])
        coder, byte = _code_byte(tables, own, job, lesson, coder, byte)
        if byte == tables.end:
            coder, ends = rc.code_bit(coder, job.words, SIXTEENTH, at_end, job.decoding)
            if ends:
                return coder, position, is_line
        job.data[position] = byte
        _take_in(tables, own, job.data, position + 1)
    return coder, len(job.data), is_line


@step
def _open(tables: Tables, job: _Job) -> tuple[rc.Coder, int]:
    lines = tables.line_share * SIXTEENTH
    others = CODED_SHARES * SIXTEENTH - lines
    coder = rc.start_decoder(job.words) if job.decoding else rc.start_encoder()
    is_line = i64(rc.reaches(coder, others) if job.decoding else job.is_line)
    start, share = others * is_line, lines if is_line else others
    if job.decoding:
        return rc.drop(coder, job.words, start, share), is_line
    return rc.put(coder, job.words, start, share), is_line


@step
def _code_byte(
    tables: Tables, own: _Own, job: _Job, lesson: Lesson, coder: rc.Coder, byte: int
) -> tuple[rc.Coder, int]:
    lanes, node, slot = own.lanes, 0, 0
    own_byte, own_trust = match.expectation(own.matches[0], job.data)
    text_byte, text_trust = match.expectation(own.matches[1], tables.text)
    selected = 513 + as_byte(own.known[u64(tables.selector)])
    while node < LEAF:
        if slot == 0:
            _find_buckets(tables, own, node)
            slot = 1
        threshold = tables.nodes[u64(COLUMNS * node + THRESHOLD)]
        own_hint, text_hint = i64(own_byte >= threshold), i64(text_byte >= threshold)
        _consult(tables, own, slot)
        beliefs.believe(tables.beliefs, lanes, OWN_MATCH, _state(own_trust, own_hint))
        beliefs.believe(tables.beliefs, lanes, TEXT_MATCH, _state(text_trust, text_hint))

        inputs, informed = beliefs.inputs_of(lanes)
        trust = 4 * _CONFIDENCE_CLASSES[u64(own_trust)] + _CONFIDENCE_CLASSES[u64(text_trust)]
        chosen = 0, 1 + node, 257 + 16 * min(informed, 15) + trust, selected
        odds = mixer.mix(tables.weights, chosen, inputs) + mixer.mix(own.weights, (0,), inputs)
        probability = mixer.squash(odds)
        split = rc.TOTAL - (probability << 8)
        coder, bit = rc.code_bit(coder, job.words, split, byte >= threshold, job.decoding)

        error = (bit << 16) - probability
        if abs(error) > SLIGHT_ERROR:
            mixer.train(own.weights, (0,), inputs, error * tables.rate >> 8)
        if lesson.rate:
            mixer.train(tables.weights, chosen, inputs, error * lesson.rate + 128 >> 8)
            _note(lesson, lanes, inputs, odds, bit)
        for lane in range(OWN_CONTEXTS):
            remember(own.histories, i64(lanes[BUCKETS + lane]) + slot, bit)
        own_trust *= i64(bit == own_hint)
        text_trust *= i64(bit == text_hint)
        node, slot = after(tables, node, bit)
    return coder, node - LEAF


@step
def _state(trust: int, hint: int) -> int:
    return (2 * trust + hint) * i64(trust > 0)


@step
def _find_buckets(tables: Tables, own: _Own, node: int) -> None:
    ask_for_buckets(tables, own.known, own.keys, node)
    for lane in range(OWN_CONTEXTS):
        own.lanes[BUCKETS + lane] = histories.find_bucket(own.histories, i64(own.keys[lane]))
    for lane in range(OWN_CONTEXTS, tables.contexts):
        own.lanes[BUCKETS + lane] = histories.look_up(tables.histories, i64(own.keys[lane]))


@step
def _consult(tables: Tables, own: _Own, slot: int) -> None:
    for lane in range(OWN_CONTEXTS):
        history = own.histories[u64(i64(own.lanes[BUCKETS + lane]) + slot)]
        beliefs.believe(tables.beliefs, own.lanes, lane, i64(history))
    for lane in range(OWN_CONTEXTS, tables.contexts):
        history = tables.histories[u64(i64(own.lanes[BUCKETS + lane]) + slot)]
        beliefs.believe(tables.beliefs, own.lanes, lane, i64(history))


@step
def _note(lesson: Lesson, lanes: Integers, inputs: mixer.Inputs, odds: int, bit: int) -> None:
    for lane in range(LANES):
        lesson.tallies[u64(2 * (256 * lane + i64(lanes[STATES + lane])) + bit)] += 1
    record_decision(lesson.trace, lesson.traced[0], inputs, odds, bit)
    lesson.traced[0] += 1


@step
def _take_in(tables: Tables, own: _Own, data: Bytes, position: int) -> None:
    byte, inner, outer = i64(data[u64(position - 1)]), own.matches[0], own.matches[1]
    match.extend(inner, data, byte)
    match.extend(outer, tables.text, byte)
    for finder in range(match.FINDERS):
        slot = match.next_slot(inner, own.seen, finder, _OWN_SHIFTS[finder], byte)
        candidate, own.seen[slot] = i64(own.seen[slot]), position
        if candidate != position:
            match.consider(inner, data, candidate, data, position, _OWN_SHORTEST)
        slot = match.next_slot(outer, tables.seen, finder, TEXT_SHIFTS[finder], byte)
        match.consider(outer, tables.text, i64(tables.seen[slot]), data, position, _TEXT_SHORTEST)
    advance(own.known, own.seen, data, position, tables.used, tables.sizes)
