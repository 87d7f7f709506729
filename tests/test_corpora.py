"""The default on the public corpora. Sizes are exact, so the size targets are tests."""

import csv
from functools import cache
from statistics import geometric_mean

import pytest
from sources import corpus, corpus_names, structured

import mdlzip


@cache
def peer_sizes():
    rows = csv.DictReader(corpus("peer_sizes.tsv").decode().splitlines(), delimiter="\t")
    return {row.pop("file"): row for row in rows}


@cache
def compressed(name):
    return mdlzip.compress(corpus(name))


@pytest.mark.parametrize("name", corpus_names())
def test_every_file_round_trips(name):
    assert mdlzip.decompress(compressed(name)) == corpus(name)


def test_no_file_loses_to_gzip_or_by_much_to_bzip2():
    for name, peers in peer_sizes().items():
        allowance = 1.05 if int(peers["bytes"]) < 16_000 else 1
        assert len(compressed(name)) <= allowance * int(peers["gzip"]), name
        assert len(compressed(name)) <= 1.1 * int(peers["bzip2"]), name


@pytest.mark.parametrize(
    ("kind", "peer", "most"), [("text", "xz", 0.86), ("text", "bzip3", 1.02), ("binary", "xz", 1)]
)
def test_the_mean_size_against_a_peer(kind, peer, most):
    ratios = [
        len(compressed(name)) / int(peers[peer])
        for name, peers in peer_sizes().items()
        if peers["kind"] == kind and int(peers["bytes"]) > 100_000
    ]
    assert geometric_mean(ratios) <= most


@cache
def structured_sizes(kind):
    """Each file's size by default, once it has come back, with the sizes that its peers reach."""
    found = []
    for row in csv.DictReader(structured("peer_sizes.tsv").decode().splitlines(), delimiter="\t"):
        if row["kind"] == kind:
            blob = mdlzip.compress(data := structured(row["file"]))
            assert mdlzip.decompress(blob, max_size=len(data)) == data, row["file"]
            found.append((len(blob), row))
    return found


@pytest.mark.parametrize(
    ("kind", "peer", "most"),
    [("tables", "xz", 0.48), ("logs", "xz", 0.56), ("arrays", "pcodec", 0.85)],
)
def test_the_mean_size_of_structured_files(kind, peer, most):
    assert geometric_mean(size / int(row[peer]) for size, row in structured_sizes(kind)) <= most


@pytest.mark.parametrize(
    ("kind", "peer", "most"),
    [
        ("arrays", "pcodec", 1.01),
        *((kind, "mdlzip_1.0", 1) for kind in ("tables", "logs", "arrays", "other")),
    ],
)
def test_the_worst_size_of_a_structured_file(kind, peer, most):
    ratios = {row["file"]: size / int(row[peer]) for size, row in structured_sizes(kind)}
    assert {name: ratio for name, ratio in ratios.items() if ratio > most} == {}
