"""`mdlzip explain`. It imports its machinery only when it runs."""

import json
from pathlib import Path
from typing import Any

import click

from mdlzip.cli import flags
from mdlzip.cli.request import STANDARD, Request, open_input
from mdlzip.errors import MdlzipError
from mdlzip.options import BEST
from mdlzip.registry import CODES, VIEWS


@click.command("explain")
@click.argument("file", default=STANDARD, shell_complete=flags.complete_path)
@click.option(
    "--code",
    type=click.Choice([*CODES, BEST]),
    multiple=True,
    metavar="NAME",
    help=f"List only this code and the null theory. Repeat it for more: {', '.join(CODES)}. "
    f"With {BEST}, all run, however slow.",
)
@click.option("--symbols", metavar="NAME", help=f"Read through this view: {', '.join(VIEWS)}.")
@click.option("--order", type=int, metavar="K", help="Use this order, depth or degree.")
@click.option("--column", metavar="NAME", help="The table's column that holds the data.")
@click.option(
    "--group",
    metavar="NAME",
    help="The column that tells sequences apart. Without --column, each row is a sequence.",
)
@click.option("--time", metavar="NAME", help="Sort each group by this column.")
@click.option(
    "--x", metavar="NAME", help="Fit the numbers against this column of numbers or dates."
)
@click.option("--separator", metavar="TEXT", help="What stands between labels, cells or steps.")
@click.option("--header/--no-header", default=None, help="Whether the first row is names, or data.")
@click.option("--wrapped/--no-wrapped", default=None, help="Whether all lines are one sequence.")
@click.option("--decimal", metavar="MARK", help="The decimal point: . or ,")
@click.option("--date-format", metavar="FORMAT", help="How dates are written, such as %d/%m/%Y.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--plot", type=Path, metavar="FILE", help="Draw it, as .svg, .png or .pdf.")
@click.option("--keep", type=Path, metavar="DIR", help="Write each row as a .mdlz file in DIR.")
@click.option("-f", "--force", is_flag=True, help="Overwrite the plot and the kept files.")
@click.help_option("-h", "--help")
def command(file: str, as_json: bool, plot: Path | None, **given: Any) -> None:
    """Rank the models of a sequence by the length of their messages.

    \b
    Examples:
      mdlzip explain weather.txt
      mdlzip explain clicks.csv --column page --group visit --time when
      mdlzip explain prices.csv --column close --x date
      mdlzip explain gene.fasta --code markov --code tree --plot gene.svg --keep files
    """
    from mdlzip.analysis.explanation import explain
    from mdlzip.analysis.report.plots import check_can_plot

    if plot:
        check_can_plot(plot)
        if plot.exists() and not given["force"]:
            raise MdlzipError(f"{plot} exists: use -f to overwrite it")
    with open_input(Request((file,)), file, compressed=False) as source:
        explanation = explain(source, **given)
    if plot:
        explanation.plot(plot)
    click.echo(json.dumps(explanation.as_dict()) if as_json else explanation)
