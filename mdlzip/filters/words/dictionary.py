"""The dictionary: which words each byte value stands for, as a layout string and as a decoder."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mdlzip.arrays import Bytes, Integers, i64, u64
from mdlzip.errors import DamagedError
from mdlzip.filters.words.cutting import KEY, LONGEST
from mdlzip.kernels import kernel
from mdlzip.kernels.vectors import load, store
from mdlzip.views.interface import check_size

FIRST_SECOND = 128  # A code's second byte counts from here.

# The decoder's entries: a second byte with no word, a first byte of two, then the bytes and words.
_MISSING, _EMPTY, _BYTES, _WORDS = 0, 1, 2, 258


@dataclass(frozen=True, eq=False)
class Dictionary:
    """A byte with no words stands for itself. One with several is followed by a second byte."""

    sizes: Integers  # How many words each byte value has.
    keys: Bytes  # A row for each word, in the order of their codes.

    def codes(self) -> Bytes:
        """A row for each word: its code's two bytes, and how many of them are used."""
        firsts = np.repeat(np.arange(256), self.sizes)
        places = np.arange(len(firsts)) - (self.sizes.cumsum() - self.sizes)[firsts]
        lengths = np.minimum(self.sizes[firsts], 2)
        return np.column_stack([firsts, FIRST_SECOND + places, lengths]).astype(np.uint8)

    def spell(self) -> Bytes:
        """The sizes, then each word as what it adds to the start that it shares with the last."""
        if not len(self.keys):
            return np.empty(0, np.uint8)
        places, lengths = np.arange(KEY), self.keys[:, LONGEST:]
        alike = np.zeros(self.keys.shape, bool)
        alike[1:] = (self.keys[1:] == self.keys[:-1]) & (places < lengths[:-1])
        shared = (alike & (places + 1 < lengths)).argmin(axis=1)[:, None].astype(np.uint8)
        rows = np.hstack([shared, np.where(places < lengths, self.keys, 0)])
        used = np.hstack([lengths > 0, (places >= shared) & (places <= lengths)])
        return np.concatenate([self.sizes.astype(np.uint8), rows[used]])

    @classmethod
    def parse(cls, spelt: Bytes) -> Self:
        sizes = spelt[:256].astype(np.int64) if len(spelt) else np.zeros(256, np.int64)
        if len(sizes) < 256 or sizes.max() > 256 - FIRST_SECOND:
            raise DamagedError("the dictionary's sizes are out of range")
        keys = np.zeros((sizes.sum(), KEY), np.uint8)
        if not _parse(spelt[256:], keys):
            raise DamagedError("the dictionary's words are malformed")
        return cls(sizes, keys)

    def expand(self, filtered: Bytes, max_bytes: int) -> Bytes:
        entries = np.vstack([np.zeros((_WORDS, KEY), np.uint8), self.keys])
        entries[_BYTES:_WORDS, 0], entries[_BYTES:_WORDS, LONGEST] = np.arange(256), 1
        # Row 0 is for a code's first byte, and row 1 + f for the second byte after f.
        entry_of = np.full((257, 256), _MISSING, np.uint16)
        entry_of[0] = np.where(self.sizes > 1, _EMPTY, _BYTES + np.arange(256))
        firsts, seconds, lengths = self.codes().T.astype(np.int64)
        places = np.where(lengths == 1, firsts, 1 + firsts << 8 | seconds)
        entry_of.flat[places] = _WORDS + np.arange(len(self.keys))

        tables = np.where(self.sizes > 1, -1, 0), entry_of.ravel(), entries.ravel()
        size_bytes = _expand(filtered, tables, np.empty(0, np.uint8))
        if size_bytes < 0:
            raise DamagedError("a code is not in the dictionary")
        check_size(size_bytes, max_bytes)
        data = np.empty(size_bytes + KEY, np.uint8)
        _expand(filtered, tables, data)
        return data[:size_bytes]


@kernel
def _parse(spelt: Bytes, keys: Bytes) -> bool:
    """Whether `spelt` holds exactly so many words. Only a key's last byte gets its length."""
    at = length = 0
    for word in range(len(keys)):
        if at + 2 >= len(spelt) or spelt[at] > length:
            return False
        shared = length = i64(spelt[at])
        for place in range(shared):
            keys[word, place] = keys[word - 1, place]
        at += 1
        while length == shared or spelt[at] != 0:
            if length == LONGEST or at + 1 == len(spelt):
                return False
            keys[word, length] = spelt[at]
            at, length = at + 1, length + 1
        keys[word, LONGEST] = length
        at += 1
    return at == len(spelt)


@kernel
def _expand(filtered: Bytes, tables: tuple[Integers, Integers, Bytes], data: Bytes) -> int:
    """Fill `data`, unless it is empty, and give the size that it needs. −1 means damage."""
    has_second, entry_of, entries = tables
    size = row = waiting = 0
    for position in range(len(filtered)):
        byte = i64(filtered[position])
        entry = i64(entry_of[u64(row + byte)])
        if len(data):
            store(data, size, load(entries, entry * KEY, KEY))
        elif entry == _MISSING:
            return -1
        size += i64(entries[u64(entry * KEY + LONGEST)])
        waiting = has_second[u64(byte)] & ~waiting  # All ones or none, so that nothing branches.
        row = 1 + byte << 8 & waiting
    return -1 if waiting else size
