"""The Burrows–Wheeler transform, as runs, and its inverse along many lanes at once.

The *column* lists the symbol before each suffix, in the sorted order of the suffixes. The empty
suffix comes first, and the whole input, which has no symbol before it, is left out.
"""

from dataclasses import dataclass

import numpy as np

from mdlzip.arrays import Bytes, Integers, Words, i64, u64
from mdlzip.codes.sorted.suffixes import sort_column
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import load, prefetch, store

MAX_LANES = 1024
SPILL = 16  # `append_run` writes this many links at a time, and so past the run's end.

# Inverting follows a chain of cache misses. Each lane is one more chain to wait on in parallel.
_LANES = 256
_SHORTEST_LANE = 1 << 14
_LANE_UNIT = 64
_RUNS_A_LANE = 1500  # With fewer, the lanes' starts would be a noticeable share of the message.
_LONGEST_LANE, _FEW_LANES = 1 << 18, 32  # But a long input gets these, however short its message.


@dataclass(frozen=True, eq=False)
class Lanes:
    """Where the inverse starts: `rows[j]` is the place of suffix j·`length` among the suffixes."""

    length: int
    rows: Integers


def sort_into_runs(values: Bytes) -> tuple[Bytes, Words, Lanes]:
    """The column's runs, as the symbol of each and where it ends."""
    n = len(values)
    # An odd multiple of a cache line, so that the lanes do not all write to one cache set.
    length = min(n, (max(n // _LANES, _SHORTEST_LANE) // _LANE_UNIT + 1 | 1) * _LANE_UNIT)
    rows = np.empty(-(-n // length), np.int64)
    ends = np.empty(n + 1, np.uint32)  # Sorting uses its memory first.
    symbols = sort_column(values, length, rows, ends)
    runs = _gather_runs(symbols, ends)
    affordable = max(runs // _RUNS_A_LANE, min(n // _LONGEST_LANE, _FEW_LANES), 1)
    joined = len(rows) // affordable | 1
    return symbols[:runs], ends[:runs], Lanes(min(length * joined, n), rows[::joined])


@kernel
def _gather_runs(column: Bytes, ends: Words) -> int:
    """Overwrite `column` with the symbols of its runs, fill `ends`, and count the runs."""
    run, previous = 0, column[0]
    for position in range(len(column)):
        symbol = column[position]
        ends[u64(run)] = position
        run += i64(symbol != previous)
        column[u64(run)] = previous = symbol
    ends[run] = len(column)
    return run + 1


def new_links(n: int) -> tuple[Integers, Integers]:
    """Room for the column as links, and the ramp that `append_run` needs.

    A link is a symbol in the low byte, and above it how often that symbol came earlier.
    """
    dtype = np.uint32 if n <= 1 << 24 else np.uint64
    return np.empty(n + SPILL, dtype), np.arange(0, SPILL << 8, 256, dtype=dtype)


@step
def append_run(
    links: Integers, ramp: Integers, counts: Integers, position: int, symbol: int, length: int
) -> None:
    first = counts[u64(symbol)] << 8 | symbol
    counts[u64(symbol)] += length
    store(links, position, load(ramp, 0, SPILL) + first)
    done = SPILL
    while done < length:
        store(links, position + done, load(ramp, 0, SPILL) + (first + (done << 8)))
        done += SPILL


def invert(links: Integers, counts: Integers, lanes: Lanes) -> Bytes:
    """The symbols whose column `links` holds. Any rows below n keep the walk inside it."""
    values = np.empty(len(links) - SPILL, np.uint8)
    whole_row = int(lanes.rows[0])
    # Each lane walks back from where the next begins, and the last from the empty suffix.
    positions = np.append(lanes.rows[1:] + (lanes.rows[1:] < whole_row), 0)
    _walk(links, counts.cumsum() - counts, whole_row, positions, lanes.length, values)
    return values


@kernel
def _walk(
    links: Integers,
    first_rows: Integers,
    whole_row: int,
    positions: Integers,
    lane_length: int,
    values: Bytes,
) -> None:
    last_length = len(values) - (len(positions) - 1) * lane_length
    for offset in range(lane_length - 1, -1, -1):
        for lane in range(len(positions) - i64(offset >= last_length)):
            link = i64(links[u64(positions[lane])])
            values[u64(lane * lane_length + offset)] = link & 255
            row = first_rows[link & 255] + (link >> 8)
            positions[lane] = position = row + i64(row < whole_row)
            prefetch(links, position)
