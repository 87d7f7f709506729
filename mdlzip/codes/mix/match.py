"""The match model: where the last few bytes stood before, and what came next there."""

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.kernels import step
from mdlzip.kernels.vectors import prefetch

# The state: where the match goes on, its length or 0, its misses, and each finder's hash.
_NEXT, _LENGTH, _MISSES, _HASHES = range(4)
FINDERS = 2
STATE = _HASHES + FINDERS

_SHORTEST, _SETTLED, _LONGEST_CHECKED = 5, 24, 32
_MOST_MISSES = 8
_LENGTH_CLASSES = np.array(
    [*range(16), *np.repeat(range(16, 24), 4), *np.repeat(range(24, 28), 64)]
)


def new_match(strands: int, slot_bits: int) -> tuple[Integers, Integers]:
    """Each strand's state, and the last position seen with each hash."""
    return np.zeros((strands, STATE), np.int64), np.zeros(1 << slot_bits, np.int32)


@step
def expectation(match: Integers, data: Bytes) -> tuple[int, int]:
    """The byte expected next, and a class of confidence below 112 that is 0 if there is none."""
    length_class = _LENGTH_CLASSES[u64(min(match[_LENGTH], len(_LENGTH_CLASSES) - 1))]
    confidence = 4 * length_class + min(match[_MISSES], 3)
    return (i64(data[u64(match[_NEXT])]), confidence) if length_class else (0, 0)


@step
def follow(match: Integers, seen: Integers, data: Bytes, position: int, shifts: Integers) -> None:
    """Take in the byte before `position`."""
    byte = i64(data[u64(position - 1)])
    extend(match, data, byte)
    for finder in range(FINDERS):
        # The look-up lags a byte behind the hash, so that its slot has reached the cache.
        slot = _slot(seen, match[_HASHES + finder])
        candidate, seen[slot] = i64(seen[slot]), position
        if candidate != position:
            consider(match, data, candidate, data, position, _SHORTEST)
        prefetch(seen, next_slot(match, seen, finder, shifts[finder], byte))


@step
def extend(match: Integers, source: Bytes, byte: int) -> None:
    """Move a match into `source` past the byte that came."""
    if match[_LENGTH]:
        if source[u64(match[_NEXT])] == byte:
            match[_LENGTH] += 1
            match[_MISSES] *= match[_LENGTH] <= 16
        else:  # One changed byte need not end a match.
            match[_MISSES] += 1
            match[_LENGTH] = match[_MISSES] < _MOST_MISSES
        match[_NEXT] = min(match[_NEXT] + 1, len(source) - 1)


@step
def next_slot(match: Integers, seen: Integers, finder: int, shift: int, byte: int) -> int:
    """Add `byte` to a finder's hash, and give its slot in `seen`."""
    hashed = (match[_HASHES + finder] << shift) + (byte + 1) * 0x2F0B4C47 & 0xFFFFFFFF
    match[_HASHES + finder] = hashed
    return _slot(seen, hashed)


@step
def _slot(seen: Integers, hashed: int) -> int:
    return u64((hashed * 0x2545F491 & 0xFFFFFFFF) * len(seen) >> 32)


@step
def consider(
    match: Integers, source: Bytes, candidate: int, data: Bytes, position: int, shortest: int
) -> None:
    """Move to `candidate`, if more of what stands before it agrees with `data`."""
    if match[_LENGTH] < _SETTLED and (candidate > 0) & (candidate != match[_NEXT]):
        same, most = 0, min(candidate, position, _LONGEST_CHECKED)
        while same < most and source[u64(candidate - 1 - same)] == data[u64(position - 1 - same)]:
            same += 1
        if same >= shortest and same > match[_LENGTH]:
            match[_NEXT], match[_LENGTH], match[_MISSES] = candidate, same, 0
