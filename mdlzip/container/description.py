"""Where each bit of a file went, as found by decoding it."""

from collections.abc import Iterable
from typing import Any, get_args

from mdlzip.coding.bits import Part
from mdlzip.container.decoder import DecodedBlock
from mdlzip.options import symbols_name

_HYPOTHESIS = ("code", "symbols", "order")


class Description(dict[str, Any]):
    """A dict whose keys can also be read as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def describe_block(block: DecodedBlock) -> Description:
    decoded = block.decoded
    # int(), since a count that came through a kernel may be numpy's, which JSON refuses.
    parts = {f"{part}_bits": int(decoded.bits(part)) for part in get_args(Part)}
    message_bits = sum(parts.values())
    return Description(
        code=decoded.code,
        symbols=symbols_name(decoded.views),
        order=decoded.order,
        n=decoded.n,
        **parts,
        message_bits=message_bits,
        container_bits=8 * block.file_bytes - message_bits,
        file_bytes=block.file_bytes,
        original_bytes=len(decoded.data),
    )


def describe_file(descriptions: Iterable[Description]) -> Description:
    """The blocks' counts added up, and as much of the hypothesis as all of them share."""
    blocks = list(descriptions)
    whole = Description()
    for key in blocks[0]:
        values = [block[key] for block in blocks]
        if key in _HYPOTHESIS:
            whole[key] = values[0] if len(set(values)) == 1 else None
        elif isinstance(values[0], int):
            whole[key] = sum(values)
    whole["blocks"] = blocks
    return whole
