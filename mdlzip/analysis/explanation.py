"""Comparing every code on one reading of the data."""

import zlib
from collections.abc import Hashable, Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mdlzip.analysis import plots, report
from mdlzip.analysis.chains import CHAIN_CODES, best_chain
from mdlzip.analysis.findings import Findings
from mdlzip.analysis.ranking import NULL, Row, rank
from mdlzip.analysis.reading import Reading, read
from mdlzip.analysis.typesetting import to_html, to_text
from mdlzip.container.frames import Header
from mdlzip.errors import MdlzipError, UnsuitableError
from mdlzip.options import BEST, Choice
from mdlzip.registry import CODES, CodeEntry

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SLOW_CODES = ("ctw", "mix")
SLOW_CODES_SYMBOLS = 500_000  # Past this many, they run only if asked for.


def explain(
    data: Any,
    code: str | Iterable[str] | None = None,
    symbols: str | None = None,
    order: int | None = None,
    *,
    column: Hashable | None = None,
    group: Hashable | None = None,
    keep: str | PathLike[str] | None = None,
    force: bool = False,
) -> "Explanation":
    """Settle how to read `data`, then rank the codes by the length of their messages.

    `data` is a `Path`, the bytes or text of a file, a list, array or series of labels, or a list of
    sequences. For a table, `column` names the labels and `group` the column that tells sequences
    apart. `code` narrows the table to one code or several. With `keep`, every row is written as a
    file in that folder, and `force` allows it to replace one.
    """
    asked = [code] if isinstance(code, str) else list(dict.fromkeys(code or ()))
    for name in asked or [BEST]:
        Choice(name, symbols, order)
    if asked and all(name != BEST and CODES[name].numeric for name in asked):
        symbols = symbols or "numbers"
    reading = read(data, symbols, column, group)
    codes, left_out = _codes(asked, reading)
    rows, declined = rank(reading, codes, order, encode_all=keep is not None)
    if refused := [name for name in asked if name in declined]:
        raise UnsuitableError(declined[refused[0]])
    if keep is not None:
        _keep(rows, reading, Path(keep), force)
    return Explanation(
        reading, rows, left_out | declined, _markov_order(reading, rows, order), order is not None
    )


class Explanation(Findings):
    """What `explain` found. It prints as a report, and shows as one in a notebook."""

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """Draw it with matplotlib, and save the figure if given a path that ends .svg or .png."""
        return plots.plot(self, path)

    def __repr__(self) -> str:
        return to_text(report.passages(self))

    def _repr_html_(self) -> str:
        return to_html(report.passages(self))


def _codes(asked: list[str], reading: Reading) -> tuple[list[CodeEntry], dict[str, str]]:
    """The codes to try, and why any that could take these symbols is left out."""
    if asked and BEST not in asked:
        for name in asked:
            Choice(name, reading.view)
        return [CODES[name] for name in asked], {}
    slow = SLOW_CODES if not asked and reading.symbols.shape.n > SLOW_CODES_SYMBOLS else ()
    codes = [code for code in CODES.values() if code.numeric == reading.numeric]
    why = f"slow on more than {SLOW_CODES_SYMBOLS:,} symbols, so run only if asked for with --code"
    left_out = {code.name: why for code in codes if code.name in slow}
    return [code for code in codes if code.name not in left_out], left_out


def _markov_order(reading: Reading, rows: list[Row], asked: int | None) -> int | None:
    if reading.numeric or reading.symbols.shape.n == 0:
        return None
    if asked is not None:
        return asked
    orders = [row.order or 0 for row in rows if row.code in (NULL, *CHAIN_CODES)]
    return orders[0] if len(orders) > 1 else best_chain(reading.symbols)[0]


def _keep(rows: list[Row], reading: Reading, folder: Path, force: bool) -> None:
    messages = {folder / f"{row.name}.mdlz": row.message for row in rows if row.message}
    if not force and (taken := [path for path in messages if path.exists()]):
        raise MdlzipError(f"{taken[0]} exists already: name another folder, or use -f")
    folder.mkdir(parents=True, exist_ok=True)
    crc = zlib.crc32(reading.data.data)
    for path, message in messages.items():
        header = Header.following(None, len(reading.data), True, len(message), crc)
        path.write_bytes(header.tobytes() + message)
