"""Taking in any amount of samples, and keeping as many as a model may hold."""

import heapq
import os
import stat
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from random import Random
from typing import IO, Any

from mdlzip.buffers import NotBytesError, byte_view
from mdlzip.errors import MdlzipError
from mdlzip.output.access import Access
from mdlzip.shared.trained.tables import MAX_TEXT_BYTES

MAX_SAMPLE_BYTES = 1 << 17  # A longer sample counts as several, so that none crowds out the rest.
MAX_SAMPLES = 1 << 17


class Reservoir:
    """Each sample is as likely to be kept as any other, and the same input keeps the same ones."""

    def __init__(self) -> None:
        self.access: Access | None = None  # No wider than that of any file read.
        self.seen = 0
        self._kept: list[tuple[float, int, bytes]] = []  # A heap, by lot.
        self._kept_bytes = 0
        self._lost_lot = 0.0  # A lower lot has lost too, however short its sample.
        self._random = Random(0)

    def add_all(self, samples: Iterable[Any]) -> None:
        if isinstance(samples, str | bytes | bytearray | os.PathLike):
            raise NotBytesError("train takes a list of samples, or a binary file of lines")
        if hasattr(samples, "readline"):
            return self.add_file(samples, by_line=True)  # type: ignore[arg-type]
        for sample in samples:
            if isinstance(sample, os.PathLike):
                with Path(sample).open("rb") as file:
                    self.add_file(file, by_line=False)
            else:
                self._add(sample)

    def add_file(self, file: IO[bytes], by_line: bool) -> None:
        self.access = _narrower(self.access, Access.of(file))
        for sample in iter(partial(file.readline if by_line else file.read, MAX_SAMPLE_BYTES), b""):
            self._add(sample)

    def records(self) -> list[bytes]:
        """In the order in which they came."""
        if not self._kept:
            raise MdlzipError("there are no samples to train on, or only empty ones")
        return [sample for _, _, sample in sorted(self._kept, key=lambda kept: kept[1])]

    def _add(self, sample: Any) -> None:
        view = byte_view(sample)
        for start in range(0, len(view), MAX_SAMPLE_BYTES):
            self.seen += 1
            if (lot := self._random.random()) < self._lost_lot:
                continue
            piece = bytes(view[start : start + MAX_SAMPLE_BYTES])
            heapq.heappush(self._kept, (lot, self.seen, piece))
            self._kept_bytes += len(piece)
            # In the text, each is followed by one byte.
            while (
                self._kept_bytes + len(self._kept) > MAX_TEXT_BYTES or len(self._kept) > MAX_SAMPLES
            ):
                self._lost_lot, _, lost = heapq.heappop(self._kept)
                self._kept_bytes -= len(lost)


def _narrower(one: Access | None, other: Access | None) -> Access | None:
    """Open to nobody who lacks either. Groups or ACLs that differ leave it to the owner alone."""
    if one is None or other is None:
        return one or other
    alike = (one.status.st_gid, one.acl) == (other.status.st_gid, other.acl)
    mode = one.status.st_mode & (other.status.st_mode if alike else stat.S_IRWXU)
    return Access(os.stat_result((mode, *one.status[1:])), one.acl if alike else None)
