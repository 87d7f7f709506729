"""The life of the process: its standard streams, signals and the exit."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from threading import Thread
from typing import Any

from mdlzip.container.pipes import WaitingFile
from mdlzip.output.files import abandon_temporary_files

_FATAL_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGXCPU", "SIGPIPE")


def run_as_process(work: Callable[[], int]) -> None:
    """Do `work` and exit with its status.

    Python answers signals on the main thread alone, and not during a kernel. So that thread waits.
    """
    for name in _FATAL_SIGNALS:
        number = getattr(signal, name, None)
        # Respect nohup. It is Python itself that ignores SIGPIPE.
        if number and (name == "SIGPIPE" or signal.getsignal(number) != signal.SIG_IGN):
            signal.signal(number, _die)
    if os.name == "posix":
        sys.stdin, sys.stdout, sys.stderr = map(_waiting, (sys.stdin, sys.stdout, sys.stderr))
    # numpy would start a thread for each core, and kill the process if one found no memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(20_000)  # Loading numpy makes many objects, and little garbage.
    status = 1

    def record() -> None:
        nonlocal status
        status = work()

    worker = Thread(target=record)
    try:
        worker.start()
    except RuntimeError:  # The system has no thread to spare, so signals wait for kernels.
        record()
    while worker.is_alive():
        worker.join(0.1)  # A signal that lands on another thread does not end a wait.
    # An ordinary exit would take numpy and LLVM apart, wait for blocks that are no longer wanted,
    # and report a full disk a second time.
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        status = status or 1
    os._exit(status)


def _waiting(stream: Any) -> Any:
    """A standard stream that waits, where Python's would take a pause for the end or drop text."""
    if stream is None:
        return None
    file = WaitingFile(stream.fileno(), stream.mode, closefd=False)
    file.name = stream.name
    buffered = io.BufferedReader(file) if file.readable() else io.BufferedWriter(file)
    return io.TextIOWrapper(buffered, stream.encoding, stream.errors, line_buffering=True)


def _die(number: int, frame: object) -> None:
    """Die of the signal itself, so that a shell loop stops too."""
    abandon_temporary_files()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # The first process of a container survives its own signals.
