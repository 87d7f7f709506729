"""Where a file's output goes, and the refusals that keep existing files safe."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from mdlzip.cli.output import new_file
from mdlzip.cli.request import STANDARD, Request, regular_status
from mdlzip.errors import MdlzipError

SUFFIX = ".mdlz"


def output_path(request: Request, name: str, compressing: bool) -> Path | None:
    """None stands for standard output."""
    if request.output is not None:
        return None if request.output == STANDARD else Path(request.output)
    if request.stdout or name == STANDARD:
        return None
    path = Path(name)
    path.stat()  # Report a missing file as missing.
    if path.is_dir():
        raise MdlzipError("is a directory: pack it with tar -I mdlzip")
    if not path.is_file():
        raise MdlzipError("is not a regular file: use -c or -o")
    if compressing:
        if path.suffix == SUFFIX and not request.force:
            raise MdlzipError(f"already ends in {SUFFIX}: use -f to compress it again")
        return Path(name + SUFFIX)
    if path.suffix != SUFFIX:
        raise MdlzipError(f"does not end in {SUFFIX}: use -c or -o to name the output")
    return path.with_suffix("")


def is_device(request: Request, path: Path) -> bool:
    """Whether -o named a device or a pipe, which is written to and never replaced."""
    return request.output is not None and path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def open_output(
    request: Request, name: str, source: IO[bytes], path: Path | None, sync: bool
) -> Iterator[IO[bytes]]:
    source_status = regular_status(source)
    if path is None:
        if sys.stdout is None:
            raise MdlzipError("standard output is closed")
        _refuse_same(source_status, regular_status(sys.stdout.buffer))
        try:
            yield sys.stdout.buffer
        finally:
            sys.stdout.buffer.flush()
    elif is_device(request, path):
        if path.is_block_device() and not request.force:
            raise MdlzipError(f"{path} is a disk: use -f to overwrite it")
        with path.open("wb") as device:
            yield device
    else:
        with suppress(OSError):  # Nothing is there yet.
            _refuse_same(source_status, path.stat())
        if request.output is not None and request.force and path.is_symlink():
            path = Path(os.path.realpath(path))  # -o /dev/stdout must not replace that link.
        like = None if name == STANDARD else source_status
        with new_file(path, like, request.force, sync) as file:
            yield file


def _refuse_same(source: os.stat_result | None, output: os.stat_result | None) -> None:
    if source and output and os.path.samestat(source, output):
        raise MdlzipError("the output is the input")
