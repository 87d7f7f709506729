"""`explain` on a whole table."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from mdlzip.analysis.explanation import Explanation
from mdlzip.analysis.inputs.options import ReadOptions, tables_for
from mdlzip.analysis.inputs.reader import read
from mdlzip.analysis.inputs.reading import Reading
from mdlzip.analysis.messages import Viewed
from mdlzip.analysis.ranking import Row
from mdlzip.analysis.report.text import grid
from mdlzip.analysis.report.typesetting import Passage, to_html, to_text
from mdlzip.analysis.structures.base import Structure
from mdlzip.analysis.structures.rows import Classes, Graph
from mdlzip.analysis.tables.extract import SPLITTER, Extract
from mdlzip.analysis.tables.hypotheses import INDEPENDENT, MIXTURE, NETWORK, Hypotheses, Leaves
from mdlzip.analysis.tables.joint import Joint
from mdlzip.analysis.tables.variables import Variable, read_variables
from mdlzip.analysis.wording import counted, listed
from mdlzip.codes.mixture import Mixture
from mdlzip.errors import MdlzipError
from mdlzip.message import Branch, message_of
from mdlzip.options import Choice

_KINDS: dict[str, type[Structure]] = {NETWORK: Graph, MIXTURE: Classes}
_ADVICE = (
    "The rows were taken in no order. For a sequence or a curve, name its column with --column, "
    "and any others with --group or --x. For a sequence a row, name its key with --group, or if it "
    "has none give --symbols tokens."
)


def explain_table(reading: Reading, asked: list[str]) -> "TableExplanation":
    """Independent columns are the null theory. A tie goes to them."""
    assert reading.table
    notes = list(reading.notes)
    variables = read_variables(reading.table, reading.convention.options, notes)
    extract = Extract.of(variables)
    hypotheses, frame = Hypotheses(extract), extract.frame()
    codes = [code for code in _KINDS if code in asked] or list(_KINDS)
    found = {code: hypotheses.leaves(code) for code in (INDEPENDENT, *codes)}
    rows = sorted((_row(code, frame, found[code]) for code in found), key=lambda r: r.total_bits)
    rows = [replace(row, behind_bits=row.total_bits - rows[0].total_bits) for row in rows]
    source = Viewed(extract.text(), SPLITTER.name, extract.side, reading.symbols)
    reading = replace(reading, notes=notes, source=source)
    structures = {
        code: _KINDS[code](reading, Joint.of_table(extract, found[code])) for code in codes
    }
    return TableExplanation(
        reading, rows, {}, None, False, structures, only_structures=bool(asked), variables=variables
    )


def fit_rows(
    data: Any, code: str, order: int | None, symbols: str | None, options: dict[str, Any]
) -> Structure:
    """The data is read as `explain` reads it."""
    Choice(code, symbols, order)
    reading = read(data, ReadOptions(symbols=symbols, tables=tables_for([code], order), **options))
    if reading.table:
        return explain_table(reading, [code]).structures[code]
    if code == NETWORK:
        raise MdlzipError("network is fitted to a table with a header, and with no column named")
    if not reading.numeric and reading.sequences < 2:
        raise MdlzipError(
            "mixture is fitted to a table, to several sequences or to numbers, and this is at most "
            'one sequence of labels: if they are amounts, give symbols="numbers"'
        )
    return Classes(reading, Mixture.fit(reading.symbols, order).model)


def _row(code: str, frame: Branch, leaves: Leaves) -> Row:
    """The header is what leads each column, and the layout all that is not a column."""
    branch: Any = replace(frame, leaves=tuple(leaves.values()))
    message, layout_bits = message_of(branch), len(message_of(frame))
    model_bits = sum(leaf.fit.model_bits for leaf in leaves.values())
    data_bits = sum(leaf.fit.data_bits for leaf in leaves.values())
    lengths = (
        len(message) - layout_bits - model_bits - data_bits,
        layout_bits,
        model_bits,
        data_bits,
    )
    return Row(code, SPLITTER.name, None, *lengths, branch, message.tobytes())


@dataclass(frozen=True, eq=False, repr=False)
class TableExplanation(Explanation):
    variables: list[Variable]

    @property
    def shown_structures(self) -> list[Structure]:
        """The winner's, or all that were asked for."""
        found = self.structures.items()
        return [s for code, s in found if self.only_structures or code == self.winner.code]

    @cached_property
    def misfit(self) -> str | None:
        ordered = [variable.name for variable in self.variables if variable.has_memory]
        return f"neighbouring rows are alike in {listed(ordered)}" if ordered else None

    def as_dict(self) -> dict[str, Any]:
        found = super().as_dict()
        kinds = {str(v.name): "labels" if v.labels else "numbers" for v in self.variables}
        found["reading"] |= {"n": self._rows, "columns": kinds}
        return found

    def __repr__(self) -> str:
        return to_text(self._passages())

    def _repr_html_(self) -> str:
        return to_html(self._passages())

    @property
    def _rows(self) -> int:
        return len(self.variables[0].values)

    def _passages(self) -> list[Passage]:
        winner = self.winner
        reading = f"Read as a table: {counted(self._rows, 'row')}."
        for kind, has_labels in ("Labels", True), ("Numbers", False):
            if names := [v.name for v in self.variables if bool(v.labels) == has_labels]:
                reading += f" {kind}: {listed(names)}."
        key = (
            f"Lengths are in bits. Each total includes {winner.layout_bits:,} of layout, and a "
            "header for each column. The odds only compare these files."
        )
        rate = (winner.model_bits + winner.data_bits) / self._rows
        meanings = {code: structure.meaning for code, structure in self.structures.items()}
        meaning = meanings.pop(winner.code, "no column tells of another")
        verdict = (
            f"The winner is {winner.code}: {meaning}. Model and data take {rate:.3f} bits a row."
        )
        verdict += "".join(f" The best {code} has {text}." for code, text in meanings.items())
        report = [
            p for found in self.shown_structures if not found.is_empty for p in found.passages()
        ]
        if self.misfit:
            report.append(
                f"No hypothesis fits well, if the order of the rows matters: {self.misfit}. "
                "Columns that drift over time can seem dependent by chance."
            )
        opening = " ".join([reading, *self.reading.notes, *[_ADVICE] * (not self.only_structures)])
        return [opening, grid(self.hypotheses), key, verdict, *report]
