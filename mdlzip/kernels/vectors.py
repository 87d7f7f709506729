"""Short integer vectors that kernels hold in registers.

In plain Python a vector is a small numpy array, and the functions here say what each operation
means. In a kernel it is an LLVM vector, which becomes the host's vector instructions. Vectors take
+ − * & ^ << >> and comparisons, with a vector of the same type or an integer on the right. Lanes
wrap around on overflow. Where they might, give the integer the lanes' type, or numpy would widen.
"""

from typing import Any, TypeAlias

import numpy as np

from mdlzip.arrays import Bytes, Integers, u64

Vector: TypeAlias = Any

CACHE_LINE = 64


def aligned_zeros(length: int, dtype: Any) -> Integers:
    """An array that starts on a cache line, so that no vector in it straddles two."""
    size_bytes = length * np.dtype(dtype).itemsize
    room = np.zeros(size_bytes + CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % CACHE_LINE :][:size_bytes].view(dtype)


def load(array: Integers, index: int, lanes: int) -> Vector:
    """`lanes` items, a constant number, from the flat `array`."""
    return array[index : index + lanes].copy()


def store(array: Integers, index: int, vector: Vector) -> None:
    array[index : index + len(vector)] = vector


def where(mask: Vector, chosen: Vector, otherwise: Vector | int) -> Vector:
    return np.where(mask, chosen, otherwise)


def total(vector: Vector) -> int:
    """The sum of the lanes. For a comparison's result, how many are true."""
    return int(vector.sum(dtype=None if vector.dtype == bool else vector.dtype))


def leading(mask: Vector) -> int:
    """How many of a comparison's lanes are true before the first that is false."""
    return int(np.append(mask, False).argmin())


def convert(vector: Vector, dtype: Any) -> Vector:
    return vector.astype(dtype)


def bit_length(value: int) -> int:
    """The number of binary digits in a 64-bit integer, read as unsigned."""
    return (int(value) % 2**64).bit_length()


def unaligned(array: Bytes, index: int) -> int:
    """The eight bytes from `index`, as a little-endian `u64`."""
    return u64(array[index : int(index) + 8].view("<u8")[0])


def prefetch(array: Integers, index: int) -> None:
    """Start to bring an item into the cache. Any index is safe."""
