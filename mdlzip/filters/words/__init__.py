"""Frequent words, each replaced by one or two byte values that the text has little use for.

    cutting      bytes -> words, counted or replaced
    dictionary   the layout string, and the inverse

About 0.6 of the length is left to sort, and the message is a little shorter too: a context of so
many symbols reaches further.
"""

from typing import ClassVar

import numpy as np

from mdlzip.arrays import Bytes, Integers
from mdlzip.coding.symbols import histogram, pieces
from mdlzip.filters.words.cutting import KEY, LONGEST, count_words, cuts_around, replace_words
from mdlzip.filters.words.dictionary import FIRST_SECOND, Dictionary
from mdlzip.views.interface import Filter, SideInfo

# Second bytes are those that continue a character in UTF-8. As contexts they would blur any first
# byte of the same value, so none is taken from among them.
_SECONDS = 64
_WANTED_FIRSTS = 40  # If fewer values are free, rare ones are taken too,
_RARE_SHARE = 2**-12  # and each of those becomes a word of its own.

# Many pieces, since a word that is frequent within one may occur nowhere else.
_SAMPLE_SHARE, _LEAST_SAMPLE, _PIECES = 4, 1 << 18, 512
_FEWEST_SEEN, _FEWEST_USES = 4, 5  # In the sample and in all, for a word to repay its spelling.

# Shorter text does not always repay a dictionary. Characters such as the Chinese gain less.
_FEWEST_BYTES, _FEWEST_WIDE_BYTES = 1 << 20, 1 << 21
_TWO_BYTES, _THREE_BYTES = 0xC0, 0xE0  # The least first bytes of such characters, in UTF-8.
_TEST_BYTES, _TEST_PIECES = 1 << 15, 64
_WORDY = 0.35  # Prose, source code and markup score 0.4 to 0.9.


class WordsFilter(Filter):
    layout: ClassVar = ("dictionary",)

    @classmethod
    def proposals(cls, data: Bytes) -> list[tuple[int, ...]]:
        """Long text that is largely recurring words.

        Digits count against that, since a log may gain or lose. So do letters of two bytes, as in
        Cyrillic: they halve in length, but their message gets up to 0.6% longer.
        """
        if len(data) <= _FEWEST_BYTES:
            return []
        sample = np.concatenate(pieces(data, _TEST_BYTES, _TEST_PIECES))
        keys, seen = count_words(sample, cuts_around(np.empty(0, np.int64)))
        first, covered = keys[:, 0], seen * keys[:, LONGEST]
        latin, wide = (first >= ord("A")) & (first < _TWO_BYTES), first >= _THREE_BYTES
        paying = latin | (wide & (len(data) > _FEWEST_WIDE_BYTES))
        narrow = (first >= _TWO_BYTES) & ~wide
        digits = np.count_nonzero(sample - np.uint8(ord("0")) < 10)
        score = covered[paying & (seen > 1)].sum() - covered[narrow].sum() - digits
        return [()] if score > _WORDY * len(sample) else []

    @classmethod
    def split(cls, data: Bytes, settings: tuple[int, ...]) -> tuple[Bytes, SideInfo]:
        occurs = histogram(data, 256)
        firsts = _spare_values(occurs)
        taken = firsts[occurs[firsts] > 0]
        cuts = cuts_around(taken)
        sample_bytes = max(len(data) // _SAMPLE_SHARE, _LEAST_SAMPLE)
        sample = np.concatenate(pieces(data, sample_bytes, _PIECES))
        keys, seen = count_words(sample, cuts)
        often = seen >= max(_FEWEST_SEEN, _FEWEST_USES * len(sample) / max(len(data), 1))
        if often.any() and len(firsts):
            chosen = _choose(keys[often], seen[often], firsts, taken)
            most_bytes = len(data) + occurs[taken].sum()
            filtered = replace_words(data, cuts, chosen.keys, chosen.codes(), most_bytes)
            if len(filtered) < len(data):
                return filtered, SideInfo(layout=(chosen.spell(),))
        return data, SideInfo(layout=(np.empty(0, np.uint8),))

    @classmethod
    def join(cls, filtered: Bytes, side: SideInfo, max_bytes: int) -> Bytes:
        return Dictionary.parse(side.layout[0]).expand(filtered, max_bytes)


def _spare_values(occurs: Integers) -> Integers:
    """The byte values that may start a code, in order."""
    values = np.r_[:FIRST_SECOND, FIRST_SECOND + _SECONDS : 256]
    values = values[occurs[values].argsort(kind="stable")]
    free, rare = occurs[values].searchsorted([0, _RARE_SHARE * occurs.sum()], "right")
    return np.sort(values[: max(free, min(rare, _WANTED_FIRSTS))])


def _choose(keys: Bytes, seen: Integers, firsts: Integers, taken: Integers) -> Dictionary:
    """Give each first byte to one word or to a group of them, whichever saves more."""
    saved = seen * (keys[:, LONGEST].astype(np.int64) - 2)  # By a code of two bytes.
    by_seen, by_saved = np.argsort(-seen, kind="stable"), np.argsort(-saved, kind="stable")
    by_group = np.add.reduceat(saved[by_saved], np.arange(0, len(keys), _SECONDS))
    offers = np.concatenate([seen[by_seen], by_group])  # A code of one byte saves one byte more.
    reserved = -(-len(taken) // _SECONDS)  # The bytes that were taken must get codes.
    winners = np.argsort(-offers, kind="stable")[: len(firsts) - reserved]
    short = by_seen[: np.count_nonzero(winners < len(keys))]

    saved[short] = 0
    places = (len(firsts) - len(short)) * _SECONDS - len(taken)
    long = by_saved[saved[by_saved] > 0][:places]
    singles = np.ones((len(taken), KEY), np.uint8)
    singles[:, 0] = taken
    return _arrange(keys[short], np.vstack([keys[long], singles]), firsts)


def _arrange(short: Bytes, long: Bytes, firsts: Integers) -> Dictionary:
    """Words that start alike get neighbouring codes, and so stay neighbours as contexts."""
    groups = min(len(firsts) - len(short), len(long))
    keys = np.vstack([long[_alphabetical(long)], short])
    starts = np.r_[np.arange(groups) * len(long) // max(groups, 1), len(long) : len(keys)]
    counts, order = np.diff(starts, append=len(keys)), _alphabetical(keys[starts])
    sizes = np.zeros(256, np.int64)
    sizes[firsts[-len(order) :]] = counts[order]  # The highest, so as not to split up ASCII.
    return Dictionary(sizes, keys[np.repeat(order.argsort(), counts).argsort(kind="stable")])


def _alphabetical(keys: Bytes) -> Integers:
    return np.lexsort(keys.view(">u8").T[::-1])
