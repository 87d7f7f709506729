"""A fitted model as JSON, and back. Loading checks every index and runs no code."""

import json
from dataclasses import asdict, replace
from math import isfinite
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev

from mdlzip.analysis.inputs.dates import Calendar
from mdlzip.analysis.inputs.options import Convention, ReadOptions
from mdlzip.analysis.inputs.series import Axes
from mdlzip.analysis.models.base import Model
from mdlzip.analysis.models.chain import ChainModel
from mdlzip.analysis.models.counts import Level
from mdlzip.analysis.models.curve import CurveModel
from mdlzip.arrays import Integers
from mdlzip.codes.poly.curve import MAX_DEGREE
from mdlzip.codes.poly.noise import SCALE_BITS, Noise
from mdlzip.errors import DamagedError, MdlzipError, UnsupportedError
from mdlzip.limits import MAX_ORDER
from mdlzip.output.access import Access
from mdlzip.registry import VIEWS
from mdlzip.text.labels import Dialect

CHAIN, TREE, CURVE = "mdlzip model 1", "mdlzip tree 1", "mdlzip curve 1"
MAX_COUNT = 1 << 40  # Sums of counts then fit in 63 bits.
_MAX_RARITY = 64

Saved = dict[str, Any]


def dumps(model: Model) -> str:
    if isinstance(model, ChainModel):
        saved = _dump_chain(model)
    else:
        assert isinstance(model, CurveModel)
        saved = _dump_curve(model)
    saved |= {"symbols": model.convention.view, "reading": _dump_convention(model.convention)}
    # A column whose name JSON cannot hold is still found by that name's text.
    return json.dumps(saved | {"notes": model.notes}, separators=(",", ":"), default=str) + "\n"


def loads(text: bytes, access: Access | None) -> Model:
    try:
        saved = json.loads(text)
        if saved["format"] not in (CHAIN, TREE, CURVE):
            raise UnsupportedError(f"the model's format is {saved['format']!r}, not {CHAIN!r}")
        _require(saved["symbols"] in (None, *VIEWS))
        convention = _load_convention(saved["reading"]) if "reading" in saved else Convention()
        about = replace(convention, view=saved["symbols"]), _texts(saved.get("notes", [])), access
        if saved["format"] == CURVE:
            return _load_curve(saved, *about)
        labels, starts = tuple(saved["labels"]), _integers(saved["starts"], 0, MAX_COUNT)
        _require(len(set(labels)) == len(labels) == len(starts) and starts.any())
        levels = _levels(saved["levels"], len(labels))
        return ChainModel(*about, labels, starts, levels, saved["format"] == TREE)
    except (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError):
        raise DamagedError("not a saved mdlzip model, or a damaged one") from None


def _dump_chain(model: ChainModel) -> Saved:
    if others := [label for label in model.labels if not isinstance(label, str | int | float)]:
        raise MdlzipError(f"only strings and numbers can be saved as labels, not {others[0]!r}")
    names = "contexts", "cells", "counts"
    return {
        "format": TREE if model.is_tree else CHAIN,
        "labels": model.labels,
        "starts": model.starts.tolist(),
        "levels": [{n: getattr(level, n).tolist() for n in names} for level in model.levels],
    }


def _dump_curve(model: CurveModel) -> Saved:
    return {
        "format": CURVE,
        "chebyshev": model.polynomial.coef.tolist(),
        "domain": model.polynomial.domain.tolist(),
        "noise": model.noise,
        "residual_code": [model.residual_code.scale, model.residual_code.rarity],
        "unit": model.unit,
        "n": model.n,
        "axes": [model.axes.x, model.axes.y],
    }


def _load_curve(
    saved: Saved, convention: Convention, notes: list[str], access: Access | None
) -> Model:
    terms, (low, high), noise, unit = (saved[k] for k in ("chebyshev", "domain", "noise", "unit"))
    _require(all(map(isfinite, [*terms, high - low, noise, unit])))
    _require(len(terms) <= MAX_DEGREE + 1 and low < high and noise >= 0 and unit > 0)
    scale, rarity = _integers(saved["residual_code"], 0, 1 << SCALE_BITS).tolist()
    _require(rarity < _MAX_RARITY)
    x, y = _texts(saved["axes"])
    curve = Chebyshev(terms, (low, high)), noise, Noise(scale, rarity), unit, int(saved["n"])
    return CurveModel(convention, notes, access, *curve, Axes(x, y, convention.options.calendar))


def _dump_convention(convention: Convention) -> Saved:
    options = {
        name: value for name, value in asdict(convention.options).items() if value is not None
    }
    options = {n: str(value) if isinstance(value, tuple) else value for n, value in options.items()}
    lying = convention.dialect
    dialect = lying and [lying.separator.decode("latin-1"), lying.by_row, lying.literal]
    return {"dialect": dialect, "titles": convention.titles, "options": options}


def _load_convention(saved: Saved) -> Convention:
    options, dialect = dict(saved["options"]), None
    if "calendar" in options:
        options["calendar"] = Calendar(**options["calendar"])
    if saved["dialect"]:
        separator, by_row, literal = saved["dialect"]
        dialect = Dialect(separator.encode("latin-1"), bool(by_row), bool(literal))
    return Convention(None, dialect, tuple(_texts(saved["titles"])), ReadOptions(**options))


def _texts(values: Any) -> list[str]:
    _require(isinstance(values, list) and all(isinstance(value, str) for value in values))
    return list(values)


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
