"""Compressing the next files in other processes, since threads would only share one GIL.

A helper just reads and computes. The command still opens, reads and writes every file, in order,
and takes a helper's stream only if it was made from the very bytes that it has read.
"""

import os
import pickle
import stat
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import IO, NamedTuple, TypeAlias

from mdlzip.cli.destination import output_path
from mdlzip.cli.inputs import named_files
from mdlzip.cli.request import STANDARD, Request
from mdlzip.cli.terminal import FAILURES
from mdlzip.container.encoder import Encoder
from mdlzip.container.settings import thread_count
from mdlzip.workers import python_running

# What it costs to start on a file, and to start a helper, in bytes that take as long to compress.
_FILE_COST, _HELPER_COST = 40_000, 2_000_000
_MOST_AHEAD = 8  # Streams that a helper holds while the command is busy.

Helpers: TypeAlias = dict[str, IO[bytes]]  # For a file's name, the output of the one that has it.


class Prepared(NamedTuple):
    name: str
    size_bytes: int = 0
    digest: bytes = b""
    stream: bytes = b""

    def is_of(self, data: bytes) -> bool:
        return sha256(data).digest() == self.digest


@contextmanager
def helpers_for(request: Request) -> Iterator[Helpers]:
    """None is started for a model, which may keep state, or for -vv, which shows the search."""
    helpers: Helpers = {}
    cores = thread_count(request.threads) if request.takes_many else 1
    with ExitStack() as running:
        if cores > 1 and not request.model and request.verbose < 2:
            for names in _shares(_costs(request), cores)[1:]:
                with suppress(OSError):
                    helpers |= dict.fromkeys(names, _start(request, names, running))
        yield helpers


def prepared(helpers: Helpers, name: str) -> Prepared | None:
    """Wait for the file's helper, if it has one that lives."""
    if output := helpers.pop(name, None):
        with suppress(EOFError, pickle.UnpicklingError):
            while (found := Prepared(*pickle.load(output))).name != name:
                pass  # The command gave up on that file.
            return found
    return None


def _costs(request: Request) -> dict[str, int]:
    """Of the files that will be compressed as one block. Longer ones have threads."""
    costs = {}
    for name, was_found in named_files(request, fail=lambda *_: None):
        with suppress(*FAILURES):
            path = output_path(request, name, compressing=True)
            status = Path(name).stat(follow_symlinks=not was_found)
            is_taken = path and not request.force and os.path.lexists(path)
            if name == STANDARD or is_taken or (was_found and request.suffix_of(name)):
                continue
            if stat.S_ISREG(status.st_mode) and 0 < status.st_size <= request.block_bytes:
                costs[name] = status.st_size + _FILE_COST
    return costs


def _shares(costs: dict[str, int], most: int) -> list[list[str]]:
    """Each file goes to whoever will be free first. The first share is the command's own."""
    count = min(most, 1 + sum(costs.values()) // (2 * _HELPER_COST))
    loads, shares = [0] + [_HELPER_COST] * (count - 1), [list[str]() for _ in range(count)]
    for name, cost in costs.items():
        free = loads.index(min(loads))
        loads[free] += cost
        shares[free].append(name)
    return list(filter(None, shares))


def _start(request: Request, names: list[str], running: ExitStack) -> IO[bytes]:
    """If the command dies, so does the helper, after a write."""
    from subprocess import DEVNULL, PIPE, Popen
    from tempfile import TemporaryFile

    with TemporaryFile() as job:
        pickle.dump((request.choice, request.block_bytes, request.raw, names), job)
        job.seek(0)
        helper = Popen(python_running(__name__), stdin=job, stdout=PIPE, stderr=DEVNULL)
    running.enter_context(helper)
    running.callback(helper.kill)
    assert helper.stdout
    return helper.stdout


def _help() -> None:
    from concurrent.futures import Future, ThreadPoolExecutor

    choice, block_bytes, raw, names = pickle.load(sys.stdin.buffer)
    sending = deque[Future[None]]()
    with ThreadPoolExecutor(1) as sender:
        for name in names:
            result = Prepared(name)
            with suppress(*FAILURES), Path(name).open("rb") as file:  # The command will report it.
                data = file.read(block_bytes)
                stream = b"".join(Encoder(choice, block_bytes, 1, raw).encode([data]))
                result = Prepared(name, len(data), sha256(data).digest(), stream)
            sending.append(sender.submit(_send, result))
            while sending and (sending[0].done() or len(sending) > _MOST_AHEAD):
                sending.popleft().result()


def _send(result: Prepared) -> None:
    pickle.dump(tuple(result), sys.stdout.buffer)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    _help()
