"""Files of the kinds that analysts have, each with the value that is known to be right."""

import json
import re
import shlex
from itertools import cycle, islice

import numpy as np
import pandas as pd
import pytest
from sources import CORPORA, chain

import mdlzip
from mdlzip import MdlzipError
from mdlzip.cli.program import run


def case(name):
    """A public file, kept beside the corpora."""
    path = CORPORA.parent / "cases" / name
    return path if path.is_file() else pytest.skip("the public cases are absent")


def csv(header, rows):
    return "".join(
        ",".join(map(str, row)) + "\n" for row in [header.split(",")] * bool(header) + list(rows)
    )


def turns(labels, start, length):
    return list(islice(cycle(labels), start, start + length))


def pairs(data, **options):
    model = mdlzip.fit(data, 1, **options)
    return {(a, b) for (a,), row in model.counts.items() for b in row}


def flat(report):
    return " ".join(str(report).split())


def notes(data, **options):
    return " ".join(mdlzip.explain(data, **options).reading.notes)


def points(data, **options):
    curve = mdlzip.explain(data, **options).curve
    return curve.x.tolist(), curve.y.round(9).tolist()


CYCLE = {("a", "b"), ("b", "c"), ("c", "a")}


def test_people_who_never_change_state():
    panel = csv("id,s", [(i // 2, "ab"[i // 2 % 2]) for i in range(200)])
    explanation = mdlzip.explain(panel, column="s", group="id")
    assert explanation.markov_order == mdlzip.fit(panel, column="s", group="id").order == 1
    rated = [row for row in explanation.hypotheses if row.aic_bits]
    assert min(rated, key=lambda row: row.aic_bits).order == 1
    assert min(rated, key=lambda row: row.bic_bits).order == 1


def test_a_short_panel_has_the_order_that_it_was_drawn_from():
    rng = np.random.default_rng(0)
    states = rng.choice(4, (1000, 4), p=[0.85, 0.05, 0.05, 0.05])
    for year in 1, 2, 3:
        states[:, year] = np.where(rng.random(1000) < 0.4, states[:, year - 1], states[:, year])
    assert mdlzip.explain(states).markov_order == mdlzip.fit(states).order == 1


@pytest.mark.parametrize(
    ("name", "options", "sequences", "orders"),
    [
        ("short_panel.csv", {"column": "status", "group": "person"}, 1000, [1]),
        ("union_panel.csv", {"column": "union", "group": "nr"}, 545, [2, 3]),
        ("union_wide.csv", {"group": "nr"}, 545, [2, 3]),
    ],
)
def test_public_panels(name, options, sequences, orders):
    explanation = mdlzip.explain(case(name), **options)
    assert explanation.reading.sequences == sequences
    assert explanation.markov_order in orders


@pytest.mark.parametrize("public", [False, True])
def test_the_order_of_the_groups_changes_nothing(public):
    made_up = {"Pid": np.arange(600) // 4, "EventId": [f"E{s}" for s in chain(600, 6, 2)]}
    frame = pd.read_csv(case("events.csv")) if public else pd.DataFrame(made_up)
    keys = np.random.default_rng(0).permutation(frame.Pid.unique())
    shuffled = pd.concat(frame[frame.Pid == key] for key in keys)
    first, second = (
        mdlzip.explain(f.to_csv(index=False), column="EventId", group="Pid").as_dict()
        for f in (frame, shuffled)
    )
    assert first == second
    assert {"mix", "sorted"} <= set(first["left_out"])


STEPS = list(enumerate(["home", "basket", "pay"]))[::-1]


@pytest.mark.parametrize(
    "spelling", ["2020-01-01 10:0{}", "{}", "1/1{}/2020", "9:0{} PM", "170000000000000000{}"]
)
def test_rows_that_come_newest_first(spelling):
    rows = [(user, spelling.format(t), page) for user in range(8) for t, page in STEPS]
    text, options = csv("user,time,page", rows), {"column": "page", "group": "user"}
    for table in text, pd.DataFrame(rows, columns=["user", "time", "page"]):
        assert pairs(table, time="time", **options) == {("home", "basket"), ("basket", "pay")}
        assert notes(table, time="time", **options) == ""
        assert "time runs backward" in notes(table, **options)


@pytest.mark.parametrize("mark", [" > ", ">", " -> ", "->", " → ", "|", "-", ";"])
def test_paths_in_a_file_or_a_cell(mark):
    labels = ["Email", "Paid Search", "Direct"]
    paths = [mark.join(turns(labels, i, 2 + i % 3 + i % 2)) for i in range(15)]
    table = {"path": paths, "conversions": range(15)}
    for data, options in [
        ("\n".join(paths), {}),
        ("path\n" + "\n".join(paths), {}),
        ("path\n" + "\n".join(paths), {"column": "path"}),
        (pd.DataFrame(table).to_csv(index=False), {"column": "path"}),
        (pd.DataFrame(table).to_csv(index=False), {"column": "path", "separator": mark}),
        (table, {"column": "path"}),
        (pd.Series(paths), {}),
        (paths, {"separator": mark}),
    ]:
        found = mdlzip.explain(data, "kt", **options)
        assert (found.reading.labels, found.reading.sequences) == (sorted(labels), 15)
        assert found.markov_order == 1
    assert "look like paths" in notes(paths)


@pytest.mark.parametrize(
    "labels",
    [
        ["0-5", "5-10", "10-15"],
        ["A>G", "G>A", "C>T"],
        ["add-to-cart", "view-cart", "sign-up"],
        ["01-02-2020", "02-01-2020"],
        ["<=50K", ">50K"],
    ],
)
def test_a_dash_or_an_arrow_may_be_part_of_a_label(labels):
    values = turns(labels, 0, 30)
    for data, options in [("\n".join(values), {}), ({"s": values}, {"column": "s"})]:
        assert set(mdlzip.fit(data, **options).labels) == set(labels)


def test_a_separator_may_be_any_text():
    assert pairs("a::b::c\nc::a\n", separator="::") == CYCLE
    assert pairs("id::s\n1::a\n2::b\n3::c\n4::a\n", separator="::", column="s") == CYCLE
    assert pairs("id,s\n1,abc\n2,ca\n", separator="", column="s") == CYCLE
    assert mdlzip.fit("a > b\nb > a\n", separator=r"\n").labels == ("a > b", "b > a")


KEYED = csv("", [(f"V{i}", *turns("abc", i, 4 + i % 5)) for i in range(20)])
WIDE = [turns("abc", i, 4) for i in range(20)]


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (KEYED, {"group": 1}),
        (csv("t1,t2,t3,t4", WIDE), {}),
        (csv("t1,t2,t3,t4,t5,t6", [turns("abc", i, 2 + i % 4) for i in range(20)]), {}),
        (csv("nr,1980,1981,1982,1983", [(i, *row) for i, row in enumerate(WIDE)]), {"group": "nr"}),
        (
            csv("id,sex,w1,w2,w3,w4", [(i, "f", *row) for i, row in enumerate(WIDE)]),
            {"group": "id"},
        ),
        (pd.DataFrame(WIDE), {}),
        (pd.DataFrame(WIDE).reset_index(), {"group": "index"}),
        (pd.DataFrame(WIDE, columns=list("wxyz")), {"symbols": "tokens"}),
    ],
)
def test_a_sequence_a_row(data, options):
    assert mdlzip.explain(data, "kt", **options).reading.sequences == 20
    assert pairs(data, **options) == CYCLE


@pytest.mark.parametrize(
    ("text", "given", "key", "right"),
    [
        (KEYED, "", "sequences", 20),
        (csv("", [(i // 4, "ab"[i % 2]) for i in range(40)]), "", "sequences", 10),
        (csv("", [(i // 4, "x", "ab"[i % 2]) for i in range(40)]), "", "labels", ["a", "b"]),
        ("x,y\n", "", "labels", ["x", "y"]),
        (csv("x,y", [(i, f'"{i},{i}23"') for i in range(1, 9)]), "", "n", 8),
        (csv("d,y", [(f"0{i}/0{i // 3 + 1}/2020", i / 3) for i in range(1, 9)]), "", "n", 8),
        (csv("id,s", [(i // 20, i / 3) for i in range(40)]), "--column s --group id", "n", 40),
    ],
    ids=["keys", "long", "longer", "header", "thousands", "dates", "panel"],
)
def test_advice_works_when_followed(text, given, key, right, tmp_path, capsys):
    (path := tmp_path / "data.csv").write_text(text)
    command = ["explain", str(path), "--json", *given.split()]
    assert run(command) == 1
    advice = re.search(
        r"(?:give|as in|:) (--no-header|(?:--[\w-]+ \S+? )+)",
        capsys.readouterr().err.replace(". ", " "),
    )
    assert run([*command, *shlex.split(advice[1])]) == 0
    assert json.loads(capsys.readouterr().out)["reading"][key] == right


SALES = csv("day,sales", [(x, x * x / 4) for x in range(1, 13)])


@pytest.mark.parametrize("options", [{}, {"column": "sales", "x": "day"}, {"column": "sales"}])
@pytest.mark.parametrize(
    ("text", "note"),
    [
        (SALES + "Total,162.5\n", "totals"),
        (SALES.replace("\n", "\n,(EUR)\n", 1), "',(EUR)'"),
        (SALES.replace("\n", "\nd,EUR\n", 1), "'d,EUR'"),
        ("Sales in May\n\n" + SALES, "'Sales in May'"),
        (f"```csv\n{SALES}```\n", ""),
        (SALES.replace("0.25", "０．２５", 1), "as 0.25"),
    ],
    ids=["totals", "unit", "units", "title", "fence", "wide digits"],
)
def test_what_stands_around_a_table_is_no_data(text, note, options):
    explanation = mdlzip.explain(text, **options)
    assert explanation.curve.y.tolist() == [x * x / 4 for x in range(1, 13)]
    assert explanation.reading.axes.y == "sales"
    assert note in explanation.reading.description


def test_numbered_columns_are_read_as_they_count():
    rows = [(*row[::-1], "ok", i) for i, row in enumerate(WIDE)]
    assert pairs(csv("t4,t3,t2,t1,remarks,id", rows), group="id") == CYCLE
    assert pairs(csv("t4,t3,t2,t1", [row[:4] for row in rows])) == CYCLE


@pytest.mark.parametrize("options", [{}, {"column": "sky"}])
def test_blank_lines_that_join_labels_are_noted(options):
    assert "Blank lines" in notes("sky\n" + "sun\nrain\n\n" * 9, **options)


def test_the_header_shows_the_separator():
    text = csv("id,agent,w", [(i, "Mozilla/5.0 (X11; Linux)", "abc"[i % 3]) for i in range(30)])
    assert pairs(text, column="w") == CYCLE
    assert list(mdlzip.explain(text).as_dict()["reading"]["columns"]) == ["id", "agent", "w"]


def test_a_name_matches_in_any_case_unless_two_do():
    assert mdlzip.fit("VISIT,PAGE\n1,a\n1,b\n1,a\n", column="page").labels == ("a", "b")
    assert mdlzip.fit("Page,PAGE\nx,a\nx,b\n", column="PAGE").labels == ("a", "b")
    with pytest.raises(MdlzipError, match="several columns"):
        mdlzip.fit("Page,PAGE\nx,a\nx,b\n", column="page")


@pytest.mark.parametrize("missing", ['""', "NA", "N/A", "NaN", "nan", "#N/A", "<NA>", "NULL"])
def test_a_missing_value_is_the_same_however_it_is_read(missing):
    cells = ["sun", "sun", "sun", missing, "rain", "rain", "rain", missing] * 4
    for data, options in [
        (csv("weather", zip(cells)), {"column": "weather"}),
        (csv("weather", zip(cells)), {}),
        (csv("day,weather", enumerate(cells)), {"column": "weather"}),
    ]:
        reading = mdlzip.explain(data, "kt", **options).reading
        assert (reading.labels, reading.sequences) == (["rain", "sun"], 8)
        assert "Left out 8 missing values." in reading.notes
    assert pairs(",".join(cells)) == {("sun", "sun"), ("rain", "rain")}


@pytest.mark.parametrize(("cell", "label"), [('"NA"', "NA"), ("None", "None")])
def test_what_only_looks_missing_is_a_label(cell, label):
    text = csv("day,region", enumerate([cell, "EU"] * 9))
    assert mdlzip.fit(text, column="region").labels == ("EU", label)


@pytest.mark.parametrize(
    ("text", "records"),
    [
        ("# batch 1\n>r1\nACGTTGCAACGG\n>r2\nTTGACGTAGCAT\n", 2),
        (">s\nTTAGTTGTGC CGCAGCGAAG TAGTG\nGCCCAGTAAC CA\n" * 3, 3),
    ],
)
def test_fasta_with_comments_or_blocks(text, records):
    reading = mdlzip.explain(text, "kt").reading
    assert (reading.view, reading.sequences, reading.labels) == ("fasta", records, list("ACGT"))


def test_no_transition_crosses_unknown_bases(tmp_path):
    text = ">r\nNNAAAANN\nnnCCCCN\n>s\nNGG\n"
    assert pairs(text) == {("A", "A"), ("C", "C"), ("G", "G")}
    assert "8 unknown bases" in notes(text, keep=tmp_path)
    assert mdlzip.decompress((tmp_path / "stored.mdlz").read_bytes()) == text.encode()


@pytest.mark.parametrize("width", [8, 24, 60, 72])
def test_rows_of_equal_length_are_not_joined(width):
    rows = [
        "A" * cut + "B" * (width - cut) for cut in np.random.default_rng(0).integers(1, width, 40)
    ]
    assert pairs("\n".join(rows), separator="" if width == 8 else None) == {
        *zip("AAB", "ABB", strict=True)
    }
    assert ("B", "A") in pairs("\n".join(rows), separator="", wrapped=True)


def test_short_rows_of_equal_length_are_sequences():
    rows = ["".join(map(str, chain(10, 3, 1, seed))) for seed in range(30)]
    reading = mdlzip.explain(
        "\n".join(row.translate({48: 97, 49: 98, 50: 99}) for row in rows)
    ).reading
    assert (reading.sequences, reading.labels) == (30, list("abc"))
    assert "--wrapped" in reading.description


def test_a_file_of_prose_gives_letters(tmp_path):
    text = "Il a déjà vu la forêt. Où va le garçon cet été? Ça dépend du temps, dit sa mère.\n"
    (path := tmp_path / "accents.txt").write_text(text, encoding="utf-8")
    assert mdlzip.fit(path).sample(300, seed=0) == mdlzip.fit(text).sample(300, seed=0)
    assert set(mdlzip.fit(path).labels) == set(text)


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (",", ["800", "900", '"1,000"', '"1,100"', '"1,200"'], [800, 900, 1000, 1100, 1200]),
        (";", ["800", "900", "1.000", "1.100", "1.200"], [800, 900, 1000, 1100, 1200]),
        (";", ["1,234", "2,5", "3", "1.004,25", "5,125"], [1.234, 2.5, 3, 1004.25, 5.125]),
        (",", ["−3.4", "−2.3", "–1.2", "(0.1)", "1.0-"], [-3.4, -2.3, -1.2, -0.1, -1]),
        (",", ["$5", '"$1,234.00"', "-$7", "8 %", "1 000"], [5, 1234, -7, 8, 1000]),
        (",", ["1.234", "2.345", "3.456", "4.567", "5.678"], [1.234, 2.345, 3.456, 4.567, 5.678]),
    ],
)
def test_numbers_as_people_write_them(separator, cells, values):
    cells, values = cells * 2, values * 2
    text = f"x{separator}y\n" + "".join(f"{x}{separator}{y}\n" for x, y in enumerate(cells))
    curve = mdlzip.explain(text, column="y", x="x").curve
    assert curve.y == pytest.approx(values, abs=0.006)


def test_thousands_and_minus_signs_need_no_option():
    volumes = csv("year,volume", enumerate(["800", "900", *(f'"1,{i}00"' for i in range(4))], 1))
    assert points(volumes)[1] == [800, 900, 1000, 1100, 1200, 1300]
    line = csv("x,y", [(x, f"{1.1 * x - 3.4:.1f}".replace("-", "−")) for x in range(10)])
    assert mdlzip.fit(line).coefficients == pytest.approx([-3.4, 1.1], abs=0.02)
    assert "Read '−3.4' as -3.4" in notes(line)


def test_rounding_is_noted():
    assert "Rounded 1 number to steps of 1," in notes(csv("x,y", enumerate([*range(20), 20.5])))


def test_where_both_readings_fit_the_option_decides():
    text = csv("x,y", [(i, f'"{i},{i}23"') for i in range(1, 9)])
    with pytest.raises(MdlzipError, match=r"'1,123' may be 1123 or 1\.123: give --decimal"):
        mdlzip.explain(text)
    assert [mdlzip.explain(text, decimal=mark).curve.y[0] for mark in ".,"] == [1123, 1.123]


@pytest.mark.parametrize("options", [{}, {"column": "y"}, {"column": "y", "x": "x"}])
@pytest.mark.parametrize("text", ["x,y\n", csv("x,y", [(x, "") for x in range(1, 16)])])
def test_there_is_no_data(text, options):
    for function in mdlzip.explain, mdlzip.fit:
        with pytest.raises(MdlzipError, match="there is no data"):
            function(text, **options)


@pytest.mark.parametrize("decimals", [0, 1])
def test_skewed_numbers_with_memory_are_numbers(decimals):
    noise = np.random.default_rng(0).normal(size=1500)
    wind = (np.exp(0.5 * (noise[1:] + 0.6 * noise[:-1])) * 10 ** (1 - decimals)).round(decimals)
    explanation = mdlzip.explain(csv("day,wind", enumerate(wind)), column="wind")
    assert explanation.reading.view == "numbers"
    assert "have memory" in flat(explanation)


def test_public_measurements():
    wind = mdlzip.explain(case("wind.csv"), column="wind")
    assert wind.as_dict()["polynomial"]["autocorrelation"] == pytest.approx(0.42, abs=0.005)
    assert "have memory" in flat(wind)
    assert mdlzip.explain(case("hp_mpg.csv")).winner.name == "poly-2"


def test_x_may_be_named():
    text = "x,y,Remarks\n1,2.1,\n2,3.9,ok\n5,6.2,\n4,8.1,\n"
    assert points(text, column="y", x="x") == ([1, 2, 5, 4], [2.1, 3.9, 6.2, 8.1])


DAYS = np.array([0, 1, 2, 3, 4, 5, 20, 21, 22, 60, 61, 90])
DATES = pd.Timestamp("2020-01-01") + pd.to_timedelta(DAYS, "D")
LINE = (5 + 2 * DAYS + np.random.default_rng(0).normal(0, 0.2, 12)).round(1)


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d %Y", "%Y%m%d", "%Y-%m-%dT%H:%MZ"],
)
def test_uneven_dates(form):
    model = mdlzip.fit(csv("date,y", zip(DATES.strftime(form), LINE, strict=True)))
    assert model.coefficients == pytest.approx([5, 2], abs=0.2)
    assert model.predict("2020-01-11") == model.predict(10) == pytest.approx(25, abs=0.3)
    assert "days since 2020-01-01" in flat(model)


@pytest.mark.parametrize("index", [DAYS, DATES, DATES.tz_localize("UTC")])
def test_an_index_is_x(index):
    series = pd.Series(LINE, index, name="y")
    assert points(series) == points(series.to_frame(), column="y") == (DAYS.tolist(), LINE.tolist())


def test_row_numbers_that_sorting_shuffled_are_not_x():
    shuffled = np.random.default_rng(0).permutation(len(LINE))
    assert points(pd.Series(LINE, shuffled)) == (list(range(len(LINE))), LINE.tolist())
    assert points(pd.Series(LINE, pd.Index(shuffled, name="dose")))[0] == shuffled.tolist()


def test_a_bound_is_one_label_and_a_split_path_is_noted():
    for labels in ["age > 65", "child", "adult"], ["BMI > 30", "BMI > 25.5"]:
        assert mdlzip.fit({"s": labels * 9}, column="s").labels == tuple(sorted(labels))
    (note,) = mdlzip.fit({"s": ["a > b", "b > a", "a"] * 9}, column="s").notes
    assert "split at '>'" in note


# F. J. Anscombe, "Graphs in Statistical Analysis", 1973: his first and third sets.
ANSCOMBE_X = [10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5]
ANSCOMBE_1 = [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68]
ANSCOMBE_3 = [7.46, 6.77, 12.74, 7.11, 7.81, 8.84, 6.08, 5.39, 8.15, 6.42, 5.73]


def test_anscombes_line():
    text = csv("X,Y", zip(ANSCOMBE_X, ANSCOMBE_1, strict=True))
    explanation = mdlzip.explain(text)
    assert len({row.layout_bits for row in explanation.hypotheses}) == 1
    coefficients = explanation.as_dict()["polynomial"]["coefficients"]
    assert coefficients == mdlzip.fit(text).coefficients == pytest.approx([3, 0.5], rel=0.1)


def test_anscombes_outlier():
    explanation = mdlzip.explain(csv("X,Y", zip(ANSCOMBE_X, ANSCOMBE_3, strict=True)))
    found = explanation.as_dict()["polynomial"]
    assert found["coefficients"] == pytest.approx([4.006, 0.3454], abs=0.01)
    assert found["outliers"] == [{"x": 13, "y": pytest.approx(12.74)}]
    assert 0 < found["noise"] < 0.01
    assert "1 outlier" in flat(explanation)


BOWL = [57.4, 54.9, 53.5, 51.5, 50.9, 50.4, 49.9, 50.5, 50.8, 51.9, 53.4, 54.9]


@pytest.mark.parametrize(
    "source",
    [
        lambda: csv("x,y", enumerate(BOWL, 2000)),
        lambda: csv("x,y", enumerate(BOWL, 1_700_000_000)),
        lambda: csv("x,y", enumerate(BOWL, -3000)),
        lambda: csv("x,y", [(1e15 + 1e13 * i, round(np.sin(i / 4), 3)) for i in range(100)]),
        lambda: case("prices.csv"),
    ],
    ids=["years", "epoch", "negative", "vast", "prices"],
)
def test_a_formula_evaluates_as_printed_and_from_json(source):
    explanation = mdlzip.explain(source())
    x, found = explanation.curve.x, json.loads(json.dumps(explanation.as_dict()))["polynomial"]
    fitted = explanation.curve.model.predict(x)
    assert np.std(explanation.curve.y - fitted) < 1.5 * found["noise"]

    printed = re.search("is y = (.*?), with", flat(explanation))[1]
    python = re.sub(r"(\d) ([x(])", r"\1*\2", printed).replace("^", "**")
    centred = found["centred"]
    t = (x - centred["centre"]) / centred["scale"]
    for y in eval(python, {"x": x}), np.polyval(centred["coefficients"][::-1], t):
        assert y == pytest.approx(fitted, abs=found["noise"] / 10, rel=0)


def test_leading_events_are_no_titles():
    text, events = "sun\nrain\n" * 10, "login\nverify\nwelcome\n"
    model = mdlzip.fit(text)
    assert model.codelength(text) == pytest.approx(model.codelength(text.split()))
    for before in events, "login\n", "Read the terms\n":
        as_list = (before + text).splitlines()
        assert model.codelength(before + text) == model.codelength(as_list) > 50
    assert mdlzip.fit(events + text).n == 23
    assert "'login' for a title" in mdlzip.fit("login\n" + text).notes[0]
    assert mdlzip.fit("login\n" + text, header=False).n == 21


@pytest.mark.parametrize(
    "name", ["corpora/wether.txt", "wether.csv", r"C:\my data\x.tsv", "~/a.out"]
)
def test_a_mistyped_path_is_no_data(name):
    with pytest.raises(MdlzipError, match="pass Path"):
        mdlzip.fit(name)


def test_an_array_of_one_column_is_one_sequence():
    values = np.array(chain(300, 3, 1))
    assert mdlzip.fit(values[:, None]).probabilities == mdlzip.fit(values).probabilities


def test_declared_categories_are_the_labels(tmp_path):
    flips = pd.Series(pd.Categorical(["H"] * 20, ["T", "H"]), name="flip")
    for data, options in (flips, {}), (flips.to_frame(), {"column": "flip"}):
        explanation = mdlzip.explain(data, keep=tmp_path, force=True, **options)
        assert explanation.reading.labels == ["T", "H"]
        assert explanation.winner.code != "stored"
        assert mdlzip.fit(data, **options).predict() == {"T": 0, "H": 1}
    kept = mdlzip.decompress((tmp_path / f"{explanation.winner.name}.mdlz").read_bytes())
    assert kept.count(b"H") == 20


def test_a_context_is_never_misread_in_silence():
    weather, digits = mdlzip.fit("sun\nrain\n" * 10), mdlzip.fit("1\n2\n" * 10)
    assert digits.predict([1]) == digits.predict(1) == {"1": 0, "2": 1}
    assert digits.codelength([1, 2]) == digits.codelength(["1", "2"])
    with pytest.raises(MdlzipError, match="no label 'Sun', but it has 'sun'"):
        weather.predict(["Sun"])
    with pytest.warns(UserWarning, match="'hail' was never seen"):
        assert weather.predict(["hail"]) == {"rain": 0.5, "sun": 0.5}
