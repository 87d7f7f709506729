"""Fitting a model to use from Python."""

from typing import Any

from mdlzip.analysis.chains import CHAIN_CODES, best_chain
from mdlzip.analysis.inputs.options import TABLE_CODES, ReadOptions
from mdlzip.analysis.inputs.reader import read
from mdlzip.analysis.models.base import Model
from mdlzip.analysis.models.chain import ChainModel
from mdlzip.analysis.models.curve import CurveModel, prefers_line
from mdlzip.analysis.structures import STRUCTURES, fit_structure
from mdlzip.analysis.tables.explanation import fit_rows
from mdlzip.codes.context_tree.model import TreeFit
from mdlzip.codes.interface import Fit
from mdlzip.codes.poly import Poly
from mdlzip.codes.tree import Tree
from mdlzip.coding.symbols import Symbols
from mdlzip.errors import MdlzipError
from mdlzip.options import Choice

__all__ = ["Model", "fit"]

MAX_SYMBOLS = 1 << 26
_CODES = (*CHAIN_CODES, "tree", "poly", *STRUCTURES, "network")


def fit(
    data: Any,
    order: int | None = None,
    *,
    code: str | None = None,
    symbols: str | None = None,
    **options: Any,
) -> Any:
    """Fit a Markov chain to labels, or a polynomial to measurements, and give a `Model`.

    `data` and `options` are as for `explain`. A chain's order is that of the shortest message in
    the codes markov, mml and kt, or in `code` alone. The code tree gives a context tree.
    The codes segments, ar and hmm give the changes, the lags and the hidden states, and mixture
    and network the classes and the arcs.
    """
    if code in TABLE_CODES:
        return fit_rows(data, code, order, symbols, options)
    if code in STRUCTURES:
        return fit_structure(data, code, order, symbols, options)
    if code not in (None, *_CODES):
        raise MdlzipError(f"fit takes the codes {', '.join(_CODES)}, not {code!r}")
    if len(Choice(code, symbols, order).chain) > 1:
        raise MdlzipError(f"a model is fitted to labels or numbers, not to {symbols}")
    symbols = symbols or ("numbers" if code == "poly" else None)
    reading = read(data, ReadOptions(symbols=symbols, for_model=True, **options))
    n = reading.symbols.shape.n
    if n == 0:
        raise MdlzipError("there are no symbols to fit")
    if n > MAX_SYMBOLS:
        raise MdlzipError(f"there are {n:,} symbols, and fit takes {MAX_SYMBOLS:,} at most")
    if reading.numeric and code not in (None, "poly"):
        raise MdlzipError(
            f"{code} is fitted to labels, not to numbers: "
            'put measurements in bins, or give symbols="tokens" to take each as a label'
        )
    if reading.numeric:
        return CurveModel.of(reading, _best_curve(reading.symbols, order).model)
    if code == "tree":
        tree = Tree.fit(reading.symbols, order)
        assert isinstance(tree, TreeFit)
        return ChainModel.of(reading, tree.model.order, [context for context, _ in tree.leaves()])
    if order is None:
        order, _ = best_chain(reading.symbols, (code,) if code else CHAIN_CODES)
    return ChainModel.of(reading, int(order))


def _best_curve(symbols: Symbols, degree: int | None) -> Fit:
    best = Poly.fit(symbols, degree)
    if (
        degree is None
        and best.model.order == 0
        and prefers_line(best, line := Poly.fit(symbols, 1))
    ):
        return line
    return best
