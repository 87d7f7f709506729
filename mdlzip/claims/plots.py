"""A picture of a claim's evidence. matplotlib is imported only when one is drawn."""

from itertools import cycle
from pathlib import Path
from textwrap import fill
from typing import IO

from mdlzip.analysis.report.colours import DATA, MARK, MODEL
from mdlzip.analysis.report.plots import STYLE
from mdlzip.claims.claim import Chart, Claim

_MARKS = [(DATA, "o"), (MARK, "x"), (MODEL, "s"), ("#009e73", "+")]


def plot_path(folder: Path, claim: Claim) -> Path:
    return folder / f"{claim.name}.png"


def draw(chart: Chart, title: str, file: IO[bytes]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    with rc_context(STYLE):
        figure = Figure(figsize=(7, 4.6), layout="constrained")
        axes = figure.add_subplot()
        named = isinstance(chart.x[0], str)
        for (label, y), (colour, dashes) in zip(
            chart.predicted.items(), cycle([("black", "-"), ("#999999", "--")])
        ):
            # Nothing lies between two names, so each gets a level of its own.
            line = "_" if named else dashes
            x = chart.predicted_x or chart.x
            axes.plot(x, y, line, color=colour, label=label, linewidth=1, markersize=30)
        for (label, y), (colour, mark) in zip(chart.measured.items(), cycle(_MARKS)):
            axes.plot(chart.x, y, mark, color=colour, label=label, markerfacecolor="none", mew=1.5)
        if named:
            axes.set_xlim(-0.5, len(chart.x) - 0.5)
        elif chart.log_x:
            axes.set_xscale("log")
            axes.minorticks_off()
            axes.set_xticks(chart.x, [f"{x:,}" for x in chart.x])
        elif isinstance(chart.x[0], int):
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
        axes.set_title(fill(title, 80), size=10)
        figure.legend(loc="outside lower center", ncols=6, columnspacing=1)
        figure.savefig(file, format="png", dpi=110)
