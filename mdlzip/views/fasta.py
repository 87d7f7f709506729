"""FASTA: each record's letters are one sequence, and all else is layout.

That is the header and comment lines, white space, letter case and, among nucleotides, the unknown
base N.
"""

import re

import numpy as np
from numpy.typing import NDArray

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.coding import varints
from mdlzip.coding.symbols import Shape, Symbols, histogram
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step
from mdlzip.limits import MAX_BLOCK_BYTES
from mdlzip.text.marks import FIRST, INSIDE, OPENS, SPACE, TAB, ends_line, text_start
from mdlzip.views import gaps
from mdlzip.views.gaps import Gaps, copy_bytes, split_gaps
from mdlzip.views.interface import SideInfo, View, check_size
from mdlzip.views.plain import to_bytes, to_symbols

_HEADER, _SEMICOLON, _HASH, _UNKNOWN, _LOWER_A, _LOWER_Z = b">;#Naz"
_CASE_BIT = 32
_NUCLEOTIDES = list(b"ACGTUNacgtun")
_EVERY_BYTE = np.arange(256, dtype=np.uint8)
_NO_RUNS: Integers = np.empty(0, np.int64)

_GLANCE_BYTES = 2048
# Letters, perhaps in blocks for the eye. Shorter blocks than these would be words.
_RESIDUES = rb"[ \t]*+(?:[A-Za-z*.-]{10}[ \t]++)*+[A-Za-z*.-]*+[ \t]*+"
_FIRST_RECORD = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:[;#][^\r\n]*+\s+)*+(?:>[^\r\n]*+\s+)++"
    rb"(?=[A-Za-z*.-])%s(?:[\r\n]|\Z)" % _RESIDUES
)
# A block may start within a record, or with an archive's header.
_BASES = re.compile(rb"(?i)\n(?:[ACGTUN]{50,}+\r?\n){4}")
_NOT_A_RESIDUE = re.compile(rb"\n%s[^\s>;#]" % _RESIDUES)


class FastaView(View):
    sends_alphabet = True
    layout = (*gaps.LAYOUT, "lower case", "unknown bases")

    @classmethod
    def suits(cls, data: Bytes) -> bool:
        head = data[:_GLANCE_BYTES].tobytes()
        start = _FIRST_RECORD.match(head) or _BASES.search(head)
        return start is not None and not _NOT_A_RESIDUE.search(head, start.end() - 1)

    @classmethod
    def split(cls, data: Bytes, unknown_breaks: bool = False) -> tuple[Symbols, SideInfo]:
        """With `unknown_breaks`, a run of N ends its sequence, at the price of more layout."""
        marks, letters = np.zeros(len(data), np.uint8), np.empty(len(data), np.uint8)
        letters = letters[: _mark_letters(data, text_start(data), marks, letters)]
        counts = histogram(letters, 256)
        has_unknown = counts[_UNKNOWN] + counts[_UNKNOWN + _CASE_BIT] > 0
        sets_aside = has_unknown and counts[_NUCLEOTIDES].sum() >= 0.9 * len(letters)
        if sets_aside and unknown_breaks:
            _open_after_unknown(data, marks)
        layout = split_gaps(data, marks)
        del marks

        lower = unknown = _NO_RUNS
        if counts[_LOWER_A : _LOWER_Z + 1].any():
            lower = _runs((letters >= _LOWER_A) & (letters <= _LOWER_Z))
            _flip_case(letters, lower)
        if sets_aside:
            is_unknown = letters == _UNKNOWN
            unknown, letters = _runs(is_unknown), letters[~is_unknown]

        values, alphabet = to_symbols(letters)
        side = SideInfo((), (*layout, varints.pack(lower), varints.pack(unknown)), alphabet)
        return Symbols(values, cls.shape(len(values), side)), side

    @classmethod
    def shape(cls, n: int, side: SideInfo) -> Shape:
        groups, text, _, unknown_string = side.layout
        unknown = _read_runs(unknown_string)
        if unknown[::2].sum() > n:
            raise DamagedError("a run of unknown bases lies past the last letter")
        ends = Gaps.read(groups, text, n + int(unknown[1::2].sum())).sequence_ends(n + len(groups))
        _discount_unknown(unknown, ends)
        return Shape(n, len(side.alphabet), ends, alphabet=side.alphabet)

    @classmethod
    def join(cls, values: Integers, side: SideInfo, max_bytes: int) -> Bytes:
        groups, text, lower_string, unknown_string = side.layout
        lower, unknown = _read_runs(lower_string), _read_runs(unknown_string)
        count = len(values) + int(unknown[1::2].sum())
        check_size(count, max_bytes)
        if lower.sum() > count or unknown.sum() > count:
            raise DamagedError("a run in the layout lies past the last letter")
        letters = to_bytes(values, side.alphabet)
        if len(unknown):
            known, letters = letters, np.full(count, _UNKNOWN, np.uint8)
            _place_known(known, unknown, letters)
        if len(lower):
            _flip_case(letters, lower)
        return Gaps.read(groups, text, count).join(letters, _EVERY_BYTE, np.arange(257), max_bytes)

    @classmethod
    def unknown_bases(cls, side: SideInfo) -> int:
        return int(_read_runs(side.layout[-1])[1::2].sum())


def _runs(flags: NDArray[np.bool]) -> Integers:
    """The lengths of the runs of false and of true in turn, up to the last true."""
    return np.diff(np.flatnonzero(np.diff(flags, prepend=False, append=False)), prepend=0)


def _read_runs(string: Bytes) -> Integers:
    runs = varints.unpack(string, MAX_BLOCK_BYTES + 1)
    if len(runs) % 2:
        raise DamagedError("the layout's runs do not come in pairs")
    return runs


@step
def _line_end(data: Bytes, at: int) -> int:
    while at < len(data) and not ends_line(data[u64(at)]):
        at += 1
    return at


@kernel
def _mark_letters(data: Bytes, at: int, marks: Bytes, letters: Bytes) -> int:
    """Flag the letters and the records, copy the letters out, and count them."""
    count = 0
    while at < len(data):
        stop = _line_end(data, at)
        if data[at] == _HEADER:
            marks[at] = OPENS
        elif data[at] != _SEMICOLON and data[at] != _HASH:
            for i in range(at, stop):
                byte = data[u64(i)]
                if byte != SPACE and byte != TAB:
                    marks[u64(i)] = FIRST | INSIDE
                    letters[u64(count)] = byte
                    count += 1
        at = stop + 1
    return count


@kernel
def _open_after_unknown(data: Bytes, marks: Bytes) -> None:
    """Open a sequence at each base that follows an N, which itself follows a base of the record."""
    after_base = after_unknown = False
    for at in range(len(marks)):
        if marks[u64(at)] & OPENS:
            after_base = after_unknown = False
        elif marks[u64(at)] & FIRST:
            unknown = data[u64(at)] | _CASE_BIT == _UNKNOWN | _CASE_BIT
            if after_base and after_unknown and not unknown:
                marks[at] |= OPENS
            after_base, after_unknown = after_base or not unknown, unknown


@kernel
def _flip_case(letters: Bytes, runs: Integers) -> None:
    stop = 0
    for j in range(0, len(runs), 2):
        start = stop + runs[j]
        stop = start + runs[j + 1]
        for i in range(start, stop):
            letters[u64(i)] ^= _CASE_BIT


@kernel
def _place_known(known: Bytes, runs: Integers, letters: Bytes) -> None:
    taken = size = i64(0)
    for j in range(0, len(runs), 2):
        size = copy_bytes(known, taken, taken + runs[j], letters, size) + runs[j + 1]
        taken += runs[j]
    copy_bytes(known, taken, len(known), letters, size)


@kernel
def _discount_unknown(runs: Integers, ends: Integers) -> None:
    """Turn each of `ends` from a count of letters into a count of those outside the runs."""
    j = passed = unknown = 0  # The first j runs hold `passed` letters, `unknown` of them N.
    for i in range(len(ends)):
        while j < len(runs) and passed + runs[j] + runs[j + 1] <= ends[i]:
            passed += runs[j] + runs[j + 1]
            unknown += runs[j + 1]
            j += 2
        ends[i] -= unknown + (max(ends[i] - passed - runs[j], 0) if j < len(runs) else 0)
