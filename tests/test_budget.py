"""`max_size` bounds the work of decoding, and lets through all that the encoder picks itself."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from sources import CORPORA, as_symbols, noise, prose

import mdlzip
from mdlzip.budget import WORK_PER_FILE, WORK_PER_MESSAGE_BYTE, Budget, TooMuchWorkError
from mdlzip.codes.ctw import Ctw, Tuning, bytewise
from mdlzip.codes.mix import Mix
from mdlzip.codes.mix.decisions import Decisions
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.splits import Splits
from mdlzip.coding.symbols import Shape, Symbols
from mdlzip.errors import TooLargeError
from mdlzip.registry import CODES

SYMBOL_CODES = [name for name, code in CODES.items() if "labels" in code.takes]


def sparse(size):
    """Every byte once among zeros: a short message, so that it brings the least credit."""
    data = np.zeros(size, np.uint8)
    data[np.arange(256) * (size // 256)] = np.arange(256)
    return data.tobytes()


def written(model, symbols):
    out = BitWriter()
    model.write(out)
    model.encode(symbols, out)
    return out.tobytes()


def read(code, message, shape, work):
    """Decode with just so much work left."""
    source = BitReader(message, Budget(10**9))
    source.budget.spend(source.budget.affords(1) - work)
    return code.read(source, shape).decode(source, shape), work - source.budget.affords(1)


def test_credit_comes_from_the_limit_and_the_messages():
    budget = Budget(0)
    budget.credit(2)
    budget.spend(WORK_PER_FILE + 2 * WORK_PER_MESSAGE_BYTE)
    with pytest.raises(TooLargeError, match="more work than a size limit of 0 bytes"):
        budget.spend(1)
    Budget(None).spend(10**30)


def test_threads_cannot_spend_the_same_work_twice():
    def spent(_):
        with suppress(TooMuchWorkError):
            budget.spend(WORK_PER_FILE // 1000)
            return 1
        return 0

    budget = Budget(0)
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(spent, range(2000))) == 1000


@pytest.mark.parametrize("name", ["markov", "mml", "huffman", "tree", "kt", "nml", "ctw", "mix"])
def test_a_code_opens_with_what_it_spends_and_is_refused_with_less(name):
    symbols, code = as_symbols([list(prose(3000))], 128), CODES[name].load()
    message = written(code.fit(symbols, None).model, symbols)
    _, work = read(code, message, symbols.shape, 10**9)
    assert work > 10 * symbols.shape.n
    assert (read(code, message, symbols.shape, work)[0] == symbols.values).all()
    for share in (0, 0.1, 0.5, 0.9, 0.999):
        with pytest.raises(TooMuchWorkError):
            read(code, message, symbols.shape, int(share * work))


def slow_models():
    """Each takes as long as it can over a run of the last symbol."""
    ladder = Splits(65, lambda low, high: low + 1)
    recipe = Mix.fit(as_symbols([[0, 1]], 2), None).model.parts[0]
    recipe = replace(
        recipe,
        contexts=tuple(range(2**32 - 15, 2**32)),
        tuning=replace(recipe.tuning, guess_class=31),
    )
    return {
        "deep binary ctw": (Ctw(64), 2, 8),
        "deep ctw": (Ctw(64, Tuning(bytewise.LARGEST._replace(table_bits=16), ladder)), 65, 1),
        "many decisions": (Mix((recipe, Decisions(ladder, np.arange(65, dtype=np.uint8)))), 65, 1),
    }


@pytest.mark.parametrize("name", ["deep binary ctw", "deep ctw", "many decisions"])
def test_a_slow_model_stops_when_the_work_for_its_size_is_spent(name):
    model, m, per_byte = slow_models()[name]
    symbols = Symbols(np.full(5000 * per_byte, m - 1, np.uint8), Shape.single(5000 * per_byte, m))
    source = BitReader(message := written(model, symbols), Budget(5000))
    with pytest.raises(TooMuchWorkError):
        type(model).read(source, symbols.shape).decode(source, symbols.shape)
    source = BitReader(message)
    assert (type(model).read(source, symbols.shape).decode(source, symbols.shape) == m - 1).all()


def test_large_tables_for_a_tiny_message_are_paid_for():
    symbols = as_symbols([[0, 1, 2]], 3)
    model = Ctw(1, Tuning(bytewise.LARGEST, Splits.balanced(symbols.counts)))
    message, budget = written(model, symbols), Budget(100_000)
    with pytest.raises(TooMuchWorkError):
        for _ in range(20):
            source = BitReader(message, budget)
            Ctw.read(source, symbols.shape).decode(source, symbols.shape)


def test_the_known_slow_file_is_refused():
    path = CORPORA.parent / "cases" / "slow.mdlz"
    if not path.exists():
        pytest.skip("the cases are absent")
    with pytest.raises(TooMuchWorkError):
        mdlzip.decompress(path.read_bytes(), max_size=1 << 20)


@pytest.mark.parametrize("symbols", ["bytes", "bits"])
@pytest.mark.parametrize("code", SYMBOL_CODES)
@pytest.mark.parametrize("data", [sparse(1 << 15), b"\0\0\1" * 10_000], ids=["sparse", "periodic"])
def test_each_codes_own_choice_needs_no_more_than_its_size_brings(code, symbols, data, monkeypatch):
    """With nothing for the file as a whole, this holds for any number of such blocks."""
    monkeypatch.setattr(mdlzip.budget, "WORK_PER_FILE", 0)
    blob = mdlzip.compress(data, code, symbols)
    assert mdlzip.decompress(blob, max_size=len(data)) == data


@pytest.mark.parametrize("code", [None, "best", "mix", "ctw"])
@pytest.mark.parametrize("block_size", [64, 1024])
def test_so_do_small_blocks(code, block_size, monkeypatch):
    monkeypatch.setattr(mdlzip.budget, "WORK_PER_FILE", 0)
    for data in (prose(2048), noise(2048), bytes(2048), b"ab" * 1024, bytes(range(256)) * 8):
        blob = mdlzip.compress(data[: 4 * block_size], code, block_size=block_size)
        assert (
            mdlzip.decompress(blob, max_size=len(data[: 4 * block_size])) == data[: 4 * block_size]
        )


@pytest.mark.parametrize("code", [None, "best", *SYMBOL_CODES])
@pytest.mark.parametrize("data", [b"", b"a", b"ab", b"abc", bytes(range(256))], ids=len)
def test_tiny_inputs_open_with_their_exact_size(code, data):
    for raw in (False, True):
        blob = mdlzip.compress(data, code, raw=raw)
        assert mdlzip.decompress(blob, raw=raw, max_size=len(data)) == data
