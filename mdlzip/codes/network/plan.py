"""The part of a `network` model that says what depends on what. Arithmetic wraps at 64 bits."""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple, Self

from mdlzip.arrays import i64
from mdlzip.codes.network.bins import MAX_DIGITS, MAX_WIDTH, Bins
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.symbols import Shape
from mdlzip.coding.varints import fold, unfold
from mdlzip.errors import DamagedError
from mdlzip.kernels import step
from mdlzip.kernels.vectors import bit_length

OWN = -1  # As a source: the column itself. Any other is a sibling's number.

MAX_TERMS, MAX_LAG, MAX_PRECISION = 48, 1 << 20, 30
MAX_KEYS, MAX_DEPTH = 3, 8
MAX_FEATURES, MAX_LEVELS, MAX_CELLS = 4, 256, 1 << 16
MAX_TOKENS, MAX_ENTRIES = 1024, 1 << 20  # An entry is a token in a cell.

# What a feature looks at.
VALUE = 0  # The source, `lag` values back.
CHANGE = 1  # The sign and the number of digits of that less the source `other_lag` values back.
SCALE = 2  # The recent size of the errors, in half octaves.
HISTORY = 3  # Whether the key's last `lag` values were recalled.
MAX_HISTORY = 3


class Term(NamedTuple):
    """The column's own value at lag 0 is the last that it had with the same key."""

    source: int
    lag: int
    weight: int


class Predictor(NamedTuple):
    """(intercept + Σ weight · value) / 2^precision, rounded down."""

    intercept: int = 0
    terms: tuple[Term, ...] = ()
    precision: int = 0


class Recall(NamedTuple):
    """The last `depth` different values with the same key have a token each."""

    depth: int = 0
    keys: tuple[int, ...] = ()  # Siblings, or OWN alone for the label before.


class Feature(NamedTuple):
    """A level from 0 to `levels` − 1: what it looks at, less `low`, over 2^shift."""

    kind: int
    source: int
    lag: int
    other_lag: int
    low: int
    shift: int
    levels: int


@step
def signal(kind: int, value: int, other: int) -> int:
    """What a feature of a column's values looks at."""
    change = value - other
    sign = change >> 63
    return value if kind == VALUE else (bit_length((change ^ sign) - sign) ^ sign) - sign


@step
def level(seen: int, low: int, shift: int, levels: int) -> int:
    return min(max(seen - low >> shift, 0), levels - 1)


@step
def settled(activity: int, error: int) -> int:
    """A moving average of the errors' size, in sixteenths, after one more."""
    size = min((error ^ error >> 63) + i64(error < 0) & 2**63 - 1, 2**56)
    return activity + (16 * size - activity >> 2)


@step
def half_octaves(activity: int) -> int:
    digits = bit_length(activity)
    return 2 * digits + (activity >> max(digits - 2, 0) & 1)


@dataclass(frozen=True)
class Plan:
    columns: int  # How many the splitter has. It is known, and not sent.
    predictor: Predictor
    recall: Recall = Recall()  # noqa: RUF009
    fresh: int | None = None  # Labels from this one on have a token for "the next not seen yet".
    bins: Bins = Bins()  # noqa: RUF009
    features: tuple[Feature, ...] = ()  # The tree splits on each in turn.

    @property
    def given(self) -> list[int]:
        sources = [*self.recall.keys, *(term.source for term in self.predictor.terms)]
        sources += [feature.source for feature in self.features]
        return [source for source in dict.fromkeys(sources) if source != OWN]

    @property
    def cells(self) -> int:
        return prod(feature.levels for feature in self.features)

    @property
    def first_bin(self) -> int:
        """The tokens are the ranks of recall, any for a fresh label, and from here on the bins."""
        return self.recall.depth + (self.fresh is not None)

    def write(self, out: BitWriter) -> None:
        def source(number: int) -> None:
            out.uint(number != OWN, 1)
            out.uint(number, (self.columns - 1).bit_length() * (number != OWN))

        intercept, terms, precision = self.predictor
        out.gamma(len(terms) + 1)
        for term in terms:
            source(term.source)
            out.natural(term.lag)
            out.natural(fold(term.weight))
        if terms:
            out.natural(precision)
        out.natural(fold(intercept))
        out.gamma(self.recall.depth + 1)
        if self.recall.depth:
            out.uint(len(self.recall.keys), 2)
            for key in self.recall.keys:
                source(key)
        out.natural(0 if self.fresh is None else self.fresh + 1)
        out.uint(self.bins.digits, 3)
        out.natural(self.bins.shift)
        out.gamma(len(self.features) + 1)
        for feature in self.features:
            out.uint(feature.kind, 2)
            if feature.kind in (VALUE, CHANGE):
                source(feature.source)
            for lag in (feature.lag, feature.other_lag)[: _LAGS_SENT[feature.kind]]:
                out.natural(lag)
            for number in (fold(feature.low), feature.shift, feature.levels - 2):
                out.natural(number)

    @classmethod
    def read(cls, bits: BitReader, shape: Shape) -> Self:
        columns = len(shape.place.siblings.columns) if shape.place else 0

        def source() -> int:
            number = bits.uint((columns - 1).bit_length()) if bits.uint(1) else OWN
            if number >= columns:
                raise DamagedError("a column is given one that does not exist")
            return number

        def signed() -> int:
            return unfold(bits.natural(2**64 - 1))

        def feature() -> Feature:
            kind = bits.uint(2)
            number = source() if kind in (VALUE, CHANGE) else OWN
            most_lag = MAX_HISTORY if kind == HISTORY else MAX_LAG
            lags = [bits.natural(most_lag) for _ in range(_LAGS_SENT[kind])]
            if number == OWN and 0 in lags:
                raise DamagedError("a value is given itself")
            lag, other_lag, *_ = *lags, 0, 0
            low, shift, levels = signed(), bits.natural(63), bits.natural(MAX_LEVELS - 2) + 2
            return Feature(kind, number, lag, other_lag, low, shift, levels)

        count = bits.gamma(MAX_TERMS + 1) - 1
        terms = tuple(Term(source(), bits.natural(MAX_LAG), signed()) for _ in range(count))
        precision = bits.natural(MAX_PRECISION) if terms else 0
        predictor = Predictor(signed(), terms, precision)
        depth = bits.gamma(MAX_DEPTH + 1) - 1
        recall = Recall(depth, tuple(source() for _ in range(bits.uint(2) if depth else 0)))
        if OWN in recall.keys and (len(recall.keys) > 1 or not 0 < shape.m <= shape.n):
            raise DamagedError("the value before is a key only alone, and for a few labels")
        fresh = bits.natural(shape.m) - 1
        bins = Bins(bits.uint(MAX_DIGITS.bit_length()), bits.natural(MAX_WIDTH))
        features = tuple(feature() for _ in range(bits.gamma(MAX_FEATURES + 1) - 1))
        plan = cls(columns, predictor, recall, None if fresh < 0 else fresh, bins, features)
        if plan.cells > MAX_CELLS:
            raise DamagedError("the tree has too many cells")
        return plan


_LAGS_SENT = {VALUE: 1, CHANGE: 2, SCALE: 0, HISTORY: 1}
