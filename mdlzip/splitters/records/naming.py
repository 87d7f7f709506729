"""Names and types for the fields, from what their templates say. No file depends on them."""

import csv
import re
from collections.abc import Sequence

import numpy as np

from mdlzip.splitters.interface import Caption
from mdlzip.splitters.records import templates as t
from mdlzip.splitters.records.templates import Program
from mdlzip.splitters.units import Units

_TYPES = {t.CLOCK: "clock time", t.HEX: "hex", t.UPPER_HEX: "hex", t.ADDRESS: "address"}
_TYPES |= {t.TIME: "time"}
_KEY = re.compile(r'"([^"]*)"\s*:[\s\[]*$')
_NUMBER = re.compile(r"[-+.:/\d]+")
_LONGEST_NAME, _LONGEST_WHOLE_NAME, _MOST_HEADERS = 24, 64, 64


def captions(
    program: Program, fields: Sequence[int | Units], part_sizes: list[int]
) -> list[Caption]:
    steps, users = program.steps, list(program.users())
    used, first_uses = np.unique(steps[:, t.STEP_FIELD], return_index=True)
    first_use = dict(zip(used.tolist(), first_uses.tolist(), strict=True))
    cells = [field for field, (parent, _) in enumerate(users) if field and parent == 0]
    names = {0: "shape", **_header(program, cells, first_use)}
    children = np.bincount([parent for parent, _ in users], minlength=len(fields))

    found, place = [], 0
    for field, (size, (parent, _)) in enumerate(zip(fields, users, strict=True)):
        if field and field not in names:
            before, place = _text(program, first_use[field] - 1), place + (parent == 0)
            key, words = _KEY.search(before), before.split()[-2:]
            if parent == 0:
                names[field] = key[1] if key else f"column {place}" if len(cells) > 1 else "line"
            elif children[parent] == 1:
                names[field] = names[parent]
            else:
                names[field] = (
                    f"{names[parent]} #{field - parent} {' '.join(words)[-_LONGEST_NAME:]}".strip()
                )
        names[field] = names[field][:_LONGEST_WHOLE_NAME]  # Each child and `given` repeats it.
        if isinstance(size, Units):
            found += size.captions(names[field], _type(steps[first_use[field]].tolist()))
        else:
            has_slots = field and children[field]
            found.append(Caption(names[field] + " (forms)" * bool(has_slots), f"{size:,} labels"))
    return [*_parts(program, part_sizes, names), *found]


def _text(program: Program, step: int) -> str:
    start, stop = program.steps[step, [t.TEXT_START, t.TEXT_STOP]]
    return program.text[start:stop].tobytes().decode(errors="replace")


def _type(step: list[int]) -> str:
    scale = step[t.SETTINGS] >> 8 & 255
    return _TYPES.get(step[t.DIRECTIVE], f"decimal, {scale} places" if scale else "integer")


def _header(program: Program, cells: list[int], first_use: dict[int, int]) -> dict[int, str]:
    """The first shape without cells that reads as a row of names, in a delimited table."""
    separator = _text(program, first_use[cells[0]]) if cells else ""
    if len(separator) != 1 or separator in '"\r\n':
        return {}
    shapes = program.firsts[: program.first_templates[1] + 1]
    source = program.source.tobytes()
    for first in shapes[:-1][np.diff(shapes) == 1][:_MOST_HEADERS].tolist():
        line = _text(program, first).removeprefix("\ufeff").strip("\r\n")
        try:
            (row,) = csv.reader([line], delimiter=separator, skipinitialspace=separator == " ")
        except csv.Error:
            continue
        is_full = len(row) == len(cells) <= 2 * sum(map(bool, row))
        if is_full and not any(_is_value(name, source) for name in row):
            return {field: name for field, name in zip(cells, row, strict=True) if name}
    return {}


def _is_value(name: str, source: bytes) -> bool:
    return bool(name) and (bool(_NUMBER.fullmatch(name)) or f"\n{name}\n".encode() in source)


def _parts(program: Program, sizes: list[int], names: dict[int, str]) -> list[Caption]:
    ends, stops = np.flatnonzero(program.source == t.END), np.cumsum(sizes, dtype=np.int64)
    first, last = (
        program.first_templates.searchsorted(ends.searchsorted(at), "right") - 1
        for at in (stops - sizes, stops - 1)
    )
    return [
        Caption(f"{names[a]} (dictionary)" if a == b and a in names else "dictionaries", "text")
        for a, b in zip(first.tolist(), last.tolist(), strict=True)
    ]
