"""Which of the 256 byte values occur: as runs of values, or as one subset among all of its size."""

from math import comb

import numpy as np

from mdlzip.arrays import Bytes
from mdlzip.coding.bits import BitReader, BitWriter, gamma_bits
from mdlzip.errors import DamagedError


def alphabet_bits(alphabet: Bytes) -> int:
    return 1 + min(sum(map(gamma_bits, _runs(alphabet))), 8 + _index_bits(len(alphabet)))


def write_alphabet(alphabet: Bytes, out: BitWriter) -> None:
    """Write the sorted, non-empty `alphabet` in the shorter form."""
    runs, m = _runs(alphabet), len(alphabet)
    if sum(map(gamma_bits, runs)) < 8 + _index_bits(m):
        out.uint(0, 1)
        for run in runs:
            out.gamma(run)
    else:
        out.uint(1, 1)
        out.uint(m - 1, 8)
        out.uint(sum(comb(byte, i + 1) for i, byte in enumerate(alphabet.tolist())), _index_bits(m))


def read_alphabet(source: BitReader) -> Bytes:
    return np.array(_read_subset(source) if source.uint(1) else _read_runs(source), np.uint8)


def _runs(alphabet: Bytes) -> list[int]:
    """The number of runs, then for each its distance from the one before and its length."""
    numbers: list[int] = []
    stop = -1
    for byte in alphabet.tolist():
        if byte == stop:
            numbers[-1] += 1
        else:
            numbers += [byte - stop, 1]
        stop = byte + 1
    return [len(numbers) // 2, *numbers]


def _read_runs(source: BitReader) -> list[int]:
    alphabet: list[int] = []
    stop = -1
    for _ in range(source.gamma(128)):
        start = stop + source.gamma(255 - stop)
        stop = start + source.gamma(256 - start)
        alphabet += range(start, stop)
    return alphabet


def _index_bits(m: int) -> int:
    return (comb(256, m) - 1).bit_length()


def _read_subset(source: BitReader) -> list[int]:
    m = source.uint(8) + 1
    index = source.uint(_index_bits(m))
    if index >= comb(256, m):
        raise DamagedError("alphabet is out of range")
    falling: list[int] = []
    for byte in range(255, -1, -1):
        if len(falling) < m and (below := comb(byte, m - len(falling))) <= index:
            falling.append(byte)
            index -= below
    return falling[::-1]
