"""Each kind of data beside the peer that its users would otherwise choose."""

import io
import lzma
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import mdlzip
from bench.inputs import files_by_kind
from bench.tools import MB, Library, Program, Table, cost_of, ours, peers

_RECORD_BYTES = 500
_DICTIONARY_BYTES = (4096, 16384, 65536, 112640, 262144)


def _pcodec(npy: bytes) -> Library:
    """It is handed the array, typed and loaded, which mdlzip has to find in the bytes."""
    from pcodec import ChunkConfig, standalone

    array = np.load(io.BytesIO(npy)).ravel()
    array = array.astype(array.dtype.newbyteorder("="))
    array = array.view("i8") if array.dtype.kind in "mM" else array
    config = ChunkConfig(enable_8_bit=True)
    return Library(
        lambda _: standalone.simple_compress(array, config),
        lambda blob: npy if len(standalone.simple_decompress(blob)) == len(array) else b"",
    )


def _rival(path: Path, kind: str) -> tuple[str, Library | Program]:
    if path.suffix == ".npy":
        return "pcodec", _pcodec(path.read_bytes())
    if kind == "text":
        return "bzip3", peers()["bzip3"]
    return "xz -9", Library(partial(lzma.compress, preset=9), lzma.decompress)


def rivals(folder: Path) -> Table:
    """The default's size and speed as multiples of the rival's, then each kind's means."""
    yield ["file", "MB", "winner", "rival", "size", "compress", "decompress", "peak ÷ file"]
    for kind, paths in files_by_kind(folder).items():
        ratios = []
        for path in paths:
            data, (name, rival) = path.read_bytes(), _rival(path, kind)
            own, other = ours().measure(data, 0.5), rival.measure(data, 0.5)
            found = mdlzip.describe(mdlzip.compress(data))
            ratios.append(
                (
                    own.size_bytes / other.size_bytes,
                    other.compress.seconds / own.compress.seconds,
                    other.decompress.seconds / own.decompress.seconds,
                )
            )
            winner = found.symbols if found.code in (None, "network") else found.code
            about = path.name, f"{len(data) / MB:.2f}", str(winner), name
            yield [*about, *_ratios(*ratios[-1]), f"{own.compress.peak_bytes / len(data):.0f}"]
        means = _ratios(*map(geometric_mean, zip(*ratios, strict=True)))
        yield [f"**{kind}**", "", "", "", *(f"**{mean}**" for mean in means), ""]


def _ratios(size: float, compress: float, decompress: float) -> list[str]:
    return [f"{size:.3f}", f"{compress:.2f}×", f"{decompress:.2f}×"]


def records(folder: Path) -> Table:
    """Each log's lines one by one, with a model that its first half trained."""
    yield ["file", "size against zstd", "compress, time against lzma's", "decompress"]
    for path in files_by_kind(folder)["logs"]:
        lines = path.read_bytes().splitlines()[:6000]
        samples, rest = lines[: len(lines) // 2], lines[len(lines) // 2 :]
        tool = ours(raw=True, model=mdlzip.train(samples))
        size = sum(map(tool.size, rest)) / min(_zstd(samples, rest, n) for n in _DICTIONARY_BYTES)
        text = b"\n".join(rest)
        timed = [text[at : at + _RECORD_BYTES] for at in range(0, 50_000, _RECORD_BYTES)]
        jobs = (tool.compress, timed), (tool.decompress, list(map(tool.compress, timed)))
        times = (_seconds(*job) / _seconds(lzma.compress, timed) for job in jobs)
        yield [path.name, f"{size:.2f}", *(f"{time:.2f}×" for time in times)]


def _seconds(job: Callable[[bytes], bytes], items: Sequence[bytes]) -> float:
    return cost_of(lambda: list(map(job, items)), 0.3).seconds


def _zstd(samples: list[bytes], rest: list[bytes], dictionary_bytes: int) -> int:
    import zstandard

    dictionary = zstandard.train_dictionary(dictionary_bytes, samples, level=19, steps=4)
    compressor = zstandard.ZstdCompressor(
        19, dictionary, write_dict_id=False, write_content_size=False
    )
    return sum(len(compressor.compress(record)) for record in rest)
