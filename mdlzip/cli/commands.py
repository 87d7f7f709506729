"""`compress`, `decompress` and `info`. Each imports its machinery only when it runs."""

from functools import partial
from typing import Any

import click

from mdlzip.cli import flags
from mdlzip.cli.inputs import for_each_file
from mdlzip.cli.request import STANDARD, Request


@click.command()
@flags.files
@flags.output
@flags.encoding
@flags.common
def compress(**given: Any) -> None:
    """Compress each FILE to FILE.mdlz.

    \b
    Examples:
      mdlzip compress book.txt
      mdlzip compress --code markov --symbols bits --order 3 -o book.mdlz book.txt
    """
    compress_files(Request(**given))


@click.command()
@flags.files
@flags.output
@flags.max_size
@flags.recover
@flags.common
def decompress(**given: Any) -> None:
    """Restore each FILE.mdlz to FILE.

    \b
    Examples:
      mdlzip decompress book.txt.mdlz
      mdlzip decompress --recover -o saved.txt damaged.mdlz
    """
    decompress_files(Request(**given))


@click.command()
@flags.files
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each file.")
@click.option("--bits", "with_bits", is_flag=True, help="Print the bits, field by field.")
@flags.max_size
@flags.common
def info(as_json: bool, with_bits: bool, **given: Any) -> None:
    """Show a compressed file's hypothesis, and where each bit went.

    \b
    Examples:
      mdlzip info book.txt.mdlz
      printf abracadabra | mdlzip --raw | mdlzip info --raw --bits
    """
    from mdlzip.cli.info import print_info

    for_each_file(Request(**given), partial(print_info, as_json=as_json, with_bits=with_bits))


def compress_files(request: Request) -> None:
    if request.recover:
        raise click.UsageError("--recover goes with -d")
    if request.raw and request.takes_many and (request.stdout or request.output == STANDARD):
        raise click.UsageError("raw messages cannot be joined: only the first would be read")
    from mdlzip.cli.ahead import helpers_for
    from mdlzip.cli.conversion import compress_file

    with helpers_for(request) as helpers:
        for_each_file(request, partial(compress_file, helpers=helpers), compressed=False)


def decompress_files(request: Request) -> None:
    from mdlzip.cli.conversion import decompress_file, recover_file

    for_each_file(request, recover_file if request.recover else decompress_file)


def check_files(request: Request) -> None:
    from mdlzip.cli.conversion import check_file

    for_each_file(request, check_file)


def compile_kernels(request: Request) -> None:
    if request.files:
        raise click.UsageError("--compile takes no files")
    from mdlzip.precompile import compile_everything

    request.warn("compiling every kernel, which takes some minutes")
    count, folder = compile_everything()
    request.warn(f"{count} kernels are in {folder}")
