"""An explanation as one figure. matplotlib is imported only when one is drawn."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from math import log2
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlzip.analysis.findings import Findings
from mdlzip.analysis.models import counts
from mdlzip.analysis.models.transitions import SHOWN_CONTEXTS
from mdlzip.analysis.ranking import NULL
from mdlzip.analysis.report.colours import DATA, FAINT, MARK, MODEL
from mdlzip.analysis.report.typesetting import shown_context
from mdlzip.analysis.scatter import Scatter
from mdlzip.analysis.structures.base import Structure
from mdlzip.analysis.structures.drawing import DRAWN_POINTS, drawn_points
from mdlzip.analysis.wording import shown
from mdlzip.arrays import Floats
from mdlzip.errors import MdlzipError
from mdlzip.output.files import named_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DRAWN_LEAVES = 16
DRAWN_LABELS = 16
NUMBERED_LABELS = 8  # With more, a cell of the heat map has no room for its number.
WINDOWS = 100
STYLE: Any = {
    "text.parse_math": False,  # A label such as $x$ stays as it was typed.
    "text.usetex": False,
    "svg.fonttype": "none",  # The viewer has fonts for more scripts than matplotlib does.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "legend.frameon": False,
    "figure.constrained_layout.hspace": 0.08,
}


def check_can_plot(path: str | PathLike[str] | None) -> None:
    if path is not None and Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise MdlzipError(f"a plot's name must end in .pdf, .svg or .png, not {Path(path).name!r}")
    if not find_spec("matplotlib"):
        raise MdlzipError("plots need matplotlib: pip install 'mdlzip[plot]'")


def plot(findings: Findings, path: str | PathLike[str] | None) -> "Figure":
    check_can_plot(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    panels: list[Callable[[Axes, Findings], None]] = [] if findings.curve else [_hypotheses]
    panels += [_orders] if len(findings.orders) > 1 else []
    panels += [_tree] if findings.tree and findings.tree.contexts > 1 else []
    panels += [_transitions] if findings.chain and findings.chain.rows else []
    panels += [_cost] if findings.chain else []
    panels += [_curve, _residuals] if findings.curve else []
    if findings.only_structures or findings.winner.code in findings.structures:
        panels = [_hypotheses]
    panels += [partial(_structure, structure) for structure in findings.shown_structures]
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    with rc_context(STYLE):
        figure = Figure(figsize=(6.5 * columns, 4.6 * rows), layout="constrained")
        for place, draw in enumerate(panels, 1):
            draw(figure.add_subplot(rows, columns, place), findings)
        if path is not None:
            with named_file(Path(path), findings.reading.access, overwrite=True) as file:
                figure.savefig(file, format=Path(path).suffix[1:].lower(), dpi=110)
    return figure


def _structure(structure: Structure, axes: "Axes", findings: Findings) -> None:
    structure.draw(axes)


def _hypotheses(axes: "Axes", findings: Findings) -> None:
    """Each code at its best."""
    best = {row.code: row for row in reversed(findings.hypotheses)}
    rows = [row for row in findings.hypotheses if best[row.code] is row]
    bars = axes.barh([row.name for row in rows], [row.behind_bits for row in rows], color=DATA)
    notes = [f"{row.behind_bits:,.0f}" for row in rows]
    axes.bar_label(bars, [f"wins with {rows[0].total_bits:,.0f} bits", *notes[1:]], padding=3)
    axes.invert_yaxis()
    axes.set_xlim(0, 1.2 * max(rows[-1].behind_bits, 1))
    _count_along_x(axes)
    axes.set(title="Each code at its best", xlabel="bits behind the winner")


def _count_along_x(axes: "Axes") -> None:
    axes.locator_params("x", nbins=5, integer=True)
    axes.xaxis.set_major_formatter("{x:,.0f}")


def _orders(axes: "Axes", findings: Findings) -> None:
    rows = findings.orders
    orders = [row.order or 0 for row in rows]
    totals = [row.model_bits + row.data_bits for row in rows]
    best = totals.index(min(totals))
    axes.plot(orders, totals, "o-", color="black", label="L(H) + L(D|H)")
    axes.plot(orders, [row.data_bits for row in rows], ".-", color=DATA, label="L(D|H)")
    axes.plot(orders, [row.model_bits for row in rows], ".-", color=MODEL, label="L(H)")
    axes.plot(orders[best], totals[best], "o", ms=13, mfc="none", color=MARK, label="shortest")
    if not findings.reading.numeric:
        null = next(row for row in findings.hypotheses if row.code == NULL)
        axes.axhline(null.data_bits, color=FAINT, linestyle=":", label="null theory")
    # Parameters grow exponentially with the order, and would flatten all that matters.
    axes.set_ylim(0, 1.1 * min(max(totals), 2 * totals[0]) + 1)
    axes.set_xticks(orders)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    order = "degree" if findings.reading.numeric else "order"
    axes.set(title=f"The two parts of {rows[0].code}", xlabel=order, ylabel="bits")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=5, columnspacing=1)


def _tree(axes: "Axes", findings: Findings) -> None:
    """The root is on the right, so that each path reads from left to right as its context does."""
    assert findings.tree
    labels = findings.reading.labels
    leaves = findings.tree.in_order(DRAWN_LEAVES)
    heights: dict[tuple[int, ...], list[int]] = {}
    for height, leaf in enumerate(leaves):
        for start in range(len(leaf.context) + 1):
            heights.setdefault(leaf.context[start:], []).append(height)
        symbol, chance = max(leaf.probabilities.items(), key=lambda item: item[1])
        axes.plot([-len(leaf.context), 0.3], [height, height], ":", color="#dddddd", zorder=0)
        axes.text(0.35, height, f"{_short(labels[symbol])}  {chance:.2f}", va="center", size=9)

    place = {node: (-len(node), float(np.mean(below))) for node, below in heights.items()}
    box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": DATA}
    for node, (x, y) in place.items():
        if node:
            axes.plot([x, x + 1, x + 1], [y, y, place[node[1:]][1]], color=DATA, linewidth=1)
            axes.text(x, y, _short(labels[node[0]]), ha="center", va="center", size=8, bbox=box)
    axes.plot(*place[()], "o", color=DATA)

    depth = max(map(len, place))
    axes.set(xlim=(-depth - 0.5, 0.7 + depth / 4), ylim=(len(leaves) - 0.4, -0.6), yticks=[])
    axes.set_xticks(range(-depth, 0), map(str, range(depth, 0, -1)))
    axes.spines["left"].set_visible(False)
    title = "The context tree, and the likeliest next symbol"
    if len(leaves) < findings.tree.contexts:
        title += f"\n(the {len(leaves)} commonest of {findings.tree.contexts:,} contexts)"
    axes.set(title=title, xlabel="symbols back")


def _short(label: object, most: int = 14) -> str:
    text = shown(label)
    return text if len(text) <= most else text[: most - 1] + "…"


def _transitions(axes: "Axes", findings: Findings) -> None:
    """A heat map of the commonest labels, after the commonest contexts."""
    assert findings.chain
    reading, rows = findings.reading, findings.chain.in_order(SHOWN_CONTEXTS)
    drawn = sorted(np.argsort(-reading.symbols.counts, kind="stable")[:DRAWN_LABELS].tolist())
    shares = np.array([[row.probabilities.get(s, 0) for s in drawn] for row in rows])
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.figure.colorbar(image, label="observed frequency")
    for (y, x), share in np.ndenumerate(shares) if len(drawn) <= NUMBERED_LABELS else ():
        colour = "white" if share > 0.6 else "black"
        axes.text(x, y, f"{share:.2f}", ha="center", va="center", size=8, color=colour)
    labels = [_short(reading.labels[s]) for s in drawn]
    slant: Any = {"rotation": 45, "ha": "right"} if sum(map(len, labels)) > 36 else {}
    axes.set_xticks(range(len(drawn)), labels, parse_math=False, **slant)
    contexts = [_short(shown_context(reading.labels, row.context), 30) for row in rows]
    axes.set_yticks(range(len(rows)), contexts, parse_math=False)
    column = reading.convention.options.column
    name = "symbol" if column is None else shown(column)
    is_part = len(rows) < findings.chain.contexts or len(drawn) < len(reading.labels)
    title = f"Transitions of order {findings.markov_order}" + ", the commonest" * is_part
    axes.set(title=title, xlabel=f"next {name}", ylabel="after")


def _cost(axes: "Axes", findings: Findings) -> None:
    symbols = findings.reading.symbols
    n = symbols.shape.n
    edges = np.linspace(0, n, min(WINDOWS, -(-n // 20)) + 1).astype(np.int64)
    price = partial(counts.smoothed_bits, findings.levels, symbols.values, symbols.shape)
    bits = np.array(list(map(price, edges[:-1], edges[1:])))
    means = bits / np.diff(edges)
    uniform = log2(symbols.shape.m)
    chain = f"order {findings.markov_order}, smoothed"
    axes.stairs(means, edges, baseline=None, color=DATA, label=chain)
    axes.axhline(bits.sum() / n, color=MARK, linewidth=1, label="mean")
    axes.axhline(uniform, color=FAINT, linestyle=":", label="null theory")
    axes.set_xlim(0, n)
    _count_along_x(axes)
    axes.set(title="Cost along the sequence", xlabel="position", ylabel="bits a symbol")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=3)


def _curve(axes: "Axes", findings: Findings) -> None:
    scatter = findings.curve
    assert scatter
    model = scatter.model
    _points(axes, scatter, scatter.y)
    x = np.linspace(scatter.x.min(), scatter.x.max(), 400)
    axes.plot(x, model.polynomial(x), color=MARK)
    axes.set(title=f"The polynomial of degree {model.order}", ylabel=shown(model.axes.y))


def _residuals(axes: "Axes", findings: Findings) -> None:
    scatter = findings.curve
    assert scatter
    _points(axes, scatter, scatter.y - scatter.model.polynomial(scatter.x))
    axes.axhline(0, color=MARK)
    axes.set(
        title="What it leaves unexplained", ylabel=f"residual of {shown(scatter.model.axes.y)}"
    )


def _points(axes: "Axes", scatter: Scatter, heights: Floats) -> None:
    axes.plot(drawn_points(scatter.x), drawn_points(heights), ".", color=DATA, markersize=4)
    far = scatter.outliers[:DRAWN_POINTS]
    axes.plot(scatter.x[far], heights[far], "o", ms=9, mfc="none", color=MARK)
    axes.set_xlabel(shown(scatter.model.axes.x_label))
