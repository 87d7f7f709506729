"""What counts as bytes."""

import re
from typing import Any, TypeAlias

import numpy as np

from mdlzip.errors import MdlzipError

Buffer: TypeAlias = Any  # Whatever `memoryview` takes. Python 3.11 has no name for that.

_FIELD_NAME = re.compile(":[^:]*:")  # In a buffer's format, as in "T{i:count:O:owner:}".
_OBJECTS = "an array of objects holds their addresses, not their bytes"


class NotBytesError(MdlzipError, TypeError):
    """The data is not a buffer. The standard library's compressors raise TypeError for that."""


def byte_view(data: Buffer) -> memoryview:
    """Any buffer or array as a flat run of bytes, in C order. Only a strided one is copied."""
    if type(data) is bytes:
        return memoryview(data)
    if isinstance(data, np.ndarray | np.generic):  # numpy gives no buffer for dates and durations.
        if data.dtype.hasobject:
            raise NotBytesError(_OBJECTS)
        data = np.asarray(data).view((np.void, data.dtype.itemsize))
    try:
        view = memoryview(data)
    except (TypeError, ValueError):
        raise NotBytesError(f"expected a bytes-like object, not {type(data).__name__}") from None
    if "O" in _FIELD_NAME.sub("", view.format):
        raise NotBytesError(_OBJECTS)
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())
