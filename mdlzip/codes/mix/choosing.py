"""Choosing the recipe from a sample.

Every candidate context predicts the sample once. A regression of the answers on their log odds then
adds, one at a time, the context that saves most, while the saving pays for its bits and its time.
"""

from math import log

import numpy as np

from mdlzip.arrays import Bytes, Floats
from mdlzip.codes.mix import feature
from mdlzip.codes.mix.decisions import Decisions
from mdlzip.codes.mix.features import SEPARATES
from mdlzip.codes.mix.histories import LANES
from mdlzip.codes.mix.predictor import TRACE, run
from mdlzip.codes.mix.recipe import MAX_CONTEXTS, MAX_LINE_BITS, Recipe, Tuning
from mdlzip.coding.range_coder import room_for
from mdlzip.coding.symbols import pieces
from mdlzip.filters.stride import likely_strides

ORDERS = ["BYTE_1", "BYTE_2", "BYTE_3", "BYTE_4", "BYTE_5", "BYTE_6", "BYTES_7_8", "BYTES_9_12"]
_COMMON = [" ".join(ORDERS[:order]) for order in (0, 1, 2, 3, 4, 6)] + [
    "BYTE_1 EXPECTED",
    "BYTE_1 FOLLOWERS",
    "BYTE_1 PAIR_FOLLOWERS",
    "BYTE_2",
    "BYTE_2 BYTE_3",
    "BYTE_1 ABOVE COLUMN",
]
_TEXT = [
    "BYTE_1 WORD",
    "BYTE_1 WORD WORD_1",
    "SKELETON",
    " ".join(ORDERS[:5]),
    " ".join(ORDERS[:7]),
    " ".join(ORDERS),
    "WORD WORD_2",
    "WORD WORD_1 WORD_2",
    "WORD SKELETON",
    "BYTE_1 LINE_START BRACKET",
    "COLUMN HIGH_1",
    "FIELD",
    "FIELD FIELD_NUMBER",
    "FIELD FIELD_1",
    "FIELD_ABOVE FIELD_OFFSET",
    "FIELD_ABOVE FIELD_OFFSET FIELD_NUMBER BYTE_1",
    "FIELD_OFFSET BYTE_1 BYTE_2",
    "FIELD_OFFSET BYTE_1 BYTE_2 BYTE_3 BYTE_4",
]
_BINARY = [
    "HIGH_1 HIGH_2 HIGH_3_4",
    "ABOVE COLUMN",
    "BYTE_1 ABOVE ABOVE_LEFT ABOVE_RIGHT",
    "COLUMN",
    "COLUMN BYTE_1",
    "COLUMN ABOVE ABOVE_2",
    "ABOVE ABOVE_2",
    "ABOVE ABOVE_2 ABOVE_RIGHT HIGH_1",
    "ABOVE ABOVE_RIGHT BYTE_2",
    "ABOVE HIGH_1",
    "PHASE BYTE_1 HIGH_2",
    "PHASE BYTE_4",
    "PHASE BYTE_2 BYTE_4",
    "BYTE_1 BYTE_3",
    "BYTE_3 BYTE_4",
    "BYTE_1 WORD",
    " ".join(ORDERS[:7]),
    " ".join(ORDERS),
]

_RATES = (4, 5, 6, 3)  # The last four fields of `Tuning`. Sizes change little around these.
_SAMPLE_BYTES = (1 << 14, 1 << 18)  # A sixteenth of the input, within these bounds.
_TWO_STRANDS_BYTES = 1 << 17  # From here on, 1 or 2% of size is traded for twice the speed.
_TRACED = 1 << 15  # The most decisions that enter the regression.
_CONTEXT_BITS = 16  # What naming a context costs,
_TIME_SHARE = 0.0016  # and the share of the message that it must save to be worth its time.


def choose_recipe(data: Bytes, decisions: Decisions) -> Recipe:
    size = int(np.clip(len(data) // 16, *_SAMPLE_BYTES))
    sample = np.concatenate(pieces(data, size))
    size = len(sample)
    is_text = np.count_nonzero(sample < 9) < size / 100
    stride = 0 if is_text else max(likely_strides(data), default=0)
    selector = feature.COLUMN if stride > 1 else feature.SKELETON if is_text else feature.BYTE_1
    period, small_alphabet = _period(sample), len(decisions.alphabet) <= 8

    def recipe(contexts: list[int], size_bytes: int, more_strands: int = 0) -> Recipe:
        lines = size_bytes * len(contexts) // (4 if size_bytes < _TWO_STRANDS_BYTES else 12)
        shifts, guess_class = ((2, 0), 23) if small_alphabet else ((6, 1), 11)
        tuning = Tuning(
            min((lines + 16).bit_length(), MAX_LINE_BITS),
            more_strands,
            period,
            selector,
            guess_class if len(data) >= _TWO_STRANDS_BYTES else 23,
            *shifts,
            *_RATES,
        )
        return Recipe(tuple(contexts), stride, tuning)

    candidates = [mask_of(names) for names in _COMMON + (_TEXT if is_text else _BINARY)]
    groups = candidates[:MAX_CONTEXTS], candidates[MAX_CONTEXTS:]
    first, second = (_trace(recipe(group, size), decisions, sample) for group in groups)
    odds = np.hstack([first[:, :MAX_CONTEXTS], second[:, :LANES]])
    kept = worth_keeping(odds, first, len(data) / size, MAX_CONTEXTS, given=1)
    contexts = sorted(candidates[index] for index in kept)
    return recipe(contexts, len(data), more_strands=int(len(data) >= _TWO_STRANDS_BYTES))


def mask_of(names: str) -> int:
    return sum(1 << getattr(feature, name) for name in names.split())


def _period(sample: Bytes) -> int:
    """The usual number of fields in a line, or 2 for pairs if lines are not rows."""
    fields = np.diff(SEPARATES[sample].cumsum()[sample == ord("\n")])
    usual = int(np.median(fields)) if len(fields) > 8 else 0
    return usual if 0 < usual < 64 else 2


def _trace(recipe: Recipe, decisions: Decisions, sample: Bytes) -> Floats:
    """Evenly spaced decisions, from after the contexts have seen a quarter of the sample."""
    most = decisions.most(sample)
    trace = np.full((most, TRACE), -1, np.int16)
    run(recipe, decisions, sample, room_for(16 * most), False, trace)
    count = np.count_nonzero(trace[:, -1] >= 0)
    return trace[count // 4 : count : count // _TRACED + 1]


def worth_keeping(odds: Floats, trace: Floats, scale: float, most: int, given: int) -> list[int]:
    """Forward selection, on a quadratic approximation of the code length around the trace's.

    The last `given` columns of `odds`, such as the match model's, are always there.
    """
    mixed, answers = trace[:, LANES] / 256, trace[:, LANES + 1]
    probability = 1 / (1 + np.exp(-mixed))
    message_bits = -np.log2(np.where(answers, probability, 1 - probability)).sum()
    spread = np.sqrt(probability * (1 - probability))
    target = 256 * (mixed * spread + (answers - probability) / spread)
    # Whole numbers, so that the sums do not depend on the order in which a library adds them.
    columns = np.column_stack([odds * spread[:, None], target]).round()
    products = columns.T @ columns / (2 * log(2) * 256**2)
    least_bits = _TIME_SHARE * message_bits + _CONTEXT_BITS / scale * 0.75
    kept: list[int] = []
    free = odds.shape[1] - given
    entering = list(range(free, odds.shape[1]))
    while True:
        for new in entering:
            products -= np.outer(products[new], products[new]) / (products[new, new] + 1e-3)
        saved_bits = products[-1, :free] ** 2 / (products.diagonal()[:free] + 1)
        saved_bits[kept] = 0
        best = int(saved_bits.argmax())
        if len(kept) == most or (kept and saved_bits[best] < least_bits):
            return kept
        kept.append(best)
        entering = [best]
