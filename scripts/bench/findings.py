"""The searches for hidden states and for changes, beside the libraries that analysts use."""

from collections.abc import Callable
from functools import partial

import numpy as np

import mdlzip
from bench.tools import Table, cost_of


def findings(_: object) -> Table:
    """On seeded series. hmmlearn's time is that of the best of three starts."""
    from hmmlearn.hmm import GaussianHMM
    from ruptures import KernelCPD

    rng = np.random.default_rng(0)
    yield ["job", "mdlzip", "peer", "speed"]

    y = (rng.normal(size=30_000) + 3 * (np.cumsum(rng.random(30_000) < 0.05) % 3)).round(2)[:, None]
    states = partial(GaussianHMM, 3, n_iter=500, implementation="scaling")
    seed = max(range(3), key=lambda seed: states(random_state=seed).fit(y).score(y))
    yield _row(
        "3 hidden states in 30,000 numbers, against hmmlearn",
        partial(mdlzip.fit, y[:, 0], 3, code="hmm"),
        lambda: states(random_state=seed).fit(y),
    )

    n = 100_000
    for count in (10, 100, 1000):
        levels = (rng.uniform(2, 5, count + 1) * rng.choice([-1, 1], count + 1)).cumsum()
        lengths = rng.multinomial(n - 30 * (count + 1), rng.dirichlet([4] * (count + 1))) + 30
        steps = (rng.normal(size=n) + levels.repeat(lengths)).round(2)
        own = partial(mdlzip.fit, steps, code="segments")
        peer = partial(KernelCPD("linear").fit_predict, steps, pen=2 * np.log(n))
        yield _row(f"{count:,} changes in {n:,} numbers, against ruptures' PELT", own, peer)


def _row(job: str, own: Callable[[], object], peer: Callable[[], object]) -> list[str]:
    own()  # Or a compilation could be the only run that is timed.
    ours, theirs = cost_of(own).seconds, cost_of(peer).seconds
    return [job, f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.2g}×"]
