"""Add to tests/fixtures/ the frozen files that are missing. It never changes one that exists.

Every later release must read each good- file as its .original, and refuse the others. Bad- files
are damaged, and unsupported- ones are not ours or come from a later version.
"""

import random
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import mdlzip
from mdlzip.arrays import as_array
from mdlzip.codes.mix import Mix
from mdlzip.coding.bits import BitWriter
from mdlzip.container.frames import MAGIC, Header
from mdlzip.registry import BYTES, CODES
from mdlzip.search.pricing import hypothesise, read_as

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "tests" / "fixtures"


def originals() -> dict[str, bytes]:
    rng, samples = random.Random(0), ROOT / "corpora"
    story = (samples / "story.txt").read_bytes()
    calls = (b"\xe8" + (900 - 12 * i).to_bytes(4, "little") for i in range(60))
    return {
        "empty": b"",
        "constant": b"a" * 99,
        "text": story[:700],
        "long": story + bytes(rng.choices(range(256), k=3000)) + bytes(9000),
        "fasta": b">one 1\r\nACGTNNNNacgtACGT\r\nACGTTGCA\r\n\r\n"
        + (samples / "gene.fasta").read_bytes()[:900],
        "tokens": '﻿home,cart,pay\r\nhome,"a, b",NA,é\n\nhome, cart,\n'.encode() * 9,
        "numbers": (samples / "curve.csv").read_bytes() + b"\n7,NA\n8,+1.50e3\n",
        "list": b"".join(sorted(b"entry %d\n" % (n * n) for n in range(200))),
        "log": b"".join(
            b"day 1, %02d:00 %s\n" % (n, story[9 * n : 10 * n].replace(b"\n", b" "))
            for n in range(40)
        ),
        "records": b"abc" + b"".join((i * i * 7).to_bytes(4, "little") for i in range(300)),
        "code": b"\x48\x8d\x05\x10\0\0\0".join(calls) + b"\xe9\1\0\0\0" + rng.randbytes(150) * 3,
    }


def framed(message: bytes, data: bytes) -> bytes:
    return (
        Header.following(None, len(data), True, len(message), zlib.crc32(data)).tobytes() + message
    )


def mix_in_strands(data: bytes) -> bytes:
    """The encoder uses strands and guesses only on input that is too long for a fixture."""
    stages, symbols = read_as(as_array(data), [BYTES])
    found = hypothesise(stages, symbols, CODES["mix"])
    recipe, decisions = found.fit.model.parts
    tuning = replace(recipe.tuning, more_strands=2, guess_class=5)
    contexts = tuple(0x01010101 << shift for shift in range(8))  # Every feature.
    fit = Mix((replace(recipe, contexts=contexts, tuning=tuning), decisions)).price(symbols)
    out = BitWriter()
    replace(found, fit=fit).write(out)
    return framed(out.tobytes(), data)


def good(data: dict[str, bytes]) -> Iterator[tuple[str, str, bytes]]:
    """The name of an original, a label, and the file."""
    for code in (name for name, entry in CODES.items() if not entry.numeric):
        for name, view in (
            ("text", "bytes"),
            ("text", "bits"),
            ("constant", "bytes"),
            ("fasta", "fasta"),
            ("tokens", "tokens"),
        ):
            yield name, f"{code}-{view}", mdlzip.compress(data[name], code, view)
    yield "numbers", "poly", mdlzip.compress(data["numbers"], "poly")
    yield "records", "stride", mdlzip.compress(data["records"], symbols="stride")
    for name in ("list", "log"):
        yield name, "prefixes", mdlzip.compress(data[name], symbols="prefixes")
    yield "code", "x86-repeats", mdlzip.compress(data["code"], symbols="x86+repeats")
    for code in ("sorted", "tree", "mml"):
        yield "long", code, mdlzip.compress(data["long"], code, "bytes")
    yield "text", "mix-strands", mix_in_strands(data["text"])
    yield "empty", "default", mdlzip.compress(b"")
    yield "text", "blocks", mdlzip.compress(data["text"], block_size=256)
    yield "text", "streams", mdlzip.compress(data["text"][:99]) + mdlzip.compress(data["text"][99:])


def refused(text: bytes) -> Iterator[tuple[str, bytes]]:
    whole = mdlzip.compress(text, "markov")
    yield "bad-truncated", whole[:-1]
    yield "bad-stray-byte", whole + b"\0"
    yield "bad-checksum", framed(mdlzip.compress(text, raw=True), text[::-1])
    yield "bad-length", framed(mdlzip.compress(text, raw=True), text[1:])
    for name, entry in CODES.items():
        data, view = (b"1\n4\n9\n17\n", "numbers") if entry.numeric else (text, "bytes")
        yield (
            f"bad-{name}-cut-message",
            framed(mdlzip.compress(data, name, view, raw=True)[:-2], data),
        )
    yield "unsupported-not-ours", zlib.compress(text)
    yield "unsupported-version", MAGIC + b"\xff" + whole[len(MAGIC) + 1 :]
    yield "unsupported-view", framed(b"\xf0\x80", b"")
    yield "unsupported-code", framed(b"\x0f\x80", b"")


def main() -> None:
    FOLDER.mkdir(exist_ok=True)

    def freeze(name: str, content: bytes) -> bytes:
        if not (FOLDER / name).exists():
            (FOLDER / name).write_bytes(content)
        return (FOLDER / name).read_bytes()

    data = {name: freeze(f"{name}.original", content) for name, content in originals().items()}
    for name, label, blob in good(data):
        freeze(f"good-{name}-{label}.mdlz", blob)
    for name, blob in refused(data["text"]):
        freeze(f"{name}.mdlz", blob)


if __name__ == "__main__":
    main()
