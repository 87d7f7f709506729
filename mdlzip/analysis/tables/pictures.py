"""Classes and networks as panels of a figure."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from mdlzip.analysis.report.colours import DATA, FAINT
from mdlzip.analysis.tables.joint import Joint
from mdlzip.analysis.tables.variables import Variable
from mdlzip.analysis.wording import shown
from mdlzip.arrays import Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DRAWN_POINTS, _DRAWN_LABELS, _NAME_LENGTH, _NAMED_CLASSES = 5000, 24, 20, 10


def _name(name: object) -> str:
    return shown(str(name))[:_NAME_LENGTH]


def classes(axes: "Axes", joint: Joint) -> None:
    """On the two columns of numbers that part them best, or on the only one, or else on labels."""
    assigned, count = joint.class_bits().argmin(axis=1), len(joint.shares)
    telling = [joint.variables[index] for index in joint.telling or joint.variables]
    numbers = [variable for variable in telling if not variable.labels]
    axes.set_title(f"{count} classes" if count > 1 else "One class")
    if not numbers:
        return _labels(axes, joint, telling, assigned) if telling else None
    sizes = np.maximum(np.bincount(assigned), 1)
    x, *rest = sorted(
        numbers,
        key=lambda v: (
            -np.var((np.bincount(assigned, v.values) / sizes)[assigned]) / (v.values.var() or 1)
        ),
    )
    known = x.known & rest[0].known if rest else x.known
    groups = [np.flatnonzero(known & (assigned == k)) for k in range(count)]
    names = [f"class {k}" for k in range(count)]
    if rest:
        for rows, name in zip(groups, names, strict=True):
            some, y = rows[:: len(assigned) // _DRAWN_POINTS + 1], rest[0]
            axes.plot(x.values[some] * x.unit, y.values[some] * y.unit, ".", label=name)
    else:
        axes.hist([x.values[rows] * x.unit for rows in groups], 40, stacked=True, label=names)
    axes.set(xlabel=_name(x.name), ylabel=_name(rest[0].name) if rest else "rows")
    if count <= _NAMED_CLASSES:
        axes.legend()


def _labels(axes: "Axes", joint: Joint, telling: list[Variable], assigned: Integers) -> None:
    """Each label's share of each class, for the labels whose shares differ most."""
    count, lines = len(joint.shares), []
    assigned = assigned[joint.sequences.of_values] if joint.sequences else assigned
    for variable in telling:
        labels, opening = (
            variable.labels or [],
            "" if joint.sequences else f"{_name(variable.name)}: ",
        )
        times = np.bincount(variable.values * count + assigned, minlength=len(labels) * count)
        shares = times.reshape(-1, count) / np.maximum(np.bincount(assigned, minlength=count), 1)
        pairs = list(zip((opening + _name(label) for label in labels), shares, strict=True))
        lines += pairs[len(pairs) == 2 :]  # The first of two is only the rest.
    kept = np.sort(np.argsort([-np.ptp(shares) for _, shares in lines])[:_DRAWN_LABELS])
    image = axes.imshow([lines[at][1] for at in kept], cmap="Blues", vmin=0, aspect="auto")
    axes.set_yticks(range(len(kept)), [lines[at][0] for at in kept], fontsize="small")
    axes.locator_params("x", integer=True)
    axes.set_xlabel("class")
    axes.figure.colorbar(image, ax=axes, label="share of the class")


def graph(axes: "Axes", joint: Joint) -> None:
    """Each column lies to the right of its parents, and near their height."""
    parents = {index: joint.parents(index) for index in joint.models}
    depths, places = dict[int, int](), dict[int, tuple[int, float]]()
    for index, own in parents.items():
        depths[index] = max((depths[parent] + 1 for parent in own), default=0)
    for index in reversed(parents):  # A root moves up to its first child.
        children = [depths[child] for child, own in parents.items() if index in own]
        depths[index] = min(children, default=depths[index] + 1) - 1
    for depth, size in sorted(Counter(depths.values()).items()):
        layer = [index for index in parents if depths[index] == depth]
        layer.sort(key=lambda i: np.mean([places[parent][1] for parent in parents[i]] or [0.5]))
        places |= {i: (depth, (at + 0.35 + 0.3 * (depth % 2)) / size) for at, i in enumerate(layer)}
    size = max(min(10, 50 // (max(depths.values(), default=0) + 1)), 5)
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": DATA}
    nodes = {
        i: axes.text(
            *at, _name(joint.variables[i].name), ha="center", va="center", size=size, bbox=box
        )
        for i, at in places.items()
    }
    for child, own in parents.items():
        for parent in own:
            ends = {
                "patchA": nodes[parent].get_bbox_patch(),
                "patchB": nodes[child].get_bbox_patch(),
            }
            style = {"arrowstyle": "-|>", "color": FAINT, "connectionstyle": "arc3,rad=0.1"}
            axes.annotate("", places[child], places[parent], arrowprops=style | ends, zorder=1)
    axes.set(xlim=(-0.5, max(depths.values(), default=0) + 0.5), ylim=(0, 1))
    axes.set_title("The network" if joint.arcs else "Independent columns")
    axes.set_axis_off()
