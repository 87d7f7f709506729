"""What kind of file this is. Its form decides, so that layout never changes the model."""

import re
from collections import Counter

import numpy as np

from mdlzip.analysis.chains import best_chain
from mdlzip.analysis.inputs.labels import Labelled
from mdlzip.arrays import Bytes
from mdlzip.coding.alphabet import alphabet_bits
from mdlzip.errors import MdlzipError
from mdlzip.limits import DEFAULT_BLOCK_BYTES
from mdlzip.text.cells import MISSING_WORDS
from mdlzip.text.schema import Schema
from mdlzip.text.separators import DELIMITERS, FIGURE, NUMBER
from mdlzip.views.fasta import FastaView
from mdlzip.views.plain import BitsView, BytesView

GLANCE_BYTES = 4096
PRICED_BYTES = 32 << 10
FEW_SYMBOLS, LABEL_LENGTH = 32, 12  # So few labels, and so short, need not repeat.
MAX_BITS_ORDER = 12  # A longer chain on bits is finding the bytes again.

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_RECORD = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:#[^\r\n]*+\s+)*+[>;]")
_STRUCTURED = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:[{\[]|<[!?]|<html|<svg)")
_NAME = re.compile(rb"(?!\W*\d)(?:[^\s.?!]+ ){0,3}\S*[^\s.?!]")  # A few words, and no sentence.
_PUNCTUATED = re.compile(r".+[.,;:!?]")


def view_by_form(data: Bytes) -> tuple[str | None, str]:
    """The view for a file that is neither labels nor a table, and any reason worth giving."""
    head = data[:GLANCE_BYTES].tobytes()
    if _RECORD.match(head) and FastaView.suits(data):
        return "fasta", ""
    if not head or _CONTROL.search(head):
        return _bits_or_bytes(data), ""
    if _STRUCTURED.match(head):
        return "bytes", "it starts as JSON or markup does"
    return None, ""


def ends_in_figures(schema: Schema) -> bool:
    """Whether most rows end in what may be a number."""
    figures = sum(FIGURE.fullmatch(row[-1]) is not None for row in schema.first_rows)
    return 2 * figures > sum(row[-1] not in MISSING_WORDS for row in schema.first_rows)


def why_not_labels(labelled: Labelled, separator: bytes) -> str:
    n, counts = labelled.symbols.shape.n, labelled.symbols.counts
    if n == 0:
        return "it has no labels"
    texts = labelled.texts()
    uses = zip(texts, counts.tolist(), strict=True)
    if separator == b" " and 100 * sum(c for text, c in uses if _PUNCTUATED.fullmatch(text)) > n:
        return "it is punctuated like prose"
    brief = n <= FEW_SYMBOLS and sum(map(len, texts)) <= LABEL_LENGTH * len(texts)
    lone = np.count_nonzero(counts == 1)
    return "many would occur only once" if 4 * lone > n and not brief else ""


def refuse_lone_header(schema: Schema) -> None:
    rows = schema.first_rows
    if len(rows) == 1 and schema.separator in DELIMITERS and schema.data[-1] in b"\r\n":
        names = rows[0]
        if len(set(names)) == len(names) and all(map(_NAME.fullmatch, names)):
            raise MdlzipError(
                "there is no data, only a row that looks like a header: "
                "--no-header reads it as a sequence"
            )


def refuse_keys(schema: Schema) -> None:
    """Keys share nothing with the rest of their rows, and are varied or alone numeric."""
    rows = schema.first_rows
    firsts = {row[0] for row in rows}
    others = Counter(cell for row in rows for cell in row[1:])
    if len(rows) < 8 or others.total() < max(2 * len(others), len(rows) / 2):
        return
    numbered = all(map(NUMBER.fullmatch, firsts)) and not any(map(NUMBER.fullmatch, others))
    varied = len(firsts) >= max(8, len(rows) / 10)
    if not (firsts.isdisjoint(others) and (numbered or varied)):
        return
    width = max(map(len, rows))
    if len(firsts) < len(rows):
        advice = f"pick columns by number, as in --column {width} --group 1"
    else:
        advice = "give --group 1 for a sequence a row" if width > 2 else "give --column 2"
    raise MdlzipError(
        f"the first cell of each row looks like a key, not a symbol: {advice}. "
        "If it is a symbol, give --symbols tokens"
    )


def _bits_or_bytes(data: Bytes) -> str:
    """Whichever gives the start of the file the shorter chain, if the bits would fit in a block."""
    if not 0 < 8 * len(data) <= DEFAULT_BLOCK_BYTES:
        return "bytes"
    bits, _ = BitsView.split(data[:PRICED_BYTES])
    whole_bytes, side = BytesView.split(data[:PRICED_BYTES])
    as_bytes_bits = best_chain(whole_bytes)[1] + alphabet_bits(side.alphabet)
    order, as_bits_bits = best_chain(bits)
    return "bits" if as_bits_bits < as_bytes_bits and order <= MAX_BITS_ORDER else "bytes"
