"""`--train`, and finding the model that `--model` names."""

import re
import sys
from contextlib import nullcontext
from pathlib import Path
from pkgutil import resolve_name

import click

from mdlzip.cli import terminal
from mdlzip.cli.destination import output_path, refuse_same, standard_output
from mdlzip.cli.inputs import for_each_file
from mdlzip.cli.request import STANDARD, Request, open_input
from mdlzip.errors import MdlzipError, ModelError
from mdlzip.output.files import named_file
from mdlzip.shared import as_shared
from mdlzip.shared.interface import SharedModel, name_of

_FUNCTION = re.compile(r"\w[\w.]*:[\w.]+")


def named_model(ctx: click.Context, param: click.Parameter, name: str | None) -> SharedModel | None:
    """A model's file, or else module:function. It also gives the command a `model_file`."""
    ctx.params["model_file"] = name
    if name is None or ctx.resilient_parsing:  # Completing a command must run nothing.
        return None
    if Path(name).exists() or not _FUNCTION.fullmatch(name):
        from mdlzip.model_files import load_model

        try:
            return as_shared(load_model(name))
        except MdlzipError as error:
            raise ModelError(f"{name}: {error}") from None
    sys.path.insert(0, "")  # As `python -m` does.
    try:
        function = resolve_name(name)
    except Exception as error:
        raise ModelError(f"{name} is no file, and importing it raised {error!r}") from None
    ctx.params["model_file"] = getattr(sys.modules[name.partition(":")[0]], "__file__", None)
    return as_shared(function)


def train_model(request: Request, by_line: bool) -> None:
    if request.output is None and not request.stdout:
        raise click.UsageError("--train needs -o MODEL")
    if request.model or request.rm:
        raise click.UsageError("--train goes with neither --model nor --rm")
    from mdlzip.container.pipes import write_all
    from mdlzip.shared.trained import TrainedModel
    from mdlzip.shared.trained.samples import Reservoir

    reservoir, path = Reservoir(), output_path(request, STANDARD, compressing=True)

    def add(request: Request, name: str) -> None:
        with open_input(request, name, compressed=False) as source:
            refuse_same(source, path)
            reservoir.add_file(source, by_line)

    for_each_file(request, add, compressed=False)
    output = named_file(path, reservoir.access, request.force) if path else None
    with output or nullcontext(standard_output()) as out:
        if out.isatty() and not request.force:
            raise MdlzipError("a model is not written to a terminal: use -o")
        model = TrainedModel.of(reservoir)
        write_all(out, [model.tobytes()])
    if request.verbose:
        size = f"{len(model.tobytes()):,} bytes"
        terminal.say(f"{name_of(model.identity)}: {size}, from {reservoir.seen:,} samples")
