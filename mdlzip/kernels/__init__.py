"""Compiling with numba: `kernel` for loops that Python calls, `step` for their inlined parts."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from mdlzip.forking import guard_forks

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^from mdlzip([\w.]*) import (\([^)]*|.*)", re.MULTILINE)

guard_forks()


def step(function: Function) -> Function:
    """Make `function` usable in kernels, always inlined. It stays callable as plain Python.

    A step neither allocates nor returns an array, and so counts no references.
    """
    register_jitable(forceinline=True, _nrt=False, error_model="numpy")(function)
    return function


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, keep the result on disk, and run it without the GIL.

    Nothing checks an index in a kernel: check what came from a file before it gets here.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    if compiled is not function:  # With NUMBA_DISABLE_JIT, it is.
        with suppress(RuntimeError):  # No folder is writable: compile in every process.
            compiled._cache = _SourceKeyedCache(function)
    return cast(Function, compiled)


class _SourceKeyedCache(FunctionCache):  # type: ignore[misc]
    """numba's disk cache, made to notice a change in an imported step and never to stop a job."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        self._cache_file._source_stamp = _fingerprint(Path(self._py_func.__code__.co_filename))
        # The inherited method would first load the whole compiler, which takes a third of a short
        # run. Compiled code needs only numba's memory manager.
        rtsys.initialize(target_context)
        try:
            found = self._load_overload(sig, target_context)
        except Exception:  # Unpickling a cut or damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None
        # Two first runs at once can give one file name to two signatures.
        return found if found and found.signature.args == tuple(sig) else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # A full disk, or an index that another run damaged.
            super().save_overload(sig, data)


@cache
def _fingerprint(module: Path) -> bytes:
    """A hash of `module` and of all that it imports from this package, directly or not."""
    digest = hashlib.sha256(module.read_bytes())
    for imported in _imports(module):
        digest.update(_fingerprint(imported))
    return digest.digest()


def _imports(module: Path) -> list[Path]:
    found = []
    for parent, names in _IMPORT.findall(module.read_bytes()):
        base = _PACKAGE.joinpath(*parent.decode().split("."))
        if base.is_dir():
            found += [base / f"{name}.py" for name in re.findall(r"\w+", names.decode())]
        else:
            found.append(base.with_suffix(".py"))
    return [path for path in found if path.is_file()]
