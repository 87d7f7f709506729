"""Compiling kernels before they are needed, by coding sample inputs on all cores."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mdlzip.container.settings import thread_count
from mdlzip.errors import MdlzipError
from mdlzip.kernels import store
from mdlzip.precompile.samples import SAMPLES
from mdlzip.workers import python_running

# A worker waits whenever another is compiling the kernel that it needs next.
_WORKERS_PER_CORE = 2


def compile_everything() -> tuple[int, Path]:
    """Compile for every code and the analysis. Gives the number of kernels, and their folder."""
    shelf = store.installation_shelf()
    return _fill(shelf, "everything"), shelf.folder


def compile_default(folder: Path) -> int:
    """Fill `folder` with what a wheel holds: all that the default compressor and decoder need."""
    return _fill(store.new_wheel_shelf(folder), "default")


def _fill(shelf: store.Shelf, scope: str) -> int:
    names = list(SAMPLES)
    workers = min(len(names), _WORKERS_PER_CORE * thread_count(None))
    command = [*python_running(__name__), scope, str(shelf.folder), shelf.target]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "0"}

    def work(first: int) -> list[str]:
        worker = subprocess.run(
            [*command, *names[first::workers]], capture_output=True, text=True, env=environment
        )
        if worker.returncode:
            raise MdlzipError(f"compiling failed, with status {worker.returncode}: {worker.stderr}")
        return worker.stdout.split()

    with ThreadPoolExecutor(workers) as pool:
        return len({name for saved in pool.map(work, range(workers)) for name in saved})
