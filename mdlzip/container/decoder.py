"""Blocks in, checked bytes out: the one path behind every way of decompressing."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from mdlzip.budget import Budget, TooMuchWorkError
from mdlzip.coding.bits import BitReader
from mdlzip.container.blocks import Block, Location, read_blocks
from mdlzip.container.frames import max_message_bytes, naming_block
from mdlzip.container.pipes import Source, read_up_to
from mdlzip.container.settings import Size, size_limit, thread_count, threads_for
from mdlzip.errors import DamagedError, MdlzipError, ModelError, TooLargeError
from mdlzip.limits import MAX_BLOCK_BYTES
from mdlzip.message import Decoded, read_message
from mdlzip.shared.interface import SharedModel, is_function, name_of
from mdlzip.workers import Job, Workers


class WrongFunctionError(ModelError, DamagedError):
    """Nothing tells a function that gives other weights from a damaged message."""


@dataclass(frozen=True, eq=False)
class DecodedBlock:
    place: Location | None  # A raw message has none.
    message: bytes
    decoded: Decoded

    @property
    def data(self) -> memoryview:
        return self.decoded.data.data

    @property
    def file_bytes(self) -> int:
        return self.place.file_bytes if self.place else len(self.message)


def decode_file(
    source: Source,
    raw: bool = False,
    max_size: Size | None = None,
    threads: int | None = None,
    model: SharedModel | None = None,
) -> Iterator[DecodedBlock]:
    max_size, threads = size_limit(max_size), thread_count(threads)
    budget = Budget(max_size)
    if not raw:
        return decode_blocks(read_blocks(source, max_size), threads, budget, model)
    max_bytes = MAX_BLOCK_BYTES if max_size is None else min(max_size, MAX_BLOCK_BYTES)
    message = read_up_to(source, max_message_bytes(max_bytes))
    budget.credit(len(message))
    return iter([Job(partial(_decode_raw, message, max_bytes, budget, model)).result()])


def with_padding(blocks: Iterable[DecodedBlock]) -> Iterator[DecodedBlock]:
    """Holds back each stream's last block, until its `file_bytes` include the zeros after it."""
    held: list[DecodedBlock] = []
    for block in blocks:
        yield from held
        held = [block] if block.place and block.place.header.last else []
        if not held:
            yield block
    yield from held


def decode_blocks(
    blocks: Iterable[Block], threads: int, budget: Budget, model: SharedModel | None
) -> Iterator[DecodedBlock]:
    """With any thread count, all blocks before a fault come out in order, then its error."""
    workers: Workers[DecodedBlock] = Workers(threads_for(model, threads))
    blocks = iter(blocks)
    while True:
        try:
            block = next(blocks, None)
        except MdlzipError:
            yield from workers.rest()
            raise
        if block is None:
            break
        budget.credit(len(block.message))
        workers.start(partial(decode_block, block, budget, model), block.place.header.last)
        yield from workers.ready()
    yield from workers.rest()


def decode_block(block: Block, budget: Budget, model: SharedModel | None) -> DecodedBlock:
    header, source = block.place.header, BitReader(block.message, budget)
    model = _needed(header.model, model)
    with naming_block(block.place.number), _doubting(model):
        try:
            decoded = _read(source, header.size_bytes, model)
        except TooMuchWorkError:
            raise
        except TooLargeError:
            raise DamagedError("the message holds more than the header says") from None
        if len(decoded.data) != header.size_bytes:
            raise DamagedError("the message holds less than the header says")
        if source.remaining_bits >= 8 or source.uint(source.remaining_bits):
            raise DamagedError("stray bits follow the message")
        if header.check_for(zlib.crc32(decoded.data.data)) != header.check:
            raise DamagedError("the checksum does not match")
    return DecodedBlock(block.place, block.message, decoded)


def _decode_raw(
    message: bytes, max_bytes: int, budget: Budget, model: SharedModel | None
) -> DecodedBlock:
    """A message is prefix-free, so whatever follows it is ignored."""
    with _doubting(model):
        decoded = _read(BitReader(message, budget), max_bytes, model)
    return DecodedBlock(None, message, decoded)


def _read(source: BitReader, max_bytes: int, model: SharedModel | None) -> Decoded:
    if model is None:
        return read_message(source, max_bytes)
    return Decoded(*model.read(source, max_bytes), source, source.position)


def _needed(identity: bytes, given: SharedModel | None) -> SharedModel | None:
    """A block that needs no model ignores one, so that one command reads any mix of files."""
    if identity and (given is None or given.identity != identity):
        instead = f", not {name_of(given.identity)}" if given else ": give it as --model or model="
        raise ModelError(f"the file needs {name_of(identity)}{instead}")
    return given if identity else None


@contextmanager
def _doubting(model: SharedModel | None) -> Iterator[None]:
    try:
        yield
    except DamagedError as error:
        if model and is_function(model.identity):
            raise WrongFunctionError(
                f"{error}: the model is not the function that wrote this, or the file is damaged"
            ) from None
        raise
