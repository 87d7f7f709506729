"""Running jobs side by side and handing back their results in order."""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar, copy_context
from functools import partial
from threading import Lock, Thread
from typing import Generic, TypeVar

from mdlzip.errors import MdlzipError
from mdlzip.forking import forks_held_off

Result = TypeVar("Result")

# An item for each thread that the user allows and no work has taken. A list needs no lock.
_seats: ContextVar[list[None]] = ContextVar("seats")
_MOST_SEATS = 1 << 10
_WORTH_A_THREAD = 1 << 16  # Bytes or values.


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
        self._seats = [None] * min(threads, _MOST_SEATS)
        self._pending: deque[Job[Result]] = deque()

    def start(self, work: Callable[[], Result], last: bool) -> None:
        """The caller would only wait for the `last` job, and so runs that one itself."""
        job = Job(partial(copy_context().run, self._seated, work))
        self._pending.append(job)
        if last or self._threads == 1:
            job.run()
        else:
            _start_thread(job.run)

    def _seated(self, work: Callable[[], Result]) -> Result:
        _seats.set(self._seats)
        taken = _take_seats(self._seats, 1)
        try:
            return work()
        finally:
            self._seats += taken

    def ready(self) -> Iterator[Result]:
        """The results that are done, waiting only until there is room for another job."""
        while self._pending and (len(self._pending) >= self._threads or self._pending[0].done):
            yield self._pending.popleft().result()

    def rest(self) -> Iterator[Result]:
        while self._pending:
            yield self._pending.popleft().result()


def side_by_side(works: Sequence[Callable[[], Result]], sizes: Sequence[int]) -> list[Result]:
    """The results of a block's independent `works`, which any idle threads help with.

    Helpers take the largest first. They leave the small ones, which mostly hold the GIL.
    """
    jobs, seats = [Job(partial(copy_context().run, work)) for work in works], _seats.get([])
    by_size = sorted(range(len(jobs)), key=sizes.__getitem__)
    small = [jobs[place] for place in by_size if sizes[place] < _WORTH_A_THREAD]
    large = [jobs[place] for place in by_size[len(small) :]]

    def run_large() -> None:
        with suppress(IndexError):
            while True:
                large.pop().run()

    def assist(seat: None) -> None:
        run_large()
        seats.append(seat)

    try:
        for seat in _take_seats(seats, min(len(large), len(jobs) - 1)):
            _start_thread(partial(assist, seat))
        for job in small:
            job.run()
        run_large()
    finally:
        large.clear()  # After Ctrl-C, the helpers start nothing more.
    return [job.result() for job in jobs]


def python_running(module: str) -> list[str]:
    """The command that runs `module` in another process, importing from where this one does.

    The path is set after start-up, since pip's build environment prunes what PYTHONPATH gives.
    """
    start = f"import runpy, sys; sys.path[:] = {list(map(str, sys.path))!r}; "
    return [sys.executable, "-P", "-c", start + f"runpy.run_module({module!r}, None, '__main__')"]


def _take_seats(seats: list[None], most: int) -> list[None]:
    taken: list[None] = []
    with suppress(IndexError):
        while len(taken) < most:
            taken.append(seats.pop())
    return taken


def _start_thread(work: Callable[[], None]) -> None:
    with suppress(RuntimeError):  # No thread to spare, or Python is shutting down.
        Thread(target=work, name="mdlzip").start()
