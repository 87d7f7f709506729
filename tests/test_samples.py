import subprocess
import sys

from sources import ROOT


def test_the_committed_samples_are_what_the_script_writes(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "make_samples.py", tmp_path], check=True)
    written = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert len(written) == 6
    assert written == {name: (ROOT / "corpora" / name).read_bytes() for name in written}


def test_the_coin_has_510_heads_in_1000():
    flips = (ROOT / "corpora" / "coin.txt").read_text()
    assert (flips.count("H"), len(flips)) == (510, 1000)
