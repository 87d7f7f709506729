"""Small streams of several blocks, and the command as a process."""

import subprocess
import sys
from io import BytesIO

from sources import prose

import mdlzip
from mdlzip.container.blocks import read_blocks

BLOCK = 200
TEXT = prose(4 * BLOCK + 50)
OPTIONS = {"code": "markov", "symbols": "bytes", "block_size": BLOCK}
FLAGS = ["--code", "markov", "--symbols", "bytes", "--block-size", str(BLOCK)]
COMMAND = [sys.executable, "-m", "mdlzip"]


def pack(data, **options):
    return mdlzip.compress(data, **OPTIONS | options)


def split_blocks(blob):
    return [block.place.header.tobytes() + block.message for block in read_blocks(BytesIO(blob))]


def flip(blob, at, mask=1):
    damaged = bytearray(blob)
    damaged[at] ^= mask
    return bytes(damaged)


def spawn(*args, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *args], **pipes | options)
