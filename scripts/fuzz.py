"""Look for input that makes mdlzip crash, hang, use too much memory or give wrong bytes.

    python scripts/fuzz.py decoder --seconds 1200    atheris on the decoder, with the JIT off
    python scripts/fuzz.py views --seconds 100       atheris on each view's split and join
    python scripts/fuzz.py split --runs 100000       the same on seeded mutations, with the JIT on
    python scripts/fuzz.py mutate --runs 1000000     seeded mutations, with the JIT on

Every code and view in the registry takes part. The input that fails is left in the current folder,
and `replay FILE` runs it again. To catch a kernel that reads out of bounds, run `mutate` or `split`
with NUMBA_BOUNDSCHECK=1.
"""

import faulthandler
import os
import random
import resource
import struct
import sys
import time
import warnings
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from importlib import import_module
from io import BytesIO
from itertools import accumulate
from math import nan
from pathlib import Path

import click
import numpy as np
from bitarray import bitarray

import mdlzip
from mdlzip.errors import DamagedError, MdlzipError, ModelError, TooLargeError, UnsuitableError
from mdlzip.limits import max_layout_bytes
from mdlzip.registry import CODES, FILTERS, SPLITTERS, TRANSFORMS, VIEWS

# The rest of mdlzip is imported late, so that atheris can trace it with the JIT off.

MAX_SIZE = 1 << 14
MAX_MEMORY_BYTES = 4 << 30
HANG_SECONDS = 120  # Enough for a kernel that no earlier input has compiled.
SAMPLES = (
    b"",
    b"the cat sat on the mat, and the rat sat on the cat.\n" * 3,
    bytes(random.Random(0).choices(b"01", (9, 1), k=300)),
    b">one 1\nACGTNNNNacgtACGT\nACGTTGCA\n>two\r\nTTTTGATTACA",
    b'home,cart,pay\r\nhome,"a, b",home\n\nhome, cart\n' * 2,
    b"x,y\n" + b"".join(b"%d,%.2f\n" % (x, 3 - x * x / 7) for x in range(20)),
    b"1.5\n2.25\n-3\n4e2\n",
    b"".join(b"\xe8" + (900 - 5 * i).to_bytes(4, "little") for i in range(30)),
    b"".join(b"item %d\n" % n for n in range(90, 120)),
    random.Random(1).randbytes(100) * 4,
)


def structured_samples() -> Iterator[tuple[str, bytes]]:
    """For each splitter, inputs that reach its kinds of column and the plans of `network`."""
    rng = random.Random(2)
    heights = list(accumulate(rng.gauss(0, 2) for _ in range(400)))
    shops = rng.choices(range(9), k=len(heights))
    rows = [
        f"2024-02-{1 + i // 15:02},{'abcdefghi'[shop]},{'NS'[shop % 2]},{height:.2f},"
        f"{height + shop:.2f},{'NA' if i % 9 == 0 else 60 * (10**shop + i)}\n"
        for i, (shop, height) in enumerate(zip(shops, heights, strict=True))
    ]
    yield "columns", "".join(["day,shop,side,low,high,wait\n", *rows[:280]]).encode()
    yield "columns", "".join(rows[:40]).replace(",", ";").replace(".", ",").encode()
    for form in (
        "Feb {0:2} 0{1}:{0:02}:07.{2:03} from 192.0.2.{2} at 0x{2:04X} id 0x{3:x}\n",
        "Tue, 29 Feb 2000 {1}:{0:02} 2/{0}/2001 \1 {4:.7f}\n",
        '{{"a":{4:.1f},"b":[{1},"{0}"],"c":{{"d":{2}}}}}\n',
    ):
        cells = ((1 + i % 28, shops[i], i * 7 % 256, i**9, heights[i]) for i in range(40))
        yield "fields", "".join(form.format(*own) for own in cells).encode()
    decimals = [round(height, 2) for height in heights]
    yield "array", struct.pack("<400d", *(x if i % 11 else nan for i, x in enumerate(decimals)))
    yield "array", struct.pack(">400d", *struct.unpack("400f", struct.pack("400f", *decimals)))
    yield "array", struct.pack("<400f", *(heights[shop] for shop in shops))
    yield "array", b"".join(struct.pack("<hh", round(9 * x), round(900 - x)) for x in heights)
    image = (x + y if rng.random() < 0.95 else nan for y in range(12) for x in decimals[:90])
    yield "array", struct.pack("<1080f", *image)


def two_segments() -> tuple[bytes, bytes]:
    """The search cuts only blocks that are too long to fuzz."""
    from mdlzip.arrays import as_array
    from mdlzip.message import Branch, message_of
    from mdlzip.search.pricing import Scope, stage_for
    from mdlzip.search.selection import shortest

    entry, data = SPLITTERS["segments"], SAMPLES[1][:20] + SAMPLES[5] + SAMPLES[1][20:]
    hint = 0, 20, 1, len(SAMPLES[5]), 0, len(SAMPLES[1]) - 20
    split = entry.load().split(as_array(data), hint)
    chains = [], [SPLITTERS["columns"]]
    parts = tuple(shortest(p, Scope(), c) for p, c in zip(split.parts, chains, strict=True))
    tree = Branch((stage_for(entry, split.side),), parts, (), split.parts)
    return message_of(tree).tobytes(), data


def tree_seeds() -> Iterator[tuple[bytes, bytes]]:
    yield two_segments()
    for symbols, data in structured_samples():
        for code in (None, "best"):
            yield mdlzip.compress(data, code, symbols, raw=True), data


def choices() -> Iterator[dict[str, str]]:
    """Each code on each view, and each filter alone and with the others."""
    for code in CODES.values():
        for view in VIEWS.values():
            if view.gives in code.takes:
                yield {"code": code.name, "symbols": view.name}
    for symbols in (*FILTERS, "+".join(list(FILTERS)[:3])):
        yield {"code": "stored", "symbols": symbols}
    for symbols in SPLITTERS:
        yield {"symbols": symbols}


def seeds(most_modelled_bytes: int | None = None) -> Iterator[tuple[bytes, bytes]]:
    """Bare messages, each with its original."""
    for choice in choices():
        for sample in SAMPLES:
            data = (
                sample if choice.get("code", "stored") == "stored" else sample[:most_modelled_bytes]
            )
            with suppress(UnsuitableError):
                yield mdlzip.compress(data, raw=True, **choice), data


def decoder_corpus() -> list[bytes]:
    """Short inputs, since some codes are very slow with the JIT off."""
    joined_streams = mdlzip.compress(SAMPLES[1], "stored", block_size=60) * 2
    return [joined_streams, *(message for message, _ in (*seeds(32), *tree_seeds()))]


def decode(blob: bytes, raw: bool = False) -> tuple[bytes, int] | None:
    """The bytes and the length of their messages in bits, or None for a proper refusal."""
    from mdlzip.container.decoder import decode_file
    from mdlzip.container.description import describe_block

    try:
        blocks = list(decode_file(BytesIO(blob), raw, MAX_SIZE, threads=1))
    except MemoryError:
        raise
    except MdlzipError:
        return None
    for block in blocks:
        describe_block(block)
    data = b"".join(block.data for block in blocks)
    assert len(data) <= MAX_SIZE
    return data, sum(field.bits for block in blocks for field in block.decoded.fields)


def frame(message: bytes, data: bytes) -> bytes:
    from mdlzip.container.frames import Header

    header = Header.following(None, len(data), True, len(message), zlib.crc32(data))
    return header.tobytes() + message


def check_decoder(blob: bytes) -> bytes | None:
    """Decode a file or a bare message. None for a proper refusal."""
    from mdlzip.container.frames import MAGIC
    from mdlzip.container.recovery import Recovery

    if blob.startswith(MAGIC):
        result, saved, recovery = decode(blob), None, Recovery(BytesIO(blob), MAX_SIZE)
        with suppress(DamagedError, ModelError, TooLargeError):
            saved = b"".join(recovery)
        assert result is None or (saved == result[0] and not recovery.faults)
    elif result := decode(blob, raw=True):
        # The hostile message again, under a valid checksum and so with its own size as the limit.
        data, message_bits = result
        message = bitarray(buffer=blob)[:message_bits].tobytes()
        assert decode(frame(message, data)) in (result, None)
    return result[0] if result else None


def check_views(data: bytes) -> None:
    """Every view and filter either declines the bytes or restores them. No splitter declines."""
    from mdlzip.arrays import as_array
    from mdlzip.coding.siblings import Siblings

    for splitter in (entry.load() for entry in SPLITTERS.values()):
        for hint in (None, *splitter.proposals(as_array(data))):
            split = splitter.split(as_array(data), hint)
            assert sum(map(len, split.parts)) <= max_layout_bytes(len(data))
            joiner = splitter(split.side, split.parts)
            siblings = Siblings(joiner.columns)
            siblings.values.update(split.values)
            assert all(siblings.length(i) == len(split.values[i]) > 0 for i in siblings.sent)
            assert joiner.join(siblings, len(data)).tobytes() == data, splitter

    for entry in (*VIEWS.values(), *FILTERS.values()):
        view, array = entry.load(), as_array(data)
        if entry.name in FILTERS:
            splits = [view.split(array, settings) for settings in view.proposals(array)]
        else:
            view.suits(array)
            try:
                symbols, side = view.split(array)
            except UnsuitableError:
                continue
            shape = view.shape(symbols.shape.n, side)
            assert (shape.m, list(shape.ends)) == (symbols.shape.m, list(symbols.shape.ends))
            splits = [(symbols.values, side)]
        for values, side in splits:
            assert all(len(string) <= max_layout_bytes(len(data)) for string in side.layout)
            assert view.join(values, side, len(data)).tobytes() == data, entry.name


def check_splitters(data: bytes) -> None:
    """The bytes come back through each splitter that has columns, within the tightest limit."""
    for name in (name for name, entry in SPLITTERS.items() if entry.gives):
        blob = mdlzip.compress(data, symbols=name)
        assert mdlzip.decompress(blob, max_size=len(data)) == data, name


def mutated(blob: bytes, other: bytes, rng: random.Random) -> bytes:
    """A few changes, in bits because fields are not aligned, and mostly early, in the model."""
    bits, donor = (f"{int.from_bytes(b):0{8 * len(b)}b}" for b in (blob, other))
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        at, span = int(len(bits) * rng.random() ** 2), rng.choice((1, 1, 2, 8, 32))
        noise = f"{rng.getrandbits(span):0{span}b}"
        edits = (
            (1, "1" if bits[at : at + 1] == "0" else "0"),
            (span, noise),
            (span, rng.choice("01") * span),
            (0, noise),
            (span, ""),
            (len(bits), donor[rng.randrange(len(donor)) :]),
        )
        dropped, added = rng.choice(edits)
        bits = bits[:at] + added + bits[at + dropped :]
    bits += "0" * (-len(bits) % 8)
    return int(bits or "0", 2).to_bytes(len(bits) // 8)


def edited(data: bytes, other: bytes, rng: random.Random) -> bytes:
    """A few changes of whole bytes, some of them throughout, so that they reach a whole column."""
    for _ in range(rng.choice((1, 2, 4, 8))):
        at, start, span = (
            rng.randrange(len(data) + 1),
            rng.randrange(len(other) + 1),
            rng.randrange(9),
        )
        marks = bytes(rng.choices(b'0019-.,:/ "\n\0\x7f\x80\xff', k=span))
        added = rng.choice(
            (marks, marks[:1] * 20, other[start : start + span], rng.randbytes(span))
        )
        if rng.random() < 0.3:
            data = data.replace(data[at : at + rng.randint(1, 3)] or b"0", added)
        else:
            data = data[:at] + added + data[at + rng.choice((0, 1, span, span, len(data))) :]
        data = data[:MAX_SIZE]
    return data


def wild_columns(rng: random.Random) -> bytes:
    """An array or a table whose numbers are of any size, and often overflow."""
    draw, n = np.random.default_rng(rng.getrandbits(32)), rng.choice((30, 300, 1000, 3000, 20_000))
    columns = np.zeros((n, rng.randint(1, 5)), np.int64)
    for column in columns.T:
        size = 1 << rng.randint(1, 62)
        kinds = (
            draw.integers(-size, size, n),
            draw.integers(-size, size, n).cumsum(),
            draw.choice([-(2**63), 2**63 - 1, 0, 1, size], n),
            np.resize(draw.integers(0, size, rng.randint(1, 300)), n),
            draw.zipf(1.3, n),
            draw.integers(0, rng.randint(1, 300), n) * rng.choice((1, size)),
            columns.sum(axis=1) * rng.choice((1, -1, size)) + draw.integers(0, 2, n),
            (draw.random(n) < 0.01) * draw.integers(-size, size, n),
        )
        column[:] = rng.choice(kinds)
    dtype = rng.choice(("i8", "u1", "i2", ">u4", "f4", "f8", ">f8", "digits", "digits", "labels"))
    if dtype in ("digits", "labels"):
        text = "".join(",".join(map(str, row)) + "\n" for row in columns.tolist()).encode()
        letters = bytes.maketrans(b"0123456789", b"ghijklmnop")
        return text.translate(letters if dtype == "labels" else None)
    return (columns / 10 ** rng.randrange(9) if "f" in dtype else columns).astype(dtype).tobytes()


def view_corpus() -> list[bytes]:
    return [*SAMPLES, *(data for _, data in structured_samples())]


@click.group(help=__doc__.replace("\n\n    ", "\n\n\b\n    "))
def main() -> None:
    faulthandler.enable()


@main.command()
@click.option("--runs", type=int, default=1_000_000, show_default=True)
@click.option("--seconds", type=float, default=float("inf"))
@click.option("--seed", type=int, default=0)
@click.option("--trees", is_flag=True, help="Only messages with splitters.")
def mutate(runs: int, seconds: float, seed: int, trees: bool) -> None:
    """Damage messages and files at random."""
    from mdlzip.container.frames import MAGIC

    rng, pool = random.Random(seed), [*tree_seeds(), *(() if trees else seeds())]
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    deadline, done, accepted = time.monotonic() + seconds, 0, 0
    suspect = Path(f"crash-mutate-{seed}")
    with suspect.open("wb", buffering=0) as record:
        while done < runs and time.monotonic() < deadline:
            if done % 100 == 0:
                faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            (message, data), (other, _) = rng.choices(pool, k=2)
            framed = rng.random() < 0.1
            blob = mutated(frame(message, data) if framed else message, other, rng)
            # Beforehand, since a crash in a kernel ends the process.
            record.truncate(os.pwrite(record.fileno(), blob, 0))
            decoded = check_decoder(blob)
            assert decoded in (data, None) or not (framed and blob.startswith(MAGIC)), "wrong bytes"
            accepted += decoded is not None
            done += 1
    faulthandler.cancel_dump_traceback_later()
    suspect.unlink()
    click.echo(f"{done:,} mutations of {len(pool):,} messages: {accepted:,} decoded, no fault")


@main.command()
@click.option("--runs", type=int, default=100_000, show_default=True)
@click.option("--seconds", type=float, default=float("inf"))
@click.option("--seed", type=int, default=0)
def split(runs: int, seconds: float, seed: int) -> None:
    """Change inputs at random, split them, and code them as each splitter reads them."""
    rng, pool, suspect = random.Random(seed), view_corpus(), Path(f"crash-split-{seed}")
    deadline, done = time.monotonic() + seconds, 0
    while done < runs and time.monotonic() < deadline:
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        data = wild_columns(rng) if done % 2 else edited(*rng.choices(pool, k=2), rng)
        suspect.write_bytes(data)
        check_views(data)
        check_splitters(data)
        done += 1
    faulthandler.cancel_dump_traceback_later()
    suspect.unlink()
    click.echo(f"{done:,} inputs, no fault")


@main.command()
@click.option("--seconds", type=int, default=1200, show_default=True)
def decoder(seconds: int) -> None:
    """Run atheris on the decoder."""
    run_atheris(check_decoder, decoder_corpus, seconds)


@main.command()
@click.option("--seconds", type=int, default=1200, show_default=True)
def views(seconds: int) -> None:
    """Run atheris on the views."""
    run_atheris(check_views, view_corpus, seconds)


@main.command()
@click.argument("file", type=click.File("rb"))
def replay(file: BytesIO) -> None:
    """Give one input to every check."""
    check_decoder(data := file.read())
    check_views(data)
    check_splitters(data)


def run_atheris(
    check: Callable[[bytes], object], corpus: Callable[[], list[bytes]], seconds: int
) -> None:
    import atheris

    # Another process makes the corpus, so that this one has yet to load numba or any kernel.
    with ProcessPoolExecutor(1) as pool:
        blobs = pool.submit(corpus).result()
    os.environ["NUMBA_DISABLE_JIT"] = "1"
    warnings.filterwarnings("ignore", "overflow", RuntimeWarning)  # Hashes wrap on purpose.
    with atheris.instrument_imports(include=["mdlzip"]):
        for module in ("api", "container.recovery"):
            import_module(f"mdlzip.{module}")
        for entry in (*CODES.values(), *TRANSFORMS.values()):
            entry.load()
    folder = Path("build", "fuzz", check.__name__)  # What one run finds, the next starts from.
    folder.mkdir(parents=True, exist_ok=True)
    for number, blob in enumerate(blobs):
        (folder / str(number)).write_bytes(blob)
    limits = [f"-max_total_time={seconds}", f"-timeout={HANG_SECONDS}", "-max_len=2048"]
    atheris.Setup([sys.argv[0], str(folder), *limits], check)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
