"""The variables as a CSV file that `columns` splits into one stream for each.

The splitter's own cutting follows the text: it may part the label V12 into V and 12. Here the
templates are written from the variables instead. Every hypothesis shares all but their leaves.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from mdlzip.analysis.tables.variables import Variable
from mdlzip.analysis.wording import encoded
from mdlzip.arrays import Bytes, Integers, as_array
from mdlzip.codes.interface import Fit
from mdlzip.coding import varints
from mdlzip.coding.siblings import Place, Siblings
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import MdlzipError
from mdlzip.limits import MAX_BLOCK_BYTES
from mdlzip.message import Branch, Leaf
from mdlzip.registry import CODES, SPLITTERS
from mdlzip.search.pricing import Scope, stage_for
from mdlzip.search.selection import part_scope, shortest
from mdlzip.splitters.records import templates as t
from mdlzip.splitters.records.columns import Columns
from mdlzip.splitters.units import Units
from mdlzip.views.interface import SideInfo

SPLITTER = SPLITTERS["columns"]
_NEEDS_QUOTES = re.compile(rb'[",\r\n]')
_SPECIAL = re.compile(b"[%c%c%c]" % (t.FIELD, t.ESCAPE, t.END))
_TENS = 10 ** np.arange(1, t.MAX_DIGITS + 1)


@dataclass(frozen=True, eq=False)
class Extract:
    variables: list[Variable]
    indexes: list[int]  # Of each variable among the siblings.
    siblings: Siblings
    side: SideInfo
    templates: Bytes
    size_bytes: int

    @classmethod
    def of(cls, variables: list[Variable]) -> Self:
        """Field 0 tells the header from the rows. Numbers with gaps have a field for those too."""
        rows = len(variables[0].values)
        header = b",".join(_cell(variable.name) for variable in variables) + b"\n"
        size_bytes, indexes, cells = len(header) + rows * len(variables), [], []
        fields: list[list[bytes]] = [[]]  # The templates of each. Numbers have none.
        values = {0: np.minimum(np.arange(rows + 1), 1)}
        for variable in variables:
            index, known = len(fields), variable.values[variable.known]
            cell = _written(t.put_field, index)
            if variable.labels is not None:
                texts = list(map(_cell, variable.labels))
                size_bytes += int(np.array(list(map(len, texts)))[known].sum())
                fields.append(list(map(_escaped, texts)))
            else:
                size_bytes += _printed_bytes(known, variable.decimals)
                if variable.known.all():
                    cell += _directive(variable.decimals)
                else:
                    values[index], index = variable.known.astype(np.int64), index + 1
                    fields.append(
                        [b"", _written(t.put_field, index) + _directive(variable.decimals)]
                    )
                fields.append([])
            values[index] = known
            indexes.append(index)
            cells.append(cell)
        if size_bytes > MAX_BLOCK_BYTES:
            raise MdlzipError(f"the table's text is longer than {MAX_BLOCK_BYTES:,} bytes")
        fields[0] = [_escaped(header), b",".join(cells) + _escaped(b"\n")]
        listed = [
            n for field in fields for n in ([len(field)] if field else [0, *Units().numbers()])
        ]
        side = SideInfo((rows + 1, size_bytes), (varints.pack(np.array(listed, np.int64)),))
        templates = as_array(
            b"".join(b"%b%c" % (text, t.END) for field in fields for text in field)
        )
        siblings = Siblings(Columns(side, [templates]).columns)
        siblings.values.update(values)
        return cls(variables, indexes, siblings, side, templates, size_bytes)

    @property
    def varying(self) -> dict[int, Variable]:
        """By their indexes. A column of one label is not sent."""
        pairs = zip(self.indexes, self.variables, strict=True)
        return {index: v for index, v in pairs if self.siblings.columns[index].m != 1}

    @cached_property
    def gaps(self) -> dict[int, int]:
        """For each column of numbers that lacks some, the column that has a 0 in those rows."""
        return {index: index - 1 for index, v in self.varying.items() if not v.known.all()}

    def text(self) -> Bytes:
        copy = Siblings(self.siblings.columns)  # Joining uses the values up.
        copy.values.update(self.siblings.values)
        return Columns(self.side, [self.templates]).join(copy, self.size_bytes)

    def symbols(self, index: int) -> Symbols:
        values = self.siblings.values[index]
        return Symbols(values, Shape.column(len(values), Place(self.siblings, index)))

    def leaf(self, index: int, code: str, fit: Fit) -> Leaf:
        return Leaf(index, self.symbols(index), CODES[code], fit)

    def frame(self) -> Branch:
        """The message, less its leaves."""
        part = shortest(self.templates, part_scope(Scope(part=None), SPLITTER, 0))
        return Branch((stage_for(SPLITTER, self.side),), (part,), (), [self.templates])


def _cell(label: Any) -> bytes:
    text = b"" if label is None else encoded(str(label))
    return b'"%b"' % text.replace(b'"', b'""') if _NEEDS_QUOTES.search(text) else text


def _escaped(text: bytes) -> bytes:
    return _SPECIAL.sub(lambda found: bytes((t.ESCAPE, t.ZERO + found[0][0])), text)


def _written(put: Callable[..., int], *arguments: int) -> bytes:
    out = np.empty(t.SLACK, np.uint8)
    return out[: put(*arguments, out, 0)].tobytes()


def _directive(decimals: int) -> bytes:
    return _written(t.put_directive, t.DECIMAL, int.from_bytes((1, decimals, decimals), "little"))


def _printed_bytes(values: Integers, decimals: int) -> int:
    digits = _TENS.searchsorted(np.abs(values) // 10**decimals, "right") + 1
    return int(digits.sum() + (values < 0).sum()) + len(values) * (decimals + (decimals > 0))
