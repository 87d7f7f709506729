"""A series, as the background of a picture of its structure."""

from typing import TYPE_CHECKING

import numpy as np

from mdlzip.analysis.report.colours import DATA
from mdlzip.analysis.structures.base import SeriesStructure
from mdlzip.analysis.wording import shown
from mdlzip.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DRAWN_POINTS = 5000
_WINDOWS, _SHORTEST_WINDOW, _DRAWN_LABELS = 100, 5, 6


def drawn_points(values: Floats) -> Floats:
    return values[:: -(-len(values) // DRAWN_POINTS)]


def draw_series(axes: "Axes", structure: SeriesStructure, title: str) -> None:
    """Numbers as points, and labels as the shares of the commonest in a window."""
    (x, y), reading = structure.points, structure.reading
    axes.set_title(title)
    if reading.axes:
        axes.plot(drawn_points(x), drawn_points(y), ".", color=DATA, markersize=4)
        axes.set(xlabel=shown(reading.axes.x_label), ylabel=shown(reading.axes.y))
        return
    windows = min(_WINDOWS, -(-len(y) // _SHORTEST_WINDOW))
    edges = np.linspace(0, len(y), windows + 1).astype(np.int64)
    commonest = np.argsort(-reading.symbols.counts, kind="stable")[:_DRAWN_LABELS].tolist()
    lines = [
        axes.stairs(np.add.reduceat(y == s, edges[:-1]) / np.diff(edges), edges, baseline=None)
        for s in commonest
    ]
    names = [shown(reading.labels[s])[:14] for s in commonest]
    axes.legend(lines, names, loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=len(names))
    axes.set(xlabel="position", ylabel="share")
