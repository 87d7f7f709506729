"""The measurements. Each suite yields the rows of one table, the heading first."""

import io
import lzma
import re
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import mdlzip
from bench.findings import findings
from bench.inputs import awkward, files_by_kind, text_of, typed
from bench.rivals import records, rivals
from bench.tools import (
    MB,
    Cost,
    Library,
    Program,
    Result,
    Table,
    command_cost,
    cost_of,
    ours,
    peers,
)
from mdlzip.limits import DEFAULT_BLOCK_BYTES
from mdlzip.registry import CODES, TRANSFORMS, CodeEntry

COMMAND = f"{sys.executable} -m mdlzip"
SIZES = {"200 B": 200, "100 kB": 100_000, "10 MB": 10_000_000, "100 MB": 100_000_000}


def _speed(size_bytes: int, cost: Cost) -> str:
    speed = size_bytes / MB / cost.seconds
    return f"{speed:.3g}" if speed < 1000 else f"{speed:.0f}"


def _time(cost: Cost) -> str:
    return f"{cost.seconds * 1000:.3g} ms" if cost.seconds < 0.9995 else f"{cost.seconds:.3g} s"


def _megabytes(cost: Cost) -> str:
    return f"{cost.peak_bytes / MB:.0f}"


def _large_text(folder: Path) -> list[Path]:
    return [path for path in files_by_kind(folder)["text"] if path.stat().st_size >= 5 * MB]


def _takes_any_bytes(code: CodeEntry) -> bool:
    return not (code.numeric or code.on_request)


def sizes(folder: Path) -> Table:
    """Bytes for each file, then geometric means: against xz above 100 kB, and of tiny files."""
    tools = {"mdlzip": ours(), "mdlzip --best": ours(code="best"), **peers()}
    yield ["file", "kind", "bytes", *tools]
    groups: dict[tuple[str, str], list[list[float]]] = defaultdict(list)
    for kind, paths in files_by_kind(folder).items():
        for path in paths:
            data = path.read_bytes()
            row = {name: tool.size(data) for name, tool in tools.items()}
            yield [path.name, kind, *(f"{size:,}" for size in (len(data), *row.values()))]
            if len(data) > 100_000 and kind in ("text", "binary"):
                groups["above 100 kB, against xz", kind].append(
                    [s / row["xz -9"] for s in row.values()]
                )
            if len(data) < 16_000 and "pyppmd" in row:
                for name, code in (("mdlzip", None), ("mdlzip --best", "best")):
                    row[name] = ours(code=code, raw=True).size(data)
                groups["below 16 kB, ours raw, against pyppmd", "all"].append(
                    [s / row["pyppmd"] for s in row.values()]
                )
    for (label, kind), ratios in groups.items():
        means = (f"**{geometric_mean(column):.3f}**" for column in zip(*ratios, strict=True))
        yield [f"**{len(ratios)} files {label}**", kind, "", *means]


def _race(tools: dict[str, Library | Program], paths: list[Path]) -> Table:
    yield ["file", "tool", "bits a byte", "compress MB/s", "decompress MB/s", "peak MB, each way"]
    for path in paths:
        data = path.read_bytes()
        for name, tool in tools.items():
            result = tool.measure(data)
            costs = result.compress, result.decompress
            speeds = (_speed(len(data), cost) for cost in costs)
            peaks = ", ".join(map(_megabytes, costs))
            yield [path.name, name, f"{8 * result.size_bytes / len(data):.3f}", *speeds, peaks]


def speed(folder: Path) -> Table:
    """The default, `--best` and `markov` beside the peers, on the texts of 5 MB or more."""
    tools = {"mdlzip": ours(), "mdlzip --best": ours(code="best"), **peers()}
    tools |= {f"markov on {view}": ours(code="markov", symbols=view) for view in ("bytes", "bits")}
    yield from _race(tools, _large_text(folder))


def codes(folder: Path) -> Table:
    """Each code by name, order selection included, on the text and sequence nearest 4 MB."""
    names = [name for name, code in CODES.items() if _takes_any_bytes(code) and name != "nml"]
    tools: dict[str, Library | Program] = {n: ours(code=n, symbols="bytes") for n in names}
    tools |= {name: tool for name, tool in peers().items() if name in ("pyppmd", "zpaq -m5")}
    kinds = files_by_kind(folder)
    nearest = [
        min(kinds[kind], key=lambda path: abs(path.stat().st_size - 4 * MB))
        for kind in ("text", "sequence")
        if kind in kinds
    ]
    yield from _race(tools, nearest)


def every(folder: Path) -> Table:
    """Each code and view at each size, compressing and then decompressing."""
    text = text_of(folder, max(SIZES.values()))
    yield ["", *SIZES]
    choices: list[tuple[str, dict[str, str]]] = [("default", {}), ("best", {"code": "best"})]
    choices += [(name, {"code": name}) for name in CODES]
    choices += [(f"{name} view", {"symbols": name}) for name in TRANSFORMS]
    tools = {"lzma": Library(lzma.compress, lzma.decompress)} | {n: ours(**c) for n, c in choices}
    for name, tool in tools.items():
        row, seconds = [name], 0.0
        view = "numbers" if name in CODES and CODES[name].numeric else name.removesuffix(" view")
        for size in SIZES.values():
            if seconds > 1.5:  # The next size would take minutes.
                row.append("not run")
                continue
            data = typed(view, size) if view in ("fasta", "tokens", "numbers") else text[:size]
            try:
                result = tool.measure(data, seconds=0.3)
            except mdlzip.MdlzipError:
                row.append("refused")
                continue
            row.append(f"{_time(result.compress)}, {_time(result.decompress)}")
            seconds = result.compress.seconds
        yield row


def _through_file(data: bytes) -> bytes:
    with mdlzip.open(target := io.BytesIO(), "wb", threads=1) as file:
        file.write(data)
    return target.getvalue()


def _by_lines(blob: bytes) -> None:
    with mdlzip.open(io.BytesIO(blob), threads=1) as file:
        for _ in file:
            pass


def _incrementally(data: bytes) -> bytes:
    compressor = mdlzip.Compressor(threads=1)
    pieces = [compressor.compress(data[at : at + 65536]) for at in range(0, len(data), 65536)]
    return b"".join([*pieces, compressor.flush()])


def _undo_incrementally(blob: bytes) -> bytes:
    decompressor = mdlzip.Decompressor()
    return b"".join(
        decompressor.decompress(blob[i : i + 65536]) for i in range(0, len(blob), 65536)
    )


def interfaces(folder: Path) -> Table:
    """The default through each interface on one thread, compressing and then decompressing."""
    text, function = text_of(folder, max(SIZES.values())), ours()
    ways: dict[str, tuple[Callable[[bytes], object], Callable[[bytes], object]]] = {
        "function": (function.compress, function.decompress),
        "file object, read by lines": (_through_file, _by_lines),
        "incremental, 64 kB pieces": (_incrementally, _undo_incrementally),
    }
    if find_spec("numcodecs"):
        from mdlzip.adapters.numcodecs import Mdlzip

        ways["numcodecs"] = Mdlzip().encode, Mdlzip().decode
    blobs = {size: function.compress(text[:size]) for size in SIZES.values()}
    yield ["", *SIZES]
    for name, (forward, back) in ways.items():
        jobs = [
            (partial(forward, text[:size]), partial(back, blob)) for size, blob in blobs.items()
        ]
        yield [name, *(", ".join(_time(cost_of(job, 1)) for job in pair) for pair in jobs)]
    command = Program(f"{COMMAND} -T1 <in >in.z", f"{COMMAND} -T1 -d <in.z >out")
    results = [command.measure(text[:size]) for size in SIZES.values()]
    yield ["command", *(f"{_time(r.compress)}, {_time(r.decompress)}" for r in results)]


def analysis(folder: Path) -> Table:
    """`explain` and `fit` on DNA, and `verify`."""
    kinds = files_by_kind(folder)
    genome = max(kinds["sequence"], key=lambda path: path.stat().st_size)
    bases = re.sub(rb">.*|[^acgt]", b"", genome.read_bytes().lower())
    yield ["job", "time"]
    for size in (200, 100_000, len(bases)):
        for job in (mdlzip.explain, mdlzip.fit):
            job(bases[:size])  # Or a compilation could be the only run that is timed.
            cost = cost_of(partial(job, bases[:size]))
            yield [f"`{job.__name__}`, {size:,} bases", _time(cost)]
    depth = mdlzip.describe(mdlzip.compress(bases, "tree", "bytes"))["order"]
    tree = cost_of(lambda: mdlzip.compress(bases, "tree", "bytes", depth))
    yield [f"`tree` to depth {depth}, fitted and written", _time(tree)]
    if find_spec("vlmc"):
        import vlmc

        values = [list(bases.translate(bytes.maketrans(b"acgt", bytes(range(4)))))]
        peer = cost_of(lambda: vlmc.VLMC(4, max_depth=depth, method="bct").fit(values))
        yield [f"PyPI's `vlmc` to depth {depth}, fitted", _time(peer)]
    with TemporaryDirectory() as name:
        for command in (f"explain {genome.resolve()}", "verify"):
            cost = command_cost(f"{COMMAND} {command}", Path(name), seconds=30)
            yield [f"`mdlzip {command.replace(str(genome.resolve()), genome.name)}`", _time(cost)]


def scaling(folder: Path) -> Table:
    """Threads, awkward inputs, growth with size, and memory."""
    yield ["measure", "compress", "decompress"]
    text = text_of(folder, 4 * DEFAULT_BLOCK_BYTES)

    def ratios(name: str, above: Result, below: Result) -> list[str]:
        pairs = (above.compress, below.compress), (above.decompress, below.decompress)
        return [name, *(f"{a.seconds / b.seconds:.2f}×" for a, b in pairs)]

    one = ours().measure(text)
    yield ratios("two threads on 64 MiB, speed against one", one, ours(2).measure(text))
    for paths in files_by_kind(folder).values():
        path = min(paths, key=lambda path: abs(path.stat().st_size - SIZES["10 MB"]))
        results = (ours(threads).measure(path.read_bytes()) for threads in (1, 2))
        yield ratios(f"two threads on {path.name}, speed against one", *results)
    ten = ours().measure(text[: SIZES["10 MB"]])
    for name, data in awkward(SIZES["10 MB"]).items():
        yield ratios(f"{name}, time against 10 MB of text", ours().measure(data), ten)
    yield ratios("10 MB, time against 1 MB", ten, ours().measure(text[:1_000_000]))
    yield ratios("64 MiB, time against a tenth", one, ours().measure(text[: len(text) // 10]))

    with TemporaryDirectory() as name:
        (Path(name) / "text").write_bytes(text_of(folder, SIZES["100 MB"]))
        (Path(name) / "random").write_bytes(awkward(len(text))["random"])
        for label, source, options in (
            ("one byte", "echo", ""),
            ("100 MB of text", "cat text", ""),
            ("64 MiB of random bytes", "cat random", ""),
            ("100 MB, `markov`", "cat text", "--code markov"),
            ("1 GB, `markov`", "cat" + " text" * 10, "--code markov"),
        ):
            steps = (
                (f"{source} | {COMMAND} -T1 {options} >in.z", "in.z"),
                (f"{COMMAND} -T1 -d <in.z >/dev/null", "out"),
            )
            costs = [command_cost(line, Path(name), output, 0) for line, output in steps]
            yield [f"peak MB of the command, one thread, {label}", *map(_megabytes, costs)]


def many(folder: Path) -> Table:
    """The folder's first 1,000 files under 100 kB in one command, each to a file of its own."""
    paths = [p for p in sorted(folder.rglob("*")) if p.is_file() and p.stat().st_size < 100_000]
    yield [f"{len(paths[:1000]):,} files", "bytes", "compress", "decompress"]
    with TemporaryDirectory() as name:
        for number, path in enumerate(paths[:1000]):
            shutil.copyfile(path, Path(name) / f"{number}.in")
        for label, tool, suffix in (
            ("mdlzip", COMMAND, "mdlz"),
            ("mdlzip -T1", f"{COMMAND} -T1", "mdlz"),
            ("xz -9", "xz -9", "xz"),
            ("xz", "xz", "xz"),
            ("zstd -19", "zstd -19", "zst"),
        ):
            lines = f"rm -f *.{suffix}; {tool} -k *.in", f"rm *.in; {tool} -dk *.{suffix}"
            times = [_time(command_cost(line, Path(name), seconds=8)) for line in lines]
            size = sum(path.stat().st_size for path in Path(name).glob(f"*.{suffix}"))
            yield [label, f"{size:,}", *times]


def startup(folder: Path) -> Table:
    """The command on 100 kB of text, with a warm cache and with none."""
    yield ["command", "time"]
    with TemporaryDirectory() as name:
        (Path(name) / "in").write_bytes(text_of(folder, SIZES["100 kB"]))
        (Path(name) / "numbers").write_bytes(typed("numbers", SIZES["100 kB"]))
        cold = "NUMBA_CACHE_DIR=$(mktemp -d -p .)"
        for label, line, output in (
            ('`python -c "import numpy"`', f"{sys.executable} -c 'import numpy'", "out"),
            ("`mdlzip --help`", f"{COMMAND} --help", "out"),
            ("compress", f"{COMMAND} <in >in.z", "in.z"),
            ("decompress", f"{COMMAND} -d <in.z >out", "out"),
            ("compress, first run", f"{cold} {COMMAND} <in >in.z", "in.z"),
            ("decompress, first run", f"{cold} {COMMAND} -d <in.z >out", "out"),
            ("compress numbers, first run", f"{cold} {COMMAND} <numbers >out", "out"),
        ):
            yield [label, _time(command_cost(line, Path(name), output, 4))]


SUITES = {
    suite.__name__: suite
    for suite in (
        rivals,
        records,
        sizes,
        speed,
        codes,
        every,
        interfaces,
        analysis,
        findings,
        scaling,
        many,
        startup,
    )
}
