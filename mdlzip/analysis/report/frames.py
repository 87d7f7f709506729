"""Tidy tables for pandas, which is imported only when one is asked for."""

from importlib import import_module
from typing import Any

from mdlzip.errors import MdlzipError


def to_frame(rows: list[Any], columns: list[str] | None = None) -> Any:
    try:
        pandas = import_module("pandas")
    except ImportError:
        raise MdlzipError("to_frame needs pandas: pip install pandas") from None
    return pandas.DataFrame(rows, columns=columns)
