"""Sorting suffixes, with divsufsort."""

from functools import cache
from typing import Any

import numpy as np

from mdlzip.arrays import Bytes, Integers, Words, i64, u64
from mdlzip.kernels import kernel
from mdlzip.kernels.vectors import prefetch


def sort_column(values: Bytes, lane_length: int, lane_rows: Integers, room: Words) -> Bytes:
    """The Burrows–Wheeler column. Fills `lane_rows`."""
    from pydivsufsort import divsufsort

    # The library's own threads would ignore our thread count, and hang a forked child.
    with _openmp().limit(limits=1):
        suffixes = divsufsort(values)
    column = np.empty_like(values)
    _gather(values, suffixes, column, lane_length, lane_rows)
    return column


@cache
def _openmp() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")


@kernel
def _gather(
    values: Bytes, suffixes: Integers, column: Bytes, lane_length: int, lane_rows: Integers
) -> None:
    n = len(values)
    column[0], position = values[n - 1], 1
    unit = lane_length & -lane_length  # Spares most of the divisions.
    for row in range(n):
        prefetch(values, i64(suffixes[u64(min(row + 48, n - 1))]))
        start = i64(suffixes[row])
        if start & unit - 1 == 0 and start % lane_length == 0:
            lane_rows[start // lane_length] = row
        if start:
            column[u64(position)] = values[u64(start - 1)]
            position += 1
