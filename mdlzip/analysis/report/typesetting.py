"""Paragraphs and tables, set as plain text or as HTML. Users' text stays text in both."""

import textwrap
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from html import escape
from typing import TypeAlias
from unicodedata import combining, east_asian_width

from mdlzip.analysis.wording import shown

WIDTH = 96


@dataclass(frozen=True)
class TextTable:
    """Columns are set flush right, except those numbered in `left`."""

    header: list[str]
    rows: list[list[str]]
    left: tuple[int, ...] = (0,)


Passage: TypeAlias = str | TextTable


def shown_context(labels: Sequence[Hashable], context: Sequence[int]) -> str:
    if not context:
        return "(any)"
    if all(len(str(label)) == 1 for label in labels):
        return shown("".join(str(labels[symbol]) for symbol in context))
    return " > ".join(shown(labels[symbol]) for symbol in context)


def to_text(passages: list[Passage]) -> str:
    return "\n\n".join(
        _text_grid(passage)
        if isinstance(passage, TextTable)
        else textwrap.fill(passage, WIDTH, break_long_words=False, break_on_hyphens=False)
        for passage in passages
    )


def to_html(passages: list[Passage]) -> str:
    body = "".join(
        _html_grid(passage) if isinstance(passage, TextTable) else f"<p>{escape(passage)}</p>"
        for passage in passages
    )
    # These classes keep a notebook from setting a label such as $x$ as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _text_grid(grid: TextTable) -> str:
    rows = [grid.header, *grid.rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - _width(cell))
        return cell + gap if column in grid.left else gap + cell

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows)


def _width(text: str) -> int:
    """The columns that `text` takes on a terminal."""
    return sum(1 + (east_asian_width(c) in "WF") for c in text if not combining(c))


def _html_grid(grid: TextTable) -> str:
    def row(tag: str, cells: list[str]) -> str:
        sides = ("left" if column in grid.left else "right" for column in range(len(cells)))
        tags = (
            f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(tags)}</tr>"

    body = "".join(row("td", cells) for cells in grid.rows)
    return f"<table><thead>{row('th', grid.header)}</thead><tbody>{body}</tbody></table>"
