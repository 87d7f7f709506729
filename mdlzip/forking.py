"""Making `fork` wait until no other thread is coding a block.

A child inherits every lock but only one thread. Coding a block takes locks in the import system and
in the libraries below, and the child would wait for ever on one that it inherited shut.
"""

import os
import threading
from contextlib import AbstractContextManager
from weakref import WeakSet

# Held across a fork, so that a stream of new threads cannot starve it. The locks are re-entrant
# because the garbage collector can close a file, and so begin a job, at any point.
_entrance = threading.RLock()
_job_locks: "WeakSet[threading.RLock]" = WeakSet()
_held: "list[threading.RLock]" = []


class _EachThread(threading.local):
    def __init__(self) -> None:
        self.job_lock = threading.RLock()
        with _entrance:
            _job_locks.add(self.job_lock)


_this_thread = _EachThread()


def forks_held_off() -> AbstractContextManager[object]:
    """A bare lock, because Ctrl-C can cut between any two steps of a context written in Python."""
    return _this_thread.job_lock


def guard_forks() -> None:
    if hasattr(os, "register_at_fork"):  # Windows has no fork.
        os.register_at_fork(before=_shut, after_in_parent=_reopen, after_in_child=_reopen)


def _shut() -> None:
    _hold(_entrance)
    for lock in list(_job_locks):
        _hold(lock)


def _hold(lock: "threading.RLock") -> None:
    lock.acquire()
    _held.append(lock)


def _reopen() -> None:
    """Python forks even if Ctrl-C cuts `_shut` short, so this opens only what was shut."""
    locks = _held[::-1]
    _held.clear()
    for lock in locks:
        lock.release()
