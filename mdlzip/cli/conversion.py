"""Compressing, decompressing and testing one file."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import IO, TypeAlias

from mdlzip.cli import terminal
from mdlzip.cli.ahead import Helpers, prepared
from mdlzip.cli.destination import open_output, output_path
from mdlzip.cli.request import STANDARD, Request, open_input, regular_status, shown
from mdlzip.container.decoder import DecodedBlock, decode_file, with_padding
from mdlzip.container.encoder import Encoder
from mdlzip.container.frames import MAGIC
from mdlzip.container.pipes import Resumed, Source, read_some, read_up_to, write_all
from mdlzip.errors import DamagedError, MdlzipError
from mdlzip.output.files import is_device

_CHUNK_BYTES = 1 << 20

Pieces: TypeAlias = Iterable[bytes | memoryview]
Report: TypeAlias = Callable[[int], None]  # Takes the number of input bytes done.


def compress_file(request: Request, name: str, helpers: Helpers) -> None:
    encoder = Encoder(
        request.choice, request.block_bytes, request.threads, request.raw, request.model
    )
    read_bytes = 0

    def chunks(source: Source) -> Iterator[bytes]:
        nonlocal read_bytes
        for chunk in _chunks(source):
            read_bytes += len(chunk)
            yield chunk

    def encode(source: IO[bytes], report: Report) -> Pieces:
        nonlocal read_bytes
        start = b""
        if ready := prepared(helpers, name):
            start = read_up_to(source, ready.size_bytes + 1)
            if ready.is_of(start):
                read_bytes = len(start)
                yield ready.stream
                return
        for piece in encoder.encode(chunks(Resumed(start, source))):
            report(encoder.done_bytes)
            yield piece

    written_bytes = _convert(request, name, encode, compressing=True)
    _summarise(request, name, read_bytes, written_bytes)


def decompress_file(request: Request, name: str) -> None:
    read_bytes = 0

    def decode(source: IO[bytes], report: Report) -> Pieces:
        nonlocal read_bytes
        start = read_up_to(source, len(MAGIC))
        whole = Resumed(start, source)
        if request.force and request.stdout and not request.raw and start != MAGIC:
            for chunk in _chunks(whole):  # Like cat, so that one command reads any mix of files.
                read_bytes += len(chunk)
                yield chunk
        else:
            for block in _decode(request, whole, report):
                read_bytes += block.file_bytes
                yield block.data

    written_bytes = _convert(request, name, decode, compressing=False)
    _summarise(request, name, read_bytes, written_bytes)


def recover_file(request: Request, name: str) -> None:
    from tempfile import TemporaryFile

    from mdlzip.container.recovery import Recovery

    faults: list[str] = []

    def recover(source: IO[bytes], report: Report) -> Pieces:
        with ExitStack() as closing:
            if not source.seekable():
                pipe, source = source, closing.enter_context(TemporaryFile())
                write_all(source, _chunks(pipe))
            recovery = Recovery(source, request.max_size, request.model)
            for piece in recovery:
                report(source.tell())
                yield piece
        faults.extend(recovery.faults)

    saved_bytes = _convert(request, name, recover, compressing=False)
    for fault in faults:
        terminal.say(f"{shown(name)}: {fault}")
    if faults:
        raise DamagedError(f"the file is damaged: saved {saved_bytes:,} bytes")


def check_file(request: Request, name: str) -> None:
    for _ in _blocks_of(request, name):
        pass
    if request.verbose:
        terminal.say(f"{shown(name)}: intact")


def decoded_blocks(request: Request, name: str) -> Iterator[DecodedBlock]:
    """Blocks whose `file_bytes` add up to the file."""
    return with_padding(_blocks_of(request, name))


def _blocks_of(request: Request, name: str) -> Iterator[DecodedBlock]:
    with (
        open_input(request, name, compressed=True) as source,
        _progress(request, name, source) as report,
    ):
        yield from _decode(request, source, report)


def _chunks(source: Source) -> Iterator[bytes]:
    return iter(partial(read_some, source, _CHUNK_BYTES), b"")


def _decode(request: Request, source: Source, report: Report) -> Iterator[DecodedBlock]:
    done_bytes = 0
    for block in decode_file(source, request.raw, request.max_size, request.threads, request.model):
        done_bytes += block.file_bytes
        report(done_bytes)
        yield block


def _convert(
    request: Request, name: str, convert: Callable[[IO[bytes], Report], Pieces], compressing: bool
) -> int:
    """Write what `convert` makes of the file, and return its length."""
    path = output_path(request, name, compressing)
    written_bytes = 0
    with open_input(request, name, compressed=not compressing) as source:
        before = regular_status(source)
        removing = _may_remove(request, name, before, path, compressing)
        with (
            open_output(request, name, source, path, sync=removing) as out,
            _progress(request, name, source) as report,
        ):
            if compressing and out.isatty() and not request.force:
                raise MdlzipError("compressed data is not written to a terminal: see --help")
            for piece in convert(source, report):
                write_all(out, [piece])
                written_bytes += len(piece)
            shrank = _has_shrunk(request, name, source, before)
            if removing and not shrank:
                _compare(request, *((out, source) if compressing else (source, out)))
    if shrank:  # The output stays, since it may now be the only copy of what was read.
        raise MdlzipError("shrank while it was being read: the output holds only what was read")
    if removing and before:
        _remove_if_unchanged(Path(name), before)
    return written_bytes


def _may_remove(
    request: Request, name: str, status: os.stat_result | None, path: Path | None, compressing: bool
) -> bool:
    if not request.rm or request.keep or name == STANDARD:
        return False
    if status is None or path is None or (request.output and is_device(path)):
        request.warn(f"{name}: kept, since --rm needs a regular file as input and as output")
    elif request.is_model(Path(name)):
        request.warn(f"{name}: kept, since it is the model that decompressing will need")
    elif not compressing and (request.raw or request.recover):
        request.warn(f"{name}: kept, since --rm needs a checksum over all of it")
    elif not request.force and Path(name).is_symlink():
        raise MdlzipError("is a symbolic link, and so is skipped: use -f to remove the link")
    elif not request.force and status.st_nlink > 1:
        raise MdlzipError("has other hard links, and so is skipped: use -f to remove this one")
    else:
        return True
    return False


def _has_shrunk(
    request: Request, name: str, source: IO[bytes], before: os.stat_result | None
) -> bool:
    """Whether bytes that were there at the start may have been missed. Other changes are named."""
    if before is None or _same_content(now := os.fstat(source.fileno()), before):
        return False
    if min(source.tell(), now.st_size) < before.st_size:
        return True
    request.warn(f"{shown(name)}: changed while it was being read")
    return False


def _same_content(now: os.stat_result, before: os.stat_result) -> bool:
    return (now.st_size, now.st_mtime_ns) == (before.st_size, before.st_mtime_ns)


def _compare(request: Request, compressed: IO[bytes], original: IO[bytes]) -> None:
    """Read both files again from the start, and check that one decodes to the other."""
    compressed.seek(0)
    original.seek(0)
    blocks = decode_file(compressed, request.raw, threads=request.threads, model=request.model)
    if any(original.read(len(b.data)) != bytes(b.data) for b in blocks) or original.read(1):
        raise MdlzipError("the output does not match the input, which is kept: has it changed?")


def _remove_if_unchanged(path: Path, before: os.stat_result) -> None:
    now = path.stat()
    if not (os.path.samestat(now, before) and _same_content(now, before)):
        raise MdlzipError("changed while it was being read, and so is kept")
    path.unlink()


def _progress(request: Request, name: str, source: IO[bytes]) -> AbstractContextManager[Report]:
    status = regular_status(source)
    return terminal.progress(shown(name), status.st_size if status else None, request.quiet > 0)


def _summarise(request: Request, name: str, read_bytes: int, written_bytes: int) -> None:
    if request.verbose:
        ratio = f" ({written_bytes / read_bytes:.1%})" if read_bytes else ""
        terminal.say(f"{shown(name)}: {read_bytes:,} -> {written_bytes:,} bytes{ratio}")
