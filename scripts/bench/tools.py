"""The compressors that are measured, behind one interface, and how one is measured."""

import ctypes
import gc
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import mdlzip

MB = 1e6

Table = Iterator[list[str]]  # Rows of cells, the heading first.


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int  # Above what the process held before.


@dataclass(frozen=True)
class Result:
    size_bytes: int
    compress: Cost
    decompress: Cost


def cost_of(job: Callable[[], object], seconds: float = 2.0) -> Cost:
    """The fastest of the runs that fit in `seconds`, after one that warms up and gives the peak."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # Or memory that earlier jobs freed would count as held.
    Path("/proc/self/clear_refs").write_text("5")  # Linux: start the peak afresh.
    before, first = _status_bytes("VmRSS"), _timed(job)
    peak_bytes = _status_bytes("VmHWM") - before
    return Cost(_fastest(partial(_timed, job), first, seconds), peak_bytes)


def _timed(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def _fastest(run: Callable[[], float], first: float, seconds: float) -> float:
    times = [first]
    while sum(times) < seconds and len(times) < 200:
        times.append(run())
    return min(times)


def _status_bytes(name: str) -> int:
    return 1024 * int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


@dataclass(frozen=True)
class Library:
    """Timed in this process, once its code is loaded."""

    compress: Callable[[bytes], bytes]
    decompress: Callable[[bytes], bytes]

    def size(self, data: bytes) -> int:
        return len(self.compress(data))

    def measure(self, data: bytes, seconds: float = 2.0) -> Result:
        blob = self.compress(data)
        if self.decompress(blob) != data:
            raise SystemExit("a round trip failed")
        jobs = partial(self.compress, data), partial(self.decompress, blob)
        return Result(len(blob), *(cost_of(job, seconds) for job in jobs))


@dataclass(frozen=True)
class Program:
    """Timed as a command, from the file `in` to `in.z` and on to `out`."""

    compress: str
    decompress: str

    def size(self, data: bytes) -> int:
        return self.measure(data, seconds=0, both_ways=False).size_bytes

    def measure(self, data: bytes, seconds: float = 2.0, both_ways: bool = True) -> Result:
        with TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "in").write_bytes(data)
            forward = back = command_cost(self.compress, folder, "in.z", seconds)
            if both_ways:
                back = command_cost(self.decompress, folder, "out", seconds)
                if (folder / "out").read_bytes() != data:
                    raise SystemExit(f"a round trip failed: {self.compress}")
            return Result((folder / "in.z").stat().st_size, forward, back)


def command_cost(command: str, folder: Path, output: str = "out", seconds: float = 2.0) -> Cost:
    """GNU time gives the peak, since a child of this process would inherit ours."""

    def run() -> float:
        (folder / output).unlink(missing_ok=True)
        timed = ["time", "-f", "%M", "-o", "peak", "sh", "-c", command]
        return _timed(lambda: subprocess.run(timed, cwd=folder, check=True, capture_output=True))

    fastest = _fastest(run, run(), seconds)
    return Cost(fastest, 1024 * int((folder / "peak").read_text()))


def ours(threads: int = 1, raw: bool = False, model: object = None, **choice: object) -> Library:
    both = {"threads": threads, "raw": raw, "model": model}
    return Library(partial(mdlzip.compress, **both, **choice), partial(mdlzip.decompress, **both))


def peers() -> dict[str, Library | Program]:
    """Those that are installed, each on one thread."""
    found: dict[str, Library | Program] = {}
    for name in ("gzip -9", "bzip2 -9", "xz -9", "zstd -19", "bzip3"):
        tool = name.split()[0]
        one = {"xz": "-T1", "zstd": "--single-thread"}.get(tool, "")
        if shutil.which(tool):
            found[name] = Program(f"{name} {one} -c <in >in.z", f"{tool} -dc <in.z >out")
    if find_spec("pyppmd"):
        import pyppmd

        options = {"max_order": 6, "mem_size": 192 << 20}
        found["pyppmd"] = Library(
            partial(pyppmd.compress, **options), partial(pyppmd.decompress, **options)
        )
    if shutil.which("zpaq"):
        found["zpaq -m5"] = Program("zpaq a in.z in -m5 -t1", "zpaq x in.z in -to out -t1")
    return found
