"""`mdlzip verify`. It imports its machinery only when it runs."""

import json
from pathlib import Path

import click

from mdlzip.cli import flags, terminal
from mdlzip.cli.models import named_model
from mdlzip.cli.request import Request, open_input
from mdlzip.errors import MdlzipError
from mdlzip.output.access import Access
from mdlzip.output.files import new_file
from mdlzip.shared.interface import SharedModel

# The formulas are plain Python, so that they share no code with the codes.
MAX_FILE_BYTES = 1 << 20


@click.command("verify")
@click.argument("file", required=False, shell_complete=flags.complete_path)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Draw other data.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--plot", type=Path, metavar="DIR", help="Draw each claim's evidence in DIR.")
@click.option(
    "--model",
    metavar="MODULE:FUNCTION",
    callback=named_model,
    help="Test the length that your own model claims for FILE.",
)
@click.option("-f", "--force", is_flag=True, help="Overwrite the plots.")
@click.help_option("-h", "--help")
def command(
    file: str | None,
    seed: int,
    as_json: bool,
    plot: Path | None,
    force: bool,
    model: SharedModel | None,
    **_: object,
) -> None:
    """Test the claims of MDL theory on files that are written and decoded.

    With FILE, test on its first MiB the claims that hold for any data. This is no integrity
    check: for that, use mdlzip -t.

    \b
    Examples:
      mdlzip verify
      mdlzip verify --seed 7 --plot figures
      mdlzip verify --json book.txt
      mdlzip verify book.txt --model mine:predict
    """
    data, access = (None, None) if file is None else _read(file)
    if model:
        if data is None or plot:
            raise click.UsageError("--model needs a FILE, and draws no plot")
        return _verify_model(data, model, as_json)
    from mdlzip.claims import plots, report, verify

    if plot:
        _prepare(plot, force)
    outcomes = []
    for outcome in verify(seed, data):
        outcomes.append(outcome)
        if not as_json:
            click.echo(report.as_text(outcome))
        if plot and outcome.evidence.chart:
            title = f"{outcome.number}. {outcome.claim.statement}"
            with new_file(plots.plot_path(plot, outcome.claim), access, force) as picture:
                plots.draw(outcome.evidence.chart, title, picture)
    failed = [outcome.claim.name for outcome in outcomes if not outcome.holds]
    whole = {"seed": seed, "holds": not failed, "claims": list(map(report.as_dict, outcomes))}
    click.echo(json.dumps(whole) if as_json else report.summary(outcomes))
    if failed:
        raise MdlzipError(f"these claims fail: {', '.join(failed)}")


def _verify_model(data: bytes, model: SharedModel, as_json: bool) -> None:
    from mdlzip.claims.own import verify_model
    from mdlzip.shared.function import Predictor

    if not isinstance(model, Predictor):
        raise click.UsageError("verify takes module:function: for a model's file, use mdlzip info")
    verdict = verify_model(data, model)
    click.echo(json.dumps(verdict.as_dict()) if as_json else str(verdict))
    if not verdict.holds:
        raise MdlzipError("the file is longer than the model claims")


def _read(file: str) -> tuple[bytes, Access | None]:
    from mdlzip.container.frames import MAGIC

    with open_input(Request((file,)), file, compressed=False) as source:
        data, access = source.read(MAX_FILE_BYTES + 1), Access.of(source)
    if data.startswith(MAGIC) or file.endswith(".mdlz"):
        raise MdlzipError(
            f"{file} is an mdlzip file, and verify tests theory: to check its integrity, use "
            "mdlzip -t"
        )
    if len(data) > MAX_FILE_BYTES:
        terminal.say(f"{file}: testing its first {MAX_FILE_BYTES:,} bytes")
    return data[:MAX_FILE_BYTES], access


def _prepare(folder: Path, force: bool) -> None:
    """Fail before the experiments run, if their plots could not be drawn."""
    from mdlzip.analysis.report.plots import check_can_plot
    from mdlzip.claims import CLAIMS
    from mdlzip.claims.plots import plot_path

    check_can_plot(None)
    folder.mkdir(parents=True, exist_ok=True)
    for path in (plot_path(folder, claim) for claim in CLAIMS):
        if path.exists() and not force:
            raise MdlzipError(f"{path} exists: use -f to overwrite it")
