"""`mdlzip -l`: sizes from the block headers alone."""

import click

from mdlzip.cli.inputs import for_each_file
from mdlzip.cli.request import Request, open_input, shown
from mdlzip.cli.terminal import printable
from mdlzip.container.blocks import read_places, skip_block

_ROW = "{:>7} {:>7} {:>17} {:>17} {:>7}  {}"


def list_files(request: Request) -> None:
    if request.raw:
        raise click.UsageError("a raw message has no headers to list: use mdlzip info --raw")
    click.echo(_ROW.format("streams", "blocks", "compressed", "original", "ratio", "name"))
    for_each_file(request, _list_file)


def _list_file(request: Request, name: str) -> None:
    streams = 0
    with open_input(request, name, compressed=True) as file:
        for place in read_places(file):
            skip_block(file, place)
            header = place.header
            streams += header.last
            if request.verbose:
                _print_row("", "", header.block_bytes, header.size_bytes, f"block {place.number}")
    file_bytes = place.at + place.file_bytes
    _print_row(f"{streams:,}", f"{place.number:,}", file_bytes, place.stop, printable(shown(name)))


def _print_row(streams: str, blocks: str, file_bytes: int, original_bytes: int, name: str) -> None:
    ratio = f"{file_bytes / original_bytes:.3f}" if original_bytes else "-"
    click.echo(_ROW.format(streams, blocks, f"{file_bytes:,}", f"{original_bytes:,}", ratio, name))
