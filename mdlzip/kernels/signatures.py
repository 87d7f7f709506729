"""The types of a kernel's arguments, each set of which gets its own machine code."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

# A Python number counts as numpy's of the same type.
_PYTHON_TYPES = {"b1": bool, "i8": int, "f8": float}
DTYPE_CHARACTERS = "?bBhHiIlLqQfd"


@dataclass(frozen=True)
class Number:
    dtype: str  # As in "u4".

    def __str__(self) -> str:
        return self.dtype


@dataclass(frozen=True)
class Array:
    dtype: str  # As in "u4".
    dimensions: int
    contiguous: bool

    def __str__(self) -> str:
        return f"{self.dtype}[{self.dimensions}d{'' if self.contiguous else ' strided'}]"


@dataclass(frozen=True)
class Group:
    """A tuple or a named tuple. The arguments as a whole are one."""

    kind: Any
    items: tuple["Signature", ...]

    def __str__(self) -> str:
        if self.kind is tuple:
            return f"({', '.join(map(str, self.items))})"
        fields = zip(self.kind._fields, self.items, strict=True)
        return f"{self.kind.__name__}({', '.join(f'{name}={item}' for name, item in fields)})"


Signature: TypeAlias = Number | Array | Group


def signature_of(value: Any) -> Signature:
    if isinstance(value, tuple):
        return Group(type(value), tuple(map(signature_of, value)))
    dtype = np.asarray(value).dtype
    is_taken = isinstance(value, np.ndarray | np.generic | int | float)
    if not (is_taken and dtype.char in DTYPE_CHARACTERS and dtype.isnative):
        raise TypeError(
            "a kernel takes arrays, numbers and tuples of them,"
            f" not {type(value).__name__} with dtype {dtype}"
        )
    name = f"{dtype.kind}{dtype.itemsize}"
    if isinstance(value, np.ndarray):
        return Array(name, value.ndim, value.flags.c_contiguous)
    return Number(name)


def classes_in(signature: Signature) -> Iterator[type]:
    """The classes that each part of `signature` may have: two a part, depth first."""
    if isinstance(signature, Group):
        yield from (signature.kind, signature.kind)
        for item in signature.items:
            yield from classes_in(item)
    elif isinstance(signature, Array):
        yield from (np.ndarray, np.ndarray)
    else:
        scalar = np.dtype(signature.dtype).type
        yield from (_PYTHON_TYPES.get(signature.dtype, scalar), scalar)


def conform(value: Any, copies: list[tuple[Any, Any]]) -> Any:
    """`value` with the classes that `classes_in` gives, and with only writable arrays.

    Each read-only array is added to `copies`, with the copy that stands in for it.
    """
    if isinstance(value, tuple):
        return tuple.__new__(type(value), [conform(item, copies) for item in value])
    if not isinstance(value, np.ndarray):
        return np.dtype(np.asarray(value).dtype.str).type(value)
    if value.flags.writeable:
        return np.asarray(value)
    copies.append((value, np.array(value, order="C")))
    return copies[-1][1]
