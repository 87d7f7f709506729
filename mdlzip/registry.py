"""Every code and view, one line each. The numbers are part of the format.

This module imports none of them until asked, so the command line can list them at no cost.
"""

from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any

from mdlzip.errors import UnsupportedError

NUMBER_BITS = 4  # The same for all, so that no code starts with an advantage.


@dataclass(frozen=True)
class Entry:
    number: int
    name: str
    home: str

    def load(self) -> Any:
        """The class that implements this entry."""
        return _load(self.home)


@dataclass(frozen=True)
class CodeEntry(Entry):
    two_part: bool = True  # The default picks among these.
    general: bool = False  # Meant for ordinary files: filters are tried even when it is named.
    quick: bool = False  # When it is named, every view is priced in full, not on a sample.
    numeric: bool = False  # Takes the numeric views, and no others.


@dataclass(frozen=True)
class ViewEntry(Entry):
    filter: bool = False  # Gives bytes for a further view, not symbols.
    local: bool = True  # A sample of the input shows what it is worth.
    numeric: bool = False


_CODES = (
    CodeEntry(0, "stored", "codes.stored:Stored", quick=True),
    CodeEntry(1, "markov", "codes.markov:Markov", quick=True),
    CodeEntry(2, "mml", "codes.mml:Mml"),
    CodeEntry(3, "huffman", "codes.huffman:Huffman", quick=True),
    CodeEntry(4, "tree", "codes.tree:Tree"),
    CodeEntry(5, "poly", "codes.poly:Poly", numeric=True),
    CodeEntry(6, "sorted", "codes.sorted:Sorted", general=True),
    CodeEntry(7, "kt", "codes.kt:Kt", two_part=False),
    CodeEntry(8, "nml", "codes.nml:Nml", two_part=False),
    CodeEntry(9, "ctw", "codes.ctw:Ctw", two_part=False),
    CodeEntry(10, "mix", "codes.mix:Mix", two_part=False, general=True),
)
_VIEWS = (
    ViewEntry(0, "bytes", "views.plain:BytesView"),
    ViewEntry(1, "bits", "views.plain:BitsView"),
    ViewEntry(2, "fasta", "views.fasta:FastaView"),
    ViewEntry(3, "tokens", "views.tokens:TokensView"),
    ViewEntry(4, "numbers", "views.numbers:NumbersView", numeric=True),
    ViewEntry(5, "stride", "filters.stride:StrideFilter", filter=True),
    ViewEntry(6, "x86", "filters.x86:X86Filter", filter=True),
    ViewEntry(7, "repeats", "filters.repeats:RepeatsFilter", filter=True, local=False),
    ViewEntry(8, "prefixes", "filters.prefixes:PrefixesFilter", filter=True),
)

CODES = {entry.name: entry for entry in _CODES}
VIEWS = {entry.name: entry for entry in _VIEWS}


def code_numbered(number: int) -> CodeEntry:
    return _numbered(CODES, number, "code")


def view_numbered(number: int) -> ViewEntry:
    return _numbered(VIEWS, number, "view")


def _numbered(entries: dict[str, Any], number: int, kind: str) -> Any:
    for entry in entries.values():
        if entry.number == number:
            return entry
    raise UnsupportedError(f"unknown {kind} {number}: damaged, or written by a later mdlzip")


@cache
def _load(home: str) -> Any:
    return resolve_name(f"mdlzip.{home}")
