"""`kernel` marks a loop that Python calls, and `step` its inlined parts. See docs/kernels.md."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

from mdlzip.kernels.dispatch import Kernel
from mdlzip.kernels.fingerprints import STEPS

Function = TypeVar("Function", bound=Callable[..., Any])


def step(function: Function) -> Function:
    """Make `function` usable in kernels, always inlined. It stays callable as plain Python."""
    STEPS.add(function)
    return function


def kernel(function: Function) -> Function:
    """Run `function` as machine code, without the GIL.

    Nothing checks an index in a kernel: check what came from a file before it gets here.
    """
    if os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0"):
        return function
    return cast(Function, Kernel(function))
