"""Names for the arrays and integers that pass between Python and the kernels.

In a kernel, wrap each integer loaded from an array in `i64` or `u64`. numba widens narrow integers
and numpy does not, so this keeps a kernel right with the JIT on or off. Never mix the two in one
expression. An unsigned index also spares numba's test for a negative one.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]
Words: TypeAlias = NDArray[np.uint32]
Integers: TypeAlias = NDArray[Any]  # Of any width.
Floats: TypeAlias = NDArray[Any]

# Typed as giving `int`, which is how kernels use them.
i64: Any = np.int64
u64: Any = np.uint64

MIXER = u64(0x9E3779B97F4A7C15)  # 2^64 / φ. Multiplying by it spreads neighbouring keys far apart.


def as_array(data: bytes | bytearray | memoryview) -> Bytes:
    """A writable copy."""
    return np.frombuffer(data, np.uint8).copy()
