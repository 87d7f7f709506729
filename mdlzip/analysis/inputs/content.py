"""The bytes behind a path, an open file or a string."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from dataclasses import dataclass
from os import PathLike
from os.path import isfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from mdlzip.analysis.wording import encoded
from mdlzip.arrays import Bytes
from mdlzip.container.pipes import read_up_to
from mdlzip.errors import MdlzipError
from mdlzip.limits import MAX_BLOCK_BYTES
from mdlzip.output.access import Access

_LONGEST_PATH = 4096
_CUT_LINE_BYTES = 4096  # A line that was cut is dropped, unless it is longer than this.
# A word with a slash and an extension, or anything with the extension of a data file.
_FILE_NAME = re.compile(
    r"\S*[/\\]\S*\w\.[a-z]\w{1,4}"
    r"|[^\r\n]*\w\.(?i:txt|[ct]sv|dat|log|fa|f[an]a|fasta|seq|jsonl?|xlsx?|gz|mdlz)"
)


@dataclass(frozen=True, eq=False)
class Content:
    data: Bytes
    is_cut: bool
    is_text: bool  # Whether it came as a `str`.
    access: Access | None

    def refuse_utf16(self) -> None:
        if self.data[:2].tobytes() in (BOM_UTF16_LE, BOM_UTF16_BE):
            raise MdlzipError("this is UTF-16 text: save it as UTF-8, or use --symbols bytes")


def open_content(data: Any, most_bytes: int | None = None) -> Content | None:
    """A file or a text, or up to `most_bytes` of it in whole lines. None for any other object."""
    if isinstance(data, PathLike):
        with Path(data).open("rb") as file:
            return open_content(file, most_bytes)
    access, may_cut, most_bytes = None, most_bytes is not None, most_bytes or MAX_BLOCK_BYTES
    if hasattr(data, "readline"):
        access, data = Access.of(data), _read(data, most_bytes + 1)
    elif isinstance(data, str) and _is_file_name(data):
        raise MdlzipError(
            f"a string is taken as the data: for the file, pass Path({data!r}), "
            f"and for its characters, list({data!r})"
        )
    is_text = isinstance(data, str)
    if not (is_text or isinstance(data, bytes | bytearray | memoryview)):
        return None
    content = encoded(data[: most_bytes + 1]) if is_text else bytes(data)
    size = len(content)
    if size > most_bytes and not may_cut:
        raise MdlzipError(f"the data takes more than the limit of {most_bytes:,} bytes")
    if is_cut := size > most_bytes:
        last_line = content.rfind(b"\n", max(most_bytes - _CUT_LINE_BYTES, 0), most_bytes)
        size = last_line + 1 or most_bytes
    return Content(np.frombuffer(content, np.uint8, size), is_cut, is_text, access)


def _read(file: IO[Any], most: int) -> bytes | str:
    return file.read(most) if file.read(0) == "" else read_up_to(file, most)


def _is_file_name(text: str) -> bool:
    if len(text) > _LONGEST_PATH or "." not in text[-9:]:
        return False
    return bool(_FILE_NAME.fullmatch(text)) or isfile(text)  # noqa: PTH113
