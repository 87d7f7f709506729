"""What is measured: folders of real files, and inputs made to be awkward."""

import csv
from pathlib import Path

import numpy as np


def files_by_kind(folder: Path) -> dict[str, list[Path]]:
    """The kinds in the folder's peer_sizes.tsv, or else the names of its subfolders."""
    kinds = {path: path.parent.name for path in sorted(folder.glob("*/*"))}
    if (table := folder / "peer_sizes.tsv").exists():
        rows = csv.DictReader(table.read_text().splitlines(), delimiter="\t")
        kinds = {folder / row["file"]: row["kind"] for row in rows}
    grouped: dict[str, list[Path]] = {}
    distinct = {path.read_bytes(): path for path in reversed(kinds)}  # The corpora share a file.
    for path in reversed(distinct.values()):
        kind = kinds[path]
        grouped.setdefault(kind, []).append(path)
    return grouped


def text_of(folder: Path, size_bytes: int) -> bytes:
    """The folder's text, largest file first. If that runs out, again with the letters permuted."""
    paths = sorted(files_by_kind(folder)["text"], key=lambda path: -path.stat().st_size)
    once, text = b"".join(path.read_bytes() for path in paths), bytearray()
    while len(text) < size_bytes:
        turn = len(text) // len(once)
        text += once.translate(bytes((byte + turn) % 256 for byte in range(256)))
    return bytes(text[:size_bytes])


def awkward(size_bytes: int) -> dict[str, bytes]:
    shorter, fibonacci = b"a", b"ab"
    while len(fibonacci) < size_bytes:
        shorter, fibonacci = fibonacci, fibonacci + shorter
    return {
        "zeros": bytes(size_bytes),
        "period 7": (b"abcdefg" * size_bytes)[:size_bytes],
        "Fibonacci": fibonacci[:size_bytes],
        "random": np.random.default_rng(0).bytes(size_bytes),
    }


def typed(view: str, size_bytes: int) -> bytes:
    """A file of about this size for one of the text views."""
    rng = np.random.default_rng(0)
    if view == "fasta":
        rows = rng.choice(list(b"ACGT"), (size_bytes // 61, 61), p=[0.3, 0.2, 0.2, 0.3])
        rows[:, -1] = ord("\n")
        return b">made up\n" + rows.astype(np.uint8).tobytes()
    if view == "tokens":
        return b",".join(rng.choice([b"sun", b"fog", b"wet"], size_bytes // 4, p=[0.6, 0.1, 0.3]))
    x = np.linspace(0, 9, size_bytes // 8)
    return b"".join(b"%.3f\n" % y for y in 100 + x**3 + rng.normal(0, 1, len(x)))
