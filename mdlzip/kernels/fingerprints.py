"""A hash of all that decides a kernel's machine code: its bytecode, its steps and its constants.

It is taken from the objects in memory, so it describes what would be compiled, wherever that was
imported from. Comments, docstrings and the other functions of a module leave it unchanged.
"""

import sys
from collections.abc import Callable, Iterator
from enum import Enum, EnumType
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

STEPS: set[Callable[..., Any]] = set()

_COMPILING_MODULES = ("compiler", "entry", "machine", "signatures", "vector_instructions")
_LIBRARIES = sys.stdlib_module_names | {"numpy"}


def fingerprint(kernel: Callable[..., Any]) -> str:
    digest = sha256(_compiling_modules().encode())
    reached = [kernel]
    for function in reached:  # It grows. An attribute named like a step can make a cycle.
        own, steps = _summarise(function)
        reached += [step for step in dict.fromkeys(steps) if step not in reached]
        digest.update(own + repr([reached.index(step) for step in steps]).encode())
    return digest.hexdigest()


@cache
def _summarise(function: Any) -> tuple[bytes, list[Callable[..., Any]]]:
    """A hash of `function` and its constants, and the steps that it may call."""
    names = tuple(_names_in(function.__code__))
    cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
    describer = _Describer()
    parts = (
        describer.code(function.__code__, function.__doc__),
        describer.value((function.__defaults__, cells), names),
        describer.namespace(function.__globals__, names),
    )
    return sha256(repr(parts).encode()).digest(), describer.steps


@cache
def _compiling_modules() -> str:
    digest = sha256(sys.implementation.cache_tag.encode())  # Bytecode differs between versions.
    for name in _COMPILING_MODULES:
        spec: Any = find_spec(f"mdlzip.kernels.{name}")
        digest.update(spec.loader.get_data(spec.origin))
    return digest.hexdigest()


def _names_in(code: CodeType) -> Iterator[str]:
    """The globals and attributes that `code` mentions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


class _Describer:
    """Gives values whose `repr` is the same in every process, and notes the steps that it meets."""

    def __init__(self) -> None:
        self.steps: list[Callable[..., Any]] = []

    def code(self, code: CodeType, docstring: str | None = None) -> object:
        constants = [self.value(None if c is docstring else c, ()) for c in code.co_consts]
        return code.co_code, code.co_exceptiontable, code.co_argcount, code.co_names, constants

    def namespace(self, namespace: dict[str, Any], names: tuple[str, ...]) -> object:
        # A module is searched for the other names only, so that the search ends.
        return [
            (name, self.value(namespace[name], names[:i] + names[i + 1 :]))
            for i, name in enumerate(names)
            if name in namespace
        ]

    def value(self, value: Any, names: tuple[str, ...]) -> object:
        """`names` may be attributes of `value`."""
        if isinstance(value, np.ndarray | np.generic):
            return value.dtype.str, value.shape, sha256(value.tobytes()).digest()
        if value is None or isinstance(value, int | float | complex | str | bytes | slice | Enum):
            return value
        if isinstance(value, tuple):
            return self.value(type(value), ()), [self.value(item, names) for item in value]
        if isinstance(value, ModuleType) and value.__name__.partition(".")[0] not in _LIBRARIES:
            return self.namespace(vars(value), names)
        if isinstance(value, CodeType):
            return self.code(value)
        if isinstance(value, frozenset):
            return sorted(map(repr, value))
        if isinstance(value, np.dtype):
            return value.str
        if isinstance(value, EnumType):
            return list(value.__members__.items())
        if isinstance(value, type) and hasattr(value, "_fields"):
            defaults = tuple(value._field_defaults.values())  # type: ignore[attr-defined]
            return value.__module__, value.__qualname__, value._fields, self.value(defaults, ())
        function = getattr(value, "plain", value)  # A kernel may serve as a step.
        if isinstance(function, FunctionType) and function in STEPS:
            self.steps.append(function)
            return "step"
        return getattr(value, "__name__", type(value).__name__)
