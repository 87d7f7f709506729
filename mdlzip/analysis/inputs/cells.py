"""A column of values, from a file or from Python. pandas is known only by its methods."""

from collections.abc import Hashable, Iterable, Mapping, Set
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from mdlzip.analysis.wording import listed
from mdlzip.arrays import Integers
from mdlzip.errors import MdlzipError

MISSING = -1


@dataclass(frozen=True, eq=False)
class Cells:
    """Row i holds values[codes[i]], unless that code is MISSING. Those from a file are strings."""

    name: Hashable | None
    codes: Integers
    values: list[Any]
    declared: bool = False  # Whether the values are categories, in order, some perhaps unused.

    @classmethod
    def of(cls, data: Any, name: Hashable | None = None) -> Self:
        """From a list, an array or a series."""
        return cls.joined([as_list(data)], name, categories_of(data))

    @classmethod
    def joined(
        cls, lists: list[list[Any]], name: Hashable | None = None, categories: Iterable[Any] = ()
    ) -> Self:
        """From several lists, one after another."""
        declared = list(categories)
        try:
            distinct = dict.fromkeys(chain(declared, *lists))
        except TypeError as error:
            raise MdlzipError(f"a label must be hashable: {error}") from None
        values = [value for value in distinct if not is_missing(value)]
        code_of = dict.fromkeys(distinct, MISSING) | {v: code for code, v in enumerate(values)}
        codes = np.fromiter(map(code_of.__getitem__, chain.from_iterable(lists)), np.int32)
        plain = [value.item() if isinstance(value, np.generic) else value for value in values]
        return cls(name, codes, plain, bool(declared))

    @property
    def missing(self) -> int:
        return int(np.count_nonzero(self.codes == MISSING))

    def take(self, rows: Any) -> Self:
        return replace(self, codes=self.codes[rows])

    def by_row(self, of_values: Any, if_missing: Any) -> Any:
        """An array with an item for each row, from one with an item for each value."""
        return np.append(of_values, np.array(if_missing, of_values.dtype))[self.codes]


def as_list(data: Any) -> list[Any]:
    if is_table(data):
        names = listed(list(getattr(data, "columns", data)))
        raise MdlzipError(f"this is a table: give column=, and perhaps group=, from {names}")
    if isinstance(data, Set) or not isinstance(data, Iterable) or getattr(data, "ndim", 1) == 0:
        raise MdlzipError(f"a sequence is needed, not {type(data).__name__}")
    if isinstance(data, np.ndarray) and data.dtype.kind == "M":
        data = data.astype("datetime64[us]")  # Finer ones would be listed as integers.
    return data.tolist() if hasattr(data, "tolist") else list(data)


def is_table(data: Any) -> bool:
    return hasattr(data, "columns") or isinstance(data, Mapping)


def categories_of(data: Any) -> list[Any]:
    return list(getattr(getattr(data, "dtype", None), "categories", ()))


def is_missing(value: Any) -> bool:
    """The missing values of Python. Those of a file are in text/cells.py."""
    try:
        return value is None or bool(value != value) or (isinstance(value, str) and not value)
    except TypeError:  # pandas.NA has no truth value.
        return True
