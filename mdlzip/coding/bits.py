"""Writing and reading a message as a string of bits, most significant first."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from bitarray import bitarray

from mdlzip.arrays import Integers, Words, i64
from mdlzip.budget import Budget
from mdlzip.errors import DamagedError, TruncatedError
from mdlzip.kernels import kernel

Part: TypeAlias = Literal["header", "layout", "model", "data"]

_CHUNK_WORDS = 1 << 16  # Byte order is changed so many at a time, to keep the copies small.


def gamma_bits(k: int) -> int:
    """The length of the Elias word for k ≥ 1: 2⌊log k⌋ + 1."""
    return 2 * k.bit_length() - 1


def natural_bits(value: int) -> int:
    """The length of the Elias delta word for value + 1."""
    width = (value + 1).bit_length()
    return gamma_bits(width) + width - 1


class BitWriter:
    def __init__(self) -> None:
        self.bits = bitarray(endian="big")

    def __len__(self) -> int:
        return len(self.bits)

    def uint(self, value: int, width: int) -> None:
        if width:
            end = len(self.bits) + width
            self.bits.frombytes((int(value) << -width % 8).to_bytes((width + 7) // 8))
            del self.bits[end:]

    def gamma(self, k: int) -> None:
        """The Elias word for k ≥ 1: k in binary, after one zero for each digit but the first."""
        self.uint(k, gamma_bits(int(k)))

    def natural(self, value: int) -> None:
        """Any value ≥ 0: the number of digits of value + 1 as an Elias word, then all but one."""
        digits = (int(value) + 1).bit_length() - 1
        self.uint(int(value) + 1 + (digits << digits), gamma_bits(digits + 1) + digits)

    def uints(self, values: Integers, width: int) -> None:
        """Each of `values` in `width` ≤ 31 bits."""
        words = np.empty(len(values) * width // 32 + 1, np.uint32)
        _pack(values, width, words)
        self.words(words, len(values) * width)

    def words(self, words: Words, length_bits: int) -> None:
        """The first `length_bits` bits of `words`."""
        end = len(self.bits) + length_bits
        used = words[: (length_bits + 31) // 32]
        for start in range(0, len(used), _CHUNK_WORDS):
            self.bits.frombytes(used[start : start + _CHUNK_WORDS].astype(">u4").tobytes())
        del self.bits[end:]

    def tobytes(self) -> bytes:
        """The bits, padded with zeros to a whole byte."""
        return self.bits.tobytes()


@dataclass(frozen=True)
class Field:
    """A named stretch of a message."""

    name: str
    part: Part
    start_bit: int
    bits: int
    meaning: Callable[[], str] | None = None  # What its bits stand for.


class BitReader:
    """Reads what `BitWriter` wrote, and notes which field each bit belongs to.

    Every method that gives a size takes the largest that the caller can accept.
    """

    def __init__(self, data: bytes | memoryview, budget: Budget | None = None) -> None:
        self.bits = bitarray(buffer=data, endian="big")
        self.position = 0
        self.part: Part = "header"
        self.budget = budget or Budget(None)
        self._data = data
        self._stop = len(self.bits)
        self._starts: list[tuple[str, Part, int]] = []
        self._meanings: dict[int, Callable[[], str]] = {}  # By the place of a field in `_starts`.

    @property
    def remaining_bits(self) -> int:
        return self._stop - self.position

    def fork(self, most_bits: int | None = None) -> "BitReader":
        """A reader of at most so many of the bits ahead, with a list of fields of its own."""
        other = BitReader(self._data)
        other.position, other.budget = self.position, self.budget
        other._stop = self._stop_after(most_bits)
        return other

    @contextmanager
    def window(self, most_bits: int) -> Iterator[None]:
        """Meanwhile the message seems to end after so many more bits."""
        stop, self._stop = self._stop, self._stop_after(most_bits)
        yield
        self._stop = stop

    def field(self, name: str) -> None:
        """Give this name to what is read next."""
        self._starts.append((name, self.part, self.position))

    def begin(self, part: Part, name: str = "") -> None:
        """Start a field that belongs to `part`, as the fields after it do."""
        self.part = part
        self.field(name or part)

    def explain(self, meaning: Callable[[], str]) -> None:
        """Say what the present field stands for, should anyone ask."""
        self._meanings[len(self._starts) - 1] = meaning

    def fields(self, stop_bit: int) -> list[Field]:
        """The fields that are not empty. Together they cover every bit up to `stop_bit`."""
        stops = [start for _, _, start in self._starts[1:]] + [stop_bit]
        return [
            Field(name, part, at, stop - at, self._meanings.get(place))
            for place, ((name, part, at), stop) in enumerate(zip(self._starts, stops, strict=True))
            if stop > at
        ]

    def require(self, length_bits: int) -> None:
        """Check that so many bits remain, before allocating for them."""
        if length_bits > self.remaining_bits:
            raise TruncatedError("the message is truncated")

    def skip(self, length_bits: int) -> None:
        self.require(length_bits)
        self.position += length_bits

    def uint(self, width: int) -> int:
        start, stop = self.position, self.position + width
        if stop > self._stop:
            self.require(width)
        self.position = stop
        return int.from_bytes(self._data[start >> 3 : stop + 7 >> 3]) >> -stop % 8 & ~(-1 << width)

    def gamma(self, largest: int) -> int:
        start, most_zeros = self.position, int(largest).bit_length() or 1
        first_one = self.bits.find(1, start, start + most_zeros)
        if first_one < 0:
            self.require(most_zeros)
        elif (value := self.uint(2 * (first_one - start) + 1)) <= largest:
            return value
        raise self._out_of_range()

    def natural(self, largest: int) -> int:
        digits = self.gamma((largest + 1).bit_length()) - 1
        value = (1 << digits) + self.uint(digits) - 1 if digits else 0
        if value > largest:
            raise self._out_of_range()
        return value

    def uints(self, out: Integers, width: int) -> None:
        """Fill `out` with values of `width` bits."""
        self.require(len(out) * width)
        _unpack(self.words(len(out) * width), width, out)
        self.skip(len(out) * width)

    def words(self, most_bits: int | None = None) -> Words:
        """The bits ahead, without moving: padded with zeros, then at least two words of zeros."""
        ahead = self.bits[self.position : self._stop_after(most_bits)]
        words = np.zeros(ahead.nbytes // 4 + 3, ">u4")
        words.view(np.uint8)[: ahead.nbytes] = np.frombuffer(ahead.tobytes(), np.uint8)
        return words.astype(np.uint32)

    def _stop_after(self, most_bits: int | None) -> int:
        return self._stop if most_bits is None else min(self.position + most_bits, self._stop)

    def _out_of_range(self) -> DamagedError:
        name = self._starts[-1][0] if self._starts else "a field"
        return DamagedError(f"{name} is out of range")


@kernel
def _pack(values: Integers, width: int, words: Words) -> None:
    pending = held = count = 0  # `pending` has `held` < 32 bits, so 31 more fit.
    for value in values:
        pending = pending << width | i64(value)
        held += width
        if held >= 32:
            held -= 32
            words[count] = pending >> held
            pending &= (1 << held) - 1
            count += 1
    words[count] = pending << 32 - held


@kernel
def _unpack(words: Words, width: int, out: Integers) -> None:
    pending = held = count = 0
    for i in range(len(out)):
        if held < width:
            pending = pending << 32 | i64(words[count])
            held += 32
            count += 1
        held -= width
        out[i] = pending >> held
        pending &= (1 << held) - 1
