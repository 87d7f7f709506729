"""Making `fork` wait until no other thread is coding a block or compiling.

A child inherits every lock but only one thread. Coding a block takes locks in numba, in the import
system and in the libraries below, and the child would wait for ever on one that it inherited shut.
"""

import os
import threading

from numba.core.compiler_lock import global_compiler_lock

# Held across a fork, so that a stream of new jobs cannot starve it. It is re-entrant because the
# garbage collector can close a file, and so begin a job, at any point.
_entrance = threading.RLock()
_idle = threading.Condition()
_running_jobs = 0


def begin_job() -> None:
    """Hold off forks until `end_job`, which any thread may call."""
    global _running_jobs
    with _entrance, _idle:
        _running_jobs += 1


def end_job() -> None:
    global _running_jobs
    with _idle:
        _running_jobs -= 1
        _idle.notify_all()


def guard_forks() -> None:
    if hasattr(os, "register_at_fork"):  # Windows has no fork.
        os.register_at_fork(before=_shut, after_in_parent=_reopen, after_in_child=_reopen)


def _shut() -> None:
    _entrance.acquire()
    with _idle:
        _idle.wait_for(lambda: _running_jobs == 0)
    global_compiler_lock.acquire()


def _reopen() -> None:
    _entrance.release()
    global_compiler_lock.release()
