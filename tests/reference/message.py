"""The message: stages, code, n, alphabet, model and data."""

from importlib import import_module
from math import comb
from types import SimpleNamespace

from reference.reader import Reader

VIEWS = ["bytes", "bits", "fasta", "tokens", "numbers", "stride", "x86", "repeats", "prefixes"]
FILTERS = ["stride", "x86", "repeats", "prefixes"]
CODES = ["stored", "markov", "mml", "huffman", "tree", "poly", "sorted", "kt", "nml", "ctw", "mix"]


def decode_raw(blob):
    reader = Reader(blob)
    data = read_message(reader)
    padding_bits = len(reader.bits) - reader.position
    assert padding_bits < 8 and reader.uint(padding_bits) == 0
    return data


def read_message(reader, views=VIEWS):
    stages = []
    while True:
        name = VIEWS[reader.uint(4)]
        assert name in views and len(stages) <= 3
        view = import_module(f"reference.views.{name}")
        aside = SimpleNamespace(alphabet=[])
        aside.settings = [reader.natural() for _ in range(view.SETTINGS)]
        aside.layout = [read_message(reader, ["bytes"]) for _ in range(view.LAYOUT)]
        stages.append((view, aside))
        if name not in FILTERS:
            break
    code, n = CODES[reader.uint(4)], reader.natural()
    assert (code == "poly") == (name == "numbers")
    if n and view.SENDS_ALPHABET:
        aside.alphabet = read_alphabet(reader)
    shape = view.shape(n, aside)
    shape.alphabet = aside.alphabet
    data = import_module(f"reference.codes.{code}").decode(reader, shape) if n else []
    for view, aside in reversed(stages):
        data = view.join(data, aside)
    return bytes(data)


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
