"""Where each bit of a file went, as found by decoding it."""

from collections.abc import Iterable
from typing import Any, get_args

from mdlzip.coding.bits import Part
from mdlzip.container.decoder import DecodedBlock
from mdlzip.message import Outline
from mdlzip.options import symbols_name

_HYPOTHESIS = ("code", "symbols", "order")
_TREE = ("splitter_bits", "parts")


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
        **_hypothesis(decoded.outline),
        **parts,
        message_bits=message_bits,
        container_bits=8 * block.file_bytes - message_bits,
        file_bytes=block.file_bytes,
        original_bytes=len(decoded.data),
        **_children(decoded.outline, message_bits),
    )


def _hypothesis(outline: Outline) -> dict[str, Any]:
    codes = set(_codes(outline))
    code = codes.pop() if len(codes) == 1 else None
    symbols = symbols_name(outline.views) or None
    return {"code": code, "symbols": symbols, "order": outline.order, "n": int(outline.n)}


def _codes(outline: Outline) -> list[str]:
    below = [code for child in outline.children for code in _codes(child)]
    return [outline.code] if outline.code else below


def _children(outline: Outline, bits: int) -> dict[str, Any]:
    """A splitter's parts and columns, and the bits that it takes besides. Nothing for a leaf."""
    if outline.code:
        return {}
    captions = outline.captions()
    of_columns = captions[sum(child.column is None for child in outline.children) :]
    parts = [
        Description(
            **(captions[place] if child.column is None else of_columns[child.column])._asdict(),
            **_hypothesis(child),
            given=[of_columns[column].name for column in child.given],
            bits=int(child.bits),
            **_children(child, child.bits),
        )
        for place, child in enumerate(outline.children)
    ]
    return {"splitter_bits": int(bits) - sum(part.bits for part in parts), "parts": parts}


def describe_file(descriptions: Iterable[Description]) -> Description:
    """The blocks' counts added up, and as much of the hypothesis as all of them share."""
    blocks = list(descriptions)
    whole = Description()
    for key in (key for key in blocks[0] if key not in _TREE):
        values = [block[key] for block in blocks]
        if key in _HYPOTHESIS:
            whole[key] = values[0] if len(set(values)) == 1 else None
        elif isinstance(values[0], int):
            whole[key] = sum(values)
    if len(blocks) == 1:
        whole |= {key: blocks[0][key] for key in _TREE if key in blocks[0]}
    whole["blocks"] = blocks
    return whole
