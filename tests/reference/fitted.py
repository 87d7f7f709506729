"""Messages that are coded with a saved chain, tree or curve."""

import json
import re
from fractions import Fraction
from hashlib import sha256
from itertools import accumulate
from math import floor
from types import SimpleNamespace

from reference.codes.poly import read_residuals
from reference.message import read_message
from reference.reader import Stream
from reference.views import numbers

USUAL = [None, b"", b"\n", b" ", b",", b"\r\n", b"\t", b", "]


def load(content):
    saved = json.loads(content)
    return Curve(saved) if "chebyshev" in saved else Chain(saved)


def identity(content):
    return b"\1" + sha256(json.dumps(content).replace(" ", "").encode()).digest()[:4]


def read_gaps(reader, lengths):
    n, ends = sum(lengths), set(accumulate(lengths))
    roles = [3 if i == n else 0 if i == 0 else 2 if i in ends else 1 for i in range(n + 1)]
    if reader.uint(1):
        usual = {role: USUAL[reader.gamma()] for role in range(4) if role in roles}
        return [usual[role] for role in roles]
    gaps = read_message(reader).split(b"\0")
    assert len(gaps) == n + 1
    return [re.sub(b"\1[\1\2]", lambda pair: bytes([pair[0][1] - 1]), gap) for gap in gaps]


class Chain:
    def __init__(self, saved):
        self.texts = [str(label).encode(errors="backslashreplace") for label in saved["labels"]]
        self.levels = [[v["contexts"], v["cells"], v["counts"]] for v in saved["levels"]]
        self.d = 8 if saved["symbols"] == "bits" else 1
        self.identity = identity([self.d, [text.hex() for text in self.texts], self.levels])

    def weights(self, past):
        m, c = len(self.texts), 0
        weights = [2**36 // (m + 1)] * (m + 1)
        for k, (contexts, cells, counts) in enumerate(self.levels[: len(past) + 1]):
            if k:
                if past[-k] == m or m * c + past[-k] not in contexts:
                    break
                c = contexts.index(m * c + past[-k])
            seen = {cell % m: n for cell, n in zip(cells, counts, strict=True) if cell // m == c}
            t, total = len(seen), sum(seen.values())
            weights = [
                (2**36 * seen.get(s, 0) + t * w) // (total + t) for s, w in enumerate(weights)
            ]
        return [max(w, 1) for w in weights]

    def read(self, reader):
        lengths = [reader.natural() for _ in range(reader.natural())]
        gaps = read_gaps(reader, lengths)
        data, stream = bytearray(gaps.pop(0)), Stream(reader)
        for length in lengths:
            past = []
            for _ in range(length):
                past.append(stream.weighted(self.weights(past)))
                if past[-1] < len(self.texts):
                    text = self.texts[past[-1]]
                else:
                    text = bytes(iter(lambda: stream.weighted([1] * 257), 256))
                data += re.sub(rb"\\x[89a-f][0-9a-f]", lambda x: bytes([int(x[0][2:], 16)]), text)
                data += gaps.pop(0)
        stream.end()
        return bytes(data) if self.d == 1 else int(b"0" + data, 2).to_bytes(len(data) // 8)


class Curve:
    def __init__(self, saved):
        self.terms = [Fraction(c) for c in saved["chebyshev"]]
        self.low, self.high = map(Fraction, saved["domain"])
        self.unit = Fraction(str(saved["unit"]))
        self.noise = saved["residual_code"][0], saved["residual_code"][1] or 32
        fractions = *self.terms, self.low, self.high, self.unit
        self.identity = identity([*map(str, fractions), *self.noise])

    def y(self, x, residual):
        t = (2 * x - self.low - self.high) / (self.high - self.low)
        chebyshev = [1, t]
        while len(chebyshev) < len(self.terms):
            chebyshev.append(2 * t * chebyshev[-1] - chebyshev[-2])
        f = sum(c * value for c, value in zip(self.terms, chebyshev, strict=False))
        return self.unit * (floor(f / self.unit + Fraction(1, 2)) + residual)

    def read(self, reader):
        if not reader.uint(1):
            return read_message(reader)
        assert reader.uint(4) == 4
        side = SimpleNamespace(settings=[reader.natural() for _ in range(numbers.SETTINGS)])
        side.layout = [read_message(reader) for _ in range(numbers.LAYOUT)]
        xs = numbers.shape(reader.natural(), side).x
        x_scale, y_scale = (Fraction(10) ** (s >> 1 ^ -(s & 1)) for s in side.settings[1:5:3])
        residuals = read_residuals(reader, len(xs), *self.noise)
        ys = [self.y(x / x_scale, r) * y_scale for x, r in zip(xs, residuals, strict=True)]
        assert all(y.denominator == 1 for y in ys)
        return bytes(numbers.join([int(y) for y in ys], side))
