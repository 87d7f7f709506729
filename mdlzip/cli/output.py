"""Writing a file so that it appears whole or not at all."""

import errno
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import IO

from mdlzip.errors import MdlzipError

_temporaries: set[Path] = set()
_temporaries_lock = Lock()


@contextmanager
def new_file(
    path: Path, like: os.stat_result | None, overwrite: bool, sync: bool
) -> Iterator[IO[bytes]]:
    """A private file that becomes `path` on success, with the owner, mode and times of `like`."""
    if path.is_dir():
        raise MdlzipError(f"{path} is a directory")
    if os.path.lexists(path):
        if not overwrite:
            raise _exists(path)
        sync = True  # A crash must not leave the old file gone and the new one unwritten.
    descriptor, temporary = _create_temporary(path)
    try:
        with os.fdopen(descriptor, "w+b") as file:
            yield file
            file.flush()
            _copy_metadata(descriptor, like)
            if sync:
                os.fsync(descriptor)
        if overwrite:
            temporary.replace(path)
        else:
            _publish(temporary, path)
        if sync:
            _sync_directory(path.parent)
    finally:
        temporary.unlink(missing_ok=True)
        with _temporaries_lock:
            _temporaries.discard(temporary)


def abandon_temporary_files() -> None:
    """For a process about to die. The lock stays shut, so that no further file is begun."""
    if _temporaries_lock.acquire(timeout=0.5):
        for temporary in _temporaries:
            with suppress(OSError):
                temporary.unlink()


def _create_temporary(path: Path) -> tuple[int, Path]:
    with _temporaries_lock:
        try:
            descriptor, name = tempfile.mkstemp(".part", ".mdlzip-", path.parent)
        except OSError as error:
            raise MdlzipError(f"cannot create {path}: {error.strerror}") from None
        _temporaries.add(Path(name))
    return descriptor, Path(name)


def _copy_metadata(descriptor: int, like: os.stat_result | None) -> None:
    """By descriptor, since in a shared folder another user could turn the name into a link.

    Where the system has no owners or modes, the file stays as it was created.
    """
    if like is None:
        os.umask(umask := os.umask(0o077))
        mode = 0o666 & ~umask
    else:
        mode = like.st_mode & 0o777
        with suppress(OSError, TypeError):
            os.utime(descriptor, ns=(like.st_atime_ns, like.st_mtime_ns))
        with suppress(OSError, AttributeError):
            os.fchown(descriptor, -1, like.st_gid)
            os.fchown(descriptor, like.st_uid, -1)
        # Another group gets no more than everyone had.
        if os.fstat(descriptor).st_gid != like.st_gid:
            mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    with suppress(OSError, AttributeError):
        os.fchmod(descriptor, mode)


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
