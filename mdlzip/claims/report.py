"""Outcomes as text and as JSON."""

from math import inf, isfinite
from textwrap import fill
from typing import Any

from mdlzip.claims.claim import Check, Outcome

_WIDTH = 100
_INDENT = " " * 4


def as_text(outcome: Outcome) -> str:
    verdict, evidence = "holds" if outcome.holds else "FAILS", outcome.evidence
    heading = f"{outcome.number:>2}. {verdict}: {outcome.claim.statement}"
    lines = [fill(heading, _WIDTH, subsequent_indent=_INDENT)]
    if evidence.checks:
        lines.append(_row("", "predicted", "measured", "allowed"))
        lines += map(_check_row, evidence.checks)
    notes = {
        "Error": outcome.error,
        "Not run": evidence.not_run,
        "Tolerance": evidence.tolerance,
        "Files": _files(outcome.own_bits),
    }
    for name, note in notes.items():
        if note:
            lines.append(
                fill(f"{name}: {note}", _WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT)
            )
    return "\n".join(lines) + "\n"


def summary(outcomes: list[Outcome]) -> str:
    held = sum(outcome.holds for outcome in outcomes)
    files = sum(len(outcome.own_bits) for outcome in outcomes)
    text = f"{held} of {len(outcomes)} claims hold, on {files:,} files written and decoded."
    partial = [str(outcome.number) for outcome in outcomes if outcome.evidence.not_run]
    return text + (f" Part of claim {', '.join(partial)} was not run." if partial else "")


def as_dict(outcome: Outcome) -> dict[str, Any]:
    own_bits = outcome.own_bits
    return {
        "number": outcome.number,
        "name": outcome.claim.name,
        "claim": outcome.claim.statement,
        "holds": outcome.holds,
        "checks": [_check_dict(check) for check in outcome.evidence.checks],
        "tolerance": outcome.evidence.tolerance,
        "files": len(own_bits),
        "own_bits": [min(own_bits), max(own_bits)] if own_bits else None,
        "not_run": outcome.evidence.not_run,
        "error": outcome.error,
    }


def _check_dict(check: Check) -> dict[str, Any]:
    numbers = {name: getattr(check, name) for name in ("predicted", "measured", "low", "high")}
    finite = {name: float(value) if isfinite(value) else None for name, value in numbers.items()}
    return {"subject": check.subject, **finite, "holds": check.holds}


def _files(own_bits: list[int]) -> str:
    if not any(own_bits):
        return f"{len(own_bits):,}, with no fields of their own."
    span = _span(min(own_bits), max(own_bits))
    return f"{len(own_bits):,}. Their own fields, of {span} bits, are set apart."


def _check_row(check: Check) -> str:
    allowed = _span(check.low, check.high) + ("" if check.holds else "  FAILS")
    return _row(check.subject, _number(check.predicted), _number(check.measured), allowed)


def _row(subject: str, predicted: str, measured: str, allowed: str) -> str:
    return f"{_INDENT}{subject:<46} {predicted:>11} {measured:>11}   {allowed}"


def _span(low: float, high: float) -> str:
    if low == -inf:
        return f"≤ {_number(high)}"
    if high == inf:
        return f"≥ {_number(low)}"
    return " to ".join(dict.fromkeys((_number(low), _number(high))))


def _number(value: float) -> str:
    digits = 4 if abs(value) < 10 else 2
    return f"{value:z,.{digits}f}".rstrip("0").rstrip(".")
