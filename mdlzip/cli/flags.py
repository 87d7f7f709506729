"""The flags that several commands share. Each fills the field of `Request` with its name."""

from collections.abc import Callable
from typing import Any, TypeAlias

import click
from click.shell_completion import CompletionItem

from mdlzip.cli.inputs import expand_wildcards
from mdlzip.cli.models import named_model
from mdlzip.cli.request import SUFFIX
from mdlzip.container.settings import PRESETS, parse_size
from mdlzip.errors import MdlzipError
from mdlzip.options import BEST
from mdlzip.registry import CODES, TRANSFORMS

Decorator: TypeAlias = Callable[[Any], Any]


def _size(text: str) -> int:
    try:
        return parse_size(text)
    except MdlzipError as error:
        raise click.BadParameter(str(error)) from None


def _complete_symbols(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    filters, plus, start = typed.rpartition("+")
    return [filters + plus + name for name in TRANSFORMS if name.startswith(start)]


def complete_path(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, type="file")]


def _together(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


# Plain strings: click.Path would stop at the first file that it cannot read.
files = click.argument("files", nargs=-1, callback=expand_wildcards, shell_complete=complete_path)

output = _together(
    click.option("-c", "--stdout", "--to-stdout", is_flag=True, help="Write to standard output."),
    click.option(
        "-o", "--output", metavar="FILE", shell_complete=complete_path, help="Write to FILE."
    ),
    click.option("-f", "--force", is_flag=True, help="Overwrite the output, or use a terminal."),
    click.option("-k", "--keep", is_flag=True, help="Keep the input. This is the default."),
    click.option("--rm", is_flag=True, help="Remove the input once the output is verified."),
    click.option("-v", "--verbose", count=True, help="Report on each file. Twice, on the search."),
)

encoding = _together(
    click.option("--best", is_flag=True, help="Choose among all codes: smallest, and slow."),
    click.option("-e", "--extreme", is_flag=True, help="Price every two-part candidate in full."),
    click.option(
        "--code",
        type=click.Choice([*CODES, BEST]),
        metavar="NAME",
        help=f"Use this code: {', '.join(CODES)}.",
    ),
    click.option(
        "--symbols",
        metavar="NAME",
        shell_complete=_complete_symbols,
        help=f"Read the input through this view: {', '.join(TRANSFORMS)}.",
    ),
    click.option("--order", type=int, metavar="K", help="Use this order. Alone, it means markov."),
    click.option(
        "--block-size",
        type=_size,
        metavar="SIZE",
        help="Up to 256MiB; the default is 16MiB. -0 to -9 set it to 256KiB, 512KiB, ... 128MiB.",
    ),
    *(click.option(f"-{level}", "preset", flag_value=level, hidden=True) for level in PRESETS),
    click.option("--fast", "preset", flag_value=PRESETS[0], help="The same as -0."),
)

max_size = click.option(
    "--max-size",
    type=_size,
    metavar="SIZE",
    help="Refuse to decode more than SIZE, or for longer than that should take.",
)

recover = click.option("--recover", is_flag=True, help="Save the intact blocks of a damaged file.")

model = click.option(
    "-D",
    "--model",
    metavar="MODEL",
    callback=named_model,
    shell_complete=complete_path,
    help="Use a model that the receiver has too: its file, or module:function.",
)

common = _together(
    model,
    click.option("-r", "--recursive", is_flag=True, help="Take the files under each folder."),
    click.option(
        "-S", "--suffix", default=SUFFIX, metavar=".SUF", help=f"Use this in place of {SUFFIX}."
    ),
    click.option("--raw", is_flag=True, help="One bare message: no container, no checksum."),
    click.option(
        "-T",
        "--threads",
        type=int,
        metavar="N",
        help="Use N threads. The default, 0, is all cores.",
    ),
    click.option("-q", "--quiet", count=True, help="Print no warnings and no progress."),
    click.help_option("-h", "--help"),
)
