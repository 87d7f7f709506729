"""θ in words, for `info --bits`. However large the model, the text is a line or two."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TypeAlias

import numpy as np

from mdlzip.arrays import Floats
from mdlzip.coding.symbols import Shape

Row: TypeAlias = tuple[str, Floats]  # Its name, which may be empty, and the m probabilities.

_SHOWN_ROWS = 4
_SHOWN_SYMBOLS = 4


def theta_text(rows: Iterable[Row], count: int, shape: Shape) -> str:
    """The first of `count` rows, each with its likeliest symbols."""
    shown = [_row_text(name, theta, shape) for name, theta in islice(rows, _SHOWN_ROWS)]
    more = [f"and {count - len(shown):,} more"] if count > len(shown) else []
    return "; ".join(shown + more)


def context_text(context: Sequence[int], shape: Shape) -> str:
    return " ".join(["after", *(_symbol_text(s, shape) for s in context)]) if context else ""


def _row_text(name: str, theta: Floats, shape: Shape) -> str:
    possible = int(np.count_nonzero(theta))
    likeliest = np.sort(np.argsort(-theta, kind="stable")[: min(possible, _SHOWN_SYMBOLS)])
    terms = [f"P({_symbol_text(s, shape)}) = {theta[s]:.4g}" for s in likeliest.tolist()]
    text = ", ".join(terms + ["..."] * (possible > _SHOWN_SYMBOLS))
    return f"{name}: {text}" if name else text


def _symbol_text(symbol: int, shape: Shape) -> str:
    """The byte, quoted and escaped, if the view sent an alphabet, and else the symbol's number."""
    return str(symbol) if shape.alphabet is None else ascii(chr(shape.alphabet[symbol]))
