"""Where a file's output goes, and the refusals that keep existing files safe."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from mdlzip.cli.request import STANDARD, Request, regular_status
from mdlzip.errors import MdlzipError
from mdlzip.output.access import Access
from mdlzip.output.files import named_file, new_file


def output_path(request: Request, name: str, compressing: bool) -> Path | None:
    """None stands for standard output."""
    if request.output is not None:
        return None if request.output == STANDARD else Path(request.output)
    if request.stdout or name == STANDARD:
        return None
    path = Path(name)
    path.stat()  # Report a missing file as missing.
    if path.is_dir():
        raise MdlzipError("is a directory: use -r, or pack it with tar -I mdlzip")
    if not path.is_file():
        raise MdlzipError("is not a regular file: use -c or -o")
    suffix = request.suffix_of(name)
    if compressing:
        if suffix and not request.force:
            raise MdlzipError(f"already ends in {suffix}: use -f to compress it again")
        return Path(name + request.suffix)
    if not suffix:
        raise MdlzipError(f"does not end in {request.suffix}: use -c or -o to name the output")
    return Path(str(path).removesuffix(suffix))


@contextmanager
def open_output(
    request: Request, name: str, source: IO[bytes], path: Path | None, sync: bool
) -> Iterator[IO[bytes]]:
    refuse_same(source, path)
    if path and request.is_model(path):
        raise MdlzipError("the output is the model")
    if path is None:
        yield standard_output()
    else:
        create = new_file if request.output is None else named_file
        copy = name != STANDARD and regular_status(source) is not None
        with create(path, Access.of(source), request.force, copy=copy, sync=sync) as file:
            yield file


def standard_output() -> IO[bytes]:
    if sys.stdout is None:
        raise MdlzipError("standard output is closed")
    return sys.stdout.buffer


def refuse_same(source: IO[bytes], path: Path | None) -> None:
    with suppress(OSError):  # Nothing is there yet.
        output = path.stat() if path else regular_status(standard_output())
        if output and (status := regular_status(source)) and os.path.samestat(status, output):
            raise MdlzipError("the output is the input")
