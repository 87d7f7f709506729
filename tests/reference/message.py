"""The message: a tree of stages, leaves and branches. The limits on sizes are not checked."""

from contextlib import contextmanager
from importlib import import_module
from math import comb
from types import SimpleNamespace

from reference.columns import Columns
from reference.reader import Reader
from reference.shape import Shape

VIEWS = dict(
    enumerate(
        ["bytes", "bits", "fasta", "tokens", "numbers", "stride", "x86", "repeats", "prefixes"]
    )
)
VIEWS |= {9: "segments", 10: "columns", 11: "fields", 12: "array", 13: "words"}
FILTERS = ["stride", "x86", "repeats", "prefixes", "words"]
SPLITTERS = ["segments", "columns", "fields", "array"]
CODES = dict(
    enumerate(
        ["stored", "markov", "mml", "huffman", "tree", "poly", "sorted", "kt", "nml", "ctw", "mix"]
    )
)
CODES |= {11: "network", 12: "aligned", 13: "copies"}
CODES |= {14: "segments", 15: "ar", 16: "hmm", 17: "mixture"}


def decode_raw(blob):
    reader = Reader(blob)
    data = read_message(reader)
    padding_bits = len(reader.bits) - reader.position
    assert padding_bits < 8 and reader.uint(padding_bits) == 0
    return data


def read_number(reader):
    number = reader.uint(4)
    return number + reader.uint(8) if number == 15 else number


def read_message(reader, plain=False, depth=0):
    filters = []
    while True:
        name = VIEWS[read_number(reader)]
        assert (name == "bytes" or not plain) and len(filters) <= 3
        view = import_module(f"reference.views.{name}")
        side = SimpleNamespace(alphabet=[])
        side.settings = [reader.natural() for _ in range(view.SETTINGS)]
        side.layout = [read_message(reader, plain=True) for _ in range(view.LAYOUT)]
        if name not in FILTERS:
            break
        filters.append((view, side))
    if name in SPLITTERS:
        data = read_branch(reader, view, side, depth + 1)
    else:
        data = view.join(read_symbols(reader, name, view, side), side)
    for view, side in reversed(filters):
        data = view.join(data, side)
    return bytes(data)


def read_symbols(reader, name, view, side):
    code, n = CODES[read_number(reader)], reader.natural()
    assert code in ("hmm", "segments", "mixture") or (code in ("poly", "ar")) == (name == "numbers")
    if n and view.SENDS_ALPHABET:
        side.alphabet = read_alphabet(reader)
    shape = view.shape(n, side)
    shape.alphabet = side.alphabet
    return import_module(f"reference.codes.{code}").decode(reader, shape) if n else []


@contextmanager
def sized(reader, says=True):
    size = reader.uint(5) if says else None
    start = reader.position
    yield
    length = reader.position - start
    assert (max(length - 1, 0) // 64).bit_length() == size if says else length <= 2**16


def read_branch(reader, splitter, side, depth):
    count, parts = reader.natural(), []
    assert depth <= 3 and count <= 4096
    for _ in range(count):
        with sized(reader):
            parts.append(read_message(reader, depth=depth))
    columns = Columns(splitter.columns(side, parts))
    waiting = [index for index, (m, _) in enumerate(columns.declared) if m != 1]
    while waiting:
        later = len(waiting) > 1 and reader.uint(1)
        index = waiting.pop(later and 1 + reader.uint((len(waiting) - 2).bit_length()))
        m, n = columns.declared[index][0], len(columns.records(index))
        code = CODES[read_number(reader)]
        assert (
            n and code not in ("poly", "ar") and (code in ("network", "mixture") or 0 < m <= 65536)
        )
        with sized(reader, n > 256):
            shape = Shape(m, [n], columns=columns, index=index)
            columns.sent[index] = import_module(f"reference.codes.{code}").decode(reader, shape)
    return splitter.join(side, parts, columns)


def read_alphabet(reader):
    alphabet = []
    if reader.uint(1) == 0:
        stop = -1
        for _ in range(reader.gamma()):
            start = stop + reader.gamma()
            stop = start + reader.gamma()
            assert stop <= 256
            alphabet += range(start, stop)
        return alphabet
    m = reader.uint(8) + 1
    index = reader.uint((comb(256, m) - 1).bit_length())
    assert index < comb(256, m)
    for place in range(m, 0, -1):
        byte = max(b for b in range(256) if comb(b, place) <= index)
        index -= comb(byte, place)
        alphabet.insert(0, byte)
    return alphabet
