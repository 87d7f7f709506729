"""The tree of a message: its numbers, parts, columns and limits, and how it is described."""

import json

import numpy as np
import pytest
from sources import delimited, noise, prose, sales, sound
from trees import (
    assert_refused,
    branch,
    column,
    decoded,
    in_order,
    leaf,
    listed,
    natural,
    packed,
    plain_column,
    run_of,
    sized,
    uint,
)

import mdlzip
from mdlzip.arrays import as_array
from mdlzip.budget import TooMuchWorkError
from mdlzip.cli.program import run
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.coding.siblings import Column, Selection, Siblings
from mdlzip.errors import TooLargeError
from mdlzip.message import framing
from mdlzip.options import Choice
from mdlzip.search import encode_message


def whole(part, size):
    return branch("segments", (), [0, size], [part])


@pytest.mark.parametrize(
    ("number", "bits"), [(0, "0000"), (14, "1110"), (15, "111100000000"), (270, "1" * 12)]
)
def test_a_number_escapes_after_fourteen(number, bits):
    framing.write_number(number, out := BitWriter())
    assert (out.bits.to01(), framing.number_bits(number)) == (bits, len(bits))
    assert framing.read_number(BitReader(packed(bits))) == number


def test_an_escaped_number_that_is_unknown_is_unsupported():
    assert_refused("1" * 12, "unknown view 270")
    assert_refused("0000" + "1" * 12, "unknown code 270")


def test_splitters_nest_three_deep():
    nested = whole(whole(whole(leaf(b"abc"), 3), 3), 3)
    assert decoded(nested) == b"abc"
    assert_refused(whole(nested, 3), "nested")


def test_a_layout_string_is_no_tree():
    stretches = whole(listed([0, 0]), 2)
    assert_refused(uint(9, 4) + stretches + natural(0), "may not use the view segments")


def test_a_branch_has_at_most_4096_parts():
    assert decoded(branch("segments", (), [], [leaf(b"")] * 4096)) == b""
    assert_refused(branch("segments", (), [], [leaf(b"")] * 4097), "out of range")


@pytest.mark.parametrize(("size", "reason"), [(1, "truncated"), (3, "shorter than it says")])
def test_a_part_must_say_its_size(size, reason):
    start, part = uint(9, 4) + listed([0, 20]) + natural(1), leaf(noise(20))
    assert decoded(start + uint(2, 5) + part) == noise(20)
    assert_refused(start + uint(size, 5) + part, reason)


def bytes_in_rows(fields, columns):
    return branch("array", (0, 0, 0, fields, 2, 0), [0, 0] * fields, [leaf(b"")], columns)


def test_columns_come_in_any_order():
    a, b, c, d = (plain_column([x, x + 32]) for x in b"ABCD")
    assert decoded(bytes_in_rows(4, "110" + d + "10" + b + "1" + c + a)) == b"ABCDabcd"
    assert_refused(bytes_in_rows(4, "111" + d), "out of range")


def test_integers_need_a_code_that_takes_them():
    assert_refused(bytes_in_rows(1, column("stored", 2, "")), "does not take integers")


def test_a_selector_comes_before_what_it_selects():
    marks, numbers = column("stored", 3, "010"), plain_column(list(b"ac"))
    head = "array", (0, 0, 0, 1, 3, 0), [2, 0], [leaf(b"b")]
    assert decoded(branch(*head, in_order([marks, numbers]))) == b"abc"
    assert_refused(branch(*head, "1" + numbers + marks), "before it is sent")
    assert_refused(branch(*head, in_order([column("stored", 3, "111"), numbers])), "empty")


def test_a_column_is_given_as_its_latest_value():
    twice, once = Selection(0, np.array([1, 1])), Selection(0, np.array([2]))
    siblings = Siblings([Column(3, 5), Column(0, twice), Column(0, once), Column(0, twice)])
    siblings.values |= {0: np.array([2, 1, 0, 2, 1]), 1: np.arange(5, 9), 2: np.array([3, 4])}
    assert siblings.aligned(1, 0).tolist() == [0, 6, 6, 6, 8]
    assert siblings.aligned(2, 1).tolist() == [3, 3, 4, 4]
    assert siblings.aligned(1, 3).tolist() == [5, 6, 7, 8]


def assert_needs(bits, size, data):
    assert mdlzip.decompress(packed(bits), raw=True, max_size=size) == data
    with pytest.raises(TooLargeError):
        mdlzip.decompress(packed(bits), raw=True, max_size=size - 1)


def test_the_parts_of_a_branch_share_one_limit():
    unused = branch(
        "columns", (0, 0), [1, 1], [leaf(b"\x01\x81" * 100), leaf(b"\x01\x81" * 131 + b"\n\n")]
    )
    assert_needs(unused, (464 - 64) // 4, b"")


@pytest.mark.parametrize(("labels", "each"), [(1, 1), (2, 8)])
def test_the_whole_tree_has_one_allowance(labels, each):
    """Records that print nothing. The list of fields and the templates take their own lengths."""
    records = (80 * 100 + 2**16 - 1 - labels) // each
    shapes = plain_column([0] * records, 2) * (labels - 1)
    assert_needs(branch("columns", (records, 0), [labels], [run_of(10, labels)], shapes), 100, b"")


def test_columns_that_are_not_sent_are_paid_for():
    """A few bytes declare any number, since their templates are so regular."""
    uses = b"".join(bytes([1, 192 + field % 64, 128 + field // 64]) for field in range(1, 4000))
    templates = encode_message(as_array(uses + b"\n" * 4000), Choice(symbols="stride")).bits.to01()
    wide = uint(10, 4) + natural(0) * 2 + run_of(1, 4000) + natural(1) + sized(templates)
    assert decoded(wide) == b""
    with pytest.raises(TooMuchWorkError):
        mdlzip.decompress(packed(branch("segments", (), [], [wide] * 20)), True, 10_000)


def test_uses_that_multiply_are_refused_at_once():
    templates = b"".join((b"\x01" + bytes([field])) * 999 + b"\n" for field in b"\x81\x82\x83")
    bomb = branch("columns", (2**28, 0), [1] * 4, [leaf(templates + b"\n")])
    with pytest.raises(TooLargeError):
        mdlzip.decompress(packed(bomb), raw=True)


def assert_adds_up(node, bits):
    assert node.splitter_bits > 0
    assert node.splitter_bits + sum(part.bits for part in node.parts) == bits
    for part in node.parts:
        if "parts" in part:
            assert_adds_up(part, part.bits)


def info(data, folder, capsys, *flags, **choice):
    (folder / "f.mdlz").write_bytes(mdlzip.compress(data, **choice))
    assert run(["info", *flags, str(folder / "f.mdlz")]) == 0
    return capsys.readouterr().out


def test_a_tree_adds_up_to_the_file(tmp_path, capsys):
    data = delimited(sales()) + sound(20_000) + prose(60_000)
    found = mdlzip.describe(blob := mdlzip.compress(data))
    assert found.symbols == "segments"
    assert {"columns", "array"} < {part.symbols for part in found.parts}
    assert found.message_bits + found.container_bits == 8 * len(blob)
    assert_adds_up(found, found.message_bits)
    assert json.loads(info(data, tmp_path, capsys, "--json")) == found

    heading, *rows = info(data, tmp_path, capsys).split("\n\n")[-1].splitlines()
    cells = (row[: heading.index("bits") + 4].strip().replace(",", "") for row in rows)
    assert sum(int(cell or 0) for cell in cells) == found.message_bits


def test_the_bits_of_a_part_are_its_own():
    parts = [leaf(b"abc"), leaf(b"defgh")]
    found = mdlzip.describe(packed(branch("segments", (), [0, 3, 1, 5], parts)), raw=True)
    assert [part.bits for part in found.parts] == [5 + len(part) for part in parts]
    assert [part.name for part in found.parts] == ["bytes 0-2", "bytes 3-7"]


def test_a_leaf_has_no_tree():
    assert "parts" not in mdlzip.describe(mdlzip.compress(prose(5000)))


def test_hostile_names_stay_text(tmp_path, capsys):
    rows = sales(500)
    rows[0] = ["\x1b[2Jday", "\x07\x9b\u202e", '"two\nlines"', "net" * 9000, "\x08\x7f", "total"]
    shown = info(delimited(rows), tmp_path, capsys, symbols="columns")
    assert "[2Jday" in shown
    assert all(line.isprintable() and len(line) < 500 for line in shown.split("\n"))
    assert not any(line.startswith("lines") for line in shown.split("\n"))
