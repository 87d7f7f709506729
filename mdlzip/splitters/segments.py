"""Stretches of unlike nature, each kind as a part with a hypothesis of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import ClassVar

import numpy as np

from mdlzip.arrays import Bytes, Integers
from mdlzip.coding import varints
from mdlzip.coding.siblings import Siblings
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel
from mdlzip.limits import MAX_BLOCK_BYTES
from mdlzip.registry import SPLITTERS
from mdlzip.splitters.changes import SHORTEST_STRETCH, Stretch, divergence, find_stretches
from mdlzip.splitters.interface import Caption, Hint, Split, Splitter
from mdlzip.views.interface import SideInfo, check_size

# Stretches without structure go together if they differ by less than this many bits a byte. What
# they share in words and phrases is then worth more than models of their own.
_AKIN_BITS = 1.0
# Beside the largest group, these shares of a block repay a second search: what is plain, what has
# structure, and anything that would spoil the largest one's structure.
_PLAIN_SHARE, _STRUCTURED_SHARE, _SPOILING_SHARE = 0.1, 0.03, 0.01
_RANGES_NAMED = 3


class Segments(Splitter):
    """`stretches` lists the part and the length of each stretch. A hint is the same list."""

    layout: ClassVar = ("stretches",)

    @classmethod
    def proposals(cls, data: Bytes) -> list[Hint]:
        if len(data) < 4 * SHORTEST_STRETCH or len(stretches := find_stretches(data)) < 2:
            return []
        groups = _group(data, stretches)
        if not _is_mixed(groups, len(data)):
            return []
        part_of = {s: part for part, group in enumerate(groups) for s in group.stretches}
        listed: list[int] = []
        for stretch in stretches:
            if listed[-2:-1] != [part_of[stretch]]:
                listed += [part_of[stretch], 0]
            listed[-1] += stretch.stop - stretch.start
        return [tuple(listed)]

    @classmethod
    def split(cls, data: Bytes, hint: Hint | None) -> Split:
        listed = np.array(hint or (0, len(data)), np.int64)
        pieces = np.split(data, listed[1:-1:2].cumsum())
        by_part: list[list[Bytes]] = [[] for _ in range(listed[::2].max() + 1)]
        for part, piece in zip(listed[::2], pieces, strict=True):
            by_part[part].append(piece)
        parts = [np.concatenate(own) if len(own) > 1 else own[0] for own in by_part]
        return Split(SideInfo(layout=(varints.pack(listed),)), parts)

    def __init__(self, side: SideInfo, parts: Sequence[Bytes]) -> None:
        listed = varints.unpack(side.layout[0], MAX_BLOCK_BYTES + 1)
        if len(listed) % 2 or (listed[::2] >= len(parts)).any():
            raise DamagedError("the list of stretches is malformed")
        self._parts, self._owners, self._lengths = parts, listed[::2].copy(), listed[1::2].copy()
        self._sizes = np.array([len(part) for part in parts], np.int64)
        if (np.bincount(self._owners, self._lengths, len(parts)) != self._sizes).any():
            raise DamagedError("the stretches do not fit their parts")

    def join(self, siblings: Siblings, max_bytes: int) -> Bytes:
        check_size(int(self._sizes.sum()), max_bytes)
        joined, self._parts = np.concatenate([np.empty(0, np.uint8), *self._parts]), ()
        data = np.empty_like(joined)
        _deal(joined, self._sizes.cumsum() - self._sizes, self._owners, self._lengths, data)
        return data

    def captions(self) -> list[Caption]:
        ranges: list[list[str]] = [[] for _ in self._sizes]
        for part, length, stop in zip(
            self._owners, self._lengths, self._lengths.cumsum(), strict=True
        ):
            if len(ranges[part]) <= _RANGES_NAMED:
                named = len(ranges[part]) < _RANGES_NAMED
                ranges[part].append(f"{stop - length}-{stop - 1}" if named else "...")
        return [Caption(f"bytes {', '.join(own)}", "bytes") for own in ranges]


@dataclass(eq=False)
class _Group:
    structure: set[object]  # What the other splitters propose for all of its stretches.
    counts: Integers
    stretches: list[Stretch] = field(default_factory=list)

    def size(self) -> int:
        return sum(stretch.stop - stretch.start for stretch in self.stretches)


def _group(data: Bytes, stretches: list[Stretch]) -> list[_Group]:
    """Neighbours that share a structure go together. Of those with none, the most akin do."""
    others = [entry for entry in SPLITTERS.values() if entry.load() is not Segments]
    groups: list[_Group] = []
    for stretch in stretches:
        piece = data[stretch.start : stretch.stop]
        structure: set[object] = {(e, hint) for e in others for hint in e.load().proposals(piece)}
        if groups and groups[-1].structure & structure:
            groups[-1].structure &= structure
            groups[-1].stretches.append(stretch)
        else:
            groups.append(_Group(structure, stretch.counts, [stretch]))
    apart = {pair: _apart_bits(*pair) for pair in combinations(groups, 2)}
    while apart and apart[pair := min(apart, key=apart.__getitem__)] < _AKIN_BITS:
        kept, gone = pair
        kept.counts, kept.stretches = kept.counts + gone.counts, kept.stretches + gone.stretches
        groups.remove(gone)
        apart = {p: _apart_bits(*p) if kept in p else b for p, b in apart.items() if gone not in p}
    return groups


def _is_mixed(groups: list[_Group], size_bytes: int) -> bool:
    largest, *others = sorted(groups, key=_Group.size, reverse=True)
    share = sum(group.size() for group in others) / size_bytes
    structured = sum(group.size() for group in others if group.structure) / size_bytes
    least_share = _SPOILING_SHARE if largest.structure else _PLAIN_SHARE
    return share > least_share or structured > _STRUCTURED_SHARE


def _apart_bits(one: _Group, other: _Group) -> float:
    return np.inf if one.structure or other.structure else divergence(one.counts, other.counts)


@kernel
def _deal(
    joined: Bytes, cursors: Integers, owners: Integers, lengths: Integers, data: Bytes
) -> None:
    size = 0
    for j in range(len(owners)):
        source, target = joined[cursors[owners[j]] :], data[size:]
        for i in range(lengths[j]):
            target[i] = source[i]
        cursors[owners[j]] += lengths[j]
        size += lengths[j]
