"""Messages put together field by field, for what the encoder never writes."""

import numpy as np
import pytest
from reference.message import decode_raw

import mdlzip
from mdlzip.coding.bits import BitWriter
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.registry import CODES, TRANSFORMS

# Each of these gives a string of "0" and "1".


def uint(value, width):
    return f"{value:0{width}b}" if width else ""


def gamma(k):
    return uint(k, 2 * k.bit_length() - 1)


def natural(value):
    return gamma((value + 1).bit_length()) + f"{value + 1:b}"[1:]


def signed(value):
    return natural(2 * value if value >= 0 else -2 * value - 1)


def sized(bits):
    return uint((max(len(bits) - 1, 0) // 64).bit_length(), 5) + bits


def leaf(data):
    """Stored bytes, of an alphabet of all 256."""
    everything = "0" + gamma(1) + gamma(1) + gamma(256)
    return (
        "0" * 8 + natural(len(data)) + everything * bool(data) + "".join(uint(b, 8) for b in data)
    )


def run_of(byte, n):
    return "0" * 8 + natural(n) + "0" + gamma(1) + gamma(byte + 1) + gamma(1)


def listed(numbers):
    string = bytearray()
    for number in numbers:
        while number >= 128:
            number, low = divmod(number, 128)
            string.append(128 + low)
        string.append(number)
    return leaf(string)


def branch(splitter, settings, numbers, parts, columns=""):
    stage = uint(TRANSFORMS[splitter].number, 4) + "".join(map(natural, settings)) + listed(numbers)
    return stage + natural(len(parts)) + "".join(map(sized, parts)) + columns


def column(code, n, bits):
    """All but its turn."""
    return uint(CODES[code].number, 4) + (sized(bits) if n > 256 else bits)


def in_order(columns):
    return "".join("0" + bits for bits in columns[:-1]) + "".join(columns[-1:])


def plain_column(values, m=0):
    """Under `network`, and given no other."""
    symbols = Symbols(np.array(values, np.int64), Shape.single(len(values), m))
    CODES["network"].load().fit(symbols, None).write(symbols, out := BitWriter())
    return column("network", len(values), out.bits.to01())


def packed(bits):
    return int(bits + "0" * (-len(bits) % 8), 2).to_bytes(-(-len(bits) // 8))


def decoded(bits):
    """What both decoders make of a message."""
    data = mdlzip.decompress(packed(bits), raw=True)
    assert decode_raw(packed(bits)) == data
    return data


def assert_refused(bits, reason):
    with pytest.raises(mdlzip.MdlzipError, match=reason):
        mdlzip.decompress(packed(bits), raw=True)
    with pytest.raises((AssertionError, LookupError, ValueError)):
        decode_raw(packed(bits))


def round_trip(data, reference=True, **choice):
    """The description of a message that both decoders restore, within the tightest limit."""
    blob = mdlzip.compress(data, raw=True, **choice)
    assert mdlzip.decompress(blob, raw=True, max_size=len(data)) == data
    assert not reference or decode_raw(blob) == data
    return mdlzip.describe(blob, raw=True)
