"""What a whole column would cost under a choice, estimated from its sample.

`scale` is the column's length over the sample's. Data bits grow with it, and a table's bits only
with its logarithm. What a sample shows just once is taken to go on being new at the same rate.
"""

from math import log2, sqrt
from typing import NamedTuple

import numpy as np

from mdlzip.arrays import MIXER, Bytes, Floats, Integers, i64, u64
from mdlzip.codes.network.bins import MAX_DIGITS, Bins, bin_of, start_of
from mdlzip.codes.network.recall import rank_of, remember
from mdlzip.codes.network.sample import MOST_ROWS, Levels
from mdlzip.coding.keys import key_at
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import bit_length

NO_RANK = -1  # A value that is neither recalled nor fresh.
_LOG = np.log2(np.maximum(np.arange(MOST_ROWS + 1), 1))
_ZERO = 16 + Bins().reach  # The ranks come first among the fine tokens, then the finest bins.
_FINE_TOKENS = 2 * _ZERO
_OVERFIT_BITS = 0.72  # What a frequency saves on the sample that it was taken from: 1 / (2 ln 2).
_FEWEST_KINDS = 16  # A cell counts as at least so many entries, which bounds the cells too.


class Counted(NamedTuple):
    """The sampled rows that count are those from `first`."""

    first: int
    scale: float


class Scratch(NamedTuple):
    """Zeros, which every kernel leaves as it found them, and room for lists."""

    counts: Integers
    totals: Floats
    touched: Integers

    @classmethod
    def new(cls, entries: int) -> "Scratch":
        """For trees with so many entries."""
        # Entries for the children and for their parents, and then two sizes for each parent.
        counts = np.zeros(2 * max(entries, _FINE_TOKENS) + 2 * entries // _FEWEST_KINDS, np.int32)
        totals = np.zeros((entries // _FEWEST_KINDS, 3))
        return cls(counts, totals, np.empty((2, MOST_ROWS + 1), np.int32))

    def within(self, entries: int) -> "Scratch":
        return self._replace(totals=self.totals[: entries // _FEWEST_KINDS])


@step
def _tally(
    counts: Integers, token: int, weight: int, touched: Integers, kinds: int, note: int
) -> int:
    """Count `token`, and list `note` if that is its first time. Give the length of the list."""
    touched[u64(kinds)] = note
    kinds += i64(counts[u64(token)] == 0)
    counts[u64(token)] += weight
    return kinds


@step
def _marginal_bits(counts: Integers, tokens: Integers, seen: int, scale: float) -> float:
    """Of one table and its data, offsets aside. It clears the counts."""
    bits = 0.0
    for token in tokens:
        count, counts[token] = counts[token], 0
        bits += scale * count * (_LOG[seen] - _LOG[count]) + (scale - 1) * _OVERFIT_BITS
        bits += (2.5 + (scale - 1) * 0.5 if count == 1 else 2.5) + 0.4 * log2(count * scale)
    return bits


@kernel
def best_bins(
    errors: Integers, ranks: Integers, rows: Counted, fewest_digits: int, scratch: Scratch
) -> tuple[int, int]:
    """The digits and the shift. The errors are counted once, in the finest bins."""
    fine, coarse = scratch.counts, scratch.counts[_FINE_TOKENS:]
    found, merged = scratch.touched[0], scratch.touched[1]
    kinds = seen = size_digits = 0
    for i in range(rows.first, len(errors)):
        if ranks[i] == NO_RANK:
            token = _ZERO + bin_of(errors[i], Bins(MAX_DIGITS, 0))[0]
            kinds, seen = _tally(fine, token, 1, found, kinds, token), seen + 1
            size_digits += bit_length(errors[i] ^ errors[i] >> 63)
    best, best_bits = (i64(MAX_DIGITS), i64(0)), 1e300
    for digits in range(fewest_digits, MAX_DIGITS + 1):
        usual = size_digits // max(seen, 1) - digits
        for shift in (i64(0), usual - 3, usual - 1, usual):
            if shift < 0 or (shift == 0 and usual > 24):
                continue
            count = offset_bits = 0
            for token in found[:kinds]:
                start = start_of(i64(token) - _ZERO, Bins(MAX_DIGITS, 0))[0]
                number, width = bin_of(start, Bins(digits, shift))
                count = _tally(coarse, _ZERO + number, fine[token], merged, count, _ZERO + number)
                offset_bits += fine[token] * width
            bits = _marginal_bits(coarse, merged[:count], seen, rows.scale)
            # More tokens are slower to decode, and leave less to the contexts.
            bits += rows.scale * (offset_bits + seen * count / 6000)
            if bits < best_bits and count < 250:
                best, best_bits = (i64(digits), i64(shift)), bits
    for token in found[:kinds]:
        fine[token] = 0
    return best


@kernel
def tokenise(
    errors: Integers,
    ranks: Integers,
    bins: Bins,
    rows: Counted,
    scratch: Scratch,
    tokens: Bytes,
    row_bits: Floats,
) -> tuple[int, float]:
    """Number the tokens and price each row. Give the number of tokens, and the column's bits."""
    counts, numbers = scratch.counts, scratch.counts[_FINE_TOKENS:]
    found, fine = scratch.touched[0], scratch.touched[1]
    kinds, seen, offset_bits = 0, len(errors) - rows.first, 0
    for i in range(rows.first, len(errors)):
        number, width = bin_of(errors[i], bins)
        fine[i] = token = _ZERO + number if ranks[i] == NO_RANK else i64(ranks[i])
        row_bits[i] = width = width if ranks[i] == NO_RANK else 0
        kinds, offset_bits = _tally(counts, token, 1, found, kinds, token), offset_bits + width
    for place in range(kinds):
        numbers[found[place]] = min(place, 255)
    for i in range(rows.first, len(errors)):
        tokens[i] = numbers[u64(fine[i])]
        row_bits[i] += _LOG[seen] - _LOG[u64(counts[u64(fine[i])])]
    for token in found[:kinds]:
        numbers[token] = 0
    bits = _marginal_bits(counts, found[:kinds], seen, rows.scale) + rows.scale * offset_bits
    return min(kinds, 256), bits


class CellTokens(NamedTuple):
    """The tokens of the sampled rows, and the cells that the features so far put them in."""

    tokens: Bytes
    kinds: int
    of_rows: Integers
    number: int


@kernel
def context_gains(
    cells: CellTokens,
    levels: Levels,
    candidates: Integers,
    rows: Counted,
    scratch: Scratch,
    gains: Floats,
) -> None:
    """The bits saved by splitting each cell on each candidate, where that pays."""
    tokens, kinds, cell_of, count = cells
    entries, totals = _FEWEST_KINDS * len(scratch.totals), scratch.totals
    joint, parents, touched = scratch.counts, scratch.counts[entries:], scratch.touched[0]
    sizes = parents[count * kinds :]  # Each cell's rows, and how many tokens it has.
    for i in range(rows.first, len(tokens)):
        cell, entry = i64(cell_of[i]), i64(cell_of[i]) * kinds + i64(tokens[i])
        sizes[u64(2 * cell)] += 1
        sizes[u64(2 * cell + 1)] += i64(parents[u64(entry)] == 0)
        parents[u64(entry)] += 1
    extra, table_bits = rows.scale - 1, 1.3 + 0.35 * log2(rows.scale)
    for place in range(len(candidates)):
        level_of, width = levels.of_rows[candidates[place]], levels.cuts[candidates[place], 2]
        gains[place] = gain = 0.0
        if width < 2 or count * width * max(kinds, _FEWEST_KINDS) > entries:
            continue
        found = 0
        for i in range(rows.first, len(tokens)):
            child = i64(cell_of[u64(i)]) * width + i64(level_of[u64(i)])
            found = _tally(joint, child * kinds + i64(tokens[u64(i)]), 1, touched, found, i)
        for i in touched[:found]:
            child = i64(cell_of[i]) * width + i64(level_of[i])
            totals[child, 0] += joint[child * kinds + i64(tokens[i])]
            totals[child, 1] += 1
        for i in touched[:found]:
            cell, token = i64(cell_of[i]), i64(tokens[i])
            child = cell * width + i64(level_of[i])
            times, joint[child * kinds + token] = joint[child * kinds + token], 0
            expected = _LOG[i64(totals[child, 0])] - _LOG[sizes[2 * cell]]
            expected += _LOG[parents[cell * kinds + token]]  # The log of the expected count.
            naming = max(0.5 - expected, 0.0)
            totals[child, 2] += rows.scale * times * (_LOG[times] - expected)
            totals[child, 2] -= extra * (naming + 1) if times == 1 else 0.0
            totals[child, 2] -= max(naming - log2(rows.scale) * (times == 1), 0.0)
            totals[child, 2] -= table_bits + 0.35 * _LOG[times] if totals[child, 1] > 1 else 0.0
        for i in touched[:found]:
            child = i64(cell_of[i]) * width + i64(level_of[i])
            seen, has, saved = totals[child, 0], totals[child, 1], totals[child, 2]
            if seen:
                absent = min(sizes[2 * cell_of[i] + 1] - has, has + 4)
                chance = extra * (_OVERFIT_BITS * (has - 1) + 0.7 * sqrt(has))
                gain += max(saved - chance - 0.6 * absent - 6, 0.0)
                totals[child, 0] = totals[child, 1] = totals[child, 2] = 0.0
        gains[place] = gain - 30 - 0.1 * count * width
    for i in range(rows.first, len(tokens)):
        cell = i64(cell_of[i])
        parents[u64(cell * kinds + i64(tokens[i]))] = 0
        sizes[u64(2 * cell)] = sizes[u64(2 * cell + 1)] = 0


@kernel
def key_gains(
    target: Integers,
    row_bits: Floats,
    keys: Integers,
    values: Integers,
    candidates: Integers,
    rows: Counted,
    slots: Integers,
    gains: Floats,
) -> None:
    """For each candidate as one more key: the bits that recall saves, and the digits of the change
    since the key's last value.

    It is recall of depth two, in a hash table whose collisions only forget.
    """
    outcomes, mask = slots[-16:], len(slots) // 8 - 1
    for place in range(len(candidates)):
        column, saved, digits, previous = values[candidates[place]], 0.0, 0, target[0]
        salt = slots[-17] = slots[-17] + 1  # So that nothing has to be cleared.
        for i in range(len(target)):
            mixed = (u64(column[i]) + u64(salt << 40)) * MIXER + u64(key_at(keys, i))
            mixed = (mixed ^ mixed >> u64(32)) * MIXER
            at = u64((i64(mixed >> u64(40)) & mask) * 4)
            known, value = slots[at] == i64(mixed), target[i]
            last, other = slots[at + u64(1)], slots[at + u64(2)]
            history = slots[at + u64(3)] if known else 0
            outcome = (1 if value == last else 2 if value == other else 3) if known else 3
            slots[at], slots[at + u64(1)], slots[at + u64(3)] = i64(mixed), value, outcome
            slots[at + u64(2)] = (other if value == last else last) if known else value
            if i >= rows.first:
                outcomes[u64(4 * history + outcome)] += 1
                saved += row_bits[i] if outcome < 3 else 0.0
                change = value - (last if known else previous)
                digits += bit_length((change ^ change >> 63) - (change >> 63))
            previous = value
        for history in range(0, 16, 4):
            seen = outcomes[history + 1] + outcomes[history + 2] + outcomes[history + 3]
            for at_outcome in range(history + 1, history + 4):
                count, outcomes[at_outcome] = outcomes[at_outcome], 0
                saved -= count * (_LOG[seen] - _LOG[count])
        gains[place, 0] = rows.scale * saved - 30
        gains[place, 1] = digits / (len(target) - rows.first)


def new_slots(rows: int) -> Integers:
    """The first half is the table. The second must have room for the salt and the outcomes."""
    return np.zeros(max(8 << rows.bit_length(), 64), np.int64)


@kernel
def recall_rows(
    target: Integers,
    keys: Integers,
    depth: int,
    recalled: Integers,
    ranks: Integers,
    histories: Integers,
    lasts: Integers,
) -> None:
    """Recall as the walk would. `ranks` comes with those of the fresh labels."""
    for i in range(len(target)):
        row = key_at(keys, i) * (depth + 1)
        histories[i], lasts[i] = recalled[u64(row)], recalled[u64(row + 1)]
        rank = rank_of(recalled, row, depth, target[i]) if ranks[i] == NO_RANK else depth
        ranks[i] = rank if rank < depth else ranks[i]
        remember(recalled, row, depth, rank, target[i])
