"""The user's own model: a function from the past to the next symbol's weights."""

import re
import zlib
from array import array
from collections.abc import Callable, Iterable, Iterator
from math import inf
from typing import Any

import numpy as np

from mdlzip.arrays import Bytes, Floats, Integers, i64
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.frequencies import intervals_for
from mdlzip.errors import ModelError
from mdlzip.kernels import kernel
from mdlzip.limits import MAX_ALPHABET, MAX_BLOCK_BYTES
from mdlzip.message import Outline
from mdlzip.shared import spelling
from mdlzip.shared.interface import SharedModel, identity_of
from mdlzip.shared.stepwise import SYMBOL_WORK, Stream, pasts
from mdlzip.views.interface import check_size

_WHOLE = 2.0**38  # What the weights are scaled to. Their sum must stay below 2^39.


class Predictor(SharedModel):
    """`function(past)` gives a weight for each label, or without `labels` for each byte value.

    `past` is a read-only array of the block's symbols so far: bytes, or places in `labels`. Labels
    are found in the data by their UTF-8 text, longest first. All else is sent apart, as layout.
    """

    takes_threads = False  # So a function may keep state, if it starts afresh on an empty past.

    def __init__(
        self, function: Callable[[Integers], Any], labels: Iterable[Any] | None = None
    ) -> None:
        self._function = function
        self._spellings = None if labels is None else _spellings(labels)
        self._m = len(self._spellings) if self._spellings else 256
        content = b"".join(len(label).to_bytes(4) + label for label in self._spellings or ())
        self.identity = identity_of("function", content)

    def __repr__(self) -> str:
        return f"<mdlzip.Predictor of {self._m:,} symbols>"

    def codelength(self, data: bytes) -> float:
        """The claim: −log2 of the probability that the function gives to the symbols of `data`."""
        values, bits = self._symbols(data), 0.0
        for value, weights in zip(values, self._occurring(values), strict=True):
            bits += np.log2((weights / weights.max()).sum()) + np.log2(weights.max())
            bits -= np.log2(weights[value])
        return float(bits)

    def write(self, block: Bytes) -> BitWriter:
        text, out, stream, checks = block.tobytes(), BitWriter(), Stream(), array("L")
        values = self._symbols(text)
        out.natural(len(values))
        if self._spellings:
            gaps = spelling.find_gaps(text, map(self._spellings.__getitem__, values))
            assert gaps
            spelling.write_gaps(gaps, [len(values)], out)
        for value, weights in zip(values, self._occurring(values), strict=True):
            checks.append(zlib.crc32(weights.data))
            stream.put(_intervals(weights), int(value))
        stream.finish_writing(out)
        # Otherwise the message could never be decoded, and nothing would show it until then.
        for position, past in enumerate(pasts(values)):
            if zlib.crc32(self._weights(past).data) != checks[position]:
                raise _fault(past, "did not give the same weights twice")
        return out

    def read(self, source: BitReader, max_bytes: int) -> tuple[Bytes, Outline]:
        source.begin("header", "n")
        n = source.natural(MAX_BLOCK_BYTES)
        check_size(n, max_bytes)
        source.budget.spend(SYMBOL_WORK * n)
        gaps = spelling.read_gaps(source, [n], max_bytes) if self._spellings else []
        source.begin("data")
        stream, values = Stream(source), np.zeros(n, np.int64)
        for past in pasts(values):
            values[len(past)] = stream.take(_intervals(self._weights(past)))
        stream.finish_reading()
        if self._spellings:
            data = spelling.join(gaps, [self._spellings[value] for value in values], max_bytes)
            return data, Outline(("tokens",), "function", None, n)
        return values.astype(np.uint8), Outline(("bytes",), "function", None, n)

    def _symbols(self, text: bytes) -> Integers:
        """As int64, so that arithmetic on the past does not wrap around."""
        if not self._spellings:
            return np.frombuffer(text, np.uint8).astype(np.int64)
        symbol_of = {label: symbol for symbol, label in enumerate(self._spellings)}
        pattern = b"|".join(map(re.escape, sorted(symbol_of, key=len, reverse=True)))
        return np.array([symbol_of[label] for label in re.findall(pattern, text)], np.int64)

    def _occurring(self, values: Integers) -> Iterator[Floats]:
        """The weights before each of `values`, which must allow it."""
        for value, past in zip(values, pasts(values), strict=True):
            weights = self._weights(past)
            if weights[value] == 0:
                symbol = repr(self._spellings[value])[1:] if self._spellings else f"byte {value}"
                raise _fault(past, f"gave a weight of zero to {symbol}, which occurs there")
            yield weights

    def _weights(self, past: Integers) -> Floats:
        try:
            given = self._function(past)
        except Exception as error:
            raise _fault(past, f"raised {error!r}") from error
        try:
            weights = np.array(given, np.float64)
        except (OverflowError, TypeError, ValueError):
            raise _fault(past, f"gave a {type(given).__name__}, not a list of weights") from None
        if weights.shape != (self._m,):
            found = f"{weights.size} weights" if weights.ndim == 1 else f"the shape {weights.shape}"
            raise _fault(past, f"gave {found}, not {self._m} weights")
        if (bad := _first_bad(weights)) >= 0:
            raise _fault(
                past, f"gave the weight {'NaN' if np.isnan(weights[bad]) else weights[bad]}"
            )
        if not weights.any():
            raise _fault(past, "gave only weights of zero")
        return weights


def _spellings(labels: Iterable[Any]) -> list[bytes]:
    spellings = [label if isinstance(label, bytes) else str(label).encode() for label in labels]
    if not (0 < len(set(spellings)) == len(spellings) <= MAX_ALPHABET and all(spellings)):
        raise ModelError(f"there must be 1 to {MAX_ALPHABET:,} labels, all different, none empty")
    return spellings


def _fault(past: Integers, what: str) -> ModelError:
    return ModelError(f"at position {len(past):,}, the model {what}")


def _intervals(weights: Floats) -> Integers:
    whole = np.empty(len(weights), np.int64)
    _make_whole(weights, whole)
    return intervals_for(whole)


@kernel
def _first_bad(weights: Floats) -> int:
    for symbol in range(len(weights)):
        if not 0 <= weights[symbol] < inf:
            return symbol
    return -1


@kernel
def _make_whole(weights: Floats, whole: Integers) -> None:
    """Each operation is one that IEEE 754 rounds alike everywhere, and their order is fixed."""
    largest = total = 0.0
    for weight in weights:
        largest = max(largest, weight)
    for weight in weights:
        total += weight / largest
    for symbol in range(len(weights)):
        share = weights[symbol] / largest / total
        whole[symbol] = i64(share * _WHOLE) + i64(weights[symbol] > 0)
