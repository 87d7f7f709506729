"""Numbers as people write them: −3.4, "1,100", 2,5, $12, (40) or 7 %."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdlzip.analysis.inputs.cells import Cells
from mdlzip.analysis.wording import quoted
from mdlzip.arrays import Floats
from mdlzip.errors import MdlzipError

_EXPONENT = r"(?:[eE][+-]?[0-9]{1,3})?"
_PLAIN = rf"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++){_EXPONENT}"
_ALL_PLAIN = re.compile(rf"(?:{_PLAIN}\n)*+")
_LOOK_ALIKES = str.maketrans(
    "−–‒﹣－\xa0\u2009\u202f’．０１２３４５６７８９", "-----   '.0123456789"
)
_UNIT = r"(?: ?[$€£¥₹%] ?)?"
_DRESSED = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-]?){_UNIT}(?P<inner>-?)(?P<digits>[0-9.,' ]*[0-9][.,]?)"
    rf"(?P<exponent>{_EXPONENT}){_UNIT}(?(open)\)|(?P<last>-?))"
)
# For each decimal point: whole digits, perhaps in groups, and then decimals.
_DIGITS = {
    point: re.compile(
        rf"([1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{2,3}})*[{group}' ][0-9]{{3}}|[0-9]*)"
        rf"(?:[{point}]([0-9]*))?"
    )
    for point, group in (".,", ",.")
}


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column's values as plain numerals, which keep every digit. "" is for what is no number."""

    column: Cells
    numerals: list[str]

    def floats(self) -> Floats:
        """Each row's number, or NaN."""
        values = np.array([float(numeral or "nan") for numeral in self.numerals])
        return self.column.by_row(np.where(np.isfinite(values), values, np.nan), np.nan)


def read_numbers(column: Cells, decimal: str) -> Numbers:
    texts = list(map(str, column.values))
    if decimal == "." and _are_plain(texts):
        return Numbers(column, texts)
    pairs = zip(column.values, texts, strict=True)
    return Numbers(column, [_numeral(t, decimal if isinstance(v, str) else ".") for v, t in pairs])


def find_decimal(columns: Sequence[Cells], separator: bytes | None) -> str:
    """The decimal point of these columns. Semicolons suggest a comma, and all else a full stop."""
    usual = "," if separator == b";" else "."
    by_column = [[text for text in column.values if isinstance(text, str)] for column in columns]
    marked = [text for texts in by_column for text in texts if "," in text or usual == ","]
    if not marked:
        return "."
    marked = [text for texts in by_column for text in texts if "," in text or "." in text]
    by_stop, by_comma = ([_numeral(text, point) for text in marked] for point in ".,")
    if by_stop == by_comma:
        return "."
    if by_stop.count("") != by_comma.count(""):
        return "." if by_stop.count("") < by_comma.count("") else ","
    example = next(t for t, a, b in zip(marked, by_stop, by_comma, strict=True) if a != b)
    mark, other = ",." if "," in example else ".,"
    if any(_pads_only_some(texts, mark) for texts in by_column):
        return other
    if mark == usual:
        return mark
    raise MdlzipError(
        f"{quoted(example)} may be {_numeral(example, other)} or {_numeral(example, mark)}: "
        f"give --decimal '{other}' for the first, or --decimal '{mark}' for the second"
    )


def _pads_only_some(texts: list[str], mark: str) -> bool:
    """Whoever wrote 1.1 as 1,100 would have written 800 as 800,000."""
    padded = any(re.search(rf"[{mark}][0-9][0-9]0", text) for text in texts)
    return padded and any(mark not in text and _numeral(text, mark) for text in texts)


def _are_plain(texts: list[str]) -> bool:
    lines = "\n".join([*texts, ""])
    return lines.count("\n") == len(texts) and _ALL_PLAIN.fullmatch(lines) is not None


def _numeral(text: str, point: str) -> str:
    dressed = _DRESSED.fullmatch(text.translate(_LOOK_ALIKES).strip())
    digits = dressed and _DIGITS[point].fullmatch(dressed["digits"].strip())
    if not dressed or not digits:
        return ""
    negative = dressed["open"] or "-" in (dressed["sign"], dressed["inner"], dressed["last"])
    whole, decimals = re.sub(r"\D", "", digits[1]), f".{digits[2]}" if digits[2] else ""
    return f"{'-' if negative else ''}{whole}{decimals}{dressed['exponent']}"
