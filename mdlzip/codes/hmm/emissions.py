"""What each state emits: labels from a table, counts from a Poisson law, or normal numbers.

To the forward pass all three are weights over a finite set of cells. A number's cell is its bin.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from mdlzip.arrays import Floats, Integers
from mdlzip.codes.ar.recurrence import LARGEST
from mdlzip.codes.hmm.shares import Shares
from mdlzip.codes.poly.noise import Noise
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.varints import fold, unfold
from mdlzip.errors import DamagedError

MAX_CELLS = 1 << 14
MAX_LABELS = 256
_MAX_LOW_BITS = 55
_SCALE_BITS = 7  # A deviation of up to 1,800 bins.
_MAX_SCALE = 2**_SCALE_BITS - 1
_LEAST_VARIANCE = 0.08  # In bins. A normal this narrow puts nearly all of its weight on one.
_PEAK_BITS = 30
_ROOT_STEPS = 8  # A rate is (root / 8)².


@dataclass(frozen=True)
class Support:
    """Cell c holds the values from (lowest + c) × 2^low_bits on. For labels it is label c."""

    count: int
    lowest: int = 0
    low_bits: int = 0

    @classmethod
    def covering(cls, values: Integers, low_bits: int) -> Self:
        """With bins at least this wide."""
        lowest, highest = int(values.min()), int(values.max())
        while (highest >> low_bits) - (lowest >> low_bits) >= MAX_CELLS:
            low_bits += 1
        return cls((highest >> low_bits) - (lowest >> low_bits) + 1, lowest >> low_bits, low_bits)

    def of(self, values: Integers) -> Integers:
        return (values.astype(np.int64) >> self.low_bits) - self.lowest

    def write(self, out: BitWriter) -> None:
        for field in self.count - 1, fold(self.lowest), self.low_bits:
            out.natural(field)

    @classmethod
    def read(cls, source: BitReader) -> Self:
        source.field("bins")
        count, lowest = source.natural(MAX_CELLS - 1) + 1, unfold(source.natural(2 * LARGEST))
        cells = cls(count, lowest, source.natural(_MAX_LOW_BITS))
        if max(-lowest, lowest + count) << cells.low_bits > 4 * LARGEST:
            raise DamagedError("the bins are out of range")
        return cells


class Emission(ABC):
    """The class is a family, and an instance is what one state emits."""

    name: ClassVar[str]

    @staticmethod
    @abstractmethod
    def likeliest(counts: Floats, used: Integers, cells: Support) -> Floats:
        """Each state's best probabilities for its row of `counts`, of the cells that are `used`."""

    @classmethod
    @abstractmethod
    def fit(cls, counts: Floats, used: Integers, cells: Support) -> Self:
        """For one such row, rounded."""

    @abstractmethod
    def weights(self, cells: Support) -> Integers: ...

    @abstractmethod
    def write(self, out: BitWriter, cells: Support) -> None: ...

    @classmethod
    @abstractmethod
    def read(cls, source: BitReader, cells: Support) -> Self: ...


@dataclass(frozen=True)
class Categorical(Emission):
    shares: Shares
    name = "labels"

    @staticmethod
    def likeliest(counts: Floats, used: Integers, cells: Support) -> Floats:
        return counts / counts.sum(axis=1, keepdims=True)

    @classmethod
    def fit(cls, counts: Floats, used: Integers, cells: Support) -> Self:
        return cls(Shares.fit(np.bincount(used, counts, cells.count)))

    def weights(self, cells: Support) -> Integers:
        return self.shares.weights

    def write(self, out: BitWriter, cells: Support) -> None:
        self.shares.write(out)

    @classmethod
    def read(cls, source: BitReader, cells: Support) -> Self:
        return cls(Shares.read(source, cells.count))


@dataclass(frozen=True)
class Normal(Emission):
    centre: int  # A cell.
    noise: Noise  # In cells.
    name = "normal"

    @staticmethod
    def _squares(counts: Floats, used: Integers) -> tuple[Floats, Floats, Floats]:
        """Each state's mean and variance, and each cell's squared distance from its mean."""
        shares = counts / counts.sum(axis=1, keepdims=True)
        means = shares @ used
        squares = (used - means[:, None]) ** 2
        return means, np.maximum((shares * squares).sum(axis=1), _LEAST_VARIANCE), squares

    @staticmethod
    def likeliest(counts: Floats, used: Integers, cells: Support) -> Floats:
        _, variances, squares = Normal._squares(counts, used)
        peaks = np.minimum((2 * np.pi * variances) ** -0.5, 1)
        return np.exp(squares / (-2 * variances[:, None])) * peaks[:, None]

    @classmethod
    def fit(cls, counts: Floats, used: Integers, cells: Support) -> Self:
        centre = round(counts @ used / counts.sum())
        sigma = float(counts @ (used - centre) ** 2 / counts.sum()) ** 0.5
        return cls(centre, Noise(min(Noise.near(sigma).scale, _MAX_SCALE), 0))

    def weights(self, cells: Support) -> Integers:
        return self.noise.weights_at(np.arange(cells.count) - self.centre) >> 4

    def write(self, out: BitWriter, cells: Support) -> None:
        out.uint(self.centre, (cells.count - 1).bit_length())
        out.uint(self.noise.scale, _SCALE_BITS)

    @classmethod
    def read(cls, source: BitReader, cells: Support) -> Self:
        centre = source.uint((cells.count - 1).bit_length())
        if centre >= cells.count:
            raise DamagedError("a state's mean is out of range")
        return cls(centre, Noise(source.uint(_SCALE_BITS), 0))


@dataclass(frozen=True)
class Poisson(Emission):
    """Cell c is the count c."""

    root: int
    name = "poisson"

    @property
    def rate(self) -> float:
        return (self.root / _ROOT_STEPS) ** 2

    @staticmethod
    def likeliest(counts: Floats, used: Integers, cells: Support) -> Floats:
        rates = (counts @ used / counts.sum(axis=1))[:, None] + 1e-9
        return np.exp(used * np.log(rates) - rates - _log_factorials(used[-1] + 1)[used])

    @classmethod
    def fit(cls, counts: Floats, used: Integers, cells: Support) -> Self:
        return cls(round(_ROOT_STEPS * (counts @ used / counts.sum()) ** 0.5))

    def weights(self, cells: Support) -> Integers:
        above, below = self.root**2, _ROOT_STEPS**2
        mode, weights = min(above // below, cells.count - 1), [0] * cells.count
        weights[mode] = 1 << _PEAK_BITS
        for count in range(mode + 1, cells.count):
            weights[count] = weights[count - 1] * above // (below * count)
        for count in range(mode, 0, -1):
            weights[count - 1] = weights[count] * below * count // above
        return np.array(weights, np.int64)

    @staticmethod
    def _root_bits(cells: Support) -> int:
        return ((_ROOT_STEPS**2 * cells.count).bit_length() + 1) // 2

    def write(self, out: BitWriter, cells: Support) -> None:
        out.uint(self.root, self._root_bits(cells))

    @classmethod
    def read(cls, source: BitReader, cells: Support) -> Self:
        return cls(source.uint(cls._root_bits(cells)))


def _log_factorials(count: int) -> Floats:
    return np.log(np.arange(count).clip(1)).cumsum()
