"""Testing the length that a user's own model claims for a file."""

from dataclasses import asdict, dataclass
from tempfile import TemporaryFile
from typing import Any

from mdlzip.api import compress, decompress, describe
from mdlzip.claims.theory import rounding_bits
from mdlzip.errors import MdlzipError, ModelError
from mdlzip.shared.function import Predictor


@dataclass(frozen=True)
class Verdict:
    n: int
    claimed_bits: float  # −log2 P, from the function's weights.
    data_bits: int  # This and the rest come from decoding the file.
    length_bits: int
    layout_bits: int
    file_bytes: int
    original_bytes: int

    @property
    def holds(self) -> bool:
        """The data may be shorter, since the coder raises a probability to at least 2^−24."""
        return self.data_bits <= self.claimed_bits + 2 + rounding_bits(self.n)

    def as_dict(self) -> dict[str, Any]:
        return {"holds": self.holds, **asdict(self)}

    def __str__(self) -> str:
        layout = f", {self.layout_bits:,} for what is not a label" if self.layout_bits else ""
        return (
            f"claimed  {self.claimed_bits:,.1f} bits for {self.n:,} symbols\n"
            f"real     {self.data_bits:,} bits, and {self.length_bits} for the length{layout}\n"
            f"file     {self.file_bytes:,} bytes, decoded to the {self.original_bytes:,} given\n"
            f"The claim {'holds' if self.holds else 'FAILS'}."
        )


def verify_model(data: bytes, model: Predictor) -> Verdict:
    with TemporaryFile() as file:
        file.write(compress(data, raw=True, model=model))
        file.seek(0)
        blob = file.read()
    try:
        decodes = decompress(blob, True, len(data), model=model) == data
        found = describe(blob, True, len(data), model=model)
    except MdlzipError:
        decodes = False
    if not decodes:
        raise ModelError("the file does not decode: the model did not give the same weights twice")
    lengths = found.data_bits, found.header_bits, found.layout_bits
    return Verdict(found.n, model.codelength(data), *lengths, len(blob), len(data))
