"""Runs the examples in the README and in docs/.

A page's examples run in order, in one temporary folder that holds a copy of corpora/. In a
`console` block, each `$ ` line goes to the shell and must print exactly the lines below it. A
`pycon` block goes to doctest. In both, `...` stands for any text. Other blocks are not run.
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap

import pytest
from sources import ROOT

BLOCK = re.compile(r"^( *)```(console|pycon)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with this checkout's `mdlzip` first on the path."""
    if not shutil.which("bash"):
        pytest.skip("the examples need bash")
    programs, work = tmp_path / "bin", tmp_path / "work"
    shutil.copytree(ROOT / "corpora", work / "corpora", ignore=shutil.ignore_patterns("public"))
    programs.mkdir()
    launcher = programs / "mdlzip"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m mdlzip "$@"\n')
    launcher.chmod(0o755)
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.chdir(work)
    return work


def run_examples(text):
    names = {}
    for _, kind, block in BLOCK.findall(text):
        if kind == "console":
            run_console(textwrap.dedent(block))
        else:
            names = run_pycon(textwrap.dedent(block), names)


def run_console(block):
    assert block.startswith("$ "), f"a console block starts with a command:\n{block}"
    for command, expected in COMMAND.findall(block):
        done = subprocess.run(
            ["bash", "-c", command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        wanted, printed = expected.rstrip("\n") + "\n", done.stdout.rstrip("\n") + "\n"
        matches = doctest.OutputChecker().check_output(wanted, printed, doctest.ELLIPSIS)
        assert matches, f"$ {command}\n{printed}\nbut the page shows:\n{wanted}"
        shows_failure = "mdlzip: " in expected
        assert done.returncode == 0 or shows_failure, f"$ {command}\nfailed:\n{printed}"


def run_pycon(block, names):
    example = doctest.DocTestParser().get_doctest(block, names, "page", None, 0)
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    result = runner.run(example, out=report.append, clear_globs=False)
    assert result.attempted, f"a pycon block needs a >>> line:\n{block}"
    assert not result.failed, "".join(report)
    return example.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_the_examples_print_what_the_page_shows(page, folder):
    run_examples(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "example",
    [
        "```console\n$ echo 1 2\n1 3\n```",
        "```console\n$ echo unshown\n```",
        "```console\n$ echo oops; false\n...\n```",
        "```pycon\n>>> 1 + 1\n3\n```",
    ],
)
def test_a_wrong_example_is_caught(example, folder):
    with pytest.raises(AssertionError):
        run_examples(example)
