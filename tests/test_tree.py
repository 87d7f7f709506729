"""`tree`, and the counting, description and walk that it shares with `mml`."""

from collections import Counter, defaultdict
from contextlib import suppress
from importlib import import_module
from itertools import product
from math import log2

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.reader import Reader
from reference.shape import Shape
from sources import as_symbols, chain, corpus, noise, prose

import mdlzip
from mdlzip.codes.context_tree import counting
from mdlzip.codes.tree import Tree, prune
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.registry import CODES

PLANTED = {
    (0,): [0.1, 0.3, 0.6],
    (2,): [0.5, 0.4, 0.1],
    (0, 1): [0.7, 0.2, 0.1],
    (1, 1): [0.2, 0.2, 0.6],
    (0, 2, 1): [0.1, 0.8, 0.1],
    (2, 2, 1): [0.3, 0.1, 0.6],
    (0, 1, 2, 1): [0.8, 0.1, 0.1],
    (1, 1, 2, 1): [0.1, 0.1, 0.8],
    (2, 1, 2, 1): [0.1, 0.8, 0.1],
}


def leaf_of(leaves, past):
    return next(
        (c for d in range(len(past) + 1) if (c := tuple(past[len(past) - d :])) in leaves), None
    )


def planted(n, seed):
    values = [0]
    for point in np.random.default_rng(seed).random(n):
        values.append(
            int(np.cumsum(PLANTED[leaf_of(PLANTED, values[-4:])][:-1]).searchsorted(point))
        )
    return values


def written(fit, symbols):
    out = BitWriter()
    fit.model.write(out)
    fit.model.encode(symbols, out)
    return out.tobytes()


@pytest.mark.parametrize("seed", range(3))
def test_recovers_a_planted_tree(seed):
    fit = Tree.fit(as_symbols([planted(20_000, seed)], 3), None)
    leaves = dict(fit.leaves())
    assert (fit.model.order, leaves.keys()) == (4, PLANTED.keys())
    assert all(leaves[c] == pytest.approx(PLANTED[c], abs=0.12) for c in PLANTED)


def test_an_order_limits_the_depth_and_the_depth_is_reported():
    data = bytes(planted(20_000, 0))
    blobs = {order: mdlzip.compress(data, "tree", "bytes", order) for order in (0, 2, 4, 30)}
    assert [mdlzip.describe(blob)["order"] for blob in blobs.values()] == [0, 2, 4, 4]
    assert blobs[4] == blobs[30]


@pytest.mark.parametrize(
    ("name", "most"), [("calgary/book1", 2.45), ("large/bible.txt", 1.68), ("large/E.coli", 1.943)]
)
def test_bits_a_byte(name, most):
    data = corpus(name)
    blob = mdlzip.compress(data, "tree", "bytes")
    assert 8 * len(blob) / len(data) <= most
    assert mdlzip.decompress(blob) == data


@pytest.mark.parametrize(
    ("name", "size", "view"),
    [
        *(("large/E.coli", size, "bytes") for size in (300, 3000, 30_000, 300_000)),
        *product(["sequences/bnrf1EB.txt", "sequences/gene_s.txt"], [None], ["bytes"]),
        *product(["bio/lambda_virus.fa", "bio/sars_cov_2.fasta"], [None], ["bytes", "fasta"]),
    ],
)
def test_on_dna_at_most_16_bits_above_mml(name, size, view):
    data = corpus(name)[:size]
    tree, mml = (mdlzip.describe(mdlzip.compress(data, code, view)) for code in ("tree", "mml"))
    assert tree["message_bits"] <= mml["message_bits"] + 16


def test_the_leaves_are_the_probabilities_that_code_the_data():
    sequences = [planted(n, n) for n in (0, 3000, 2, 900)]
    fit = Tree.fit(as_symbols(sequences, 3), None)
    leaves, bits = dict(fit.leaves()), 0
    for sequence in sequences:
        for i, symbol in enumerate(sequence):
            leaf = leaf_of(leaves, sequence[max(i - 9, 0) : i])
            bits -= log2(1 / 3 if leaf is None else leaves[leaf][symbol])
    assert fit.data_bits == pytest.approx(bits)


@pytest.mark.parametrize("depth", [0, 1, 4, 40])  # A key holds 30 of these symbols.
def test_counts_are_those_of_a_naive_count(depth):
    sequences = [chain(n, 3, 2, seed=2, concentration=0.2) for n in (0, 1, 3, 3, 150, 0, 60)]
    naive = defaultdict(Counter)
    for sequence in sequences:
        for i, symbol in enumerate(sequence):
            for d in range(min(i, depth) + 1):
                naive[tuple(sequence[i - d : i])][symbol] += 1
    expected = {c: seen for c, seen in naive.items() if not c or len(naive[c[1:]]) > 1}

    symbols = as_symbols(sequences, 3)
    counts, found = counting.count(symbols, depth), {}
    for node, (d, stop) in enumerate(zip(counts.depth, counts.position, strict=True)):
        span = slice(*counts.first_entry[node : node + 2])
        context = tuple(symbols.values[stop - d : stop].tolist())
        found[context] = dict(zip(counts.symbol[span], counts.times[span], strict=True))
    assert found == expected


@pytest.mark.parametrize("seed", range(4))
def test_pruning_finds_the_cheapest_of_all_trees(seed):
    counts = counting.count(as_symbols([chain(300, 2, 3, seed)], 2), 4)

    def totals(node):
        yield counts.node_bits[node] + counts.theta_bits[node] + counts.data_bits[node]
        if children := range(*counts.first_child[node : node + 2]):
            unplaced = int(counts.seen[node]) - sum(int(counts.seen[child]) for child in children)
            for parts in product(*map(totals, children)):
                yield counts.node_bits[node] + unplaced + sum(parts)

    assert prune(counts, 2)[1] == pytest.approx(min(totals(0)))


@pytest.mark.parametrize("name", ["mml", "tree"])
@settings(max_examples=60)
@given(
    m=st.sampled_from([1, 2, 3, 17, 256, 257, 65_536]),
    lengths=st.lists(st.integers(0, 200), min_size=1, max_size=5).filter(any),
    order=st.sampled_from([None, 0, 1, 2, 5, 64]),
    seed=st.integers(0, 99),
)
def test_any_alphabet_sequences_and_order(name, m, lengths, order, seed):
    rng, code = np.random.default_rng(seed), CODES[name].load()
    used = rng.integers(m, size=min(m, 6))
    sequences = [used[chain(n, len(used), 2, seed, 0.1)].tolist() for n in lengths]
    symbols = as_symbols(sequences, m)
    blob = written(code.fit(symbols, order), symbols)
    source = BitReader(blob)
    assert (code.read(source, symbols.shape).decode(source, symbols.shape) == symbols.values).all()
    if m < 1000:  # The reference decoder sorts the alphabet for each node.
        reference = import_module(f"reference.codes.{name}")
        assert reference.decode(Reader(blob), Shape(m, lengths)) == symbols.values.tolist()


def fibonacci(size):
    before, word = b"a", b"ab"
    while len(word) < size:
        before, word = word, word + before
    return word[:size]


@pytest.mark.parametrize("name", ["mml", "tree"])
@pytest.mark.parametrize(
    ("data", "most_bytes"),
    [
        (bytes(10**6), 30),
        (b"a" * 10**6 + b"b", 35),
        (b"abcabd" * 10**5, 40),
        (fibonacci(10**5), 10**5 // 80),
    ],
    ids=["zeros", "one b", "period", "fibonacci"],
)
def test_degenerate_inputs(name, data, most_bytes):
    blob = mdlzip.compress(data, name, "bytes")
    assert len(blob) <= most_bytes
    assert mdlzip.decompress(blob) == data


def test_the_reference_decoder_reads_a_deep_tree():
    values = list(prose(12_000))
    symbols = as_symbols([values], 128)
    fit = Tree.fit(symbols, None)
    assert fit.model.order >= 4
    reference = import_module("reference.codes.tree")
    assert reference.decode(Reader(written(fit, symbols)), Shape(128, [len(values)])) == values


@pytest.mark.parametrize("name", ["mml", "tree"])
def test_random_bits_decode_to_symbols_or_our_error(name):
    code, decoded = CODES[name].load(), 0
    for seed in range(400):
        shape = as_symbols([[0] * (1 + seed % 9), [0] * 3], 1 + seed % 5).shape
        source = BitReader(noise(40, seed))
        with suppress(mdlzip.MdlzipError):
            assert code.read(source, shape).decode(source, shape).max() < shape.m
            decoded += 1
    assert 0 < decoded < 400


def test_gives_up_on_a_limit_out_of_reach():
    assert Tree.fit(as_symbols([list(noise(3000))], 256), None, limit_bits=8 * 3000) is None
