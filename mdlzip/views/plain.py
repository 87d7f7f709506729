"""The views that set nothing aside: a symbol is a byte, or a bit."""

import numpy as np

from mdlzip.arrays import Bytes, Integers, u64
from mdlzip.coding.symbols import Shape, Symbols, histogram
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel
from mdlzip.views.interface import SideInfo, View


class BytesView(View):
    """The alphabet is the byte values that occur, in order."""

    sends_alphabet = True

    @classmethod
    def split(cls, data: Bytes) -> tuple[Symbols, SideInfo]:
        values, alphabet = to_symbols(data)
        side = SideInfo(alphabet=alphabet)
        return Symbols(values, cls.shape(len(data), side)), side

    @classmethod
    def join(cls, values: Integers, side: SideInfo, max_bytes: int) -> Bytes:
        return to_bytes(values, side.alphabet)


class BitsView(View):
    """Each byte gives eight symbols, its highest bit first."""

    symbols_per_byte = 8

    @classmethod
    def split(cls, data: Bytes) -> tuple[Symbols, SideInfo]:
        return Symbols(np.unpackbits(data), Shape.single(8 * len(data), 2)), SideInfo()

    @classmethod
    def shape(cls, n: int, side: SideInfo) -> Shape:
        if n % 8:
            raise DamagedError("the bits do not make whole bytes")
        return Shape.single(n, 2)

    @classmethod
    def join(cls, values: Integers, side: SideInfo, max_bytes: int) -> Bytes:
        return np.packbits(values)

    @classmethod
    def labels(cls, side: SideInfo) -> list[bytes]:
        return [b"0", b"1"]


def to_symbols(data: Bytes) -> tuple[Bytes, Bytes]:
    """Each byte's place in the alphabet, and the alphabet."""
    occurs = histogram(data, 256) > 0
    places = (occurs.cumsum() - 1).astype(np.uint8)
    return _translate(data, places), occurs.nonzero()[0].astype(np.uint8)


def to_bytes(values: Integers, alphabet: Bytes) -> Bytes:
    return _translate(values, alphabet)


def _translate(values: Integers, table: Bytes) -> Bytes:
    if len(table) == 256 and (table == np.arange(256)).all():
        return values
    # table[values] would first copy the values to eight bytes each.
    out = np.empty(len(values), np.uint8)
    _look_up(values, table, out)
    return out


@kernel
def _look_up(values: Integers, table: Bytes, out: Bytes) -> None:
    for i in range(len(values)):
        out[i] = table[u64(values[i])]
