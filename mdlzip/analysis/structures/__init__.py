"""What the codes that run only on request have found, for `explain` to show and `fit` to give."""

from typing import Any

from mdlzip.analysis.inputs.options import ReadOptions
from mdlzip.analysis.inputs.reader import read
from mdlzip.analysis.structures.autoregression import Autoregression
from mdlzip.analysis.structures.base import Structure
from mdlzip.analysis.structures.changes import Changes
from mdlzip.analysis.structures.rows import Classes
from mdlzip.analysis.structures.states import HiddenStates
from mdlzip.errors import MdlzipError
from mdlzip.options import Choice
from mdlzip.registry import CODES

STRUCTURES: dict[str, type[Structure]] = {
    "segments": Changes,
    "ar": Autoregression,
    "hmm": HiddenStates,
    "mixture": Classes,
}


def fit_structure(
    data: Any, code: str, order: int | None, symbols: str | None, options: dict[str, Any]
) -> Structure:
    """The data is read as `explain` reads it."""
    Choice(code, symbols, order)
    symbols = symbols or ("numbers" if CODES[code].numeric else None)
    reading = read(data, ReadOptions(symbols=symbols, **options))
    if reading.symbols.shape.n == 0:
        raise MdlzipError("there are no symbols to fit")
    fit = CODES[code].load().fit(reading.symbols, order)
    assert fit  # There is no limit to miss.
    return STRUCTURES[code](reading, fit.model)
