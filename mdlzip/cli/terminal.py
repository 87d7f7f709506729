"""What the command says on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, RLock, Thread

import click

from mdlzip.errors import MdlzipError

# What is reported in one line. An import fails when there is no memory to map a library into.
FAILURES = (MdlzipError, OSError, MemoryError, ImportError)

_PROGRESS_DELAY_SECONDS = 1
_PROGRESS_TICK_SECONDS = 0.25


def printable(text: str) -> str:
    """`text` on one line, with nothing in it that a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def say(text: str) -> None:
    click.echo(f"mdlzip: {printable(text)}", err=True)


def reason(error: BaseException) -> str:
    if isinstance(error, ImportError) and error.__cause__:  # numpy wraps it in a page of advice.
        return reason(error.__cause__)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or "out of memory"  # Only a MemoryError comes without words.


def is_watched() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def progress(name: str, total_bytes: int | None, quiet: bool) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the bytes done so far. Long work on a terminal gets a bar."""
    if quiet or not is_watched():
        yield lambda done_bytes: None
        return
    from tqdm import tqdm

    tqdm.set_lock(RLock())  # Its own lock is a system semaphore, which a signal would leak.
    bar = tqdm(
        desc=printable(name),
        total=total_bytes,
        unit="B",
        unit_scale=True,
        leave=False,
        miniters=0,
        smoothing=0,
        delay=_PROGRESS_DELAY_SECONDS,
    )
    finished = Event()

    def tick() -> None:  # One block can take many seconds.
        while not finished.wait(_PROGRESS_TICK_SECONDS):
            bar.update(0)

    ticker = Thread(target=tick, daemon=True)
    with suppress(RuntimeError):  # The system has no thread to spare.
        ticker.start()
    try:
        yield lambda done_bytes: bar.update(done_bytes - bar.n)
    finally:
        finished.set()
        if ticker.is_alive():
            ticker.join()
        bar.close()


@contextmanager
def showing_search(wanted: bool) -> Iterator[None]:
    """Print what the search logs of each candidate."""
    if not wanted:
        yield
        return
    import logging

    class Sayer(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage())

    logger, handler = logging.getLogger("mdlzip.search"), Sayer()
    logger.setLevel(logging.DEBUG)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)


def announce_compiling() -> None:
    """Explain the pause if kernels have to be compiled."""
    from mdlzip.kernels.notice import when_compiling_is_slow

    when_compiling_is_slow(lambda: say("compiling for this machine; later runs start at once"))
