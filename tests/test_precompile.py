"""The samples that decide which kernels a wheel holds."""

import subprocess
import sys

import pytest
from sources import CORPORA, ROOT

from mdlzip import precompile
from mdlzip.errors import MdlzipError

# It needs a process of its own, since other tests load other kernels.
FIND_MISSING = """
import sys, pathlib, mdlzip
from mdlzip.kernels.dispatch import loaded
from mdlzip.precompile.samples import SAMPLES, exercise

for name in SAMPLES:
    exercise(name, everything=False)
known = set(loaded)
for path, size in zip(sys.argv[1::2], sys.argv[2::2]):
    mdlzip.decompress(mdlzip.compress(pathlib.Path(path).read_bytes()[: int(size)]))
    for name in loaded.keys() - known:
        print(f"{size} bytes of {path} need {loaded[name].call}")
    known.update(loaded)
"""


def test_the_samples_reach_every_kernel_that_the_default_needs():
    folders = [ROOT / "corpora", *CORPORA.glob("*/"), *CORPORA.parent.glob("structured/*/")]
    inputs = []
    for folder in folders:
        files = sorted(path for path in folder.iterdir() if path.is_file())
        inputs += [(path, size) for path in files for size in (300, 60_000)]
        inputs.append((max(files, key=lambda path: path.stat().st_size), 1 << 24))
    command = [sys.executable, "-c", FIND_MISSING, *(str(x) for pair in inputs for x in pair)]
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr or result.stdout


def test_workers_fill_a_wheel(tmp_path, monkeypatch):
    monkeypatch.setattr(precompile, "SAMPLES", ["one byte", "curve"])
    assert precompile.compile_default(tmp_path) == len(list(tmp_path.glob("*.kernel"))) > 10
    assert (tmp_path / "needs").read_text()


def test_a_failed_worker_fails_the_build(tmp_path, monkeypatch):
    monkeypatch.setattr(precompile, "SAMPLES", ["absent"])
    with pytest.raises(MdlzipError, match="absent"):
        precompile.compile_default(tmp_path)
