"""What the search tells anyone who listens to the logger `mdlzip.search`, as `-vv` does."""

import logging
from collections.abc import Iterable
from typing import NamedTuple

from mdlzip.message import Stage

_LOG = logging.getLogger("mdlzip.search")


class Candidate(NamedTuple):
    """How a candidate is named: the part that it is for, its stages so far, and its own name."""

    part: str | None  # None for a search within a search, which is not traced.
    stages: Iterable[Stage]
    name: object

    def __str__(self) -> str:
        chain = "+".join(stage.view.name for stage in self.stages)
        return (self.part or "") + " ".join(filter(None, (chain, str(self.name))))


def priced(candidate: Candidate, bits: float, best_bits: float) -> None:
    if candidate.part is not None:
        verdict = "the best so far" if bits <= best_bits else f"{bits - best_bits:.0f} too many"
        _LOG.debug("%s: %.0f bits, %s", candidate, bits, verdict)


def dropped(candidate: Candidate, reason: object) -> None:
    if candidate.part is not None:
        _LOG.debug("%s: dropped: %s", candidate, reason)
