"""The bounds that every part of the format keeps to. A code's own stand in its module."""

DEFAULT_BLOCK_BYTES = 16 << 20
MAX_BLOCK_BYTES = 256 << 20
MAX_ALPHABET = 1 << 16
MAX_ORDER = 64
MAX_FILTERS = 3
MAX_DEPTH = 3  # Of splitters within splitters.
MAX_PARTS = 1 << 12
MAX_COLUMNS = 1 << 16


def max_layout_bytes(size_bytes: int) -> int:
    """The most that a view may set aside in one layout string, for an input of this size."""
    return 4 * size_bytes + 64


def max_tree_bytes(size_bytes: int) -> int:
    """The most that a message's layout strings, parts and columns may hold in all."""
    return 80 * size_bytes + (1 << 16)
