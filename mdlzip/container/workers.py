"""Running jobs side by side and handing back their results in order."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from threading import Thread
from typing import Generic, TypeVar

from mdlzip import forking
from mdlzip.errors import MdlzipError

Result = TypeVar("Result")


class OutOfMemoryError(MdlzipError, MemoryError):
    """The system refused the memory that a block needs."""


class Workers(Generic[Result]):
    """At most `threads` jobs and results are held, if the caller takes `ready` after each `start`.

    A job has a thread of its own. That costs little beside a block, and leaves no pool to shut
    down or to lose in a fork.
    """

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pending: deque[Future[Result]] = deque()

    def start(self, job: Callable[[], Result], last: bool) -> None:
        """The caller would only wait for the `last` job, and so runs that one itself."""
        future: Future[Result] = Future()
        self._pending.append(future)
        forking.begin_job()
        if last or self._threads == 1 or not _start_thread(job, future):
            _run(job, future)

    def ready(self) -> Iterator[Result]:
        """The results that are done, waiting only until there is room for another job."""
        while self._pending and (len(self._pending) >= self._threads or self._pending[0].done()):
            yield self._pending.popleft().result()

    def rest(self) -> Iterator[Result]:
        while self._pending:
            yield self._pending.popleft().result()


def _start_thread(job: Callable[[], Result], future: Future[Result]) -> bool:
    try:
        Thread(target=_run, args=(job, future), name="mdlzip").start()
    except RuntimeError:  # The system has no thread to spare, or Python is shutting down.
        return False
    return True


def _run(job: Callable[[], Result], future: Future[Result]) -> None:
    try:
        future.set_result(job())
    except MemoryError:
        future.set_exception(OutOfMemoryError("out of memory: try fewer threads or smaller blocks"))
    except Exception as error:
        future.set_exception(error)
    except BaseException as interruption:
        future.set_exception(interruption)
        raise
    finally:
        forking.end_job()
