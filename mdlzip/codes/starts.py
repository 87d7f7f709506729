"""What the chain and tree codes share: an order, and a way to model how sequences start.

A chain of order k has no context for a sequence's first k symbols. At log m each, they fine every
order in proportion to the number of sequences, and a panel of short ones gets too low an order.

So a model may hold k more models of the same code. The one for place j codes the symbol at that
place of every sequence, after the j before it. The main model then skips the first k symbols.
"""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf, log2
from typing import ClassVar, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mdlzip.arrays import Integers
from mdlzip.codes.interface import Code, Fit
from mdlzip.coding.bits import BitReader, BitWriter, gamma_bits
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import DamagedError, UnsuitableError
from mdlzip.limits import MAX_ORDER

# The Elias words past the last order's announce how many places have a model. All are 13 bits long.
_LAST_ORDER_WORD = MAX_ORDER + 1
MAX_PLACES = 62

_LEAST_SEQUENCES = 8  # Fewer cannot pay for the announcement and the further models.
_FURTHER_ORDERS = 2  # The search goes so far past the best, since one order may show nothing.
_SHORT_SYMBOLS = 1 << 16  # Up to here a fit is cheap, and the search begins at order 1.
_WORTH_SEARCHING = 0.01  # On longer input, starts must save this share for another order's fit.

_PLACE_WORK = 100_000  # To set up one more model,
_GATHER_WORK = 20  # and to copy one of its symbols.


@dataclass(eq=False)
class Chain(Code):
    """A code whose contexts are the symbols just before. Its `_part` methods see one model."""

    order: int
    # So many symbols of each sequence are only context: they are known, and are not coded.
    skipped: int = field(default=0, kw_only=True)
    starts: tuple["Chain", ...] = field(default=(), kw_only=True)  # A model for each place skipped.

    order_name: ClassVar[str] = "order"
    variable_order: ClassVar[bool] = False  # If so, an order is only the most that may be used.

    @classmethod
    @abstractmethod
    def fit_part(
        cls, symbols: Symbols, order: int | None, limit_bits: float, skipped: int = 0
    ) -> Fit | None:
        """As `fit`, with no models for starts. If symbols are skipped, they are `order` many."""

    def write_part(self, out: BitWriter) -> None:
        """Write what follows the order in part one."""

    @classmethod
    @abstractmethod
    def read_part(cls, source: BitReader, shape: Shape, order: int) -> Self: ...

    @abstractmethod
    def encode_part(self, symbols: Symbols, out: BitWriter) -> None: ...

    @abstractmethod
    def decode_part(self, source: BitReader, shape: Shape, values: Integers) -> None:
        """Fill in the `values` that are not skipped."""

    @classmethod
    def fit(cls, symbols: Symbols, order: int | None, limit_bits: float = inf) -> Fit | None:
        shape = symbols.shape
        if len(shape.ends) < _LEAST_SEQUENCES or shape.m == 1:
            return cls.fit_part(symbols, order, limit_bits)
        most = min(int(shape.lengths.max()) - 1, MAX_PLACES if order is None else order, MAX_PLACES)
        # Even if starts cost nothing, a model that misses this limit could not meet the true one.
        best = cls.fit_part(symbols, order, limit_bits + uniform_start_bits(shape, most))
        if best:
            only = None if cls.variable_order else order
            with suppress(UnsuitableError):  # A higher order does not fit in memory.
                for fit in cls._started_fits(symbols, best, most, only):
                    best = fit if fit.bits < best.bits else best
        return best

    @classmethod
    def _started_fits(
        cls, symbols: Symbols, plain: Fit, most: int, only: int | None
    ) -> Iterator[Fit]:
        """Ever shorter fits with up to `most` places modelled, or with `only` so many.

        Uniform starts only push the order down, so a long input is searched from `plain`'s up.
        """
        shape, short = symbols.shape, symbols.shape.n <= _SHORT_SYMBOLS
        usual = min(max(plain.model.order or 0, 1), most)
        best_places, best_bits, heads = 0 if short else usual, inf, []
        for places in range(1, most + 1):
            near = best_places <= places <= best_places + _FURTHER_ORDERS
            if places > usual and not near:
                return
            head = cls.fit_part(up_to_place(symbols, places - 1), places - 1, inf, places - 1)
            assert head  # There is no limit to miss.
            heads.append(head)
            head_bits = gamma_bits(_LAST_ORDER_WORD + places) + sum(fit.bits for fit in heads)
            saved_bits = uniform_start_bits(shape, places) - head_bits
            if only is not None:
                worthwhile = places == only and saved_bits > 0
            elif places == usual:
                worthwhile = short or saved_bits > 0
            else:
                worthwhile = near and (short or saved_bits > _WORTH_SEARCHING * plain.bits)
            body = worthwhile and cls.fit_part(symbols, places, best_bits - head_bits, places)
            if body and head_bits + body.bits < best_bits:
                best_places, best_bits = places, head_bits + body.bits
                yield _joined(heads, body)

    def write(self, out: BitWriter) -> None:
        if self.starts:
            out.gamma(_LAST_ORDER_WORD + len(self.starts))
        for model in (*self.starts, self):
            out.gamma(model.order + 1)
            model.write_part(out)

    @classmethod
    def read(cls, source: BitReader, shape: Shape) -> Self:
        source.field(cls.order_name)
        word = source.gamma(_LAST_ORDER_WORD + MAX_PLACES)
        if word <= _LAST_ORDER_WORD:
            return cls.read_part(source, shape, word - 1)
        places = word - _LAST_ORDER_WORD
        source.explain(lambda: f"the first {places} of each sequence have models of their own")
        if places >= shape.lengths.max():
            raise DamagedError("no sequence goes on past its modelled start")
        starts = []
        for place in range(places):
            source.budget.spend(_PLACE_WORK + _GATHER_WORK * len(shape.ends))
            starts.append(cls._read_skipping(source, _shape_up_to(shape, place), place))
        return replace(cls._read_skipping(source, shape, places), starts=tuple(starts))

    @classmethod
    def _read_skipping(cls, source: BitReader, shape: Shape, skipped: int) -> Self:
        source.field(f"{cls.order_name} after {skipped}")
        order = source.gamma(skipped + 1) - 1
        if order < skipped and not cls.variable_order:
            raise DamagedError("a model's order is not that of its place")
        return replace(cls.read_part(source, shape, order), skipped=skipped)

    def encode(self, symbols: Symbols, out: BitWriter) -> None:
        for place, model in enumerate(self.starts[: symbols.shape.lengths.max()]):
            model.encode_part(up_to_place(symbols, place), out)
        self.encode_part(symbols, out)

    def decode(self, source: BitReader, shape: Shape) -> Integers:
        values = np.zeros(shape.n, shape.dtype)
        for place, model in enumerate(self.starts[: shape.lengths.max()]):
            source.budget.spend(_GATHER_WORK * (place + 1) * len(shape.ends))
            head = up_to_place(Symbols(values, shape), place)
            model.decode_part(source, head.shape, head.values)
            values[firsts(shape, place) + place] = head.values[place :: place + 1]
        self.decode_part(source, shape, values)
        return values


def uniform_start_bits(shape: Shape, order: int, skipped: int = 0) -> float:
    """The cost of the symbols that have no context and no model."""
    return count_starts(shape, order - skipped) * log2(shape.m)


def count_starts(shape: Shape, places: int) -> int:
    """How many symbols are among the first `places` of their sequence."""
    return int(np.minimum(shape.lengths, places).sum())


def up_to_place(symbols: Symbols, place: int) -> Symbols:
    """The sequences that reach `place`, counted from 0, each cut after it. One at least must."""
    windows = sliding_window_view(symbols.values, place + 1)
    values = windows[firsts(symbols.shape, place)].ravel()
    return Symbols(values, _shape_up_to(symbols.shape, place))


def firsts(shape: Shape, place: int) -> Integers:
    """Where each sequence that reaches `place` begins."""
    return (shape.ends - shape.lengths)[shape.lengths > place]


def _shape_up_to(shape: Shape, place: int) -> Shape:
    n = int(np.count_nonzero(shape.lengths > place)) * (place + 1)
    return Shape(n, shape.m, np.arange(place + 1, n + 1, place + 1, dtype=np.int64))


def _joined(heads: list[Fit], body: Fit) -> Fit:
    parts = [*heads, body]
    *starts, model = (fit.model for fit in parts if isinstance(fit.model, Chain))
    coded = None
    if body.coded is not None:
        coded = BitWriter()
        for fit in parts:
            assert fit.coded is not None
            coded.bits += fit.coded.bits
    return replace(
        body,
        model=replace(model, starts=tuple(starts)),
        model_bits=gamma_bits(_LAST_ORDER_WORD + len(heads)) + sum(f.model_bits for f in parts),
        data_bits=sum(fit.data_bits for fit in parts),
        coded=coded,
    )
