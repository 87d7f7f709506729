import numpy as np
import pytest
from reference.codes import mix as reference
from reference.reader import Reader
from reference.shape import Shape
from sources import corpus, corpus_names, image, machine_code, noise, prose

import mdlzip
from mdlzip.arrays import as_array
from mdlzip.codes.mix import Mix, feature
from mdlzip.codes.mix.decisions import Decisions
from mdlzip.codes.mix.recipe import Recipe, Tuning
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.views.plain import BytesView

MIXED = prose(400).title() + b"\n(a[1,22];<b>)\t|\xc3\xa9\n" * 9 + noise(60) + prose(400).title()


def used_features(data):
    recipe, _ = Mix.fit(BytesView.split(as_array(data))[0], None).model.parts
    return {number for number in range(32) for mask in recipe.contexts if mask >> number & 1}


@pytest.mark.parametrize("seed", range(8))
def test_both_decoders_follow_any_recipe(seed):
    rng = np.random.default_rng(seed)
    singles = [1 << number for number in range(seed % 4, 32, 4)]
    contexts = (*singles, *rng.integers(0, 2**32, seed).tolist())
    tuning = Tuning(*rng.integers(0, (12, 4, 64, 32, 16, 8, 8, 16, 16, 8, 16)).tolist())
    symbols, side = BytesView.split(as_array(MIXED))
    parts = Recipe(contexts, 7 * (seed >= 4), tuning), Decisions.fit(side.alphabet, symbols.counts)
    model, out = Mix(parts).price(symbols).model, BitWriter()
    model.write(out)
    model.encode(symbols, out)

    source, expected = BitReader(out.tobytes()), symbols.values.tolist()
    assert Mix.read(source, symbols.shape).decode(source, symbols.shape).tolist() == expected
    shape = Shape(symbols.shape.m, [len(MIXED)], alphabet=side.alphabet.tolist())
    assert reference.decode(Reader(out.tobytes()), shape) == expected


def test_the_contexts_follow_the_data():
    assert feature.WORD in used_features(prose(20_000))
    assert feature.ABOVE in used_features(image())
    assert len(used_features(noise(20_000))) <= 4


@pytest.mark.parametrize(
    "data", [b"", b"ab", noise(3000), prose(9000), image(), machine_code()], ids=len
)
def test_best_is_never_longer_than_the_default(data):
    blob = mdlzip.compress(data, code="best")
    assert len(blob) <= len(mdlzip.compress(data))
    assert mdlzip.decompress(blob) == data


def test_best_beats_the_published_total_of_ppmonstr_on_calgary():
    corpus("calgary/bib")
    files = [corpus(name) for name in corpus_names() if name.startswith("calgary")]
    assert len(files) == 14
    assert sum(len(mdlzip.compress(data, code="best")) for data in files) <= 675_485
