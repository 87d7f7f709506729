"""Comparing every code on one reading of the data."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mdlzip.analysis.chains import CHAIN_CODES, best_chain
from mdlzip.analysis.findings import Findings
from mdlzip.analysis.inputs.options import ReadOptions, tables_for
from mdlzip.analysis.inputs.reader import read
from mdlzip.analysis.inputs.reading import Reading
from mdlzip.analysis.ranking import NULL, Row, price, rank
from mdlzip.analysis.report import plots, text
from mdlzip.analysis.report.frames import to_frame
from mdlzip.analysis.report.typesetting import to_html, to_text
from mdlzip.analysis.structures import STRUCTURES
from mdlzip.analysis.structures.base import Structure, is_in_time
from mdlzip.analysis.structures.rows import Classes
from mdlzip.errors import MdlzipError, UnsuitableError
from mdlzip.options import BEST, Choice
from mdlzip.output.files import new_file
from mdlzip.registry import CODES, VIEWS, CodeEntry, Sample

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SLOW_CODES = ("ctw", "mix", *STRUCTURES)
SLOW_CODES_SYMBOLS = 500_000  # Past this many, they run only if asked for.


def explain(
    data: Any,
    code: str | Iterable[str] | None = None,
    symbols: str | None = None,
    order: int | None = None,
    *,
    keep: str | os.PathLike[str] | None = None,
    force: bool = False,
    **options: Any,
) -> "Explanation":
    """Decide how to read `data`, then rank the codes by the length of their messages.

    `data` is a `Path`, the bytes or text of a file, a list, array or series, a list of sequences,
    or a table. `code` narrows the ranking to one code or several. With `keep`, every row is written
    as a file in that folder, and `force` allows it to replace one.

    The `options` for a table are `column` (the data), `group` (what tells sequences apart), `time`
    (what orders them) and `x`. Those for text are `separator`, `header`, `wrapped`, `decimal` and
    `date_format`.
    """
    asked = [code] if isinstance(code, str) else list(dict.fromkeys(code or ()))
    for name in asked or [BEST]:
        Choice(name, symbols, order)
    if asked and all(name != BEST and CODES[name].numeric for name in asked):
        symbols = symbols or "numbers"
    reading = read(data, ReadOptions(symbols=symbols, tables=tables_for(asked, order), **options))
    if reading.table:
        from mdlzip.analysis.tables.explanation import explain_table  # It extends `Explanation`.

        whole = explain_table(reading, asked)
        if keep is not None:
            _keep(whole.hypotheses, whole.reading, Path(keep), force)
        return whole
    codes, left_out = _codes(asked, reading, order)
    rows, declined = price(reading.viewed, codes, order)
    if refused := [name for name in asked if name in declined]:
        raise UnsuitableError(declined[refused[0]])
    fits = {row.code: row.hypothesis.fit for row in rows if row.code in STRUCTURES}
    structures = {code: STRUCTURES[code](reading, fit.model) for code, fit in fits.items() if fit}
    empty = [] if asked else _needless(rows, structures)
    left_out |= declined | dict.fromkeys(empty, "nothing was found that a plainer code lacks")
    rows = rank(reading.viewed, [r for r in rows if r.code not in empty], order, keep is not None)
    is_free = not asked and order is None and reading.symbols.shape.n <= SLOW_CODES_SYMBOLS
    if is_free and reading.numeric and not is_in_time(reading):
        structures["mixture"] = _classes_of_points(reading, rows[0])
    if keep is not None:
        _keep(rows, reading, Path(keep), force)
    alone = bool(asked) and STRUCTURES.keys() >= set(asked)
    order = None if alone else order  # A number of states, say, is no chain's order.
    markov_order = _markov_order(reading, rows, order)
    return Explanation(
        reading, rows, left_out, markov_order, order is not None, structures, only_structures=alone
    )


class Explanation(Findings):
    """What `explain` found. It prints as a report, and shows as one in a notebook."""

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw it with matplotlib, and save it if given a path that ends .svg, .png or .pdf."""
        return plots.plot(self, path)

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each hypothesis, shortest first."""
        return to_frame([row.as_dict() for row in self.hypotheses]).astype({"order": "Int64"})

    def __repr__(self) -> str:
        return to_text(text.passages(self))

    def _repr_html_(self) -> str:
        return to_html(text.passages(self))


def _codes(
    asked: list[str], reading: Reading, order: int | None
) -> tuple[list[str], dict[str, str]]:
    """The codes to try, and why any that could take these symbols is left out."""
    codes = [name for name in CODES if VIEWS[reading.viewed.view].gives in CODES[name].takes]
    if not asked:
        codes = [name for name in codes if _runs_unasked(CODES[name], reading, order)]
    elif BEST not in asked:
        if unfit := [name for name in asked if name not in (NULL, *codes)]:
            other = "tokens" if reading.numeric else "numbers"
            raise MdlzipError(
                f"the code {unfit[0]} cannot read symbols {reading.view}: try --symbols {other}"
            )
        codes = asked
    left_out = {}
    for name in codes:
        if reading.sequences > 1 and not CODES[name].keeps_sequences:
            left_out[name] = "their contexts would cross from one sequence to the next"
        elif name in SLOW_CODES and not asked and reading.symbols.shape.n > SLOW_CODES_SYMBOLS:
            left_out[name] = (
                f"slow on more than {SLOW_CODES_SYMBOLS:,} symbols, "
                "so run only if asked for with --code"
            )
    return [name for name in codes if name not in left_out], left_out


def _runs_unasked(code: CodeEntry, reading: Reading, order: int | None) -> bool:
    if code.name in STRUCTURES:  # An order is that of a chain or a curve, unless one is named.
        return order is None and STRUCTURES[code.name].suits(reading)
    # One that only finds copies says nothing of one symbol's effect on the next.
    return code.sample is not Sample.NOTHING or code.keeps_sequences


def _needless(rows: list[Row], structures: dict[str, Structure]) -> list[str]:
    """The codes that found nothing, unless a longer one that found something would then win.

    That can happen to a single state or class, whose law of noise no plainer code has.
    """
    empty = [code for code, found in structures.items() if found.is_empty]
    best = min((row for row in rows if row.code not in empty), key=lambda row: row.hypothesis.bits)
    shorter = {row.code for row in rows if row.hypothesis.bits < best.hypothesis.bits}
    needed = shorter & {"hmm", "mixture"} if best.code in structures else set()
    return [code for code in empty if code not in needed]


def _classes_of_points(reading: Reading, winner: Row) -> Classes:
    """They model x too, which every row takes as given. So they get a note, and no row."""
    classes, y_bits = Classes.of_points(reading)
    if len(classes.joint.telling) > 1 and y_bits < winner.model_bits + winner.data_bits:
        reading.notes.append(
            f"As a table of two columns, the points fall into {classes.meaning}, "
            "which fit better than any curve: --code mixture shows them."
        )
    return classes


def _markov_order(reading: Reading, rows: list[Row], asked: int | None) -> int | None:
    if reading.numeric or reading.symbols.shape.n == 0:
        return None
    if asked is not None:
        return asked
    orders = [row.order or 0 for row in rows if row.code in (NULL, *CHAIN_CODES)]
    return orders[0] if len(orders) > 1 else best_chain(reading.symbols)[0]


def _keep(rows: list[Row], reading: Reading, folder: Path, force: bool) -> None:
    messages = {folder / f"{row.name}.mdlz": row.message for row in rows if row.message}
    if not force and (taken := [path for path in messages if os.path.lexists(path)]):
        raise MdlzipError(f"{taken[0]} exists already: name another folder, or use -f")
    folder.mkdir(parents=True, exist_ok=True)
    for path, message in messages.items():
        with new_file(path, reading.access, force) as file:
            file.write(reading.viewed.file(message))
