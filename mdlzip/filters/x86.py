"""x86 machine code: relative addresses are set aside, and made absolute if they then repeat.

A thousand calls to one function hold a thousand different distances, but one target.
"""

from typing import ClassVar

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step
from mdlzip.views.interface import Filter, SideInfo, check_size

_CALL, _DATA, _JUMP, _NONE = range(4)
_OPERAND = 4

# _KINDS[previous byte, byte]: what a four-byte operand after these two would be.
_KINDS = np.full((256, 256), _NONE, np.uint8)
_LOADS_AND_STORES = list(bytes.fromhex("10 11 28 39 3B 6F 80 83 89 8B 8D C6 C7 FF"))
_KINDS[_LOADS_AND_STORES, 0x05:0x3E:8] = _DATA  # With an operand relative to the instruction.
_KINDS[0x0F, 0x80:0x90] = _KINDS[:, 0xE9] = _JUMP
_KINDS[:, 0xE8] = _CALL

_BYTES_PER_CALL = 500  # Data with fewer near calls than this is not worth pricing as code.


class X86Filter(Filter):
    """`choices` has a byte for each place that may hold an address: 1 if one was set aside."""

    layout: ClassVar = ("choices", "calls", "data", "jumps")

    @classmethod
    def proposals(cls, data: Bytes) -> list[tuple[int, ...]]:
        return [()] if _count_calls(data) > len(data) // _BYTES_PER_CALL + 20 else []

    @classmethod
    def split(cls, data: Bytes, settings: tuple[int, ...]) -> tuple[Bytes, SideInfo]:
        # The rows are the addresses of each kind, then the choices. Few of their pages are touched.
        rows, sizes = np.empty((4, len(data)), np.uint8), np.zeros(4, np.int64)
        rest = np.empty_like(data)
        size = _extract(data, _KINDS.ravel(), rest, rows, sizes)
        layout = tuple(rows[kind, : sizes[kind]] for kind in (_NONE, _CALL, _DATA, _JUMP))
        return rest[:size], SideInfo(layout=layout)

    @classmethod
    def join(cls, filtered: Bytes, side: SideInfo, max_bytes: int) -> Bytes:
        choices, *addresses = side.layout
        stops = np.cumsum([len(part) for part in addresses])
        check_size(len(filtered) + int(stops[-1]), max_bytes)
        data = np.empty(len(filtered) + stops[-1], np.uint8)
        cursors = np.append(0, stops[:-1])
        if not _restore(
            filtered, _KINDS.ravel(), choices, np.concatenate(addresses), cursors, stops, data
        ):
            raise DamagedError("the x86 addresses do not fit the code")
        return data


@kernel
def _count_calls(data: Bytes) -> int:
    """Calls that go backwards by 256 bytes to 16 MiB, which other data seldom imitates."""
    count = 0
    for i in range(len(data) - _OPERAND):
        at = u64(i)
        count += i64((data[at] == 0xE8) & (data[at + u64(4)] == 0xFF) & (data[at + u64(2)] != 0xFF))
    return count


@step
def _base(kind: int, position: int) -> int:
    """What is added to an operand. Jumps are mostly short, and repeat better as distances."""
    return 0 if kind == _JUMP else position


@kernel
def _extract(data: Bytes, kinds: Bytes, rest: Bytes, rows: Bytes, sizes: Integers) -> int:
    position = size = pair = 0
    while position < len(data):
        rest[u64(size)] = byte = data[u64(position)]
        position, size, pair = position + 1, size + 1, (pair & 255) << 8 | i64(byte)
        kind = i64(kinds[u64(pair)])
        if kind == _NONE:
            continue
        near = position + _OPERAND <= len(data) and (i64(data[position + 3]) + 1) & 255 < 2
        rows[_NONE, sizes[_NONE]] = near
        sizes[_NONE] += 1
        if near:
            address = _base(kind, position)
            for i in range(_OPERAND):
                address += i64(data[position + i]) << 8 * i
            for i in range(_OPERAND):  # Highest byte first, as the better context for the rest.
                rows[kind, sizes[kind] + i] = address >> 24 - 8 * i & 255
            sizes[kind] += _OPERAND
            position, pair = position + _OPERAND, 0
    return size


@kernel
def _restore(
    rest: Bytes,
    kinds: Bytes,
    choices: Bytes,
    addresses: Bytes,
    cursors: Integers,
    stops: Integers,
    data: Bytes,
) -> bool:
    """Whether the parts fit. `data` has room for all of `rest` and `addresses`."""
    position = chosen = pair = 0
    for byte in rest:
        data[u64(position)] = byte
        position, pair = position + 1, (pair & 255) << 8 | i64(byte)
        kind = i64(kinds[u64(pair)])
        if kind == _NONE:
            continue
        chosen += 1
        if chosen > len(choices):
            return False
        if choices[chosen - 1]:
            if cursors[kind] + _OPERAND > stops[kind]:
                return False
            address = -_base(kind, position)
            for i in range(_OPERAND):
                address += i64(addresses[cursors[kind] + i]) << 24 - 8 * i
            for i in range(_OPERAND):
                data[position + i] = address >> 8 * i & 255
            cursors[kind] += _OPERAND
            position, pair = position + _OPERAND, 0
    return chosen == len(choices) and position == len(data)
