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
    if with_bits:
        for number, block in enumerate(whole.blocks, 1):
            lines += ["", f"message {number}", *_bit_lines(block.fields)]
    click.echo("\n".join(lines))


def _summary(whole: Description) -> Iterator[str]:
    for key in ("code", "symbols", "order"):
        differs = any(block[key] != whole[key] for block in whole.blocks)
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
        rows.append([str(number), block.code, block.symbols, _or_dash(block.order), *counts])
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    return ("".join(map(str.rjust, row, widths)) for row in rows)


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
