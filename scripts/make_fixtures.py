"""Add to tests/fixtures/ the frozen files that are missing. It never changes one that exists.

Every later release must read each good- file as its .original, and refuse the others. Bad- files
are damaged, and unsupported- ones are not ours or come from a later version. A shared- file is good
with the .model that its name ends in.
"""

import random
import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import accumulate
from pathlib import Path

import mdlzip
from mdlzip.arrays import as_array
from mdlzip.codes.mix import Mix
from mdlzip.coding.bits import BitWriter
from mdlzip.container.frames import MAGIC, Header
from mdlzip.registry import BYTES, CODES, SPLITTERS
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


def sales(rng: random.Random) -> list[tuple[object, ...]]:
    """Columns that depend on each other, with every kind of numeral."""
    rows, time, balances = [], datetime(2024, 2, 29, 20), [0] * 12
    for i in range(420):
        time += timedelta(seconds=rng.randrange(1500), milliseconds=rng.randrange(1000))
        shop, net, tax = rng.randrange(12), rng.randrange(-900, 9000), rng.randrange(500)
        balances[shop] += 10**6 * shop * (balances[shop] == 0) + rng.randrange(9)
        rows.append(
            (
                time.isoformat(" ", "milliseconds"),
                f"{time:%H%M}",
                "shop " + "ABCDEFGHIJKL"[shop],
                "NESW"[shop * 7 % 11 % 4],
                *(f"{cents / 100:.2f}" for cents in (net, tax, net + tax)),
                "NA" if i % 17 == 0 else 60 * rng.randrange(99),
                balances[shop],
                f"0x{shop * 4099 + i:06X}",
            )
        )
    return rows


def structured_originals() -> dict[str, bytes]:
    rng, story = random.Random(1), (ROOT / "corpora" / "story.txt").read_bytes()
    rows = sales(rng)
    table = "".join(",".join(map(str, row)) + "\r\n" for row in rows)
    stamps = "%a %b %e %H:%M:%S %Y", "%-m/%-d/%Y %-H:%M", "%d/%b/%Y:%H:%M:%S"
    server = "".join(
        f"{datetime.fromisoformat(row[0]).strftime(stamps[i % 3])} {row[2]} from "
        f"192.0.2.{rng.randrange(256)} \x01\x02 id 0x{rng.getrandbits(64):016x} took {row[5]}\n"
        for i, row in enumerate(rows[:90])
    )
    heights = [round(sum(rng.gauss(0, 1) for _ in range(9)) + i / 7, 2) for i in range(900)]
    gappy = [float("nan") if rng.random() < 0.05 else height for height in heights]
    ridge, levels = [rng.gauss(0, 90) for _ in range(90)], [rng.random() for _ in range(20)]
    image = [round(x + y + rng.random(), 1) for y in range(20) for x in ridge]
    singles = struct.unpack("900f", struct.pack("900f", *heights))
    bursts = [round(rng.gauss(0, (1, 9, 400)[i // 70 % 3])) for i in range(3000)]
    genome = "".join(rng.choices("ACGT", k=3000))
    turned = genome[::-1].translate(str.maketrans("ACGT", "TGCA"))
    return {
        "table": f'Sales\r\n{table}"a, b",ragged\r\n{table[:30]}'.encode(),
        "commas": table[:6000].replace(",", ";").replace(".", ",").encode(),
        "json": "".join(
            f'{{"shop":"{row[2]}","sums":[{row[4]},{row[5]}],"at":{{"wait":"{row[7]}"}}}}\n'
            for row in rows[:120]
        ).encode(),
        "server": server.encode(),
        "decimals": b"head" + struct.pack("<900d", *gappy) + b"end",
        "singles": struct.pack(">900d", *singles),
        "printed": b"".join(b"%d,%.7f\n" % pair for pair in enumerate(singles[:400])),
        "image": struct.pack(
            "<1800f", *(x if rng.random() < 0.97 else float("inf") for x in image)
        ),
        "levels": struct.pack("<900d", *rng.choices(levels, k=900)),
        "stereo": b"".join(struct.pack("<hh", round(9 * h), round(-30 * h)) for h in heights),
        "archive": story[:20_000] + table.encode() + bytes(rng.choices(b"\0\0\1\2\377", k=30_000)),
        "bytes": bytes(range(256)) + story[:3000] + bytes(range(256)),
        "genome": (genome + turned[:900] + "A" + turned[901:] + genome[500:2000]).encode(),
        "season": b"".join(
            b"%.1f\n" % (ridge[i % 12] + 900 * (i > 140) + height)
            for i, height in enumerate(heights[:240])
        ),
        "counts": b"".join(
            b"%d\n" % sum(rng.choices((0, 1), k=(4, 60)[i // 25 % 2])) for i in range(200)
        ),
        "regimes": bytes(rng.choice((b"aaab", b"abcd", b"dddc")[i // 90 % 3]) for i in range(900)),
        "bursts": struct.pack("<3000i", *accumulate(bursts)),
        "sentence": story[700:760],
        "noise": rng.randbytes(60),
        "curve": (ROOT / "corpora" / "curve.csv").read_bytes(),
        "panel": b"".join(
            b",".join([b"home", *rng.choices([b"cart", b"pay", b"home"], (6, 2, 1), k=3)]) + b"\n"
            for _ in range(80)
        ),
        "reprinted": struct.pack("<900d", *(round(x, 7) for x in singles[:898]), 0.0, -0.0),
        "arrivals": b"".join(
            b"%d\n" % sum(rng.choices((0, 1), (99, 1), k=(200, 3000)[i // 25 % 2]))
            for i in range(300)
        ),
        "classes": b"size,kind,weight\n"
        + b"".join(
            b"%.1f,%s,%d\n" % (rng.gauss(9 * c, 1), rng.choice([b"a", b"bc"[c:]]), rng.gauss(0, 50))
            for c in rng.choices((0, 1), k=300)
        ),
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
    for code in (name for name, entry in CODES.items() if "numbers" in entry.takes):
        for name in ("season", "counts"):
            yield name, code, mdlzip.compress(data[name], code, "numbers")
    for code in (name for name, entry in CODES.items() if entry.on_request and not entry.numeric):
        yield "regimes", code, mdlzip.compress(data["regimes"], code, "bytes")
    yield "arrivals", "hmm", mdlzip.compress(data["arrivals"], "hmm", "numbers")
    yield "classes", "mixture", mdlzip.compress(data["classes"], "mixture", "columns")
    yield "records", "stride", mdlzip.compress(data["records"], symbols="stride")
    for name in ("list", "log"):
        yield name, "prefixes", mdlzip.compress(data[name], symbols="prefixes")
    yield "code", "x86-repeats", mdlzip.compress(data["code"], symbols="x86+repeats")
    for code in ("sorted", "tree", "mml"):
        yield "long", code, mdlzip.compress(data["long"], code, "bytes")
    for name in ("text", "bytes"):
        yield name, "words", mdlzip.compress(data[name], symbols="words")
    yield "long", "copies", mdlzip.compress(data["long"], "copies", "bytes")
    yield "genome", "aligned", mdlzip.compress(data["genome"], "aligned", "bytes")
    for code in ("markov", "mml", "tree", "kt", "ctw"):
        yield "panel", f"{code}-starts", mdlzip.compress(data["panel"], code, "tokens")
    whole = mdlzip.compress(data["text"])
    yield "text", "padded", whole + bytes(8)
    yield "text", "padded-to-512", whole + bytes(-len(whole) % 512)
    yield "text", "mix-strands", mix_in_strands(data["text"])
    yield "empty", "default", mdlzip.compress(b"")
    yield "text", "blocks", mdlzip.compress(data["text"], block_size=256)
    yield "text", "streams", mdlzip.compress(data["text"][:99]) + mdlzip.compress(data["text"][99:])


def good_trees(data: dict[str, bytes]) -> Iterator[tuple[str, str, bytes]]:
    arrays = "decimals", "singles", "reprinted", "image", "levels", "stereo", "bursts", "records"
    for splitter, names in (
        ("columns", ("table", "commas", "printed", "empty")),
        ("fields", ("json", "server")),
        ("array", arrays),
        ("segments", ("archive",)),
    ):
        for name in names:
            yield name, splitter, mdlzip.compress(data[name], symbols=splitter)
    yield "commas", "columns-best", mdlzip.compress(data["commas"], "best", "columns")


def models(data: dict[str, bytes]) -> Iterator[tuple[str, bytes, list[str]]]:
    """A label, a model's file, and the originals that it is to code: one in each of its forms."""
    trained = mdlzip.train(data["bytes"][256:-256].splitlines())
    yield "trained", trained.tobytes(), ["sentence", "noise", "long"]
    yield "chain", mdlzip.fit(data["panel"], symbols="tokens").tobytes(), ["panel", "tokens"]
    curve = mdlzip.fit(data["curve"], code="poly")
    yield "curve", curve.tobytes(), ["curve", "sentence"]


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
    for name in SPLITTERS:
        message = mdlzip.compress(text, symbols=name, raw=True)
        yield f"bad-{name}-cut-message", framed(message[:-2], text)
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

    contents = originals() | structured_originals()
    data = {name: freeze(f"{name}.original", content) for name, content in contents.items()}
    for name, label, blob in (*good(data), *good_trees(data)):
        freeze(f"good-{name}-{label}.mdlz", blob)
    for label, content, names in models(data):
        freeze(f"{label}.model", content)
        model = mdlzip.load_model(FOLDER / f"{label}.model")
        for name in names:
            freeze(f"shared-{name}-{label}.mdlz", mdlzip.compress(data[name], model=model))
    for name, blob in refused(data["text"]):
        freeze(f"{name}.mdlz", blob)


if __name__ == "__main__":
    main()
