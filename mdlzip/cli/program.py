"""The command as a whole: xz's flags, unless the first argument names a subcommand."""

from glob import escape
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click
from click.shell_completion import CompletionItem

from mdlzip import __version__
from mdlzip.cli import commands, flags, terminal
from mdlzip.cli.inputs import expand_wildcards
from mdlzip.cli.listing import list_files
from mdlzip.cli.models import train_model
from mdlzip.cli.request import Request
from mdlzip.errors import TruncatedError

# Each command's home and summary. Only the one that runs is imported.
SUBCOMMANDS = {
    "compress": ("commands:compress", "Compress files."),
    "decompress": ("commands:decompress", "Restore files."),
    "info": ("commands:info", "Show where each bit of a compressed file went."),
    "explain": ("explain:command", "Compare the hypotheses for a file, and show the winner."),
    "verify": ("verify:command", "Check the claims of MDL theory against real files."),
}


def run(args: list[str]) -> int:
    """Run the command and return its exit status. A failure is reported in one line.

    It is never 2, which scripts written for xz and gzip take for a mere warning.
    """
    try:
        return program.main(args, "mdlzip", standalone_mode=False) or 0
    except click.ClickException as error:
        if isinstance(error, click.NoSuchOption) and "--rm" in (error.possibilities or ()):
            error = click.NoSuchOption(error.option_name)  # No guess may lead to removing files.
        terminal.say(error.format_message())
        return 1
    except terminal.FAILURES as error:
        terminal.say(terminal.reason(error))
        return 1
    except SystemExit as stop:  # click exits by itself after a closed pipe and after completing.
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)


class _Program(click.Command):
    """A click.Group would take every first argument for a subcommand, and no file could be one."""

    def make_context(
        self,
        info_name: str | None,
        args: list[str],
        parent: click.Context | None = None,
        **extra: Any,
    ) -> click.Context:
        if args and args[0] in SUBCOMMANDS:
            home, _ = SUBCOMMANDS[args[0]]
            command: click.Command = resolve_name(f"mdlzip.cli.{home}")
            return command.make_context(f"{info_name} {args[0]}", args[1:], parent, **extra)
        return super().make_context(info_name, args, parent, **extra)

    def invoke(self, ctx: click.Context) -> Any:
        if not any(map(ctx.params.get, ("quiet", "list_", "compile_"))):
            terminal.announce_compiling()
        try:
            with terminal.showing_search(ctx.params.get("verbose", 0) > 1):
                return super().invoke(ctx) if ctx.command is self else ctx.command.invoke(ctx)
        except TruncatedError as error:  # click would take an EOFError for Ctrl-D at a prompt.
            raise click.ClickException(str(error)) from None

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands, each with its own --help"):
            formatter.write_dl([(name, summary) for name, (_, summary) in SUBCOMMANDS.items()])


def _complete_first(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    names = [name for name in SUBCOMMANDS if typed and name.startswith(typed)]
    if not names or ctx.params.get("files"):
        return flags.complete_path(ctx, param, typed)
    # A shell completes either words or files, so the files that fit go among the words.
    return [CompletionItem(str(word)) for word in (*names, *Path().glob(escape(typed) + "*"))]


@click.command(cls=_Program)
@click.argument("files", nargs=-1, callback=expand_wildcards, shell_complete=_complete_first)
@click.option("-z", "--compress", "mode", flag_value="z", help="Compress. This is the default.")
@click.option("-d", "--decompress", "--uncompress", "mode", flag_value="d", help="Decompress.")
@click.option("-t", "--test", "mode", flag_value="t", help="Decode and check, and write nothing.")
@click.option("-l", "--list", "list_", is_flag=True, help="List sizes, without decoding.")
@click.option("--train", is_flag=True, help="Learn a model for small records, a sample a FILE.")
@click.option("--lines", is_flag=True, help="With --train, take each line as a sample.")
@flags.output
@flags.encoding
@flags.max_size
@flags.recover
@flags.common
@click.option(
    "--compile", "compile_", is_flag=True, help="Compile every kernel now, for images and clusters."
)
@click.version_option(__version__, "-V", "--version", message="mdlzip %(version)s")
def program(mode: str | None, list_: bool, compile_: bool, lines: bool, **given: Any) -> None:
    """Compress each FILE to FILE.mdlz, with the shortest description that MDL finds.

    With no FILE, or with -, it filters standard input to standard output. For a file named like a
    command, write ./info or put it after --.

    \b
    Examples:
      mdlzip book.txt                    write book.txt.mdlz
      mdlzip -d book.txt.mdlz            restore book.txt
      mdlzip --best --rm *.log           smallest files, in place of the logs
      tar -I mdlzip -cf src.tar.mdlz src
      mdlzip info book.txt.mdlz          where each bit went
    """
    request = Request(**given)
    if request.rm and (mode == "t" or list_):
        request.warn("--rm removes nothing with -t or -l")
    if lines and not request.train:
        raise click.UsageError("--lines goes with --train")
    if request.train and (mode or list_):
        raise click.UsageError("--train goes with none of -z, -d, -t and -l")
    if compile_:
        commands.compile_kernels(request)
    elif request.train:
        train_model(request, lines)
    elif list_:
        list_files(request)
    elif mode == "t":
        commands.check_files(request)
    elif mode == "d":
        commands.decompress_files(request)
    else:
        commands.compress_files(request)
