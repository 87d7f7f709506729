"""The frozen files. A good one must open, whole, in every release: never change or remove one."""

import pytest
from reference import fitted
from reference.container import decode_file
from reference.trained import Trained
from sources import ROOT

import mdlzip
from mdlzip.errors import DamagedError, UnsupportedError
from mdlzip.registry import CODES, TRANSFORMS

FOLDER = ROOT / "tests" / "fixtures"


def each(kind):
    return pytest.mark.parametrize("path", sorted(FOLDER.glob(f"{kind}-*")), ids=lambda p: p.stem)


def original_of(path):
    return (FOLDER / f"{path.stem.split('-')[1]}.original").read_bytes()


@each("good")
def test_a_good_file_opens(path):
    assert mdlzip.decompress(path.read_bytes()) == original_of(path)


@each("good")
def test_the_reference_reads_a_good_file(path):
    assert decode_file(path.read_bytes()) == original_of(path)


@pytest.mark.parametrize(
    ("label", "load"), [("trained", Trained), ("chain", fitted.load), ("curve", fitted.load)]
)
def test_both_decoders_read_a_file_with_its_saved_model(label, load):
    saved, paths = FOLDER / f"{label}.model", list(FOLDER.glob(f"shared-*-{label}.mdlz"))
    model, reference = mdlzip.load_model(saved), load(saved.read_bytes())
    assert paths
    for path in paths:
        assert mdlzip.decompress(path.read_bytes(), model=model) == original_of(path)
        assert decode_file(path.read_bytes(), reference) == original_of(path)


@each("bad")
def test_a_bad_file_is_damaged(path):
    with pytest.raises(DamagedError, match="block"):
        mdlzip.decompress(path.read_bytes())


@each("unsupported")
def test_an_unsupported_file_says_so(path):
    with pytest.raises(UnsupportedError, match=r"later mdlzip|not an mdlzip file"):
        mdlzip.decompress(path.read_bytes())


def nodes_in(node):
    return [node, *(below for part in node.get("parts", ()) for below in nodes_in(part))]


def test_every_code_and_view_is_frozen():
    files = [mdlzip.describe(path.read_bytes()) for path in FOLDER.glob("good-*")]
    nodes = [node for file in files for block in file.blocks for node in nodes_in(block)]
    assert {node.code for node in nodes if "parts" not in node} == set(CODES)
    views = {view for node in nodes if node.symbols for view in node.symbols.split("+")}
    assert views == set(TRANSFORMS)
