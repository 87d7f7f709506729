"""`mdlzip info`: where each bit of a file went."""

import json
from collections.abc import Iterator
from typing import Any

import click

from mdlzip.cli.conversion import decoded_blocks
from mdlzip.cli.request import Request, shown
from mdlzip.cli.terminal import printable
from mdlzip.coding.bits import BitReader
from mdlzip.container.decoder import DecodedBlock
from mdlzip.container.description import Description, describe_block, describe_file

MOST_BITS_SHOWN = 2048  # Of one field.
_BITS_A_LINE = 64
_PARTS = ("container", "header", "layout", "model", "data")


def print_info(request: Request, name: str, as_json: bool, with_bits: bool) -> None:
    def describe(block: DecodedBlock) -> Description:
        description = describe_block(block)
        if with_bits:
            description["fields"] = list(_fields(block))
        return description

    whole = describe_file(map(describe, decoded_blocks(request, name)))
    if as_json:
        click.echo(json.dumps(whole))
        return
    lines = [printable(shown(name)), *_summary(whole)]
    if len(whole.blocks) > 1:
        lines += ["", *_block_table(whole.blocks)]
    for number, block in enumerate(whole.blocks, 1):
        if "parts" in block:
            lines += ["", *[f"block {number}"] * (len(whole.blocks) > 1), *_tree_table(block)]
    if with_bits:
        for number, block in enumerate(whole.blocks, 1):
            lines += ["", f"message {number}", *_bit_lines(block.fields)]
    click.echo("\n".join(lines))


def _summary(whole: Description) -> Iterator[str]:
    for key in ("code", "symbols", "order"):
        differs = any(block[key] != whole[key] for block in whole.blocks)
        differs |= key == "code" and whole.code is None
        yield f"  {key:<10}{'varies' if differs else _or_dash(whole[key]):>14}"
    yield f"  {'n':<10}{whole.n:>14,}"
    yield ""
    for part in _PARTS:
        yield f"  {part:<10}{whole[f'{part}_bits']:>14,} bits"
    sizes = f"{whole.file_bytes:,} bytes, from {whole.original_bytes:,}"
    yield f"  {'total':<10}{8 * whole.file_bytes:>14,} bits = {sizes}"


def _block_table(blocks: list[Description]) -> Iterator[str]:
    rows = [["block", "code", "symbols", "order", "n", *_PARTS]]
    for number, block in enumerate(blocks, 1):
        counts = [f"{block[key]:,}" for key in ("n", *(f"{part}_bits" for part in _PARTS))]
        rows.append(
            [str(number), block.code or "varies", block.symbols, _or_dash(block.order), *counts]
        )
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    return ("".join(map(str.rjust, row, widths)) for row in rows)


def _tree_table(block: Description) -> Iterator[str]:
    rows = [["bits", "part", "type", "n", "hypothesis", "given"], *_tree_rows(block, "")]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = str.rjust, str.ljust, str.ljust, str.rjust, str.ljust, str.ljust
    for row in rows:
        cells = (side(cell, width) for side, cell, width in zip(sides, row, widths, strict=True))
        yield "  " + "  ".join(cells).rstrip()


def _tree_rows(node: Description, indent: str) -> Iterator[list[str]]:
    """A splitter's row has only its own bits, so the column adds up to the message."""
    yield [f"{node.splitter_bits:,}", f"{indent}({node.symbols})", "", "", "", ""]
    for part in node.parts:
        name, given = indent + printable(part.name), printable(", ".join(part.given))
        if "parts" in part:
            yield ["", name, part.type, "", "", ""]
            yield from _tree_rows(part, indent + "  ")
            continue
        order = "" if part.order is None else f"of order {part.order}"
        symbols = "" if part.symbols in (None, "bytes") else f"on {part.symbols}"
        hypothesis = " ".join(filter(None, (part.code, order, symbols)))
        yield [f"{part.bits:,}", name, part.type, f"{part.n:,}", hypothesis, given]


def _fields(block: DecodedBlock) -> Iterator[dict[str, Any]]:
    bits = BitReader(block.message).bits
    for field in block.decoded.fields:
        digits = bits[field.start_bit : field.start_bit + min(field.bits, MOST_BITS_SHOWN)].to01()
        entry = {"name": field.name, "part": field.part, "bits": field.bits, "digits": digits}
        yield entry | ({"meaning": field.meaning()} if field.meaning else {})


def _bit_lines(fields: list[dict[str, Any]]) -> Iterator[str]:
    width = max(len(field["name"]) for field in fields)
    for field in fields:
        label, digits = f"  {field['name']:<{width}}{field['bits']:>10,}  ", field["digits"]
        for start in range(0, len(digits), _BITS_A_LINE):
            yield label + digits[start : start + _BITS_A_LINE]
            label = " " * len(label)
        if field["bits"] > len(digits):
            yield f"{label}and {field['bits'] - len(digits):,} more"
        for line in field.get("meaning", "").splitlines():
            yield " " * len(label) + printable(line)


def _or_dash(value: object) -> str:
    return "-" if value is None else str(value)
