"""Dates and times of day. One format must serve a whole column, so 01/02/2024 is never guessed."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mdlzip.analysis.inputs.cells import Cells
from mdlzip.analysis.wording import quoted
from mdlzip.arrays import Floats
from mdlzip.errors import MdlzipError

Moments = NDArray[np.datetime64]

ISO = "ISO"
_DAYS = [
    *("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%Y/%m/%d", "%Y-%m-%d"),
    *("%d/%m/%y", "%m/%d/%y", "%d-%m-%y", "%m-%d-%y", "%d.%m.%y", "%Y.%m.%d"),
    *("%b %d %Y", "%b %d, %Y", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y"),
    *("%B %d %Y", "%B %d, %Y", "%d %B %Y"),
]
_MONTHS = ["%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%y"]
_CLOCKS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"]
_WITH_CLOCKS = [*_CLOCKS, *(f"{day} {clock}" for day in _DAYS for clock in _CLOCKS)]
# A plain number is no date, unless it reads as 20240131 does.
_COULD_BE = re.compile(r"(?:19|20)\d{6}|(?![+-]?\d*[.,]?\d*$)(?=.*\d\d)[\w ,./:+-]{4,40}")
_TRIED_VALUES = 3  # The formats come from so many, in case the first is no date.
_UNITS = {"days": "D", "hours": "h", "minutes": "m", "seconds": "s"}


@dataclass(frozen=True)
class Calendar:
    """Dates as numbers: so many of `unit` since `origin`."""

    origin: str
    unit: str

    def __post_init__(self) -> None:
        if self.unit not in _UNITS or np.isnat(np.datetime64(self.origin)):
            raise ValueError(self)

    @classmethod
    def of(cls, moments: Moments) -> Self:
        """From the earliest, in the largest unit that needs no fractions."""
        known = moments[~np.isnat(moments)]
        since = known - known.min()
        whole = (
            name for name, unit in _UNITS.items() if (since.astype(f"m8[{unit}]") == since).all()
        )
        return cls(str(np.datetime_as_string(known.min(), "auto")), next(whole, "seconds"))

    def numbers(self, moments: Moments) -> Floats:
        unit: Any = _UNITS[self.unit]
        return (moments - np.datetime64(self.origin, "us")) / np.timedelta64(1, unit)

    def __str__(self) -> str:
        return f"{self.unit} since {self.origin}"


def read_dates(
    column: Cells, given: str | None = None, meaning: Callable[[Moments], Any] = np.asarray
) -> tuple[Moments, str] | None:
    """Each row's moment or NaT, and the format. None unless most values are dates.

    Two formats that fit equally are refused, if `meaning` tells their results apart.
    """
    readings = {}
    for form in [given] if given else _formats_for(column.values[:_TRIED_VALUES]):
        readings[form] = np.array([_parse(value, form) for value in column.values], "M8[us]")
        if form == ISO and not np.isnat(readings[form]).any():
            break
    read = {form: np.count_nonzero(~np.isnat(moments)) for form, moments in readings.items()}
    if 2 * max(read.values(), default=0) <= len(column.values):
        return None
    best, *rivals = (form for form in read if read[form] == max(read.values()))
    for rival in rivals:
        if not np.array_equal(meaning(readings[best]), meaning(readings[rival]), equal_nan=True):
            example = column.values[(readings[best] != readings[rival]).argmax()]
            raise MdlzipError(
                f"{quoted(example)} in the column {column.name!r} has two readings: "
                f"give --date-format '{best}' or --date-format '{rival}'"
            )
    return column.by_row(readings[best], "NaT"), best


def _formats_for(values: list[Any]) -> list[str]:
    dated = [v for v in values if isinstance(v, date) or _COULD_BE.fullmatch(str(v))]
    forms = _WITH_CLOCKS if any(":" in str(value) for value in dated) else [*_DAYS, *_MONTHS]
    return [form for form in (ISO, *forms) if any(_parse(value, form) for value in dated)]


def _parse(value: Any, form: str) -> datetime | None:
    """In UTC, if it has a time zone."""
    with suppress(ValueError, OverflowError, re.error):
        if form == ISO or isinstance(value, date):
            moment = datetime.fromisoformat(str(value).removesuffix(" UTC"))
        else:
            moment = datetime.strptime(str(value), form)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return None
