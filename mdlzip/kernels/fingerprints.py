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

_COMPILING_MODULES = ("compiler", "entry", "signatures", "vector_instructions")
_LIBRARIES = sys.stdlib_module_names | {"numpy"}


@cache
def fingerprint(function: Any) -> str:
    code = function.__code__
    names = tuple(_names_in(code))
    cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
    parts = (
        _describe_code(code, function.__doc__),
        _describe((function.__defaults__, cells), names),
        _describe_namespace(function.__globals__, names),
        _compiling_modules(),
    )
    return sha256(repr(parts).encode()).hexdigest()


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


def _describe_code(code: CodeType, docstring: str | None = None) -> object:
    constants = [_describe(None if c is docstring else c, ()) for c in code.co_consts]
    return code.co_code, code.co_exceptiontable, code.co_argcount, code.co_names, constants


def _describe_namespace(namespace: dict[str, Any], names: tuple[str, ...]) -> object:
    # A module is searched for the other names only, so that the search ends.
    return [
        (name, _describe(namespace[name], names[:i] + names[i + 1 :]))
        for i, name in enumerate(names)
        if name in namespace
    ]


def _describe(value: Any, names: tuple[str, ...]) -> object:
    """Something whose `repr` is the same in every process. `names` may be attributes of `value`."""
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.str, value.shape, sha256(value.tobytes()).digest()
    if value is None or isinstance(value, int | float | complex | str | bytes | slice | Enum):
        return value
    if isinstance(value, tuple):
        return _describe(type(value), ()), [_describe(item, names) for item in value]
    if isinstance(value, ModuleType) and value.__name__.partition(".")[0] not in _LIBRARIES:
        return _describe_namespace(vars(value), names)
    if isinstance(value, CodeType):
        return _describe_code(value)
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, np.dtype):
        return value.str
    if isinstance(value, EnumType):
        return list(value.__members__.items())
    if isinstance(value, type) and hasattr(value, "_fields"):
        defaults = tuple(value._field_defaults.values())  # type: ignore[attr-defined]
        return value.__module__, value.__qualname__, value._fields, _describe(defaults, ())
    function = getattr(value, "plain", value)  # A kernel may serve as a step.
    if isinstance(function, FunctionType) and function in STEPS:
        return fingerprint(function)
    return getattr(value, "__name__", type(value).__name__)
