"""From the names on the command line to the files that they stand for."""

import os
import stat
from collections.abc import Callable, Iterator
from glob import glob

import click

from mdlzip.cli.request import STANDARD, Request, shown
from mdlzip.cli.terminal import FAILURES, reason, say

_SHELL_EXPANDS = os.name != "nt"


def for_each_file(
    request: Request, action: Callable[[Request, str], None], compressed: bool = True
) -> None:
    """Act on every file, whatever befalls the others, and exit with 1 if any failed.

    With -r, a folder stands for the files under it whose names say `compressed`, or do not.
    """
    failed = False

    def fail(name: str, error: BaseException) -> None:
        nonlocal failed
        failed = True
        label = f"{shown(name)}: "
        say(label + reason(error).removeprefix(label))

    for name, was_found in named_files(request, fail):
        try:
            if not was_found or _is_wanted(request, name, compressed):
                action(request, name)
        except BrokenPipeError:
            raise
        except FAILURES as error:
            fail(name, error)
    if failed:
        raise click.exceptions.Exit(1)


def named_files(
    request: Request, fail: Callable[[str, OSError], None]
) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it was found in a folder."""
    for given in request.files or (STANDARD,):
        if request.recursive and given != STANDARD and os.path.isdir(given):  # noqa: PTH112
            yield from ((name, True) for name in _files_under(given, fail))
        else:
            yield given, False


def expand_wildcards(
    ctx: click.Context, param: click.Parameter, names: tuple[str, ...]
) -> tuple[str, ...]:
    """Windows leaves * and ? to the program, and allows neither in a name. It does allow [."""
    if _SHELL_EXPANDS:
        return names
    matches = (sorted(glob(name.replace("[", "[[]"))) or [name] for name in names)  # noqa: PTH207
    return tuple(match for some in matches for match in some)


def _files_under(top: str, fail: Callable[[str, OSError], None]) -> Iterator[str]:
    """Each folder is listed before anything is written in it, and no link to one is followed."""
    for folder, inner, names in os.walk(top, onerror=lambda error: fail(error.filename, error)):
        inner.sort()
        yield from (os.path.join(folder, name) for name in sorted(names))  # noqa: PTH118


def _is_wanted(request: Request, name: str, compressed: bool) -> bool:
    if bool(request.suffix_of(name)) != compressed:
        return False
    if not (regular := stat.S_ISREG(os.lstat(name).st_mode)):
        request.warn(f"{name}: skipped, since it is not a regular file")
    return regular
