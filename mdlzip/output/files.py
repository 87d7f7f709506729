"""Writing a file so that it appears whole or not at all."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import IO

from mdlzip.errors import MdlzipError
from mdlzip.output.access import Access, set_mode

_PRIVATE_MODE = 0o600
_ORDINARY_MODE = 0o666  # Less the umask, or what the folder's default ACL withholds.
_DESCRIPTOR = re.compile(r"(?:/dev|/proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d+)")
_MOST_LINKS = 40  # Linux follows no more.

_temporaries: set[Path] = set()
_creating = Lock()
if hasattr(os, "register_at_fork"):  # A child must not inherit the lock shut.
    os.register_at_fork(
        before=_creating.acquire,
        after_in_parent=_creating.release,
        after_in_child=_creating.release,
    )


@contextmanager
def new_file(
    path: Path, source: Access | None, overwrite: bool, *, copy: bool = False, sync: bool = False
) -> Iterator[IO[bytes]]:
    """A private file that becomes `path` on success, replacing a link and not its target.

    It gets a new file's permissions, less those that `source` withholds. With `copy`, it gets the
    permissions, owner and times of `source`.
    """
    if path.is_dir():
        raise MdlzipError(f"{path} is a directory")
    if os.path.lexists(path):
        if not overwrite:
            raise _exists(path)
        sync = True  # A crash must not leave the old file gone and the new one unwritten.
    with _temporary(path, _PRIVATE_MODE) as (temporary, file):
        yield file
        file.flush()
        if source is None:
            set_mode(file.fileno(), _ordinary_mode(path))
        elif copy:
            source.copy(file.fileno())
        else:
            source.share(file.fileno(), _ordinary_mode(path))
        if not temporary.exists():
            if sync:
                os.fdatasync(file.fileno())  # The long wait, while a crash still leaves nothing.
            with _creating:
                _name(file.fileno(), temporary)
        if sync:
            os.fsync(file.fileno())
        file.close()  # Windows renames no open file.
        if overwrite:
            temporary.replace(path)
        else:
            _publish(temporary, path)
    if sync:
        _sync_directory(path.parent)


def named_file(
    path: Path, source: Access | None, overwrite: bool, *, copy: bool = False, sync: bool = False
) -> AbstractContextManager[IO[bytes]]:
    """`new_file` for a path that the user gave: it follows a link, and writes into a device."""
    if found := _descriptor(path):
        if found["process"] in (None, str(os.getpid())):
            return os.fdopen(os.dup(int(found["number"])), "wb")  # This keeps its position.
        return path.open("ab")
    if is_device(path):
        if path.is_block_device() and not overwrite:
            raise MdlzipError(f"{path} is a disk: use -f to overwrite it")
        return path.open("wb")
    if overwrite and path.is_symlink():
        path = Path(os.path.realpath(path))
    return new_file(path, source, overwrite, copy=copy, sync=sync)


def is_device(path: Path) -> bool:
    """Whether it is a device, a pipe or an open descriptor, and so is never replaced."""
    return bool(_descriptor(path)) or (path.exists() and not (path.is_file() or path.is_dir()))


def abandon_temporary_files() -> None:
    """For a process about to die. The lock stays shut, so that no further file is begun."""
    _creating.acquire(timeout=0.5)
    for temporary in _temporaries.copy():
        with suppress(OSError):
            temporary.unlink()


def _descriptor(path: Path) -> re.Match[str] | None:
    """What a name such as /dev/stdout leads to, if that is a file that is already open."""
    for _ in range(_MOST_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        if (found := _DESCRIPTOR.fullmatch(str(path))) or not path.is_symlink():
            return found
        path = path.parent / path.readlink()
    return None


@contextmanager
def _temporary(beside: Path, mode: int) -> Iterator[tuple[Path, IO[bytes]]]:
    """A file, and the name that it has or may be given."""
    path = beside.parent / f".mdlzip-{os.urandom(8).hex()}.part"
    try:
        try:
            with _creating:
                _temporaries.add(path)
                file = os.fdopen(_create(path, mode), "w+b")
        except OSError as error:
            raise type(error)(error.errno, error.strerror, str(beside)) from None
        with file:
            yield path, file
    finally:
        with suppress(OSError):
            path.unlink()
        _temporaries.discard(path)


def _create(path: Path, mode: int) -> int:
    """Nameless where the system can name it later, so that not even a crash leaves it behind.

    Only a private file can be, since Linux before 6.0 may leave the umask out for such a file.
    """
    if mode == _PRIVATE_MODE and hasattr(os, "O_TMPFILE"):
        create_nameless = partial(os.open, path.parent, os.O_RDWR | os.O_TMPFILE, mode)
        with suppress(OSError), os.fdopen(create_nameless(), "wb") as trial:
            _name(trial.fileno(), path)  # Find out now, and not after hours of work.
            path.unlink()
            return create_nameless()
    return os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), mode)


def _name(descriptor: int, path: Path) -> None:
    # The kernel ignores `src_dir_fd` here, but without it Python would not follow the link.
    os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)


def _ordinary_mode(path: Path) -> int:
    """Found by trying, since reading the umask means changing it for every thread."""
    with _temporary(path, _ORDINARY_MODE) as (_, file):
        return stat.S_IMODE(os.fstat(file.fileno()).st_mode)


def _publish(temporary: Path, path: Path) -> None:
    """Unlike a rename, a link fails if a file has taken the name meanwhile."""
    try:
        path.hardlink_to(temporary)
    except OSError:  # Or else the file system has no links.
        if os.path.lexists(path):
            raise _exists(path) from None
        temporary.rename(path)


def _sync_directory(directory: Path) -> None:
    with suppress(PermissionError):  # Windows opens no directory, nor Unix a write-only one.
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno != errno.EINVAL:  # That is from a file system with nothing to sync.
                raise
        finally:
            os.close(descriptor)


def _exists(path: Path) -> MdlzipError:
    return MdlzipError(f"{path} exists: use -f to overwrite it")
