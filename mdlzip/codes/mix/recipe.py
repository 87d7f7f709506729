"""Part one of `mix`: which contexts are mixed, with what rates and table sizes."""

from dataclasses import astuple, dataclass
from typing import Self

from mdlzip.codes.mix.feature import FEATURES
from mdlzip.codes.mix.histories import LANES
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError

MAX_CONTEXTS = LANES - 1
MAX_STRIDE = 1 << 20
MAX_LINE_BITS = 22

_WIDTHS = (5, 3, 6, 5, 5, 3, 3, 4, 4, 3, 4)  # Of the fields of `Tuning`.


@dataclass(frozen=True)
class Tuning:
    line_bits: int  # The table of histories has 2^this lines of 64 bytes.
    more_strands: int  # Beyond the first.
    period: int  # Fields in a row.
    selector: int  # The feature that picks one set of weights.
    guess_class: int  # A match of a higher class of length is guessed to go on.
    short_shift: int  # A match finder hashes about 32 / (shift + 1) bytes.
    long_shift: int
    final_rate: int  # The mixer's learning rate falls from the sum of these two to the first.
    early_rate: int
    belief_rate: int
    calibration_rate: int


@dataclass(frozen=True)
class Recipe:
    contexts: tuple[int, ...]  # Each a mask of features.
    stride: int  # Bytes in a record, or 0 to take lines as records.
    tuning: Tuning

    def write(self, out: BitWriter) -> None:
        out.uint(len(self.contexts), 4)
        previous = 0
        for context in self.contexts:
            # Contexts come in families, so each is sent as a change to the one before, or afresh.
            afresh = context.bit_count() <= (context ^ previous).bit_count()
            changes = context if afresh else context ^ previous
            out.uint(afresh, 1)
            out.gamma(changes.bit_count() + afresh)
            for feature in range(FEATURES):
                if changes >> feature & 1:
                    out.uint(feature, 5)
            previous = context
        out.natural(self.stride)
        for value, width in zip(astuple(self.tuning), _WIDTHS, strict=True):
            out.uint(value, width)

    @classmethod
    def read(cls, source: BitReader) -> Self:
        source.field("contexts")
        contexts, context = [], 0
        for _ in range(source.uint(4)):
            afresh = source.uint(1)
            context = 0 if afresh else context
            for _ in range(source.gamma(FEATURES + 1) - afresh):
                context ^= 1 << source.uint(5)
            contexts.append(context)
        source.field("rates and sizes")
        stride = source.natural(MAX_STRIDE)
        tuning = Tuning(*map(source.uint, _WIDTHS))
        if tuning.line_bits > MAX_LINE_BITS:
            raise DamagedError("the table of histories is too large")
        return cls(tuple(contexts), stride, tuning)
