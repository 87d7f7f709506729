"""Calling a kernel: finding, loading or compiling the machine code for its arguments."""

import inspect
import os
import pickle
import threading
from collections.abc import Callable
from functools import cache, update_wrapper
from hashlib import sha256
from pkgutil import resolve_name
from typing import Any, NamedTuple, NoReturn

from mdlzip.forking import guard_forks
from mdlzip.kernels import machine, notice, store
from mdlzip.kernels.fingerprints import STEPS, fingerprint
from mdlzip.kernels.signatures import Signature, classes_in, conform, signature_of

# Held while loading or compiling. It is re-entrant because the garbage collector can close a file,
# and so call a kernel, at any point.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )
guard_forks()  # Registered later, so it runs sooner: the jobs that it waits for need the lock.


class Loaded(NamedTuple):
    call: str  # The kernel and its signature, for people.
    code: bytes


loaded: dict[str, Loaded] = {}  # All that this process has used, by its name in the store.


class Kernel:
    """A chain of compiled entries, one a signature. Each hands on a call that is not for it.

    `__call__` is a slot that holds the first, so no Python code runs in a call that one accepts.
    """

    __slots__ = ("__call__", "__dict__")

    def __init__(self, plain: Callable[..., Any]) -> None:
        update_wrapper(self, plain)
        STEPS.add(plain)
        self.plain = plain
        self._signatures: set[Signature] = set()
        self.__call__: Callable[..., Any] = self._call_slowly

    def _call_slowly(self, *args: Any, **keywords: Any) -> Any:
        """The end of the chain."""
        if keywords or len(args) != self.plain.__code__.co_argcount:
            bound = inspect.signature(self.plain).bind(*args, **keywords)
            bound.apply_defaults()
            return self.__call__(*bound.args)
        signature = signature_of(args)
        if signature in self._signatures:
            return self._call_conformed(args)
        with _lock:
            if signature not in self._signatures:
                self._load(signature)
        return self.__call__(*args)

    def _call_conformed(self, args: tuple[Any, ...]) -> Any:
        """For an argument of an unusual class, or a read-only array that the kernel might write."""
        copies: list[tuple[Any, Any]] = []
        result = self.__call__(*conform(args, copies))
        if any(array.tobytes() != copy.tobytes() for array, copy in copies):
            raise ValueError(f"the kernel {self.plain.__name__} wrote to a read-only array")
        return result

    def _load(self, signature: Signature) -> None:
        digest = sha256(f"{fingerprint(self.plain)} {signature}".encode()).hexdigest()
        name = f"{self.plain.__name__}_{digest[:32]}"
        code = store.fetch(name) or self._compile(name, signature)
        context = (self.__call__, _raise_pickled, _named_tuple, *classes_in(signature))
        self.__call__ = machine.link(name, code, context)
        self._signatures.add(signature)
        loaded[name] = Loaded(f"{self.plain.__module__}.{self.plain.__name__}{signature}", code)

    def _compile(self, name: str, signature: Signature) -> bytes:
        with notice.compiling(), store.claim(name):
            if code := store.fetch(name):  # Another process held the claim.
                return code
            from mdlzip.kernels.compiler import compile_kernel

            code = compile_kernel(self.plain, signature, name, Kernel)
            store.keep(name, code)
            return code


def _raise_pickled(pickled: bytes) -> NoReturn:
    """Raise what a kernel raised, from numba's record of it in the machine code."""
    kind, args, _ = pickle.loads(pickled)
    raise kind(*args)


def _named_tuple(home: str, items: tuple[Any, ...]) -> Any:
    return _resolve(home)(*items)


_resolve = cache(resolve_name)
