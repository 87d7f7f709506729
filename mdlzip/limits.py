"""The bounds that every part of the format keeps to. A code's own stand in its module."""

DEFAULT_BLOCK_BYTES = 16 << 20
MAX_BLOCK_BYTES = 256 << 20
MAX_ALPHABET = 1 << 16
MAX_ORDER = 64
MAX_FILTERS = 3


def max_layout_bytes(size_bytes: int) -> int:
    """The most that a view may set aside in one layout string, for an input of this size."""
    return 4 * size_bytes + 64
