"""The gaps around a block's labels, which a model of the labels does not predict."""

import re
from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import accumulate, chain
from typing import TypeAlias

from mdlzip.arrays import Bytes, as_array
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError
from mdlzip.limits import max_layout_bytes
from mdlzip.message import read_message
from mdlzip.options import Choice
from mdlzip.search import encode_message
from mdlzip.views.interface import check_size

Gaps: TypeAlias = list[bytes]  # One before each label, and one after the last.

_USUAL = (b"", b"\n", b" ", b",", b"\r\n", b"\t", b", ")
_ESCAPED = re.compile(b"\1(.)", re.DOTALL)


def find_gaps(text: bytes, spelt: Iterable[bytes]) -> Gaps | None:
    """None unless these labels stand in `text` in this order."""
    gaps, at = [], 0
    for label in spelt:
        if not label or (found := text.find(label, at)) < 0:
            return None
        gaps.append(text[at:found])
        at = found + len(label)
    return [*gaps, text[at:]]


def write_gaps(gaps: Gaps, lengths: Sequence[int], out: BitWriter) -> None:
    roles = _roles(lengths)
    by_role = dict(zip(roles, gaps, strict=True))
    regular = [by_role[role] for role in roles] == gaps and set(by_role.values()) <= set(_USUAL)
    out.uint(regular, 1)
    if regular:
        for role in sorted(by_role):
            out.gamma(_USUAL.index(by_role[role]) + 1)
    else:
        ended = {g: g.replace(b"\1", b"\1\2").replace(b"\0", b"\1\1") + b"\0" for g in set(gaps)}
        out.bits += encode_message(_joined(map(ended.__getitem__, gaps))[:-1], Choice()).bits


def read_gaps(source: BitReader, lengths: Sequence[int], max_bytes: int) -> Gaps:
    source.begin("layout", "gaps")
    roles = _roles(lengths)
    if source.uint(1):
        by_role = {role: _USUAL[source.gamma(len(_USUAL)) - 1] for role in sorted(set(roles))}
        return [by_role[role] for role in roles]
    joined = read_layout(source, max_bytes).tobytes()
    if joined.count(0) != len(roles) - 1:
        raise DamagedError("there are not as many gaps as the labels need")
    escaped = joined.split(b"\0")
    plain = {gap: _ESCAPED.sub(lambda m: bytes([m[1] != b"\1"]), gap) for gap in set(escaped)}
    return [plain[gap] for gap in escaped]


def read_layout(source: BitReader, max_bytes: int) -> Bytes:
    """An ordinary message, all of which counts as the present field."""
    inner = source.fork()
    string = read_message(inner, max_layout_bytes(max_bytes)).data
    source.position = inner.position
    return string


def join(gaps: Gaps, spelt: list[bytes], max_bytes: int) -> Bytes:
    check_size(sum(map(len, gaps)) + sum(map(len, spelt)), max_bytes)
    return _joined(chain.from_iterable(zip(gaps, chain(spelt, [b""]), strict=True)))


def _joined(pieces: Iterable[bytes]) -> Bytes:
    """`bytes.join` would hold 80 bytes for each piece."""
    out = BytesIO()
    out.writelines(pieces)
    return as_array(out.getvalue())


def _roles(lengths: Sequence[int]) -> bytearray:
    """For each gap: 0 at the start, 1 within a sequence, 2 between two, and 3 at the end."""
    roles = bytearray([1]) * (sum(lengths) + 1)
    for end in accumulate(lengths):
        roles[end] = 2
    roles[0], roles[-1] = 0, 3
    return roles
