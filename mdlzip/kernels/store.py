"""The folders that hold compiled kernels, one file each: a checksum, then an object file."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from zlib import crc32

from mdlzip.kernels import machine
from mdlzip.kernels.trust import PACKAGE, is_safe_file, is_safe_folder

WHEEL_FOLDER = PACKAGE / "compiled"
MAX_FILES = 4000  # In one folder: a dozen full sets of kernels, in some 50 MB.

_INSTALLATION_FOLDER = PACKAGE / "__pycache__" / "compiled"
_CHECKSUM_BYTES = 32
_PATIENCE_SECONDS = 60  # A process that holds a claim for longer has probably been suspended.


@dataclass(frozen=True)
class Shelf:
    """The files in `folder` that were compiled for `target`."""

    folder: Path
    target: str

    def read(self, name: str) -> bytes | None:
        """None if the code is missing or damaged, or if another user could have written it."""
        path = self._path(name)
        with suppress(OSError):
            if is_safe_file(path):
                content = path.read_bytes()
                code = content[_CHECKSUM_BYTES:]
                if content[:_CHECKSUM_BYTES] == self._checksum(name, code):
                    return code
        return None

    def write(self, name: str, code: bytes) -> None:
        self.prepare()
        partial = self.folder / f"{os.urandom(8).hex()}.kernel"
        try:
            partial.touch(0o644, exist_ok=False)
            partial.write_bytes(self._checksum(name, code) + code)
            partial.replace(self._path(name))
        finally:
            partial.unlink(missing_ok=True)
        _prune(self.folder)

    def prepare(self) -> None:
        """Make the folder, or raise OSError if it is not one to write to."""
        # Checked first, or root would leave folders in the home of the user who ran sudo.
        if not is_safe_folder(self.folder):
            raise PermissionError(f"another user could put code in {self.folder}")
        for folder in (*reversed(self.folder.parents), self.folder):
            if not folder.is_dir():
                folder.mkdir(0o755, exist_ok=True)
        if not os.access(self.folder, os.W_OK):
            raise PermissionError(f"{self.folder} is read-only")

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}_{self._checksum(name, b'').hex()[:16]}.kernel"

    def _checksum(self, name: str, code: bytes) -> bytes:
        return sha256(f"{self.target}\0{name}\0".encode() + code).digest()


def fetch(name: str) -> bytes | None:
    for shelf in (*_wheel(), *_caches()):
        if code := shelf.read(name):
            return code
    return None


def keep(name: str, code: bytes) -> None:
    """Save `code` if that is possible. If not, the next run compiles it again."""
    with suppress(OSError):
        _first_writable(_caches()).write(name, code)


def installation_shelf() -> Shelf:
    """Where to put kernels so that they serve every user of this installation, if possible."""
    return _first_writable(_caches()[::-1])


def new_wheel_shelf(folder: Path) -> Shelf:
    """A wheel's kernels need no compiler, and serve any machine with the abilities they use."""
    shelf = Shelf(folder, " ".join(sorted(machine.needs())))
    (folder / "needs").write_text(shelf.target)
    return shelf


@contextmanager
def claim(name: str) -> Iterator[None]:
    """Wait for any other process that is compiling `name`, and make others wait in turn."""
    with ExitStack() as stack:
        with suppress(OSError, ImportError):  # Without locks, the work is merely done twice.
            import fcntl

            path = _first_writable(_caches()).folder / "claims"
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
            stack.callback(os.close, descriptor)
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while time.monotonic() < deadline:
                with suppress(BlockingIOError):
                    fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, crc32(name.encode()))
                    break
                time.sleep(0.02)
        yield


@cache
def _wheel() -> tuple[Shelf, ...]:
    with suppress(OSError):
        needs = (WHEEL_FOLDER / "needs").read_text(errors="replace")
        if set(needs.split()) <= machine.abilities() and not machine.settings():
            return (Shelf(WHEEL_FOLDER, needs),)
    return ()


@cache
def _caches() -> tuple[Shelf, ...]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        folders = [Path(chosen, "mdlzip")]
    else:
        folders = [*_user_folder(), _INSTALLATION_FOLDER]
    target = machine.description()
    # A link could be turned elsewhere after the folder has been checked.
    return tuple(Shelf(Path(os.path.realpath(folder)), target) for folder in folders)


def _user_folder() -> list[Path]:
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    folder = Path(os.environ.get(variable) or os.path.expanduser(usual), "mdlzip")  # noqa: PTH111
    return [folder] if folder.is_absolute() else []  # A user may have no home.


def _first_writable(shelves: tuple[Shelf, ...]) -> Shelf:
    for shelf in shelves[:-1]:
        with suppress(OSError):
            shelf.prepare()
            return shelf
    shelves[-1].prepare()
    return shelves[-1]


@cache  # Once a process is enough.
def _prune(folder: Path) -> None:
    """Delete the files that have gone unused for longest."""
    with suppress(OSError):  # Another process is pruning.
        paths = list(folder.glob("*.kernel"))
        if len(paths) > MAX_FILES:
            for path in sorted(paths, key=lambda path: path.stat().st_atime)[:-MAX_FILES]:
                path.unlink()
