"""Which view a file is meant for. Its form decides, so that layout never changes the model."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from typing import Any

import numpy as np

from mdlzip.analysis.chains import best_chain
from mdlzip.analysis.columns import refuse_columns
from mdlzip.analysis.labels import encoded, is_missing, number_labels
from mdlzip.arrays import Bytes
from mdlzip.codes.poly import Poly
from mdlzip.coding.alphabet import alphabet_bits
from mdlzip.errors import MdlzipError, UnsuitableError
from mdlzip.limits import DEFAULT_BLOCK_BYTES, MAX_ALPHABET
from mdlzip.text.table import NUMBER, Table, read_table
from mdlzip.views.fasta import FastaView
from mdlzip.views.numbers import NumbersView
from mdlzip.views.plain import BitsView, BytesView
from mdlzip.views.tokens import TokensView

GLANCE_BYTES = 4096
SAMPLE_BYTES = 1 << 20
PRICED_BYTES = 32 << 10
SAMPLED_VALUES = 1000
FEW_SYMBOLS, LABEL_BYTES = 32, 12  # So few labels, and so short, need not repeat.
MAX_BITS_ORDER = 12  # A longer chain on bits is finding the bytes again.
FEW_VALUES = 12  # So few distinct numbers are states, not measurements.

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_RECORD = re.compile(rb"(?:\xef\xbb\xbf)?\s*[>;]")
_STRUCTURED = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:[{\[]|<[!?]|<html|<svg)")
_PUNCTUATED = re.compile(rb".+[.,;:!?]")


def settle(data: Bytes) -> tuple[str, str]:
    """The view's name and, if it is not tokens, any reason that a user might want."""
    head = data[:GLANCE_BYTES].tobytes()
    refuse_utf16(head)
    if _RECORD.match(head) and FastaView.suits(data):
        return "fasta", ""
    if not head or _CONTROL.search(head):
        return _bits_or_bytes(data), ""
    if _STRUCTURED.match(head):
        return "bytes", "it starts as JSON or markup does"
    table = read_table(data)
    if _holds_numbers(table) and are_measurements(data):
        return "numbers", ""
    if table.has_columns:
        refuse_columns(table)
    if reason := _why_not_labels(table):
        return "bytes", reason
    refuse_columns(table)
    return "tokens", ""


def refuse_utf16(head: bytes) -> None:
    if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise MdlzipError("this is UTF-16 text: save it as UTF-8, or use --symbols bytes")


def spell_numbers(series: list[Any]) -> bytes:
    """One a line, with a line for each missing value too, so that the others keep their places."""
    return encoded("".join("NA\n" if is_missing(value) else f"{value}\n" for value in series))


def could_be_measurements(series: list[Any]) -> bool:
    """A quick test on some of the values."""
    some = spell_numbers(series[:: len(series) // SAMPLED_VALUES + 1]).splitlines()
    distinct = set(some) - {b"NA"}
    numbers = sum(1 for value in distinct if NUMBER.fullmatch(value))
    return 2 * numbers > len(distinct) and _are_varied(len(some), numbers)


def are_measurements(data: Bytes) -> bool:
    """Whether the file holds numbers that rarely repeat, or that a polynomial beats a chain on."""
    try:
        numbers, _ = NumbersView.split(data)
    except UnsuitableError:
        return False
    n, m = numbers.shape.n, len(np.unique(numbers.values))
    if not _are_varied(n, m):
        return False
    if rarely_repeat(n, m) or m > MAX_ALPHABET:
        return True
    states = number_labels([numbers.values.tolist()]).symbols
    return Poly.fit(numbers, None).bits < best_chain(states)[1]


def _holds_numbers(table: Table) -> bool:
    """Whether most rows hold nothing but numbers."""
    numeric = sum(all(map(NUMBER.fullmatch, row)) for row in table.first_rows)
    return 2 * numeric > len(table.first_rows)


def _are_varied(n: int, m: int) -> bool:
    return m > FEW_VALUES or rarely_repeat(n, m)


def rarely_repeat(n: int, m: int) -> bool:
    return m > max(n / 2, 4)


def _why_not_labels(table: Table) -> str:
    try:
        symbols, side = TokensView.split(table.data[:SAMPLE_BYTES])
    except UnsuitableError as error:
        return str(error)
    n, m = symbols.shape.n, symbols.shape.m
    if n == 0:
        return "it has no labels"
    labels = TokensView.labels(side)
    uses = zip(labels, symbols.counts.tolist(), strict=True)
    punctuated = sum(count for label, count in uses if _PUNCTUATED.fullmatch(label))
    if table.separator == b" " and 100 * punctuated > n:
        return "it is punctuated like prose"
    brief = n <= FEW_SYMBOLS and sum(map(len, labels)) <= LABEL_BYTES * m
    lone = np.count_nonzero(symbols.counts == 1)
    return "many would occur only once" if 4 * lone > n and not brief else ""


def _bits_or_bytes(data: Bytes) -> str:
    """Whichever gives the start of the file the shorter chain, if the bits would fit in a block."""
    if not 0 < 8 * len(data) <= DEFAULT_BLOCK_BYTES:
        return "bytes"
    bits, _ = BitsView.split(data[:PRICED_BYTES])
    whole_bytes, side = BytesView.split(data[:PRICED_BYTES])
    as_bytes_bits = best_chain(whole_bytes)[1] + alphabet_bits(side.alphabet)
    order, as_bits_bits = best_chain(bits)
    return "bits" if as_bits_bits < as_bytes_bits and order <= MAX_BITS_ORDER else "bytes"
