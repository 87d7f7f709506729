"""Choosing a model's parameters from samples.

A model must predict records that its text does not hold. So every weight and every choice comes
from coding some of the samples with tables that were counted from the others.
"""

from dataclasses import replace
from itertools import accumulate, takewhile
from math import log2
from random import Random

import numpy as np

from mdlzip.arrays import Bytes, Integers, as_array
from mdlzip.codes.mix import feature, histories, mixer
from mdlzip.codes.mix.beliefs import FIRST_BELIEFS
from mdlzip.codes.mix.choosing import ORDERS, mask_of, worth_keeping
from mdlzip.codes.mix.decisions import Decisions
from mdlzip.codes.mix.histories import LANES
from mdlzip.codes.mix.predictor import TRACE
from mdlzip.coding.range_coder import room_for
from mdlzip.coding.splits import MAX_DECISIONS
from mdlzip.coding.symbols import histogram
from mdlzip.shared.trained.predictor import CODED_SHARES, NO_LESSON, Lesson, run
from mdlzip.shared.trained.tables import (
    MAX_CONTEXTS,
    MAX_LINE_BITS,
    OWN_CONTEXTS,
    OWN_MATCH,
    TEXT_MATCH,
    Parameters,
    Tables,
    tables_for,
)

_OWN = tuple(map(mask_of, ["", "BYTE_1", "BYTE_1 BYTE_2 BYTE_3"]))
_CANDIDATES = [
    *(mask_of(" ".join(ORDERS[:order])) for order in (1, 2, 3, 4, 6, 8)),
    *map(
        mask_of,
        [
            "FIELD",
            "COLUMN",
            "WORD WORD_1 BYTE_1",
            "SKELETON WORD_1 FIELD_OFFSET",
            "FIELD FIELD_1",
            "",
            "SKELETON",
            "WORD BYTE_1",
            "WORD WORD_1 WORD_2 SKELETON",
            "FIELD FIELD_NUMBER",
            "FIELD_NUMBER FIELD_OFFSET SKELETON",
            "COLUMN BYTE_1",
            "COLUMN BYTE_1 BYTE_2 BYTE_3",
            "COLUMN SKELETON",
            "BYTE_2 BYTE_3",
            "HIGH_1 HIGH_2 HIGH_3_4",
        ],
    ),
]
_SLOTS = MAX_CONTEXTS - OWN_CONTEXTS

_FOLDS = 8
_RATES = (24, 8)  # Of the shared weights, in each round over the folds.
_OWN_RATE = 32
_FOLD_BYTES = 1 << 16  # No more of a fold is coded: the weights have settled by then.
_TRACED = 1 << 18
_PRIOR_ANSWERS = 4  # What a first belief counts for, against the tallies.
_SLACK = 1.005  # Half the text, and so half the memory, is worth so much longer a message.
_BUCKETS_A_LINE = 1.5  # Of four. A fuller table starts to forget.

Samples = list[bytes]


def choose_parameters(records: Samples) -> Parameters:
    samples = [record.removesuffix(b"\n") for record in records]
    lines = sum(record.endswith(b"\n") for record in records)
    counts = histogram(as_array(b"".join(samples)), 256)
    end = int(counts.argmin())
    counts[end] += len(samples)
    beliefs = FIRST_BELIEFS.reshape(LANES, -1).copy()
    beliefs[OWN_MATCH] = beliefs[TEXT_MATCH]
    first = Parameters(
        text=_text(samples, end),
        end=end,
        line_share=min(max(round(CODED_SHARES * lines / len(records)), 1), CODED_SHARES - 1),
        decisions=Decisions.fit(np.arange(256, dtype=np.uint8), counts),
        contexts=_OWN,
        selector=feature.SKELETON,
        rate=_OWN_RATE,
        line_bits=min((int(counts.sum()) * _SLOTS // 2).bit_length(), MAX_LINE_BITS),
        beliefs=beliefs.ravel(),
        weights=mixer.new_weights(MAX_CONTEXTS),
    )
    chosen = replace(first, contexts=_OWN + _contexts(first, samples))
    return _smallest(_taught(_snug(chosen), samples), samples)


def _text(samples: Samples, end: int) -> Bytes:
    return as_array(bytes([end]).join([*samples, b""]))


def _tables(given: Parameters, samples: Samples) -> Tables:
    return tables_for(replace(given, text=_text(samples, given.end)))


def _fold(samples: Samples, number: int, in_runs: bool) -> tuple[Samples, Samples]:
    """Samples to count, and others to code.

    A run of neighbours stands for records that come later, after dates and habits have moved on.
    Samples from all over stand for more of the same.
    """
    rest, held = list[bytes](), list[bytes]()
    for place, sample in enumerate(samples):
        fold = place * _FOLDS // len(samples) if in_runs else place % _FOLDS
        (held if fold == number else rest).append(sample)
    Random(number).shuffle(held)
    before = accumulate(map(len, held), initial=0)
    count = sum(1 for _ in takewhile(lambda size: size < _FOLD_BYTES, before))
    return rest, [sample[:_FOLD_BYTES] for sample in held[:count]]


def _price(tables: Tables, samples: Samples, lesson: Lesson = NO_LESSON) -> float:
    """In bits."""
    words, bits = room_for(16 * MAX_DECISIONS * (_FOLD_BYTES + 1)), 0.0
    for sample in samples:
        (_, width, count), _, _ = run(tables, as_array(sample + b"\0"), False, words, False, lesson)
        bits += 32 * count + 64 - log2(width)
    return bits


def _lesson(rate: int, traced: int = 0) -> Lesson:
    tallies, trace = np.zeros(2 * 256 * LANES, np.int64), np.zeros((traced, TRACE), np.int16)
    return Lesson(rate, tallies, trace, np.zeros(1, np.int64))


def _contexts(given: Parameters, samples: Samples) -> tuple[int, ...]:
    """The candidates that shorten the messages by more than their bits and their time are worth."""

    def trace(group: list[int]) -> Integers:
        tried, parts = replace(given, contexts=(*_OWN, *group)), []
        for in_runs in (False, True):
            rest, held = _fold(samples, (_FOLDS - 1) * in_runs, in_runs)
            tables, lesson = _tables(tried, rest), _lesson(_RATES[0], _TRACED)
            _price(tables, held, lesson)
            tried = replace(tried, weights=tables.weights)
            parts.append(lesson.trace[: lesson.traced[0]])
        return np.vstack(parts)

    first, second = trace(_CANDIDATES[:_SLOTS]), trace(_CANDIDATES[_SLOTS:])
    tried, always = slice(OWN_CONTEXTS, MAX_CONTEXTS), [*range(OWN_CONTEXTS), OWN_MATCH, TEXT_MATCH]
    odds = np.hstack([first[:, tried], second[:, tried], first[:, always]])
    kept = worth_keeping(odds, first, _FOLDS / 2, _SLOTS, len(always))
    return tuple(sorted(_CANDIDATES[index] for index in kept))


def _taught(given: Parameters, samples: Samples) -> Parameters:
    """With the weights and beliefs that the folds teach."""
    first, lesson = given.beliefs, _lesson(0)
    given = replace(given, weights=mixer.new_weights(len(given.contexts)))
    for turn, rate in enumerate(_RATES):
        for number in range(_FOLDS):
            rest, held = _fold(samples, number, in_runs=(turn + number) % 2 == 1)
            tables = _tables(given, rest)
            _price(tables, held, lesson._replace(rate=rate))
            noes, yeses = lesson.tallies.reshape(-1, 2).T
            beliefs = ((yeses << 22) + _PRIOR_ANSWERS * first) // (noes + yeses + _PRIOR_ANSWERS)
            given = replace(given, weights=tables.weights, beliefs=beliefs.astype(np.int32))
    return given


def _smallest(given: Parameters, samples: Samples) -> Parameters:
    """With all the samples, or half, or a quarter: the fewest that code others as briefly."""
    rest, held = _fold(samples, 0, in_runs=False)
    shares = [0.5**halvings for halvings in range(max(len(rest).bit_length(), 1))]
    bits = {share: _price(_tables(given, _some(rest, share)), held) for share in shares}
    share = min(share for share in shares if bits[share] <= _SLACK * bits[1])
    return _snug(replace(given, text=_text(_some(samples, share), given.end)))


def _some(samples: Samples, share: float) -> Samples:
    """By lot, since every second sample might all be of one kind."""
    random = Random(0)
    return [sample for sample in samples if random.random() < share]


def _snug(given: Parameters) -> Parameters:
    """With a table no larger than the text's histories need."""
    used = np.count_nonzero(tables_for(given).histories[1 :: histories.BUCKET])
    return replace(given, line_bits=min(int(used / _BUCKETS_A_LINE).bit_length(), given.line_bits))
