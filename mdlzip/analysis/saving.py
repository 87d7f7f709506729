"""A fitted model as JSON, and back. Loading checks every index and runs no code."""

import json
from collections.abc import Hashable
from typing import Any

import numpy as np

from mdlzip.analysis.counts import Level
from mdlzip.arrays import Integers
from mdlzip.errors import DamagedError, MdlzipError, UnsupportedError
from mdlzip.limits import MAX_ORDER
from mdlzip.registry import VIEWS

FORMAT = "mdlzip model 1"
MAX_COUNT = 1 << 40  # Sums of counts then fit in 63 bits.


def dumps(
    labels: tuple[Hashable, ...], symbols: str | None, starts: Integers, levels: list[Level]
) -> str:
    if others := [label for label in labels if not isinstance(label, str | int | float)]:
        raise MdlzipError(f"only strings and numbers can be saved as labels, not {others[0]!r}")
    tables = [
        {name: getattr(level, name).tolist() for name in ("contexts", "cells", "counts")}
        for level in levels
    ]
    header = {"format": FORMAT, "labels": labels, "symbols": symbols, "starts": starts.tolist()}
    return json.dumps(header | {"levels": tables}, separators=(",", ":")) + "\n"


def loads(text: bytes) -> tuple[tuple[Hashable, ...], str | None, Integers, list[Level]]:
    try:
        saved = json.loads(text)
        if saved["format"] != FORMAT:
            raise UnsupportedError(f"the model's format is {saved['format']!r}, not {FORMAT!r}")
        labels, starts = tuple(saved["labels"]), _integers(saved["starts"], 0, MAX_COUNT)
        _require(len(set(labels)) == len(labels) == len(starts) and starts.any())
        _require(saved["symbols"] in (None, *VIEWS))
        return labels, saved["symbols"], starts, _levels(saved["levels"], len(labels))
    except (KeyError, OverflowError, RecursionError, TypeError, ValueError):
        raise DamagedError("not a saved mdlzip model, or a damaged one") from None


def _levels(tables: list[dict[str, Any]], m: int) -> list[Level]:
    _require(1 <= len(tables) <= MAX_ORDER + 1 and tables[0]["contexts"] == [0])
    levels, parents = [], 1
    for table in tables:
        contexts = _integers(table["contexts"], 0, parents * m)
        cells = _integers(table["cells"], 0, len(contexts) * m)
        level = Level(m, contexts, cells, _integers(table["counts"], 1, MAX_COUNT))
        _require(all((np.diff(rising) > 0).all() for rising in (contexts, cells, level.bounds)))
        _require(len(level.counts) == len(cells))
        levels.append(level)
        parents = len(contexts)
    return levels


def _integers(values: Any, low: int, stop: int) -> Integers:
    array = np.array(values, np.int64)
    _require(array.ndim == 1 and ((low <= array) & (array < stop)).all())
    return array


def _require(holds: object) -> None:
    if not holds:
        raise ValueError
