"""Context-tree weighting: the Bayesian mixture of all context trees up to a depth D.

For two symbols it is the textbook algorithm, whose redundancy against any tree S is below

    Γ(S)  +  |S| γ(n / |S|)  +  2,    with γ(z) = z below 1, and ½ log z + 1 from there on,

where Γ(S) is |S| − 1 plus the number of leaves above depth D. The file adds the Elias word for
D + 1, and a bit for each of a sequence's first D symbols unless starts are modelled. For more
symbols it is a tuned variant, and the file adds that variant's constants and the way symbols are
split into decisions.

Limits: any alphabet, n ≤ 2^31, D ≤ 64. Two symbols are weighted exactly while the tree has fewer
than 2^23 nodes, which always holds up to D = 22. After that the tree stops growing.

Memory: at most 192 MiB for two symbols and 128 MiB for more, whatever n is.
"""

from dataclasses import dataclass
from functools import partial
from math import inf, log2
from typing import NamedTuple, Self

from mdlzip.arrays import Integers, Words
from mdlzip.budget import Budget
from mdlzip.codes.adaptive import MAX_SYMBOLS, Adaptive
from mdlzip.codes.ctw import binary, bytewise
from mdlzip.codes.ctw.bytewise import Constants
from mdlzip.codes.ctw.task import Task
from mdlzip.codes.interface import Fit
from mdlzip.codes.room import write_stream
from mdlzip.codes.starts import Chain
from mdlzip.coding import range_coder as rc
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.splits import Splits
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError

SHORT_SYMBOLS = 1 << 13  # Up to here, every candidate is tried on the whole input.

_SPLIT_WORK = 3_000  # Python reads each.

# For sources that drift, as ordinary files do, and for those that keep their statistics.
_DRIFTING = {
    "boldness": 8,
    "pure_boldness": 16,
    "count_bits": 6,
    "floor_bits": 10,
    "ceiling_bits": 3,
}
_STEADY = {"boldness": 2, "pure_boldness": 2, "count_bits": 12, "floor_bits": 14, "ceiling_bits": 7}


class Tuning(NamedTuple):
    constants: Constants
    splits: Splits


@dataclass(eq=False)
class Ctw(Chain, Adaptive):
    tuning: Tuning | None = None  # Only for more than two symbols.

    order_name = "depth"

    @classmethod
    def fit_part(
        cls, symbols: Symbols, order: int | None, limit_bits: float, skipped: int = 0
    ) -> Fit | None:
        if symbols.shape.n > MAX_SYMBOLS:
            raise UnsuitableError(f"ctw takes at most {MAX_SYMBOLS:,} symbols")
        depths = _depths(symbols.shape.m) if order is None else (order,)
        if symbols.shape.n <= SHORT_SYMBOLS:
            return _shortest(cls._candidates(symbols, depths, skipped), symbols, limit_bits)
        # Depth that the data cannot use costs about a bit a leaf, which a long input will not feel.
        candidates = cls._candidates(symbols, depths[-1:], skipped)
        if len(candidates) > 1 and (trial := _shortest(candidates, _sample(symbols), inf)):
            candidates = [model for model in candidates if model is trial.model]
        return _shortest(candidates, symbols, limit_bits)

    @classmethod
    def _candidates(cls, symbols: Symbols, depths: tuple[int, ...], skipped: int) -> list["Ctw"]:
        if symbols.shape.m <= 2:
            return [cls(depth, skipped=skipped) for depth in depths]
        splits = Splits.balanced(symbols.counts)
        decisions = int(symbols.counts @ splits.lengths)
        return [
            cls(
                depth,
                Tuning(_constants(symbols.shape.m, decisions, depth, habits), splits),
                skipped=skipped,
            )
            for depth in depths
            for habits in (_DRIFTING, _STEADY)
        ]

    def write_part(self, out: BitWriter) -> None:
        if self.tuning:
            for constant in self.tuning.constants:
                out.gamma(constant)
            self.tuning.splits.write(out)

    @classmethod
    def read_part(cls, source: BitReader, shape: Shape, order: int) -> Self:
        if shape.n > MAX_SYMBOLS:
            raise DamagedError("n is out of range")
        if shape.m <= 2:
            return cls(order)
        source.field("constants")
        constants = Constants(*map(source.gamma, bytewise.LARGEST))
        source.field("splits")
        source.budget.spend(_SPLIT_WORK * shape.m)
        return cls(order, Tuning(constants, Splits.read(source, shape.m)))

    def learn(self, symbols: Symbols, out: BitWriter, limit_bits: float) -> float | None:
        if symbols.shape.m == 1:
            return 0.0
        values, shape = symbols.values, symbols.shape
        # Even data made to mislead it costs little more than a bit a decision.
        likely_bits = 2 * shape.n * (log2(shape.m) + 1)
        run = partial(self._run, values, shape, decoding=False, budget=Budget(None))
        return write_stream(run, likely_bits, out, limit_bits)

    def encode_part(self, symbols: Symbols, out: BitWriter) -> None:
        Adaptive.encode(self, symbols, out)

    def decode_part(self, source: BitReader, shape: Shape, values: Integers) -> None:
        if shape.m > 1:
            words = source.words()
            coder = self._run(values, shape, words, decoding=True, budget=source.budget)
            rc.finish_decoder(coder, words, source)

    def _run(
        self, values: Integers, shape: Shape, words: Words, decoding: bool, budget: Budget
    ) -> rc.Coder:
        task = Task(values, shape.ends, self.order, self.skipped, words, decoding)
        if not self.tuning:
            return binary.run(task, budget)
        return bytewise.run(task, self.tuning.constants, self.tuning.splits.after, budget)


def _depths(m: int) -> tuple[int, ...]:
    """The depths worth trying. The last visits some 30 nodes for each symbol."""
    if m <= 2:
        return 0, 1, 2, 3, 6, 14, 24
    return 0, 1, 2, 12 if m <= 4 else 8 if m <= 16 else 6


def _constants(m: int, decisions: int, depth: int, habits: dict[str, int]) -> Constants:
    most_nodes = min(decisions * (depth + 1), m ** (depth + 1))
    table_bits = min((2 * most_nodes).bit_length(), bytewise.LARGEST.table_bits)
    return Constants(table_bits=table_bits, first_weight=7, **habits)


def _shortest(candidates: list[Ctw], symbols: Symbols, limit_bits: float) -> Fit | None:
    best = None
    for model in candidates:
        if (fit := model.price(symbols, limit_bits)) and fit.bits < limit_bits:
            best, limit_bits = fit, fit.bits
    return best


def _sample(symbols: Symbols) -> Symbols:
    """Four stretches from across a long input: a thirty-second of it, or enough to learn from."""
    n = symbols.shape.n
    length = max(n // 32, SHORT_SYMBOLS) // 4
    values = symbols.values[: n - n % 4].reshape(4, -1)[:, :length].flatten()
    return Symbols(values, Shape.single(len(values), symbols.shape.m))
