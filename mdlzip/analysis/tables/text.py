"""Classes and networks in words and tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mdlzip.analysis.report.typesetting import Passage, TextTable
from mdlzip.analysis.tables.joint import Joint
from mdlzip.analysis.wording import counted, listed, shown
from mdlzip.codes.network import Network

_SHOWN_CLASSES, _SHOWN_LABELS, _LABEL_LENGTH = 6, 3, 24


def parameters(joint: Joint) -> Iterator[tuple[int, Any, str, float]]:
    """The class, column, name and value of each."""
    found = joint.classes_as_dict()
    for k, share in enumerate(found["shares"]):
        yield k, None, "share", share
        for column in found["columns"]:
            yield from ((k, column["name"], *pair) for pair in _named(column, k))


def _named(column: dict[str, Any], k: int) -> Iterator[tuple[str, float]]:
    if "means" in column:
        yield from (("mean", column["means"][k]), ("deviation", column["deviations"][k]))
        return
    labels = ["(missing)" if label is None else label for label in column["labels"]]
    opening = "first " * ("transitions" in column)
    yield from zip((opening + label for label in labels), column["probabilities"][k], strict=True)
    for before, row in zip(labels, column["transitions"][k], strict=True) if opening else ():
        yield from zip((f"{before} > {label}" for label in labels), row, strict=True)


def classes(joint: Joint) -> list[Passage]:
    found, best = joint.classes_as_dict(), joint.posterior().max(axis=1)
    count, noun = found["classes"], "sequences" if joint.sequences else "rows"
    some = range(min(count, _SHOWN_CLASSES))
    rows = [["share", *(f"{found['shares'][k]:.3f}" for k in some)]]
    for column in found["columns"]:
        name = shown(column["name"])[:_LABEL_LENGTH]
        if "means" in column:
            rows.append(
                [name, *(_spread(column["means"][k], column["deviations"][k]) for k in some)]
            )
        elif not joint.sequences:
            rows.append([name, *(_pair(*max(_named(column, k), key=lambda p: p[1])) for k in some)])
        else:
            rows += _commonest(joint, found["assignments"], some)
    text = f"The {noun} fall into {count} classes, and {np.mean(best > 0.9):.0%} of them are in one"
    text += " with a probability above 0.9."
    if joint.sequences:
        chains = any(model.order for model in joint.telling.values())
        text += f" Each has {'a Markov chain of order 1' if chains else 'its own frequencies'}."
    elif alike := [v.name for i, v in joint.variables.items() if i not in joint.telling]:
        text += f" The classes do not differ in: {listed(alike)}."
    if joint.is_one_peak:
        text = f"{shown(found['columns'][0]['name'])} has one peak, and it takes {count} normal"
        text += " curves to trace its shape. That is no evidence of classes."
    text += f" These are the {len(some)} largest." * (len(some) < count)
    return [text, TextTable(["curve" if joint.is_one_peak else "class", *map(str, some)], rows)]


def _commonest(joint: Joint, assigned: list[int], some: range) -> Iterator[list[str]]:
    """The labels, or the steps of a chain, that are commonest in each class's sequences."""
    assert joint.sequences
    variable, rows = joint.variables[0], joint.sequences
    labels = [shown(label)[: _LABEL_LENGTH // 2] for label in variable.labels or ()]
    m, of_values = len(labels), np.array(assigned)[rows.of_values]
    contexts = rows.contexts(variable.values, m) if joint.models[0].order else m
    steps, columns = contexts * m + variable.values, []
    for k in some:
        seen, times = np.unique(steps[of_values == k], return_counts=True)
        cells = [
            _pair(" > ".join([*labels[step // m :][:1], labels[step % m]]), count / times.sum())
            for count, step in sorted(zip(times, seen, strict=True), reverse=True)[:_SHOWN_LABELS]
        ]
        columns.append(cells + [""] * (_SHOWN_LABELS - len(cells)))
    for place, row in enumerate(zip(*columns, strict=True)):
        yield ["" if place else "commonest", *row]


def _pair(label: str, chance: float) -> str:
    return f"{shown(label)[: _LABEL_LENGTH + 3]} {chance:.2f}"


def _spread(mean: float, deviation: float) -> str:
    decimals = max(1 - int(np.floor(np.log10(deviation or 1))), 0)
    return f"{mean:.{decimals}f} ± {deviation:.{decimals}f}"


def network(joint: Joint) -> list[Passage]:
    rows, variables = [], joint.variables
    for index, model in joint.models.items():
        if isinstance(model, Network) and model.given:
            parts = []
            if line := joint.regression(index):
                terms = (
                    f"{'−' if w < 0 else '+'} {abs(w):.4g} {shown(n)}"
                    for n, w in line["weights"].items()
                )
                parts.append(f"{line['intercept']:.6g} {' '.join(terms)} ± {line['deviation']:.3g}")
            sources = (feature.source for feature in model.plan.features)
            if splits := [variables[source].name for source in sources if source in variables]:
                parts.append(f"a tree on {listed(splits)}")
            rows.append([shown(variables[index].name), ", and ".join(parts)])
    roots = [variables[i].name for i, model in joint.models.items() if not model.given]
    text = (
        f"The Bayesian network has {counted(len(joint.arcs), 'arc')}. An arc is a dependence, "
        "and may fit as well the other way: it shows no cause. "
        f"These have no parent: {listed(roots)}."
    )
    return [text, TextTable(["column", "is predicted by"], rows, left=(0, 1))]
