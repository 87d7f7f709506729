"""Measure size, speed and peak memory beside the installed peers, and print Markdown tables.

    python scripts/benchmark.py [--folder FOLDER] [--plot OUT.svg] [SUITE ...]

It needs Linux and GNU time. docs/benchmarks.md gives the method and the current figures.
"""

import os
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # One core means one, for numpy too.

import click
from bench.suites import SUITES

PUBLIC = os.environ.get("MDLZIP_CORPORA", Path(__file__).parent.parent / "corpora" / "public")


@click.command(help=__doc__)
@click.argument("suites", nargs=-1, type=click.Choice(list(SUITES)))
@click.option("--folder", type=click.Path(exists=True, path_type=Path), default=PUBLIC)
@click.option("--plot", type=click.Path(path_type=Path), help="Draw the `speed` suite here.")
def main(suites: tuple[str, ...], folder: Path, plot: Path | None) -> None:
    for name in suites or SUITES:
        print(f"\n### {name}\n")
        rows = []
        for row in SUITES[name](folder):
            print("|", " | ".join(row), "|", flush=True)
            if not rows:
                print("|" + " --- |" * len(row))
            rows.append(row)
        if plot and name == "speed":
            draw([row for row in rows if row[0] == rows[1][0] and "markov" not in row[1]], plot)


def draw(rows: list[list[str]], path: Path) -> None:
    """Size against speed, each way, for one file."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    colours = ["tab:gray", "tab:brown", "tab:blue", "tab:purple", "tab:green", "tab:orange", "k"]
    mpl.rcParams["axes.prop_cycle"] = mpl.cycler(color=colours)
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    for axes, column, way in zip(
        figure.subplots(1, 2, sharey=True), (3, 4), ("compress", "decompress"), strict=True
    ):
        for row, marker in zip(rows, "o*sv^<DPX", strict=False):
            style = {"color": "tab:red", "markersize": 10} if row[1].startswith("mdlzip") else {}
            axes.plot(float(row[column]), float(row[2]), marker, label=row[1], alpha=0.85, **style)
        axes.grid(alpha=0.3)
        axes.set(xscale="log", xlabel=f"{way}, MB/s on one core")
        axes.margins(0.15, 0.1)
    figure.axes[0].set_ylabel("bits a byte")
    figure.legend(handles=figure.axes[0].lines, loc="outside right center", frameon=False)
    figure.suptitle(f"{rows[0][0]}: lower and further right is better")
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    main()
