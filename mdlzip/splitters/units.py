"""Numbers as small integers and a remainder, which is how `network` predicts them best.

    value = spelled(quotient · factor + offset) + remainder

`spelled` does nothing to an integer. For a float it takes the integer as a decimal and gives the
nearest float, perhaps by way of a float32 that was printed. If few quotients occur, they are
listed once as *levels*, and each value gives only its place among them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mdlzip.arrays import Floats, Integers
from mdlzip.coding.siblings import Column, Selection
from mdlzip.errors import DamagedError
from mdlzip.limits import MAX_BLOCK_BYTES
from mdlzip.splitters.interface import Caption

MAX_DECIMALS = 22  # Up to here, a power of ten is exact in a float64.
_LARGEST = 2.0**62
_TENS = 10.0 ** np.arange(MAX_DECIMALS + 1)
_PIECE = 1 << 13
_FIELDS = "factor", "offset", "decimals", "single", "levels", "remainder"


@dataclass(frozen=True)
class Units:
    float_bytes: int = 0  # The values are floats of this size, as `ordered` gives them. Not sent.
    factor: int = 1
    offset: int = 0
    decimals: int = 0  # One more than the number of decimal places, if they are decimals.
    single: int = 0  # If not 0, the decimal became a float32, then rounded to `single` − 1 places.
    levels: int = 0
    remainder: int = 0  # 1 if a column of remainders is sent.

    def numbers(self) -> list[int]:
        """A mask of the fields that are not as in `Units()`, and then those."""
        sent = [getattr(self, name) != getattr(Units, name) for name in _FIELDS]
        mask = sum(is_sent << place for place, is_sent in enumerate(sent))
        return [
            mask,
            *(getattr(self, n) for n, is_sent in zip(_FIELDS[:-1], sent, strict=False) if is_sent),
        ]

    @classmethod
    def read(cls, numbers: Iterator[int], float_bytes: int = 0) -> Self:
        mask = next(numbers)
        sent = {name: next(numbers) for place, name in enumerate(_FIELDS[:-1]) if mask >> place & 1}
        units = cls(float_bytes, **sent, remainder=mask >> len(_FIELDS) - 1)
        if (
            max(units.decimals, units.single) > MAX_DECIMALS + 1
            or (units.single and not units.decimals)
            or (units.decimals and float_bytes == 2)
            or units.levels > MAX_BLOCK_BYTES
            or units.remainder > 1
        ):
            raise DamagedError("a column's units are out of range")
        return units

    def columns(self, rows: int | Selection) -> list[Column]:
        """The quotients or their places, then any remainders, then any levels."""
        levels = [Column(0, self.levels)] if self.levels else []
        return [Column(0, rows)] * (1 + self.remainder) + levels

    @property
    def count(self) -> int:
        """Of its columns."""
        return 1 + self.remainder + (self.levels > 0)

    def captions(self, name: str, type_name: str) -> list[Caption]:
        notes = [f"{self.decimals - 1} decimals"] * (self.decimals > 0)
        notes += ["float32"] * (self.single > 0)
        notes += [f"steps of {self.factor}"] * (self.factor > 1)
        others = ["remainder"] * self.remainder + ["levels"] * (self.levels > 0)
        main = Caption(name, ", ".join([type_name, *notes]))
        return [main, *(Caption(f"{name} ({other})", "integer") for other in others)]

    def join(self, columns: list[Integers]) -> Integers:
        values = columns[0]
        if self.levels:
            if values.view(np.uint64).max() >= self.levels:
                raise DamagedError("a level is out of range")
            values = self.spelled(columns[-1]).take(values)
        else:
            values = self.spelled(values)
        if self.remainder:
            return np.add(values, columns[1], out=None if values is columns[0] else values)
        return values

    def spelled(self, quotients: Integers) -> Integers:
        def of(quotients: Integers) -> Integers:
            whole, places = quotients * self.factor + self.offset, self.decimals - 1
            return spell(whole, places, self.single, self.float_bytes) if self.decimals else whole

        is_plain = self.factor == 1 and not (self.offset or self.decimals)
        return quotients if is_plain else _by_pieces(of, quotients)

    def quotients(self, values: Integers) -> Integers:
        """The nearest, or for an integer the one below. Any would do, given the remainder."""

        def of(values: Integers) -> Integers:
            if self.decimals:
                values = unspell(values, self.decimals - 1, self.single, self.float_bytes)
            return (values - self.offset) // self.factor if self.factor != 1 else values

        return _by_pieces(of, values) if self.decimals or self.factor != 1 else values

    def with_remainders(self, remainders: Integers) -> tuple["Units", list[Integers]]:
        return (replace(self, remainder=1), [remainders]) if remainders.any() else (self, [])


def _by_pieces(function: Callable[[Integers], Integers], values: Integers) -> Integers:
    """So that what lies between one step and the next stays in the cache."""
    results = np.empty(len(values), np.int64)
    for start in range(0, len(values), _PIECE):
        results[start : start + _PIECE] = function(values[start : start + _PIECE])
    return results


def ordered(bits: Integers) -> Integers:
    """A float's bits, signed and of its own width, as an integer that rises with it. Or back.

    −0 stays the least integer, so that floats of either sign keep the zeros at their ends.
    """
    least = np.iinfo(bits.dtype).min
    if len(bits) == 0 or bits.min() >= 0:
        return bits
    return np.where((bits >= 0) | (bits == least), bits, bits.dtype.type(least) - bits)


def as_floats(values: Integers, float_bytes: int) -> Floats:
    return ordered(values.astype(f"i{float_bytes}", copy=False)).view(f"f{float_bytes}")


def spell(whole: Integers, places: Any, single: int, float_bytes: int) -> Integers:
    """Each step is one operation of IEEE 754, which has one right answer on any machine."""
    numbers = whole / _TENS[places]
    if single:
        numbers = numbers.astype(np.float32).astype(np.float64)
    if single > 1 or not float_bytes:
        numbers = np.rint(numbers * _TENS[max(single - 1, 0)])
        if not float_bytes:
            return numbers.clip(-_LARGEST, _LARGEST).astype(np.int64)
        numbers /= _TENS[single - 1]
    floats = numbers.astype(f"f{float_bytes}", copy=False)
    return ordered(floats.view(f"i{float_bytes}")).astype(np.int64, copy=False)


def unspell(values: Integers, places: Any, single: int, float_bytes: int) -> Integers:
    with np.errstate(all="ignore"):  # What is not finite leaves it all to the remainder.
        numbers = as_floats(values, float_bytes) if float_bytes else values / _TENS[single - 1]
        scaled = np.multiply(numbers, _TENS[places], dtype=np.float64)
        return np.rint(np.fmin(np.fmax(scaled, -_LARGEST), _LARGEST)).astype(np.int64)
