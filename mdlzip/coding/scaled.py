"""A number whose size is roughly known: its high part as a `natural`, then its low bits."""

from mdlzip.coding.bits import BitReader, BitWriter


def write_scaled(value: int, low_bits: int, out: BitWriter) -> None:
    out.natural(value >> low_bits)
    out.uint(value & (1 << low_bits) - 1, low_bits)


def read_scaled(source: BitReader, low_bits: int, largest: int) -> int:
    """Its low bits may take it past `largest`."""
    return source.natural(largest >> low_bits) << low_bits | source.uint(low_bits)
