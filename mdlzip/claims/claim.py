"""A claim, and what testing it finds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Self

from mdlzip.claims.lab import Lab
from mdlzip.errors import MdlzipError


@dataclass(frozen=True)
class Check:
    """One comparison. It holds if the measured value lies from `low` to `high`."""

    subject: str
    predicted: float
    measured: float
    low: float
    high: float

    @classmethod
    def near(cls, subject: str, predicted: float, measured: float, slack: float = 0) -> Self:
        return cls(subject, predicted, measured, predicted - slack, predicted + slack)

    @classmethod
    def at_most(cls, subject: str, bound: float, measured: float, slack: float = 0) -> Self:
        return cls(subject, bound, measured, -inf, bound + slack)

    @classmethod
    def at_least(cls, subject: str, bound: float, measured: float, slack: float = 0) -> Self:
        return cls(subject, bound, measured, bound - slack, inf)

    @property
    def holds(self) -> bool:
        return bool(self.low <= self.measured <= self.high)


@dataclass(frozen=True)
class Chart:
    """Measured series are drawn as points, and predicted ones as lines."""

    x_label: str
    y_label: str
    x: Sequence[float] | Sequence[str]
    measured: Mapping[str, Sequence[float]]
    predicted: Mapping[str, Sequence[float]] = field(default_factory=dict)
    log_x: bool = False
    predicted_x: Sequence[float] = ()  # If the lines need more points than were measured.


@dataclass(frozen=True)
class Evidence:
    checks: list[Check]
    tolerance: str  # Why the checks allow what they do.
    chart: Chart | None = None
    not_run: str | None = None  # What this platform could not check.


@dataclass(frozen=True)
class Outcome:
    number: int
    claim: "Claim"
    evidence: Evidence
    own_bits: list[int]  # For each file, its own fields, which no check counts as model or data.
    error: str | None = None

    @property
    def holds(self) -> bool:
        return not self.error and all(check.holds for check in self.evidence.checks)


@dataclass(frozen=True)
class Claim:
    name: str
    statement: str
    any_data: bool  # Whether it holds for whatever a user's file contains.
    experiment: Callable[[Lab], Evidence]

    def test(self, number: int, lab: Lab) -> Outcome:
        try:
            return Outcome(number, self, self.experiment(lab), lab.own_bits)
        except MdlzipError as error:  # A file that does not decode refutes the claim.
            return Outcome(number, self, Evidence([], ""), lab.own_bits, str(error))


def claim(statement: str, any_data: bool = False) -> Callable[[Callable[[Lab], Evidence]], Claim]:
    """Make an experiment a claim, which takes its name."""
    return lambda experiment: Claim(experiment.__name__, statement, any_data, experiment)
