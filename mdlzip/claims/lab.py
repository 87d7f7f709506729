"""Where an experiment gets its data, and writes and decodes its files."""

from dataclasses import dataclass
from tempfile import TemporaryFile

import numpy as np
from bitarray import bitarray

from mdlzip.api import compress
from mdlzip.arrays import Floats, as_array
from mdlzip.codes.interface import Fit
from mdlzip.coding.bits import BitReader, BitWriter, Field
from mdlzip.errors import DamagedError
from mdlzip.message import Decoded, Hypothesis, read_message
from mdlzip.registry import CODES, VIEWS
from mdlzip.search.pricing import read_as


@dataclass(frozen=True)
class Written:
    """A file that decoded to its input. Every length here was found by decoding it."""

    blob: bytes
    decoded: Decoded

    @property
    def model_bits(self) -> int:
        return self.decoded.bits("model")

    @property
    def data_bits(self) -> int:
        return self.decoded.bits("data")

    @property
    def bits(self) -> int:
        """The length that the theory speaks of."""
        return self.model_bits + self.data_bits

    @property
    def own_bits(self) -> int:
        return self.decoded.bits("header") + self.decoded.bits("layout")

    @property
    def message(self) -> bitarray:
        return BitReader(self.blob).bits[: self.own_bits + self.bits]

    def field(self, name: str) -> Field:
        return next(field for field in self.decoded.fields if field.name == name)

    def reader_at(self, position: int) -> BitReader:
        source = BitReader(self.blob)
        source.skip(position)
        return source


class Lab:
    def __init__(self, seed: tuple[int, int], data: bytes | None) -> None:
        self.rng = np.random.default_rng(seed)
        self.data = data
        self.own_bits: list[int] = []

    def write(
        self, data: bytes, code: str | None, order: int | None = None, view: str = "bytes"
    ) -> Written:
        """The file that `mdlzip --raw` writes with these options."""
        return self.decode(compress(data, code, view, order, raw=True, threads=1), data)

    def write_with(self, data: bytes, code: str, fit: Fit, view: str = "bytes") -> Written:
        """A file with a model of the experiment's choosing."""
        out = BitWriter()
        Hypothesis(*read_as(as_array(data), [VIEWS[view]]), CODES[code], fit).write(out)
        return self.decode(out.tobytes(), data)

    def write_priced(
        self, data: bytes, code: str, order: int | None = None, view: str = "bytes"
    ) -> tuple[Written, Fit]:
        """A file, and its model with the lengths that it has before the coder's rounding."""
        _, symbols = read_as(as_array(data), [VIEWS[view]])
        fit = CODES[code].load().fit(symbols, order)
        assert fit  # There is no limit to miss.
        return self.write_with(data, code, fit, view), fit

    def write_bare(self, out: BitWriter) -> BitReader:
        """A file of bits that are no mdlzip message, for the experiment to decode."""
        self.own_bits.append(0)
        return BitReader(_through_a_file(out.tobytes()))

    def decode(self, blob: bytes, data: bytes) -> Written:
        blob = _through_a_file(blob)
        written = Written(blob, read_message(BitReader(blob), len(data)))
        subject = f"a file in the code {written.decoded.outline.code}"
        require_decoded(written.decoded.data.tobytes() == data, subject)
        require_decoded(written.message.tobytes() == blob, subject)  # Nothing went uncounted.
        self.own_bits.append(written.own_bits)
        return written

    def inputs(self, seeded: dict[str, bytes], most_bytes: int | None = None) -> dict[str, bytes]:
        """The user's file if there is one, or else the experiment's own inputs, by name."""
        if self.data is None:
            return seeded
        if most_bytes and len(self.data) > most_bytes:
            return {f"first {most_bytes:,} bytes": self.data[:most_bytes]}
        return {"your file": self.data}

    def independent(self, n: int, p: Floats | list[float]) -> bytes:
        return self.rng.choice(len(p), n, p=p).astype(np.uint8).tobytes()

    def shuffled(self, counts: list[int]) -> bytes:
        return self.rng.permutation(np.arange(len(counts), dtype=np.uint8).repeat(counts)).tobytes()

    def chain(self, n: int, rows: list[list[float]]) -> bytes:
        """From the Markov chain with one row of probabilities for each context."""
        m, context, values = len(rows[0]), 0, bytearray()
        draws = [self.independent(n, row) for row in rows]
        for i in range(n):
            values.append(draws[context][i])
            context = (context * m + values[-1]) % len(rows)
        return bytes(values)


def require_decoded(exactly: bool, subject: str) -> None:
    if not exactly:
        raise DamagedError(f"{subject} did not decode to what was written")


def packed(bits: bytes) -> bytes:
    """Zeros and ones, eight to a byte, as the `bits` view will read them."""
    return np.packbits(as_array(bits)).tobytes()


def _through_a_file(blob: bytes) -> bytes:
    with TemporaryFile() as file:
        file.write(blob)
        file.seek(0)
        return file.read()
