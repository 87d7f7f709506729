"""The `mdlzip` command. Nothing that it imports at the start loads numpy or LLVM."""

import sys

from mdlzip.cli.process import run_as_process
from mdlzip.cli.program import run


def main() -> None:
    run_as_process(lambda: run(sys.argv[1:]))
