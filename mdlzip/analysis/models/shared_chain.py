"""A fitted chain or tree as a shared model: the message whose length `codelength` gives."""

import json
import re
from binascii import unhexlify
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from mdlzip.analysis.inputs.again import labels_again
from mdlzip.analysis.models.counts import Level, contexts_along
from mdlzip.analysis.wording import encoded
from mdlzip.arrays import Bytes, Integers
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.frequencies import intervals_for
from mdlzip.errors import DamagedError, MdlzipError, ModelError
from mdlzip.limits import MAX_BLOCK_BYTES
from mdlzip.message import Outline
from mdlzip.shared import spelling
from mdlzip.shared.interface import SharedModel, identity_of
from mdlzip.shared.stepwise import SYMBOL_WORK, Stream
from mdlzip.views.interface import check_size

if TYPE_CHECKING:
    from mdlzip.analysis.models.chain import ChainModel

_ONE = 1 << 36
_MAX_COUNT = 1 << 26  # So that count · _ONE fits in 63 bits. `fit` takes no more symbols.
_KEPT_BOUNDS, _KEPT_CONTEXTS = 1 << 22, 1 << 16  # Each bounds the cache at about 32 MiB.
_LABEL_END = 256
_ZERO = ord("0")
_ESCAPE = re.compile(rb"\\x([89a-f][0-9a-f])")  # How a label shows a byte that is not UTF-8.


class SharedChain(SharedModel):
    takes_threads = False  # It would hold the GIL throughout.

    def __init__(self, model: "ChainModel") -> None:
        if any(len(level.cells) and level.totals.max() > _MAX_COUNT for level in model.levels):
            raise ModelError(f"a model that counts over {_MAX_COUNT:,} symbols cannot write files")
        self._model, self._m = model, len(model.labels)
        self._spellings = [encoded(str(label)) for label in model.labels]
        self._per_byte = 8 if model.symbols == "bits" else 1  # Bits are spelt as digits.
        self._letters = intervals_for(np.ones(_LABEL_END + 1, np.int64))
        tables = [[a.tolist() for a in (v.contexts, v.cells, v.counts)] for v in model.levels]
        content = [self._per_byte, [label.hex() for label in self._spellings], tables]
        self.identity = identity_of("fitted", json.dumps(content, separators=(",", ":")).encode())

    def write(self, block: Bytes) -> BitWriter:
        lengths, symbols, spelt, gaps = self._taken_apart(block)
        out, stream = BitWriter(), Stream()
        for count in len(lengths), *lengths:
            out.natural(count)
        spelling.write_gaps(gaps, lengths, out)
        for at, bounds in self._forecasts(symbols, lengths):
            stream.put(bounds, symbols[at])
            for letter in (*spelt[at], _LABEL_END) if symbols[at] == self._m else ():
                stream.put(self._letters, letter)
        stream.finish_writing(out)
        return out

    def read(self, source: BitReader, max_bytes: int) -> tuple[Bytes, Outline]:
        most = self._per_byte * MAX_BLOCK_BYTES
        source.begin("header", "n")
        lengths = [source.natural(most) for _ in range(source.natural(most))]
        if 0 in lengths:
            raise DamagedError("a sequence is empty")
        check_size(sum(lengths) // self._per_byte, max_bytes)
        source.budget.spend(SYMBOL_WORK * sum(lengths) // self._per_byte)
        gaps = spelling.read_gaps(source, lengths, self._per_byte * max_bytes)
        source.begin("data")
        stream, symbols, spelt = Stream(source), list[int](), []
        take_letter: Callable[[], int] = partial(stream.take, self._letters)
        for _, bounds in self._forecasts(symbols, lengths):
            symbols.append(symbol := stream.take(bounds))
            known = symbol < self._m
            spelt.append(self._spellings[symbol] if known else bytes(iter(take_letter, _LABEL_END)))
        stream.finish_reading()
        data = spelling.join(gaps, _as_in_data(spelt), self._per_byte * max_bytes)
        if self._per_byte > 1:
            if len(data) % 8 or ((data ^ _ZERO) > 1).any():
                raise DamagedError("the bits do not make whole bytes")
            data = np.packbits(data ^ _ZERO)
        view = self._model.symbols or "tokens"
        return data, Outline((view,), "fitted", self._model.order, len(symbols))

    def _taken_apart(self, block: Bytes) -> tuple[list[int], list[int], list[bytes], spelling.Gaps]:
        """The sequences' lengths, each symbol, its text, and the gaps.

        A block that `codelength` would refuse, or whose labels are spelt otherwise, is one gap.
        """
        model = self._model
        text = (np.unpackbits(block) + _ZERO if self._per_byte > 1 else block).tobytes()
        with suppress(MdlzipError):
            new = labels_again(block.tobytes(), model.convention, {}, model._symbol_of_text)
            values, spellings = new.symbols.values.tolist(), [encoded(str(x)) for x in new.labels]
            spelt = [spellings[value] for value in values]
            if gaps := spelling.find_gaps(text, _as_in_data(spelt)):
                symbol_for = list(map(model._symbol_for, new.labels))
                lengths = list(filter(None, new.symbols.shape.lengths.tolist()))
                symbols = [symbol_for[value] for value in values]
                # A label that only equals a known one, as 1.0 does 1, is spelt out.
                known = [*self._spellings, None]
                pairs = zip(symbols, spelt, strict=True)
                return lengths, [s if known[s] == t else self._m for s, t in pairs], spelt, gaps
        return [], [], [], [text]

    def _forecasts(self, symbols: list[int], lengths: list[int]) -> Iterator[tuple[int, Integers]]:
        """Each position with its intervals. `symbols` need only have reached it by then."""
        start, order = 0, self._model.order
        kept = lru_cache(min(_KEPT_BOUNDS // self._m, _KEPT_CONTEXTS))
        intervals = kept(partial(_intervals_after, self._model.levels))
        for length in lengths:
            for at in range(start, start + length):
                yield at, intervals(tuple(symbols[max(at - order, start) : at]))
            start += length


def _as_in_data(spelt: list[bytes]) -> list[bytes]:
    plain = {text: _ESCAPE.sub(lambda digits: unhexlify(digits[1]), text) for text in set(spelt)}
    return [plain[text] for text in spelt]


def _intervals_after(levels: list[Level], history: tuple[int, ...]) -> Integers:
    """`counts.smoothed` for every symbol, in integers."""
    weights = np.full(levels[0].m + 1, _ONE // (levels[0].m + 1), np.int64)
    for level, context in contexts_along(levels, history):
        followers, seen = level.row(context)
        weights *= len(followers)
        weights[followers] += seen * _ONE
        weights //= seen.sum() + len(followers)
    return intervals_for(np.maximum(weights, 1))
