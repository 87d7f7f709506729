"""What a user may say of how to read the data, and what a model remembers of it."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import Literal

from mdlzip.analysis.inputs.dates import Calendar
from mdlzip.analysis.wording import encoded
from mdlzip.errors import MdlzipError
from mdlzip.options import BEST
from mdlzip.text.labels import Dialect

TABLE_CODES = ("network", "mixture")
_ESCAPES = {"\\t": "\t", "\\n": "\n"}  # A shell makes these hard to type.


@dataclass(frozen=True)
class ReadOptions:
    """Each is found from the data if it is None. docs/analysis.md describes them."""

    symbols: str | None = None
    column: Hashable | None = None
    group: Hashable | None = None
    time: Hashable | None = None
    x: Hashable | None = None
    separator: str | None = None
    header: bool | None = None
    wrapped: bool | None = None
    decimal: str | None = None
    date_format: str | None = None

    # These are not the user's to give.
    for_model: bool = False  # Whole numbers are then labels, and prose is characters.
    steps: str | None = None  # What separates the steps of a path in a cell. A line end is nothing.
    calendar: Calendar | None = None
    # When a table with no column named is read whole. "otherwise" is if it is no curve or panel.
    tables: Literal["never", "otherwise", "always"] = "never"

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise MdlzipError(f"--decimal must be '.' or ',', not {self.decimal!r}")
        for text in self.separator, self.steps, self.date_format:
            if not isinstance(text, str | None) or '"' in (text or ""):
                raise MdlzipError(f"a separator or format is text without quotes, not {text!r}")
        if len(set(self.columns)) < len(self.columns):
            raise MdlzipError("--column, --group, --time and --x must name different columns")

    @property
    def columns(self) -> list[Hashable]:
        """Those that were asked for. --time may repeat --x."""
        roles = self.column, self.group, self.x, None if self.time == self.x else self.time
        return [column for column in roles if column is not None]

    @property
    def names(self) -> list[bytes]:
        """The columns that were asked for by name, and not by number."""
        return [encoded(name) for name in map(str, self.columns) if not name.isdecimal()]

    @property
    def mark(self) -> bytes | None:
        return _mark(self.separator)

    @property
    def step_mark(self) -> bytes | None:
        return _mark(self.steps)


@dataclass(frozen=True)
class Convention:
    """How some data was read, with every guess settled, so that more can be read alike."""

    view: str | None = None  # None for labels from Python or from a table.
    dialect: Dialect | None = None
    titles: tuple[str, ...] = ()  # The lines that stood above the data.
    options: ReadOptions = field(default_factory=ReadOptions)


def tables_for(
    codes: Collection[str], order: int | None
) -> Literal["never", "otherwise", "always"]:
    """`ReadOptions.tables`, if these codes and this order were asked for."""
    if order is None and (not codes or BEST in codes):
        return "otherwise"
    return "always" if order is None and set(codes) <= set(TABLE_CODES) else "never"


def _mark(separator: str | None) -> bytes | None:
    """A separator as the text readers take it. They drop spaces around a cell anyway."""
    if separator is None:
        return None
    text = _ESCAPES.get(separator, separator)
    return encoded(text.strip(" ") or text[:1])
