"""Tables, JSON and logs as records: the language of templates, and the cutting of real text."""

import json
from datetime import datetime, timedelta
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.views.columns import printed
from sources import delimited, sales
from trees import assert_refused, branch, decoded, in_order, leaf, plain_column, round_trip

import mdlzip

LEAP_DAY = 951_807_849  # 2000-02-29 07:04:09, a Tuesday.
DIRECTIVES = [*"diYmobDjeHkMSa", "c4", "x1", "XB", "u1", "uB", "f1000", "fBBB1", "f2520"]


def templates(text):
    """Here $ is a use, with one digit for the field. % starts a directive and | ends a template."""
    first, *others = text.replace("%", "\2").replace("|", "\n").encode().split(b"$")
    return leaf(first + b"".join(bytes([1, 128 + int(s[:1])]) + s[1:] for s in others))


def printing(directives, values, size):
    settings = len(values), size
    return branch(
        "columns", settings, [1, 0, 0], [templates(f"$1{directives}|")], plain_column(values)
    )


@pytest.mark.parametrize(
    ("directives", "value", "expected"),
    [
        ("%d", 0, "0"),
        ("%d", -(2**63), "-9223372036854775808"),
        ("%f1220", -5, "-0.05"),
        ("%f3311", 1500, "001,5"),
        ("%f1300", 7000, "7"),
        ("%f1250", 100, "1.00"),
        ("%f2020", 5, "05"),
        ("%c4", 9 * 60 + 5, "0905"),
        ("%x4 %X1", 0xAB, "00ab AB"),
        ("%x1", -1, "f" * 16),
        ("%i", 0x1_C000_02FF, "192.0.2.255"),
        ("%T0%Y-%m-%D %H:%M:%S", LEAP_DAY, "2000-02-29 07:04:09"),
        ("%T3%a %b %o/%j %k.%u2 %u5", LEAP_DAY * 1000 + 129, "Tue Feb 2/29 7.12 12900"),
        ("%T1%Y %S.%u1", -1, "1969 59.9"),
        ("%Y%b%e", 5, "1970Jan 1"),
        ("%1%2%:", 0, "\1\2\n"),
    ],
)
def test_a_directive_prints_what_the_format_says(directives, value, expected):
    assert decoded(printing(directives, [value], len(expected))) == expected.encode()


@settings(max_examples=150)
@given(st.integers(0, 18), st.integers(-(2**63), 2**63 - 1))
def test_both_decoders_print_any_number_alike(scale, value):
    time = divmod(value * 10 ** (18 - scale), 10**18)
    expected = "".join(
        printed(value, time, d[0], *(ord(c) - 48 for c in d[1:])) for d in DIRECTIVES
    )
    directives = "%".join(["", f"T{chr(48 + scale)}", *DIRECTIVES])
    assert decoded(printing(directives, [value], len(expected))) == expected.encode()


@pytest.mark.parametrize(
    "directives", ["%z", "%", "%c", "%cC", "%f1002", "%x0", "%u0", "%f0000", "%T0%T0", " %T0", "$0"]
)
def test_a_bad_directive_is_refused(directives):
    assert_refused(printing(directives, [1], 1), "template is malformed")


@pytest.mark.parametrize("size", [1, 3])
def test_the_size_must_be_right(size):
    assert_refused(printing("%d", [10], size), "size")


def test_templates_nest_and_share_their_fields():
    parts = [templates("[$1,$1]|-|$2=$3"), templates("%d|no|k|")]
    columns = [plain_column([0, 1, 0], 2), plain_column([0, 1, 0, 0], 2), plain_column([7, 8, 9])]
    bits = branch("fields", (3, 18), [2, 2, 1, 0, 0], parts, in_order(columns))
    assert decoded(bits) == b"[k=7,no]-[k=8,k=9]"


@pytest.mark.parametrize(
    ("fields", "text", "reason"),
    [
        ([], "", "malformed"),
        ([0, 0], "", "malformed"),
        ([2], "a|", "do not match"),
        ([1], "a|b", "do not match"),
        ([1], "$1|", "malformed"),
        ([1, 1], "$1%d|a|", "malformed"),
        ([1, 1], "a|b|", "exactly one"),
        ([1, 1], "$1|$1|", "exactly one"),
        ([1, 1, 1], "$1$2|$2|a|", "exactly one"),
        ([1] * 5, "$1|$2|$3|$4|a|", "nested too deeply"),
    ],
)
def test_bad_fields_are_refused(fields, text, reason):
    assert_refused(branch("columns", (1, 1), fields, [templates(text)]), reason)


def test_columns_are_named_typed_and_given_what_they_depend_on():
    found = round_trip(delimited(sales()))
    parts = {part.name: part for part in found.parts}
    assert found.symbols == "columns"
    assert [parts[name].type for name in ("day", "shop", "net")] == [
        "time, steps of 86400",
        "40 labels",
        "decimal, 2 places",
    ]
    # Only the shop and two of the sums are random: 5.3, 16.5 and 12.3 bits a row.
    assert found.message_bits < 1.08 * 34.1 * 2000
    free = min((parts[name] for name in ("net", "tax", "total")), key=lambda part: part.bits)
    assert {free.name, *free.given} == {"net", "tax", "total"}


def test_a_title_does_not_name_the_columns():
    rows = list(sales())
    found = round_trip(delimited([padded("Sales", rows), *rows]))
    assert {"day", "shop", "net"} <= {part.name for part in found.parts}


def padded(word, rows):
    return [word] + [""] * (len(rows[0]) - 1)


def ragged(rows):
    rows[300], rows[1200], rows[2500] = rows[300][:3], [*rows[1200], "more", '"'], []
    return delimited(rows)


@cache
def clean_bytes():
    return len(mdlzip.compress(delimited(sales(3000))))


VARIANTS = {
    "semicolons": lambda rows: delimited(rows, ";"),
    "decimal commas": lambda rows: delimited(rows, ";").replace(b".", b","),
    "tabs": lambda rows: delimited(rows, "\t"),
    "quotes": lambda rows: delimited([f'"{cell}"' for cell in row] for row in rows),
    "title": lambda rows: b"Sales, by shop\n\n" + delimited(rows),
    "spreadsheet": lambda rows: delimited([padded("Sales", rows), *rows, padded("Total", rows)]),
    "CRLF": lambda rows: delimited(rows, ending="\r\n"),
    "ragged": ragged,
    "cut": lambda rows: delimited(rows)[50:-13],
}


@pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)
def test_a_table_costs_the_same_however_it_is_written(variant):
    assert round_trip(variant(sales(3000)), reference=False).file_bytes <= 1.03 * clean_bytes()


@pytest.mark.parametrize(
    "write",
    [
        lambda items: "\n".join(map(json.dumps, items)),
        json.dumps,
        lambda items: json.dumps({"found": items}, indent=2),
    ],
    ids=["lines", "array", "indented"],
)
def test_json_costs_what_the_table_does(write):
    _, *rows = sales(3000)
    items = [{"day": d, "at": {"shop": s, "region": r}, "sums": m} for d, s, r, *m in rows]
    found = round_trip(write(items).encode(), reference=False)
    assert found.symbols == "fields"
    assert "shop" in {part.name for part in found.parts}
    assert found.file_bytes <= 1.03 * clean_bytes()


@pytest.mark.parametrize(
    "stamp", ["%Y-%m-%dT%H:%M:%S.%f", "%d/%b/%Y:%H:%M:%S", "%a %b %d %H:%M:%S %Y", "%b %d %H:%M:%S"]
)
def test_a_log_becomes_times_addresses_and_numbers(stamp):
    rng, time, lines = np.random.default_rng(0), datetime(2024, 2, 28, 22), []
    for wait, host, port in rng.integers(1, 250, (300, 3)).tolist():
        time += timedelta(seconds=wait, milliseconds=port)
        event = f"from 192.0.2.{host} port {port}" if wait % 3 else f"freed 0x{host * 4099:08x}"
        lines.append(f"{time.strftime(stamp)} server: {event}\n")
    found = round_trip("".join(lines).encode())
    types = {part.type.split(",")[0] for part in found.parts}
    assert found.symbols == "fields"
    assert {"time", "address", "hex", "integer"} <= types


def test_a_dictionary_may_hold_more_labels_than_an_alphabet():
    letters = np.random.default_rng(0).integers(97, 123, (66_000, 8), np.uint8)
    data = b"".join(word.tobytes() + b",x\n" for word in letters)
    found = round_trip(data + data[:5500], reference=False, symbols="columns")
    assert "66,000 labels" in {part.type for part in found.parts}


@pytest.mark.parametrize(("rows", "columns"), [(24, 2000), (20_000, 1)])
def test_a_table_may_be_wide_or_narrow(rows, columns):
    cells = np.random.default_rng(0).integers(1000, 1256, (rows, columns))
    found = round_trip(delimited(cells.tolist()), reference=False, symbols="columns")
    assert sum(part.type == "integer" for part in found.parts) == columns
    assert found.file_bytes < cells.size + 24 * columns + 200


def test_text_whose_templates_would_outgrow_a_part_comes_back():
    assert round_trip(b"x z1.5z2.5z3.5z4.5" + b"z1" * 2000, symbols="fields").symbols == "fields"


CELLS = st.one_of(
    st.text('0123456789-+.,:/ xeT"\1\2\r\n{}[]\\', max_size=24),
    st.from_regex(r"-?0{0,2}[0-9]{1,22}([.,][0-9]{1,22})?", fullmatch=True),
    st.from_regex(r"(0x)?([0-9a-f]{1,20}|[0-9A-F]{1,20})", fullmatch=True),
    st.from_regex(r"([0-2]?[0-9]{1,2}\.){3}[0-9]{1,3}", fullmatch=True),
    st.builds(
        datetime.strftime,
        st.datetimes(),
        st.sampled_from(["%Y-%m-%d %H:%M:%S.%f", "%m/%d/%Y", "%a %b %d %H:%M:%S %Y", "%H:%M"]),
    ),
)


@pytest.mark.parametrize("splitter", ["columns", "fields"])
@settings(max_examples=60)
@given(
    st.lists(CELLS, min_size=5, max_size=14),
    st.sampled_from(["{},{}\n", "{};{}\r\n", "at {} got {}\n", '{{"a":{},"b":["{}"]}}', "{}{}"]),
    st.binary(max_size=9),
)
def test_any_bytes_are_taken(splitter, cells, form, stray):
    text = "".join(form.format(a, b) for a in cells for b in cells[:4]).encode()
    assert round_trip(text[:99] + stray + text[99:], symbols=splitter).symbols == splitter
