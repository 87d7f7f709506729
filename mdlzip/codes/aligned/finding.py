"""Finding stretches of DNA that resemble earlier ones, read in either direction.

A word of 16 bases and its reverse complement share a slot, and the content picks one word in eight
to look up. Each place found is extended both ways while its matches outweigh its mismatches.
"""

from typing import TypeAlias

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.kernels import kernel, step

GAP, LENGTH, DIRECTION, SOURCE = range(4)  # A copy's fields. The gap is the new symbols before it.

_WORD = 16
_WAYS = 4  # So many earlier places are kept for a word, since the latest may not be the closest.
_REACH = 512  # After so many symbols, a copy has to compete with the others again.
# Scores are in matching bases, each of which saves nearly two bits.
_MISMATCH, _GIVE_UP = 3, 24
_NEAR_COST, _FAR_COST = 12, 28  # To start a copy close to where the last one led, or anywhere.
_NEAR = 64
_RESUMING = 1024  # After so many new symbols, the last copy is no longer expected to go on.

# A line pairs each position p with source = direction · p + offset.
Line: TypeAlias = tuple[int, int]


def find_copies(values: Bytes, letters: Bytes, complement: Bytes) -> Integers:
    """A row for each copy. `letters` has the byte that each symbol stands for."""
    # In either case, A, C, T or U, and G become 0, 1, 2 and 3.
    digits = (letters >> 1 & 3).astype(np.uint8)
    slots = np.zeros((1 << (len(values) // 16).bit_length(), _WAYS), np.int64)
    copies = np.empty((len(values) // _NEAR_COST + 1, 4), np.int64)
    return copies[: _find(values, digits, complement, slots, copies)].copy()


@kernel
def _find(
    values: Bytes, digits: Bytes, complement: Bytes, slots: Integers, copies: Integers
) -> int:
    """A slot holds places, each above the spelling of its word."""
    count = copied_to = word = mirrored = i64(0)
    last = i64(1), i64(0)
    for at in range(len(values)):
        digit = i64(digits[values[u64(at)]])
        word, mirrored = (word << 2 | digit) & 0xFFFFFFFF, mirrored >> 2 | (digit ^ 2) << 30
        spelling = min(word, mirrored)
        hashed = (spelling + 1) * 0x61C88647
        if hashed >> 29 & 7 or at < _WORD:
            continue
        slot = u64(hashed >> 32 & len(slots) - 1)
        place = at if word < mirrored else -at  # Its sign says which way round the word stood.
        if at >= copied_to:
            best, line, start, stop = i64(0), last, at, at
            for way in range(-1 if at - copied_to < _RESUMING else 0, _WAYS):
                rival = last
                if way >= 0:
                    entry = slots[slot, way]
                    rival = _line_to(place, entry >> 32)
                    if entry & 0xFFFFFFFF != spelling or entry == 0:
                        continue
                behind, back = _extend(values, complement, rival, at - 1, -1, at - copied_to)
                ahead, forth = _extend(values, complement, rival, at, 1, len(values) - at)
                score = behind + ahead - _cost(rival, last, at - back > copied_to)
                if score > best:
                    best, line, start, stop = score, rival, at - back, at + forth
            if best:
                if line != last or start > copied_to:
                    copies[count, GAP], copies[count, LENGTH] = start - copied_to, 0
                    copies[count, DIRECTION] = line[0]
                    copies[count, SOURCE] = line[0] * start + line[1]
                    count += 1
                copies[count - 1, LENGTH] += stop - start
                last, copied_to = line, stop
        for way in range(_WAYS - 1, 0, -1):
            slots[slot, way] = slots[slot, way - 1]
        slots[slot, 0] = place << 32 | spelling
    return count


@step
def _line_to(place: int, earlier: int) -> Line:
    """From the word that ends at `place` to the one that ends at `earlier`."""
    if (place < 0) == (earlier < 0):
        return i64(1), abs(earlier) - abs(place)
    return i64(-1), abs(earlier) + abs(place) - (_WORD - 1)


@step
def _cost(line: Line, last: Line, has_gap: bool) -> int:
    if line == last and not has_gap:
        return 0
    return _NEAR_COST if line[0] == last[0] and abs(line[1] - last[1]) < _NEAR else _FAR_COST


@step
def _extend(
    values: Bytes, complement: Bytes, line: Line, at: int, way: int, room: int
) -> tuple[int, int]:
    """The best score from `at` on, going this `way`, and how many symbols reach it."""
    score = best = length = i64(0)
    for done in range(min(room, _REACH)):
        source = line[0] * at + line[1]
        if source < 0 or source >= at or score < best - _GIVE_UP:
            break
        earlier = values[u64(source)]
        score += (
            1
            if values[u64(at)] == (earlier if line[0] > 0 else complement[earlier])
            else -_MISMATCH
        )
        if score > best:
            best, length = score, done + 1
        at += way
    return best, length
