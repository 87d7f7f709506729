"""The text views meet layout strings that no encoder wrote."""

from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest

from mdlzip.arrays import as_array
from mdlzip.coding import varints
from mdlzip.errors import DamagedError, MdlzipError, TooLargeError
from mdlzip.registry import VIEWS
from mdlzip.views.gaps import Gaps

SAMPLES = {
    "fasta": b">one\nACGTNNacgt\nACGTACGTAC\nACGTACGTAC\nAC\n>two\r\nTTNTT",
    "tokens": b"sun,rain,sun\r\n\r\nfog,sun\nfog,sun\nfog,sun\nsun, rain ,fog\n",
    "numbers": b"x y\n1.5 -2e3\n700.25 +4.125\n-90000 .5\n3 1.00000000000000007\n4000 6\n",
}


def damaged(string, rng):
    """One byte changed, dropped or added, or a huge number put in."""
    at = int(rng.integers(len(string) + 1))
    huge = varints.pack(np.array([1 << int(rng.integers(8, 62))]))
    new = [[], [rng.integers(8)], [rng.integers(256)], huge][rng.integers(4)]
    return np.concatenate((string[:at], new, string[at + rng.integers(2) :])).astype(np.uint8)


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_is_refused_or_read_as_the_reference_reads_it(name):
    view, reference = VIEWS[name].load(), import_module(f"reference.views.{name}")
    symbols, side = view.split(as_array(SAMPLES[name]))
    rng, accepted = np.random.default_rng(0), 0
    for _ in range(1500):
        layout = list(side.layout)
        which = rng.integers(len(layout))
        layout[which] = damaged(layout[which], rng)
        hostile = replace(side, layout=tuple(layout))
        with suppress(MdlzipError):
            shape = view.shape(symbols.shape.n, hostile)
            values = symbols.values % shape.m if shape.m else symbols.values
            data = view.join(values, hostile, 300).tobytes()
            plain = SimpleNamespace(
                settings=side.settings,
                layout=[string.tobytes() for string in layout],
                alphabet=side.alphabet.tolist(),
            )
            assert len(data) <= 300 and data == reference.join(values.tolist(), plain)
            assert shape.lengths.tolist() == reference.shape(shape.n, plain).lengths
            accepted += 1
    assert 0 < accepted < 1500


def test_a_short_layout_cannot_ask_for_much_memory():
    groups = varints.pack(np.array([1, 3, 0, 1000, 0, 2 * 10**8 - 3]))
    gaps = Gaps.read(groups, np.zeros(1000, np.uint8), 10**8)
    with pytest.raises(DamagedError, match="too many sequences"):
        gaps.sequence_ends(100)
    with pytest.raises(TooLargeError):
        gaps.join(np.zeros(1, np.uint8), as_array(b"a"), np.arange(2), 1 << 28)
