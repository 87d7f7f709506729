"""Change points, and what each segment is like."""

from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlzip.analysis.inputs.reading import Reading
from mdlzip.analysis.report.colours import FAINT, MARK
from mdlzip.analysis.report.typesetting import Passage, TextTable
from mdlzip.analysis.structures.autoregression import Rule, errors_of, surprises_of
from mdlzip.analysis.structures.base import SeriesStructure, likeliest_text
from mdlzip.analysis.structures.drawing import draw_series, drawn_points
from mdlzip.analysis.wording import counted, listed
from mdlzip.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN_SEGMENTS = 20


class Changes(SeriesStructure):
    keys = "changes", "segments"

    @classmethod
    def suits(cls, reading: Reading) -> bool:
        return reading.sequences == 1 and super().suits(reading)

    @property
    def changes(self) -> list[int]:
        """Where each segment but the first starts, counting the symbols from 0."""
        return list(self.model.changes)

    @cached_property
    def segments(self) -> list[dict[str, Any]]:
        (x, y), symbols, segments = self.points, self.reading.symbols, []
        for first, stop, part in self.model.spans(len(y)):
            segment: dict[str, Any] = {"start": first, "stop": stop}
            if self.reading.numeric:
                rule = Rule.of(part, symbols.values, first, self.unit)
                segment |= {"x": float(x[first]), "mean": float(y[first:stop].mean())}
                segment |= asdict(rule) | {"formula": rule.formula(first)}
            else:
                shares = np.bincount(y[first:stop], minlength=symbols.shape.m) / (stop - first)
                segment |= {"code": part.code, "order": part.model.order or 0}
                segment |= {"shares": self.by_label(shares)}
            segments.append(segment)
        return segments

    @property
    def is_empty(self) -> bool:
        return not self.changes

    @property
    def meaning(self) -> str:
        if self.is_empty:
            return "no change"
        return f"{counted(len(self.changes), 'change')}, at {listed(self.changes)}"

    def passages(self) -> list[Passage]:
        shown = self.segments[:_SHOWN_SEGMENTS]
        sentence = f"The best segmentation has {self.meaning}. Positions count from 0."
        if len(shown) < len(self.segments):
            sentence += f" These are the first {len(shown)} segments."
        if self.reading.numeric:
            header, left = ["x", "mean", "noise", "model"], (5,)
            cells = [
                [f"{s['x']:.12g}", f"{s['mean']:.6g}", f"{s['noise']:.3g}", _model_text(s)]
                for s in shown
            ]
        else:
            header, left = ["order", "shares"], (3,)
            cells = [[str(s["order"]), likeliest_text(s["shares"])] for s in shown]
        rows = [
            [str(s["start"]), str(s["stop"] - 1), *row] for s, row in zip(shown, cells, strict=True)
        ]
        return [sentence, TextTable(["first", "last", *header], rows, left)]

    def as_dict(self) -> dict[str, Any]:
        return {"changes": self.changes, "segments": self.segments}

    def records(self) -> list[dict[str, Any]]:
        return self.segments

    @cached_property
    def _errors(self) -> list[Floats]:
        values = self.reading.symbols.values
        return [errors_of(part, values, a, b) for a, b, part in self.model.spans(len(values))]

    def surprises(self) -> Floats | None:
        """None for labels, where each segment's own choice of order has looked for memory."""
        if not self.reading.numeric:
            return None
        return np.concatenate(list(map(surprises_of, self.model.parts, self._errors)))

    def draw(self, axes: "Axes") -> None:
        draw_series(axes, self, f"The series, with {counted(len(self.changes), 'change')}")
        x, y = self.points
        starts = np.array(self.changes, np.int64)
        between = (x[starts - 1] + x[starts]) / 2
        axes.vlines(between, 0, 1, FAINT, "dashed", transform=axes.get_xaxis_transform())
        if self.reading.numeric:
            fitted = y - np.concatenate(self._errors) * self.unit
            fitted[0] = np.nan  # Nothing predicts it.
            axes.plot(drawn_points(x), drawn_points(fitted), color=MARK, linewidth=1)


def _model_text(segment: dict[str, Any]) -> str:
    return f"{segment['kind']}: {segment['formula']}"
