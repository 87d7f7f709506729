"""Sequences as people save them, through the view `tokens` and the table reader."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.message import decode_raw
from sources import chain, coin, corpus, noise, prose

import mdlzip
from mdlzip.analysis.inputs.labels import label_lists
from mdlzip.analysis.inputs.table import FileTable
from mdlzip.arrays import as_array
from mdlzip.text.cells import split_rows
from mdlzip.text.schema import lines_above, read_schema
from mdlzip.views.tokens import TokensView


def read(data):
    """The sequences of labels in `data`, which must also come back exactly."""
    data = data.encode() if isinstance(data, str) else data
    symbols, side = TokensView.split(as_array(data))
    assert TokensView.join(symbols.values, side, len(data)).tobytes() == data
    labels = TokensView.labels(side)
    sequences = np.split(symbols.values, symbols.shape.ends[:-1])
    return [[labels[v].decode(errors="replace") for v in sequence] for sequence in sequences]


def wrap(text, width, end="\n"):
    return "".join(text[i : i + width] + end for i in range(0, len(text), width))


SEPARATED = {
    "commas": ",".join,
    "commas and spaces": lambda s: ", ".join(s) + "\n",
    "byte-order mark": lambda s: "\ufeff" + ",".join(s) + "\r\n",
    "semicolons": lambda s: ";".join(s) + ";\n\n",
    "tabs": "\t".join,
    "quoted": lambda s: ",".join(f'"{label}"' for label in s),
    "titled row": lambda s: "Observations, spring term\n" + ",".join(s),
    "lines": "\n".join,
    "crlf lines": lambda s: "\r\n".join(s) + "\r\n",
    "cr lines": "\r".join,
    "blank rows": lambda s: "\n" + "\n\n".join(s) + "\n\n\n",
    "trailing separators": lambda s: ",,\n".join(s) + ",,\n,,\n",
    "header": lambda s: "state\n" + "\n".join(s),
    "title and header": lambda s: "Observations, spring term\n\nstate\n" + "\n".join(s),
    "comment": lambda s: "# made by hand; twice\n" + "\n".join(s),
}
TYPED = {
    "bare": "".join,
    "final newline": lambda s: "".join(s) + "\n",
    "spaces": " ".join,
    "wrapped": lambda s: wrap("".join(s), 70),
    "wrapped evenly": lambda s: wrap("".join(s), 60),
    "wrapped narrowly": lambda s: wrap("".join(s), 11),
    "wrapped with crlf": lambda s: wrap("".join(s), 80, "\r\n"),
    "wrapped with blank rows": lambda s: wrap("".join(s), 50, "\n\n"),
    "blocks of ten": lambda s: wrap(wrap("".join(s), 10, " "), 66),
    "titled": lambda s: "Observations, spring term\n" + "".join(s) + "\n",
    "titled and wrapped": lambda s: "\ufeffMy first sample\r\n" + wrap("".join(s), 64, "\r\n"),
}


@pytest.mark.parametrize("save", (SEPARATED | TYPED).values(), ids=SEPARATED | TYPED)
@pytest.mark.parametrize("alphabet", ["01", "ACGT", "acgt", "αβγ"])
@pytest.mark.parametrize("n", [300, 18000])
def test_layout_never_changes_single_characters(save, alphabet, n):
    sequence = np.random.default_rng(0).choice(list(alphabet), n).tolist()
    assert read(save(sequence)) == [sequence]


@pytest.mark.parametrize("save", SEPARATED.values(), ids=SEPARATED)
@pytest.mark.parametrize(
    "labels",
    [
        ["Paid Search", "Paid Social", "Email", "Social"],
        ["Paid Search", "Paid Social"],
        ["soleil", "nuageux", "tempête", "晴れ"],
        ["0", "1-5", "6+"],
        ["Rain", "rain"],
        [f"t{i}" for i in range(50)],
        [str(i) for i in range(12)],
    ],
    ids=lambda labels: labels[-1],
)
def test_layout_never_changes_labels(save, labels):
    sequence = np.random.default_rng(0).choice(labels, 200).tolist()
    assert read(save(sequence)) == [sequence]


@pytest.mark.parametrize(
    ("separator", "labels"),
    [
        *((mark, ["Paid Search", "Paid Social", "Email"]) for mark in ",;\t"),
        (" ", ["home", "cart", "search", "pay"]),
        (" ", "abc"),
        ("", "abcde"),
        ("", "01"),
    ],
)
def test_each_visit_is_a_sequence(separator, labels):
    rng = np.random.default_rng(0)
    visits = [rng.choice(list(labels), rng.integers(2, 9)).tolist() for _ in range(500)]
    assert read("".join(separator.join(visit) + "\n" for visit in visits)) == visits
    if separator.strip(" "):
        padded = [separator.join(visit + [""] * (8 - len(visit))) for visit in visits]
        assert read("\r\n".join(padded)) == visits


@pytest.mark.parametrize(
    ("text", "sequences"),
    [
        ("a b c\n" * 3 + "a d e\n", ["abc"] * 3 + ["ade"]),
        ("a d e\n" + "a b c\n" * 3, ["ade"] + ["abc"] * 3),
        ("x\n" + "a\nb\n" * 9, ["x" + "ab" * 9]),
        ("x" + "ab" * 9 + "y\n", ["x" + "ab" * 9 + "y"]),
        (wrap("a" * 600, 60), ["a" * 600]),
        (wrap("ab" * 300, 60), ["ab" * 300]),
        (wrap("ab" + "a" * 2998, 60), ["ab" + "a" * 2998]),
        ("HTHHT\nTTH\nHHTT\n", ["HTHHT", "TTH", "HHTT"]),
        ("a,b,,a,NA,b,b,,\n", ["ab", "a", "bb"]),
        ("a\nNA\nb\n\na\n", ["a", "ba"]),
        ('"NA","EU","NA"', [["NA", "EU", "NA"]]),
        ('"a,b","say ""hi""", c ', [["a,b", 'say "hi"', "c"]]),
        ("sun\nrain\nsnow\n", [["sun", "rain", "snow"]]),
        ("a,b," * 9000 + "\nb,a\n", ["ab" * 9000, "ba"]),
        ("ab" * 9000 + "\n" + "ba" * 9900, ["ab" * 9000, "ba" * 9900]),
        ("", [""]),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_known_readings(text, sequences):
    assert read(text) == [list(sequence) for sequence in sequences]


@pytest.mark.parametrize("name", ["bnrf1EB", "el_nino", "gene_s", "pewee", "rain", "three_changes"])
def test_a_final_newline_leaves_the_model_alone(name):
    data = corpus(f"sequences/{name}.txt")
    bare, ended = (
        mdlzip.describe(mdlzip.compress(text, "markov", view, raw=True), raw=True)
        for text, view in [(data, "bytes"), (data + b"\n", "tokens")]
    )
    assert all(bare[key] == ended[key] for key in ("order", "n", "model_bits", "data_bits"))


def test_the_fair_coin_wins_with_a_final_newline():
    blob = mdlzip.compress(coin() + b"\n", symbols="tokens", raw=True)
    assert mdlzip.describe(blob, raw=True)["code"] == "stored"


@pytest.mark.parametrize("row", ["ACGTTGCAAC" * 6 + "\r\n", "a,b,c\n", '"sun"\n"rain"\n'])
def test_regular_layout_costs_the_same_at_any_length(row):
    blob = mdlzip.compress(row.encode() * 20000, "stored", "tokens", raw=True)
    assert mdlzip.describe(blob, raw=True)["layout_bits"] < 8 * 48


@given(st.lists(st.lists(st.text(' ,"\r\n#NAé', min_size=1, max_size=4), min_size=1), min_size=1))
def test_extracted_sequences_are_read_back_exactly(sequences):
    assert read(label_lists(sequences).extract()[0].tobytes()) == sequences


@settings(max_examples=300)
@given(st.text('ab1NA,;\t "\r\n#é\ufeff\x0b', max_size=60), st.sampled_from([b"", b"#rows\n"]))
def test_any_text_comes_back(text, title):
    data = title + text.encode()
    assert decode_raw(mdlzip.compress(data, "stored", "tokens", raw=True)) == data
    read(data)


def test_the_number_of_labels_is_limited():
    labels = [f"w{i}" for i in range(65537)]
    assert read(",".join(labels[:-1])) == [labels[:-1]]
    with pytest.raises(mdlzip.MdlzipError, match="65,536"):
        read(",".join(labels))


def test_only_sequences_are_priced_unasked():
    bases = "".join("ACGT"[v] for v in chain(3000, 4, 1))
    for text in (wrap(bases, 60), ",".join(bases), bases + "\n", "sun\nrain\n" * 50):
        assert TokensView.suits(as_array(text.encode()))
    for data in (bases.encode(), noise(3000), bytes(3000), b'{"a": [1, 1]}\n' * 99, b""):
        assert not TokensView.suits(as_array(data))
    for name in ("calgary/book1", "calgary/progc", "modern/Apache_2k.log", "modern/zh_hua.txt"):
        assert not TokensView.suits(as_array(corpus(name)))


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize("title", ["", "Visits in May\n\n", "# Visits, May\n"])
def test_a_table_has_named_columns(separator, title):
    rows = [["day", "user", "page"], *([str(i), f"u{i // 3}", "ab"[i % 2]] for i in range(30))]
    text = "\ufeff" + title + "".join(separator.join(row) + "\r\n" for row in rows)
    schema = read_schema(as_array(text.encode()))
    assert schema.has_columns and schema.separator == separator.encode()
    assert len(lines_above(schema.data, schema.start)) == 1 + title.startswith("V")
    assert cells_of(schema) == rows


def cells_of(schema):
    table = FileTable(schema)
    columns = map(table.column, range(len(table.names)))
    cells = ([[*column.values, None][code] for code in column.codes] for column in columns)
    return [table.names, *map(list, zip(*cells, strict=True))]


def test_a_column_may_be_empty():
    rows = cells_of(read_schema(as_array(b"day,sky,remarks\n1,sun,\n2,sun,\n3,fog,late\n")))
    assert rows[::2] == [["day", "sky", "remarks"], ["2", "sun", None]]


def test_rows_of_sequences_have_no_header():
    for data in (b"a,b,c\n" * 3 + b"a,d,e\n", b"a,b\nb,a,c\nc,c\n", prose(2000)):
        assert not read_schema(as_array(data)).has_columns


@given(st.lists(st.lists(st.text('a,"\n', min_size=1), min_size=1, max_size=4), max_size=4))
def test_cells_agree_with_the_csv_module(rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    found = split_rows(as_array(out.getvalue().encode()), 0, b",")
    assert [[cell.decode() for cell in cells] for _, cells in found] == rows
