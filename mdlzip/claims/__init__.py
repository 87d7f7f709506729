"""The claims of MDL theory, each tested on files that are written and then decoded."""

from collections.abc import Iterator

from mdlzip.claims import coding, learning, mixtures, regret, series, tables, textbook, words
from mdlzip.claims.claim import Outcome
from mdlzip.claims.lab import Lab
from mdlzip.errors import MdlzipError

CLAIMS = (
    words.elias,
    words.kraft,
    coding.arithmetic,
    coding.huffman,
    coding.divergence,
    textbook.two_part,
    textbook.no_hypercompression,
    textbook.fair_coin,
    learning.consistency,
    regret.redundancy,
    regret.minimax,
    mixtures.prequential,
    mixtures.mixture,
    mixtures.ctw_bound,
    learning.degree,
    tables.classes,
    tables.arcs,
    series.lags,
    series.changes,
    series.states,
)


def verify(seed: int = 0, data: bytes | None = None) -> Iterator[Outcome]:
    """Test every claim on seeded data, or on `data` those that hold for any."""
    if data == b"":
        raise MdlzipError("the file is empty, so there is nothing to test the claims on")
    for number, claim in enumerate(CLAIMS, 1):
        if data is None or claim.any_data:
            yield claim.test(number, Lab((seed, number), data))
