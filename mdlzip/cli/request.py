"""What the command line asked for, and the walk over its files."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import click

from mdlzip.cli.terminal import say
from mdlzip.container.settings import block_bytes, check_model, thread_count
from mdlzip.errors import MdlzipError
from mdlzip.options import BEST, Choice
from mdlzip.shared.interface import SharedModel

STANDARD = "-"  # As a file's name: standard input or output.
SUFFIX = ".mdlz"


@dataclass(frozen=True)
class Request:
    """Each field is the flag of the same name."""

    files: tuple[str, ...]
    output: str | None = None
    stdout: bool = False
    force: bool = False
    keep: bool = False
    rm: bool = False
    recursive: bool = False
    suffix: str = SUFFIX
    quiet: int = 0
    verbose: int = 0
    code: str | None = None
    best: bool = False
    extreme: bool = False
    symbols: str | None = None
    order: int | None = None
    raw: bool = False
    block_size: int | None = None
    preset: int | None = None
    threads: int | None = None
    max_size: int | None = None
    recover: bool = False
    model: SharedModel | None = None
    model_file: str | None = None  # Not a flag: the file that `model` came from.
    train: bool = False

    def __post_init__(self) -> None:
        if self.best and self.code not in (None, BEST):
            raise click.UsageError("--best picks the code, so it cannot go with --code")
        if self.stdout and self.output not in (None, STANDARD):
            raise click.UsageError("-c and -o name two different outputs")
        if self.takes_many and not self.train and self.output not in (None, STANDARD):
            raise click.UsageError("-o takes one input: use -c to join several")
        if not self.suffix or Path("x" + self.suffix).name != "x" + self.suffix:
            raise click.UsageError(f"{self.suffix!r} cannot be a suffix")
        if self.recover and self.raw:
            raise click.UsageError("a raw message has no blocks to recover")
        try:  # Once now, rather than for every file.
            _ = self.block_bytes, thread_count(self.threads)
            check_model(self.choice, self.model)
        except MdlzipError as error:
            raise click.UsageError(str(error)) from None

    @property
    def takes_many(self) -> bool:
        return len(self.files) > 1 or self.recursive

    @property
    def block_bytes(self) -> int:
        return block_bytes(self.block_size, self.preset)

    @property
    def choice(self) -> Choice:
        return Choice(BEST if self.best else self.code, self.symbols, self.order, self.extreme)

    def suffix_of(self, name: str) -> str | None:
        """The ending that marks `name` as compressed, if it has one and more besides."""
        rest = Path(name).name[1:]
        return next((end for end in (self.suffix, SUFFIX) if rest.endswith(end)), None)

    def is_model(self, path: Path) -> bool:
        with suppress(OSError):
            return self.model_file is not None and path.samefile(self.model_file)
        return False

    def warn(self, text: str) -> None:
        if not self.quiet:
            say(text)


def shown(name: str) -> str:
    return "(stdin)" if name == STANDARD else name


@contextmanager
def open_input(request: Request, name: str, compressed: bool) -> Iterator[IO[bytes]]:
    if name != STANDARD:
        with Path(name).open("rb") as file:
            yield file
    elif sys.stdin is None:
        raise MdlzipError("standard input is closed")
    elif compressed and sys.stdin.isatty() and not request.force:
        raise MdlzipError("compressed data is not read from a terminal: name a file, or see --help")
    else:
        yield sys.stdin.buffer


def regular_status(file: IO[bytes]) -> os.stat_result | None:
    """The status of a regular file, or None for a pipe, a device or anything else."""
    try:
        status = os.fstat(file.fileno())
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) else None
