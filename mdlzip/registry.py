"""Every code, view, filter and splitter, one line each. The numbers are part of the format.

A line says what its entry takes and gives, and what a sample can show of it. That is all that the
search knows. This module imports none of them until asked, so the command can list them at no cost.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Generic, Literal, TypeAlias, TypeVar, cast

from mdlzip.errors import UnsupportedError

if TYPE_CHECKING:  # Named in the entries' base classes, where ruff does not look.
    from mdlzip.codes.interface import Code  # noqa: F401
    from mdlzip.splitters.interface import Splitter  # noqa: F401
    from mdlzip.views.interface import Filter, View  # noqa: F401

# What a code can be handed: symbols from an alphabet, whole numbers, or y's with their x.
Kind: TypeAlias = Literal["labels", "integers", "numbers"]

Class = TypeVar("Class")


class Sample(Enum):
    """What a sample of a block shows of a candidate."""

    FAIR = auto()  # About its worth on the whole.
    FLATTERS = auto()  # More than that: it buys a local gain with distant context.
    BELITTLES = auto()  # Less than that: it gains from distant context.
    NOTHING = auto()  # Its own look at the whole block is all there is to go by.


@dataclass(frozen=True)
class Entry(Generic[Class]):
    number: int
    name: str
    home: str
    sample: Sample = Sample.FAIR

    @property
    def numeric(self) -> bool:
        """Whether it takes or gives y's with their x."""
        return False

    def load(self) -> type[Class]:
        """The class that implements this entry."""
        return cast(type[Class], _load(self.home))


@dataclass(frozen=True)
class CodeEntry(Entry["Code"]):
    takes: tuple[Kind, ...] = ("labels",)
    two_part: bool = True  # The default picks among these.
    quick: bool = False  # Pricing it in full costs no more than screening would.
    keeps_sequences: bool = True  # No context reaches from one sequence into the next.
    textbook: bool = True  # When it is named, it meets the bytes as they are, with no filter.
    finds_repeats: bool = False  # So no filter needs to shorten its input.
    specialist: bool = False  # It is promising on one kind of data, where others seldom beat it.
    on_request: bool = False  # Its search is slow, so not even `best` tries it. `explain` may.

    @property
    def numeric(self) -> bool:
        return self.takes == ("numbers",)


@dataclass(frozen=True)
class ViewEntry(Entry["View"]):
    gives: Kind = "labels"

    @property
    def numeric(self) -> bool:
        return self.gives == "numbers"


@dataclass(frozen=True)
class FilterEntry(Entry["Filter"]):
    """Takes bytes and gives bytes."""


@dataclass(frozen=True)
class SplitterEntry(Entry["Splitter"]):
    sample: Sample = Sample.NOTHING
    gives: tuple[Kind, ...] = ()  # The kinds of its columns. Its parts are bytes.


TransformEntry: TypeAlias = ViewEntry | FilterEntry | SplitterEntry


def _general(number: int, name: str, home: str, sample: Sample, two_part: bool = True) -> CodeEntry:
    """A code for ordinary files, which are one sequence and may need filters."""
    return CodeEntry(
        number, name, home, sample, two_part=two_part, keeps_sequences=False, textbook=False
    )


def _copying(number: int, name: str, home: str) -> CodeEntry:
    return replace(_general(number, name, home, Sample.NOTHING), finds_repeats=True)


def _on_request(number: int, name: str, home: str, *takes: Kind) -> CodeEntry:
    """A code that looks for hidden structure, in time or among rows."""
    return CodeEntry(number, name, home, takes=takes, two_part=False, on_request=True)


_COLUMNS: tuple[Kind, ...] = ("labels", "integers")
_CODES = (
    CodeEntry(0, "stored", "codes.stored:Stored", Sample.NOTHING, quick=True),
    CodeEntry(1, "markov", "codes.markov:Markov", quick=True),
    CodeEntry(2, "mml", "codes.mml:Mml"),
    CodeEntry(3, "huffman", "codes.huffman:Huffman", quick=True),
    CodeEntry(4, "tree", "codes.tree:Tree"),
    CodeEntry(5, "poly", "codes.poly:Poly", takes=("numbers",)),
    _general(6, "sorted", "codes.sorted:Sorted", Sample.BELITTLES),
    CodeEntry(7, "kt", "codes.kt:Kt", two_part=False),
    CodeEntry(8, "nml", "codes.nml:Nml", two_part=False),
    CodeEntry(9, "ctw", "codes.ctw:Ctw", two_part=False),
    _general(10, "mix", "codes.mix:Mix", Sample.BELITTLES, two_part=False),
    replace(_general(11, "network", "codes.network:Network", Sample.NOTHING), takes=_COLUMNS),
    replace(_copying(12, "aligned", "codes.aligned:Aligned"), specialist=True),
    _copying(13, "copies", "codes.copies:Copies"),
    _on_request(14, "segments", "codes.segments:Segmented", "labels", "numbers"),
    _on_request(15, "ar", "codes.ar:Ar", "numbers"),
    _on_request(16, "hmm", "codes.hmm:Hmm", "labels", "numbers"),
    _on_request(17, "mixture", "codes.mixture:Mixture", *_COLUMNS, "numbers"),
)
_TRANSFORMS: tuple[TransformEntry, ...] = (
    ViewEntry(0, "bytes", "views.plain:BytesView"),
    ViewEntry(1, "bits", "views.plain:BitsView"),
    ViewEntry(2, "fasta", "views.fasta:FastaView"),
    ViewEntry(3, "tokens", "views.tokens:TokensView"),
    ViewEntry(4, "numbers", "views.numbers:NumbersView", gives="numbers"),
    FilterEntry(5, "stride", "filters.stride:StrideFilter", Sample.FLATTERS),
    FilterEntry(6, "x86", "filters.x86:X86Filter"),
    FilterEntry(7, "repeats", "filters.repeats:RepeatsFilter", Sample.NOTHING),
    FilterEntry(8, "prefixes", "filters.prefixes:PrefixesFilter", Sample.FLATTERS),
    SplitterEntry(9, "segments", "splitters.segments:Segments"),
    SplitterEntry(10, "columns", "splitters.records.columns:Columns", gives=_COLUMNS),
    SplitterEntry(11, "fields", "splitters.records.fields:Fields", gives=_COLUMNS),
    SplitterEntry(12, "array", "splitters.array:Array", gives=_COLUMNS),
    FilterEntry(13, "words", "filters.words:WordsFilter", Sample.NOTHING),
)

CODES = {entry.name: entry for entry in _CODES}
TRANSFORMS = {entry.name: entry for entry in _TRANSFORMS}
VIEWS = {entry.name: entry for entry in _TRANSFORMS if isinstance(entry, ViewEntry)}
FILTERS = {entry.name: entry for entry in _TRANSFORMS if isinstance(entry, FilterEntry)}
SPLITTERS = {entry.name: entry for entry in _TRANSFORMS if isinstance(entry, SplitterEntry)}

UNASKED_CODES = tuple(entry for entry in _CODES if not entry.on_request)  # What `best` tries.
BYTES = VIEWS["bytes"]  # The reading that every other has to beat.

_CODES_BY_NUMBER = {entry.number: entry for entry in _CODES}
_TRANSFORMS_BY_NUMBER = {entry.number: entry for entry in _TRANSFORMS}


def code_numbered(number: int) -> CodeEntry:
    return _numbered(_CODES_BY_NUMBER, number, "code")


def transform_numbered(number: int) -> TransformEntry:
    return _numbered(_TRANSFORMS_BY_NUMBER, number, "view")


def _numbered(entries: dict[int, Class], number: int, kind: str) -> Class:
    if number not in entries:
        raise UnsupportedError(f"unknown {kind} {number}: damaged, or written by a later mdlzip")
    return entries[number]


@cache
def _load(home: str) -> object:
    return resolve_name(f"mdlzip.{home}")
