"""Telling the user why a run pauses, once it has compiled for long enough to be noticed."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Timer

NOTICEABLE_SECONDS = 1.0

_listeners: list[Callable[[], object]] = []
_spent_seconds = 0.0


def when_compiling_is_slow(listener: Callable[[], object]) -> None:
    """Call `listener` once, on another thread, when compiling has taken a second in all."""
    _listeners[:] = [listener]


@contextmanager
def compiling() -> Iterator[None]:
    global _spent_seconds
    start = time.monotonic()
    timer = Timer(NOTICEABLE_SECONDS - _spent_seconds, _tell)
    if _listeners:
        timer.start()
    try:
        yield
    finally:
        timer.cancel()
        _spent_seconds += time.monotonic() - start


def _tell() -> None:
    if _listeners:
        _listeners.pop()()
