"""Made-up inputs that between them call every kernel, with every signature that it is given.

When `tests/test_precompile.py` finds a kernel that they miss, add a line to `SAMPLES`.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import product
from random import Random

import numpy as np

import mdlzip
from mdlzip.errors import MdlzipError
from mdlzip.registry import CODES, TRANSFORMS

# A larger sample is there for the paths that only size opens, so only the default runs on it.
_SMALL_BYTES = 200_000


def _words(random: Random, count: int, kinds: int) -> list[str]:
    """Words with Zipf's frequencies."""
    letters = "eeetttaaoinshrdlucmfwypvbgk"
    words = ["".join(random.choices(letters, k=random.randint(2, 9))) for _ in range(kinds)]
    return random.choices(words, [1 / rank for rank in range(1, kinds + 1)], k=count)


def _lines(rows: Iterable[Iterable[object]], separator: str = " ") -> bytes:
    return "".join(separator.join(map(str, row)) + "\n" for row in rows).encode()


def _prose(random: Random, lines: int) -> bytes:
    words = _words(random, 10 * lines, 900)
    return _lines(words[at : at + 10] for at in range(0, len(words), 10))


def _fasta(random: Random) -> bytes:
    rows = ["".join(random.choices("ACGT", k=60)) for _ in range(200)]
    rows[0], rows[50], rows[90], rows[120] = ">one", "N" * 60, rows[90].lower(), ">two"
    return _lines(zip(rows))


def _table(random: Random) -> bytes:
    rows = [
        (f"2020-01-{1 + i // 80:02}", word, len(word), 7 * i, f"{random.gauss(i, 9):.2f}")
        for i, word in enumerate(_words(random, 2000, 30))
    ]
    return _lines([("day", "name", "size", "id", "value"), *rows], ",")


def _calls(random: Random) -> bytes:
    """x86 calls to a few functions."""
    targets = random.choices([0, 700, 4100], k=3000)
    offsets = (target - 7 * i - 7 for i, target in enumerate(targets))
    return b"".join(b"\x31\xc0\xe8" + n.to_bytes(4, "little", signed=True) for n in offsets)


SAMPLES: dict[str, Callable[[Random], bytes]] = {
    "prose": lambda random: _prose(random, 800),
    "curve": lambda random: _lines((x, f"{random.gauss(x * x, 3):.2f}") for x in range(200)),
    "fasta": _fasta,
    "noise": lambda random: random.randbytes(20_000),
    "long prose": lambda random: _prose(random, 40_000),
    "table": _table,
    "json": lambda random: _lines(
        (f'{{"id":{i},"at":[{random.random():.3f}]}}',) for i in range(400)
    ),
    "calls": _calls,
    "sound": lambda _: (9000 * np.sin(np.arange(30_000) / 170)).astype("<i2").tobytes(),
    "levels": lambda random: np.sin(random.choices(range(1, 40), k=3000)).tobytes(),
    "labels": lambda random: _lines(zip(_words(random, 3000, 4))),
    "characters": lambda random: "".join(random.choices("αβγ", k=2000)).encode(),
    "repeats": lambda random: random.randbytes(40_000) * 3,
    "sorted lines": lambda random: _lines(zip(sorted(set(_words(random, 9000, 9000))))),
    "two kinds": lambda random: _prose(random, 800) + _calls(random) * 2 + _fasta(random) * 3,
    "no structure": lambda random: (
        random.randbytes(40_000) + bytes(random.choices(b"ab", k=40_000))
    ),
    "one byte": lambda _: b"a",
}


def exercise(name: str, everything: bool) -> None:
    """Code a sample by default, then with each code and each view that the default might pick.

    With `everything`, go on to all the other codes, to the analysis and to shared models.
    """
    random = Random(name)
    data = SAMPLES[name](random)
    choices: list[tuple[str | None, str | None]] = [(None, None)]
    if len(data) <= _SMALL_BYTES:
        codes = [entry.name for entry in CODES.values() if everything or entry.two_part]
        # Tokens give a code an alphabet too large for a byte.
        choices += [*product(codes, ["bytes", "tokens", None]), *product([None], TRANSFORMS)]
    random.shuffle(choices)  # So that workers do not all wait for the same kernel.
    for code, symbols in choices:
        try:
            blob = mdlzip.compress(data, code, symbols)
        except MdlzipError:  # Not every choice suits every sample.
            continue
        if mdlzip.decompress(blob) != data:
            raise AssertionError(f"the sample {name!r} came back changed")
    if everything and len(data) <= _SMALL_BYTES:
        with suppress(MdlzipError):
            mdlzip.explain(data)
    if everything and name == "labels":
        _exercise_models(data)


def _exercise_models(data: bytes) -> None:
    curve = SAMPLES["curve"](Random(0))
    trained, fitted = mdlzip.train(data.splitlines()), mdlzip.fit(data)
    for model in trained, fitted, mdlzip.fit(curve), mdlzip.Predictor(lambda past: [1] * 256):
        for record in data[:500], curve:
            mdlzip.decompress(mdlzip.compress(record, model=model), model=model)
