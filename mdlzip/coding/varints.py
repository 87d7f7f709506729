"""Whole numbers as a layout string: seven bits a byte, lowest first, with 128 added to go on."""

from typing import TypeVar

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step

Signed = TypeVar("Signed", int, Integers)


def pack(numbers: Integers) -> Bytes:
    """The string for int64 `numbers`, none of them negative."""
    widest_bytes = int(numbers.max(initial=0)).bit_length() // 7 + 1
    string = np.empty(len(numbers) * widest_bytes, np.uint8)
    return string[: _pack(numbers, string)]


def unpack(string: Bytes, below: int) -> Integers:
    """The numbers in `string`, each of which must be below `below` ≤ 2^62."""
    numbers = np.empty(np.count_nonzero(string < 128), np.int64)
    if not _unpack(string, below, numbers):
        raise DamagedError("a number in the layout is cut or out of range")
    return numbers


def trim(numbers: Integers) -> Integers:
    """`numbers` without the zeros at their end, for a list whose length the decoder knows."""
    filled = numbers[::-1] != 0
    return numbers[: len(numbers) - filled.argmax() if filled.any() else 0]


@step
def fold(value: Signed) -> Signed:
    """0, −1, 1, −2, … as 0, 1, 2, 3, …"""
    return value << 1 ^ value >> 63


@step
def unfold(folded: Signed) -> Signed:
    return folded >> 1 ^ -(folded & 1)


@kernel
def _pack(numbers: Integers, string: Bytes) -> int:
    size = 0
    for number in numbers:
        while number >= 128:
            string[size] = number & 127 | 128
            number >>= 7
            size += 1
        string[size] = number
        size += 1
    return size


@kernel
def _unpack(string: Bytes, below: int, numbers: Integers) -> bool:
    number = shift = count = 0
    for byte in string:
        number |= (i64(byte) & 127) << shift
        shift += 7
        if number >= below or (byte >= 128 and shift == 63):
            return False
        if byte < 128:
            numbers[count] = number
            count += 1
            number = shift = 0
    return shift == 0
