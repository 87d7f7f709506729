"""Inputs for the tests: the public corpora, and seeded stand-ins for common kinds of data."""

import os
from pathlib import Path

import numpy as np
import pytest

from mdlzip.coding.symbols import Shape, Symbols

ROOT = Path(__file__).parent.parent
CORPORA = Path(os.environ.get("MDLZIP_CORPORA", ROOT / "corpora" / "public"))


def corpus(name):
    """A public file's bytes. The test is skipped if the corpora are absent."""
    if not CORPORA.is_dir():
        pytest.skip("the public corpora are absent: see corpora/README.md")
    return (CORPORA / name).read_bytes()


def structured(name):
    """A real table, log or array. They lie beside the corpora."""
    if not (CORPORA.parent / "structured").is_dir():
        pytest.skip("the structured corpora are absent: see corpora/README.md")
    return corpus(f"../structured/{name}")


def corpus_names():
    return sorted(str(path.relative_to(CORPORA)) for path in CORPORA.glob("*/*"))


def noise(size, seed=0):
    return np.random.default_rng(seed).bytes(size)


def chain(n, m, order, seed=0, concentration=0.5):
    """n symbols from a Markov chain whose rows are drawn from a Dirichlet distribution."""
    rng = np.random.default_rng(seed)
    rows = rng.dirichlet([concentration] * m, m**order).cumsum(axis=1)[:, :-1]
    values, context = [], 0
    for point in rng.random(n):
        values.append(int(rows[context].searchsorted(point)))
        context = (context * m + values[-1]) % m**order
    return values


def prose(size, seed=0):
    """Made-up words with Zipf's frequencies."""
    rng = np.random.default_rng(seed)
    letters = list("eeetttaaoinshrdlucmfwypvbgk")
    words = ["".join(rng.choice(letters, rng.integers(1, 9))) for _ in range(500)]
    picks = rng.zipf(1.2, size // 2 + 1) % len(words)
    gaps = rng.choice([" ", ", ", ".\n"], len(picks), p=[0.86, 0.08, 0.06])
    return "".join(words[i] + gap for i, gap in zip(picks, gaps, strict=True)).encode()[:size]


def coin(heads=510, flips=1000, seed=0):
    return bytes(
        np.random.default_rng(seed).permutation([49] * heads + [48] * (flips - heads)).tolist()
    )


def sound(frames=8000, seed=0):
    """Two channels of 16-bit samples."""
    time, rng = np.arange(frames)[:, None], np.random.default_rng(seed)
    return (
        (9000 * np.sin(time / [170, 230]) + rng.normal(0, 9, (frames, 2))).astype("<i2").tobytes()
    )


def image(rows=90, columns=150, seed=0):
    """Rows of bytes that are rough from side to side and smooth from top to bottom."""
    rng = np.random.default_rng(seed)
    pixels = rng.integers(0, 256, columns) + rng.integers(-2, 3, (rows, columns)).cumsum(axis=0)
    return pixels.astype(np.uint8).tobytes()


def machine_code(calls=1500, seed=0):
    """x86 calls to a few functions, with loads and jumps between them."""
    rng, code = np.random.default_rng(seed), bytearray()
    for target in rng.choice([0, 700, 4100, 90_000], calls):
        code += [b"\xe8", b"\x48\x8d\x05", b"\x55\x90\xe8"][rng.integers(3)]
        code += (int(target) - len(code) - 4).to_bytes(4, "little", signed=True)
        code += [b"", b"\x0f\x84\x10\x01\0\0", b"\x31\xc0"][rng.integers(3)]
    return bytes(code)


def sales(count=2000, seed=0):
    """A header and rows of cells. The region follows from the shop, and the total is a sum."""
    rng, rows = np.random.default_rng(seed), [["day", "shop", "region", "net", "tax", "total"]]
    for i in range(count):
        shop, net, tax = (int(rng.integers(most)) for most in (40, 90_000, 5000))
        money = [f"{cents / 100:.2f}" for cents in (net, tax, net + tax)]
        name, region = "shop " + chr(65 + shop % 8) + chr(97 + shop // 8), "NESW"[shop * 7 % 11 % 4]
        rows.append([str(np.datetime64("2019-12-20") + i // 9), name, region, *money])
    return rows


def delimited(rows, separator=",", ending="\n"):
    return "".join(separator.join(map(str, row)) + ending for row in rows).encode()


def as_symbols(sequences, m):
    """Lists of symbols in range(m), as a view would hand them to a code."""
    ends = np.cumsum([len(sequence) for sequence in sequences], dtype=np.int64)
    shape = Shape(int(ends[-1]), m, ends)
    return Symbols(np.array([s for sequence in sequences for s in sequence], shape.dtype), shape)
