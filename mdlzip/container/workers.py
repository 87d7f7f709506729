"""Running jobs side by side and handing back their results in order."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from threading import Lock, Thread
from typing import Generic, TypeVar

from mdlzip.errors import MdlzipError
from mdlzip.forking import forks_held_off

Result = TypeVar("Result")


class OutOfMemoryError(MdlzipError, MemoryError):
    """The system refused the memory that a block needs."""


class Job(Generic[Result]):
    """Work that is done by whichever thread comes to it first.

    So nobody waits for a thread that the system refused, or that was lost in a fork.
    """

    def __init__(self, work: Callable[[], Result]) -> None:
        self._work: Callable[[], Result] | None = work
        self._outcome: Result | Exception
        self._lock = Lock()

    @property
    def done(self) -> bool:
        return self._work is None

    def run(self) -> None:
        with forks_held_off(), self._lock:
            if self._work:
                try:
                    self._outcome = self._work()
                except Exception as error:
                    self._outcome = error
                self._work = None

    def result(self) -> Result:
        self.run()
        if isinstance(self._outcome, MemoryError):
            raise OutOfMemoryError("out of memory: try fewer threads or smaller blocks")
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome


class Workers(Generic[Result]):
    """At most `threads` jobs and results are held, if the caller takes `ready` after each `start`.

    A job has a thread of its own. That costs little beside a block, and leaves no pool to shut
    down or to lose in a fork.
    """

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pending: deque[Job[Result]] = deque()

    def start(self, work: Callable[[], Result], last: bool) -> None:
        """The caller would only wait for the `last` job, and so runs that one itself."""
        job = Job(work)
        self._pending.append(job)
        if last or self._threads == 1:
            job.run()
        else:
            with suppress(RuntimeError):  # No thread to spare, or Python is shutting down.
                Thread(target=job.run, name="mdlzip").start()

    def ready(self) -> Iterator[Result]:
        """The results that are done, waiting only until there is room for another job."""
        while self._pending and (len(self._pending) >= self._threads or self._pending[0].done):
            yield self._pending.popleft().result()

    def rest(self) -> Iterator[Result]:
        while self._pending:
            yield self._pending.popleft().result()
