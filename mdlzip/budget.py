"""The work that decoding one file may take, so that `max_size` bounds time as well as memory.

A unit is about a nanosecond of one present-day core. Costs are estimated from the message, never
timed, so whether a file opens does not depend on the machine.
"""

from threading import Lock

from mdlzip.errors import TooLargeError

# Enough for the slowest model that `best` picks: `ctw` of depth 24 on each of a byte's eight bits.
WORK_PER_OUTPUT_BYTE = 4_000
# Enough to set up the model of a block that is only a few bytes long.
WORK_PER_MESSAGE_BYTE = 50_000
WORK_PER_FILE = 20_000_000  # So that the least max_size still leaves room for any code's tables.

_CLEARED_BYTES = 4  # For a unit, where each page of 4 KiB is first faulted in.
COUNTLESS = 1 << 62  # More steps than any message has, and a number that a kernel can take.


class TooMuchWorkError(TooLargeError):
    """Decoding would take more work than the caller's max_size allows."""


class Budget:
    """One for each file, shared by its threads. Without `max_size` it never runs out."""

    def __init__(self, max_size: int | None) -> None:
        self._max_size = max_size
        self._left = WORK_PER_FILE + WORK_PER_OUTPUT_BYTE * int(max_size or 0)
        self._lock = Lock()

    def credit(self, message_bytes: int) -> None:
        with self._lock:
            self._left += WORK_PER_MESSAGE_BYTE * message_bytes

    def spend(self, work: int) -> None:
        """Pay for `work` before doing it, or raise TooMuchWorkError."""
        if self._max_size is None:
            return
        with self._lock:
            if work > self._left:
                raise TooMuchWorkError(
                    "decoding would take more work than a size limit of "
                    f"{self._max_size:,} bytes allows: raise the limit if you trust the file"
                )
            self._left -= work

    def spend_on_tables(self, size_bytes: int) -> None:
        """Pay for allocating and clearing so much memory."""
        self.spend(size_bytes // _CLEARED_BYTES)

    def affords(self, step_work: int) -> int:
        """How many steps are left at this price, for a loop whose length only its run shows.

        The loop stops once it has made more, and the caller then spends for all that it made.
        """
        return COUNTLESS if self._max_size is None else min(self._left // step_work, COUNTLESS)
