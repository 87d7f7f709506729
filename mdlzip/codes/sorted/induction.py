"""One level of induced sorting (SA-IS, by Nong, Zhang and Chan), without unpredictable branches.

A suffix is *small* if it sorts before the suffix that starts one later, and otherwise *large*. A
*valley* is a small suffix after a large one. Given the valleys in order, a scan upward puts the
large suffixes in order, and a scan downward the small ones: each suffix met appends the one before
it to the bucket of that one's first symbol. Given the valleys in any order, the same two scans sort
them by their *stretches*, the symbols up to the next valley.

There is no suffix array. Each symbol has two queues, laid out so that a scan meets exactly the
suffixes that it needs:

    queues = the empty suffix | for each symbol, its suffixes after a large one     scanned upward
                              | for each symbol, its suffixes after a small one     and downward

A queue's *key* is twice its symbol, plus 1 if it is of the second kind. `starts[key]` is where it
starts and `starts[key + 2]` where it stops. Large suffixes fill it from the start, small ones from
the stop. Suffix 0 counts as coming after one of its own kind.
"""

import numpy as np

from mdlzip.arrays import Bytes, Integers, Words, i64, u64
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import prefetch

# An entry in a queue is a position, and whether its neighbour below or above has another stretch.
_BELOW, _ABOVE = 31, 30
POSITION = (1 << _ABOVE) - 1
_RANKED = 1 << 31  # Makes a rank larger than any symbol, as a large suffix's symbol would be.

# Fixed point for positions in lanes: exact while n × length is less, and safe for 2^10 lanes.
_ONE = 1 << 52

_UP, _DOWN = 0, 1
_AHEAD = 48  # Entries between a prefetch and its use: about one miss of all the caches.
_CACHED_HEADS = 1 << 15  # So many stay in the nearer caches unasked.


@kernel
def name_valleys(
    text: Integers, queues: Words, starts: Words, heads: Words, valleys: Words
) -> tuple[int, int]:
    """Count the valleys and their distinct stretches, and fill `starts`.

    `valleys` then ends with their positions, and `queues`, which has one place more than `text`,
    with their names. A name is the rank of a stretch. `heads` is scratch: two items a start.
    """
    count = _classify(text, starts, valleys)
    _sort_stretches(text, queues, starts, heads, valleys[len(valleys) - count :])
    return count, _list_names(queues, valleys[len(valleys) - count :])


@step
def _classify(text: Integers, starts: Words, valleys: Words) -> int:
    """Lay out the queues, and list and count the valleys."""
    n = len(text)
    for key in range(len(starts)):
        starts[key] = 0
    symbol, small, free = i64(text[n - 1]), 0, len(valleys) - 1
    for position in range(n - 1, 0, -1):
        before = i64(text[u64(position - 1)])
        after_small = i64(before < symbol + small)
        starts[u64(2 * symbol + after_small)] += 1
        valleys[u64(free)] = position
        free -= small & ~after_small
        symbol, small = before, after_small
    starts[2 * symbol + small] += 1
    place = 1
    for kind in range(2):
        for key in range(kind, len(starts), 2):
            starts[u64(key)], place = place, place + i64(starts[u64(key)])
    return len(valleys) - 1 - free


@step
def _sort_stretches(
    text: Integers, queues: Words, starts: Words, heads: Words, valleys: Words
) -> None:
    """Put the valleys at the start of `queues`, sorted and marked by stretch.

    Here a queue's head is followed by the group of equal stretches that last added to it.
    """
    if len(valleys) == 0:
        return
    keys = len(starts) - 2
    _seed(text, queues, starts, heads, valleys)
    # A symbol's valleys are one group. If it has none, the mark falls where one is due anyway.
    for key in range(0, keys, 2):
        queues[u64(min(i64(heads[u64(key)]), len(text)))] |= np.uint32(1 << _BELOW)
    for key in range(keys):
        heads[2 * key], heads[2 * key + 1] = starts[key], POSITION
    _scan_stretches(text, queues, heads, i64(starts[1]), _UP)

    # The first queues are done with, so valleys go to one list. Large and small suffixes differ.
    listed = 0
    for key in range(0, keys, 2):
        at = u64(2 * key)
        listed += i64(starts[u64(key + 2)]) - i64(heads[at])
        queues[u64(i64(heads[at + u64(2)]) - 1)] |= np.uint32(1 << _ABOVE)
        heads[at], heads[at + u64(2)] = listed, starts[u64(key + 3)]
        heads[at + u64(1)] = heads[at + u64(3)] = POSITION
    _scan_stretches(text, queues, heads, i64(starts[1]), _DOWN)


@step
def _seed(text: Integers, queues: Words, starts: Words, heads: Words, valleys: Words) -> None:
    """Put the valleys at the stops of their queues, in the order given."""
    for key in range(len(starts) - 2):
        heads[key] = starts[key + 2]
    for place in range(len(valleys) - 1, -1, -1):
        prefetch(text, i64(valleys[u64(max(place - _AHEAD, 0))]))
        valley = valleys[u64(place)]
        key = u64(2 * i64(text[valley]))
        heads[key] = head = i64(heads[key]) - 1
        queues[u64(head)] = valley
    queues[0] = len(text)


@step
def _scan_stretches(text: Integers, queues: Words, heads: Words, middle: int, down: int) -> None:
    """Two suffixes have equal stretches if one group of equals added them to one queue."""
    group = 0
    for turn in range(len(queues) - middle if down else middle):
        entry = _next_entry(text, queues, heads, turn, down, 4)
        group += entry >> _ABOVE & 1 if down else entry >> _BELOW
        position = entry & POSITION
        if position:
            at = u64(2 * _key_before(text, position, down)[0])
            head = i64(heads[at]) - down
            differs = i64(i64(heads[at + u64(1)]) != group)
            heads[at], heads[at + u64(1)] = head + 1 - down, group
            queues[u64(head)] = position - 1 | differs << (_ABOVE if down else _BELOW)
        group += entry >> _BELOW & down


@step
def _next_entry(
    text: Integers, queues: Words, heads: Words, turn: int, down: int, heads_each: int
) -> int:
    """The entry that a scan meets at this turn. Later ones may be stale, and only guide fetches."""
    n = len(text)
    place, ahead = (n - turn, -_AHEAD) if down else (turn, _AHEAD)
    if turn + _AHEAD <= n:
        prefetch(text, (i64(queues[u64(place + ahead)]) & POSITION) - 2)
        if len(heads) > _CACHED_HEADS:
            # A step is then a chain of three misses: the symbol, its heads, and where they point.
            prefetch(heads, heads_each * _symbol_before(text, queues, place + ahead // 2))
            at = heads_each * _symbol_before(text, queues, place + ahead // 4)
            prefetch(queues, i64(heads[u64(min(at + heads_each // 2 * down, len(heads) - 1))]))
    return i64(queues[u64(place)])


@step
def _symbol_before(text: Integers, queues: Words, place: int) -> int:
    return i64(text[u64(min(i64(queues[u64(place)]) - 1 & POSITION, len(text) - 1))]) & POSITION


@step
def _key_before(text: Integers, position: int, down: int) -> tuple[int, int]:
    """The key of the suffix before `position`, and the symbol before that suffix."""
    symbol, before = i64(text[u64(position - 1)]), i64(text[u64(max(position - 2, 0))])
    return 2 * symbol + i64(before < symbol + down), before


@step
def _list_names(queues: Words, valleys: Words) -> int:
    """Valleys are at least two apart, so half its position gives each a place to be named in."""
    count, names = len(valleys), 0
    for place in range(count):
        prefetch(queues, count + ((i64(queues[u64(min(place + _AHEAD, count))]) & POSITION) >> 1))
        entry = i64(queues[u64(place)])
        queues[u64(count + ((entry & POSITION) >> 1))] = names
        names += entry >> _ABOVE & 1
    first = len(queues) - count
    for place in range(count - 1, -1, -1):
        queues[u64(first + place)] = queues[u64(count + (i64(valleys[u64(place)]) >> 1))]
    return names


@kernel
def induce_ranks(text: Words, queues: Words, starts: Words, heads: Words, valleys: Words) -> None:
    """Replace each symbol by its suffix's rank, in the bits of POSITION.

    `queues` ends with the ranks of the `valleys`.
    """
    _seed_by_rank(text, queues, starts, heads, valleys)
    _scan_ranks(text, queues, heads, i64(starts[1]), _UP)
    _scan_ranks(text, queues, starts[2:], i64(starts[1]), _DOWN)


@kernel
def induce_column(
    text: Bytes,
    queues: Words,
    starts: Words,
    heads: Words,
    valleys: Words,
    out: tuple[Bytes, Integers, int],
) -> None:
    """As `induce_ranks`, but fill a column and the lanes' rows, given the lanes' length.

    The column gets the symbol before the suffix of rank r at r + 1.
    """
    _seed_by_rank(text, queues, starts, heads, valleys)
    _scan_column(text, queues, heads, i64(starts[1]), _UP, out)
    _scan_column(text, queues, starts[2:], i64(starts[1]), _DOWN, out)


@step
def _seed_by_rank(
    text: Integers, queues: Words, starts: Words, heads: Words, valleys: Words
) -> None:
    """Queue the valleys in their true order, and leave `heads` ready for the scan upward."""
    first = len(queues) - len(valleys)
    for place in range(len(valleys)):
        prefetch(queues, i64(queues[u64(min(first + place + _AHEAD, len(text)))]) & POSITION)
        queues[u64(i64(queues[u64(first + place)]) & POSITION)] = valleys[place]
    _seed(text, queues, starts, heads, queues[: len(valleys)])  # They only ever move up.
    for key in range(len(starts)):
        heads[key] = starts[key]


@step
def _scan_ranks(text: Words, queues: Words, heads: Words, middle: int, down: int) -> None:
    for turn in range(len(queues) - middle if down else middle):
        position = _next_entry(text, queues, heads, turn, down, 2)
        if position:
            key, _ = _key_before(text, position, down)
            row = _append(queues, heads, key, position - 1, down) - middle
            text[u64(position - 1)] = row - 1 | _RANKED


@step
def _scan_column(
    text: Bytes,
    queues: Words,
    heads: Words,
    middle: int,
    down: int,
    out: tuple[Bytes, Integers, int],
) -> None:
    column, lane_rows, lane_length = out
    reciprocal = _ONE // lane_length + 1
    for turn in range(len(queues) - middle if down else middle):
        position = _next_entry(text, queues, heads, turn, down, 2)
        if position:
            key, before = _key_before(text, position, down)
            row = _append(queues, heads, key, position - 1, down) - middle
            column[u64(row)] = before
            if (position - 1) * reciprocal & _ONE - 1 < reciprocal:  # A whole number of lanes.
                lane_rows[(position - 1) // lane_length] = row - 1


@step
def _append(queues: Words, heads: Words, key: int, position: int, down: int) -> int:
    """Queue a suffix. The places in its symbol's two queues add up to its row, and a constant."""
    head = i64(heads[u64(key)]) - down
    heads[u64(key)] = head + 1 - down
    queues[u64(head)] = position
    return head + i64(heads[u64(key ^ 1)])
