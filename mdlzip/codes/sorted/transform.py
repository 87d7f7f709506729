"""The Burrows–Wheeler transform, as runs, and its inverse along many lanes at once.

The *column* lists the symbol before each suffix, in the sorted order of the suffixes. The empty
suffix comes first, and the whole input, which has no symbol before it, is left out.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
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


def sort_into_runs(values: Bytes) -> tuple[Bytes, Integers, Lanes]:
    """The column's runs, as the symbol of each and where it ends."""
    n = len(values)
    # An odd multiple of a cache line, so that the lanes do not all write to one cache set.
    length = min(n, (max(n // _LANES, _SHORTEST_LANE) // _LANE_UNIT + 1 | 1) * _LANE_UNIT)
    rows = np.empty(-(-n // length), np.int64)
    suffixes, symbols = _sort_suffixes(values), np.empty(n, np.uint8)
    runs = _gather_runs(values, suffixes, symbols, length, rows)
    affordable = max(runs // _RUNS_A_LANE, min(n // _LONGEST_LANE, _FEW_LANES), 1)
    joined = len(rows) // affordable | 1
    return symbols[:runs], suffixes[:runs], Lanes(min(length * joined, n), rows[::joined])


def _sort_suffixes(values: Bytes) -> Integers:
    from pydivsufsort import divsufsort

    # The library's own threads would ignore our thread count, and hang a forked child.
    with _openmp().limit(limits=1):
        return divsufsort(values)


@cache
def _openmp() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")


@kernel
def _gather_runs(
    values: Bytes, suffixes: Integers, symbols: Bytes, lane_length: int, rows: Integers
) -> int:
    """Overwrite `suffixes` with the ends of the runs, behind the reading, and count the runs."""
    n = len(values)
    symbols[0] = previous = values[n - 1]
    run, position = 0, 1
    for row in range(n):
        prefetch(values, i64(suffixes[u64(min(row + 48, n - 1))]))
        start = i64(suffixes[row])
        if start % _LANE_UNIT == 0 and start % lane_length == 0:
            rows[start // lane_length] = row
            if start == 0:
                continue
        symbol = values[u64(start - 1)]
        suffixes[u64(run)] = position
        run += i64(symbol != previous)
        symbols[u64(run)] = previous = symbol
        position += 1
    suffixes[run] = n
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
