"""Cutting bytes into words, to count or replace them. Where to cut is no part of the format.

A word is a run of ASCII letters, a run of spaces, a line's end, or any other single character. Its
*key* is 16 bytes: the word, then its length over and over. So one vector compares and hashes it.
"""

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import Vector, convert, load, store, total, where

KEY = 16
LONGEST = KEY - 1  # A longer run is cut into several words.

_CHUNK = 1 << 12  # Ends are listed for so many bytes at a time, so that no branch waits for one.
_SLOTS = 1 << 16
_ENTRY = 2 * KEY  # A key, then its code's two bytes, then how many of those are used.
_PLACES = np.arange(KEY, dtype=np.uint8)
_MULTIPLIERS = np.array([pow(40_503, power, 65_521) | 1 for power in range(1, KEY + 1)], np.uint16)

_LOWER, _UPPER = slice(ord("a"), ord("z") + 1), slice(ord("A"), ord("Z") + 1)
_JOINED = (
    (_LOWER, _LOWER),
    (_UPPER, _LOWER),
    (_UPPER, _UPPER),
    (slice(0x80, 0x100), slice(0x80, 0xC0)),  # A character in UTF-8.
    (ord(" "), ord(" ")),
    (ord("\r"), ord("\n")),
)


def cuts_around(alone: Integers) -> Bytes:
    """1 for each pair of bytes that is cut apart. Each byte of `alone` is a word by itself."""
    cuts = np.ones((256, 256), np.uint8)
    for pair in _JOINED:
        cuts[pair] = 0
    cuts[alone] = cuts[:, alone] = 1
    return cuts.ravel()


def count_words(sample: Bytes, cuts: Bytes) -> tuple[Bytes, Integers]:
    """The keys of the words of several bytes, and about how often each occurs."""
    keys, votes = np.zeros((_SLOTS, KEY), np.uint8), np.zeros(_SLOTS, np.int32)
    _count(_padded(sample), cuts, np.empty(_CHUNK, np.int64), keys.ravel(), votes)
    slots = np.flatnonzero(votes > 0)
    slots = slots[keys[slots, LONGEST] > 1]
    return keys[slots], votes[slots]


def replace_words(data: Bytes, cuts: Bytes, keys: Bytes, codes: Bytes, most_bytes: int) -> Bytes:
    """`data` with words replaced. Each of `codes` is two bytes, then how many of them are used."""
    entries = np.zeros((1 + len(keys), _ENTRY), np.uint8)
    entries[1:, :KEY], entries[1:, KEY : KEY + 3] = keys, codes
    tables = entries.ravel(), np.zeros(_SLOTS, np.uint16)
    out, ends, size = np.empty(most_bytes + _ENTRY, np.uint8), np.empty(_CHUNK, np.int64), 0
    for part in (data, _padded(data[-KEY:])):  # Only the last bytes are copied to be padded.
        size = _replace(part, cuts, ends, tables, out, size)
    return out[:size]


def _padded(data: Bytes) -> Bytes:
    """The kernels stop a key's length before the end."""
    return np.concatenate([data, np.zeros(KEY, np.uint8)])


@kernel
def _count(data: Bytes, cuts: Bytes, ends: Integers, keys: Bytes, votes: Integers) -> None:
    """A word that finds another in its slot votes against it, so the commoner one ends up there."""
    start = 0
    for chunk in range(0, len(data) - KEY, _CHUNK):
        for word in range(_list_ends(data, chunk, cuts, ends)):
            while start < ends[word]:
                key, length = _key(data, start, ends[word])
                slot = _slot(key)
                votes[u64(slot)] += 2 * _holds(keys, slot * KEY, key) - 1
                if votes[u64(slot)] < 0:
                    votes[u64(slot)] = 1
                    store(keys, slot * KEY, key)
                start += length


@kernel
def _replace(
    data: Bytes, cuts: Bytes, ends: Integers, tables: tuple[Bytes, Integers], out: Bytes, size: int
) -> int:
    entries, entry_of = tables
    # Counted words have slots of their own, and so do single bytes, which must be found.
    for at in range(_ENTRY, len(entries), _ENTRY):
        slot = _slot(load(entries, at, KEY))
        if entry_of[slot] == 0 or entries[at + LONGEST] == 1:
            entry_of[slot] = at // _ENTRY
    start = 0
    for chunk in range(0, len(data) - KEY, _CHUNK):
        for word in range(_list_ends(data, chunk, cuts, ends)):
            end = ends[word]
            while start < end:
                key, length = _key(data, start, end)
                at = i64(entry_of[u64(_slot(key))]) * _ENTRY
                known = _holds(entries, at, key)
                # Both are written: the code over the word if it is the right one, or else past it.
                store(out, size, key)
                store(out, size + KEY - KEY * known, load(entries, at + KEY, 2))
                size += length + (i64(entries[u64(at + KEY + 2)]) - length & -known)
                start += length
    return size


@step
def _list_ends(data: Bytes, chunk: int, cuts: Bytes, ends: Integers) -> int:
    stop = min(chunk + _CHUNK, len(data) - KEY)
    count, before = 0, i64(data[chunk])
    for end in range(chunk + 1, stop + 1):
        byte = i64(data[u64(end)])
        ends[u64(count)] = end
        count += i64(cuts[u64(before << 8 | byte)])
        before = byte
    if stop == len(data) - KEY and (count == 0 or ends[count - 1] < stop):
        count += 1
    return count


@step
def _key(data: Bytes, start: int, end: int) -> tuple[Vector, int]:
    length = min(end - start, LONGEST)
    return where(load(_PLACES, 0, KEY) < length, load(data, start, KEY), np.uint8(length)), length


@step
def _slot(key: Vector) -> int:
    return total(convert(key, np.uint16) * load(_MULTIPLIERS, 0, KEY))


@step
def _holds(table: Bytes, at: int, key: Vector) -> int:
    return i64(total(load(table, at, KEY) != key) == 0)
