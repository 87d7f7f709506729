"""See docs/format/network.md."""

from collections import defaultdict
from itertools import pairwise
from math import isqrt, prod
from types import SimpleNamespace

from reference.layout import signed
from reference.reader import TOTAL, Stream, bounds_of
from reference.units import wrap

OWN = None


def clamp(v, a, b):
    return min(max(v, a), b)


def read_plan(reader, shape):
    """A source is OWN, or the column as it is given."""

    def natural(most):
        value = reader.natural()
        assert value <= most
        return value

    def count(most):
        value = reader.gamma() - 1
        assert value <= most
        return value

    def source():
        if not reader.uint(1):
            return OWN
        index = reader.uint((len(shape.columns.declared) - 1).bit_length())
        return shape.columns.given(index, shape.index)

    def integer():
        return signed(natural(2**64 - 1))

    def feature():
        kind = reader.uint(2)
        column = source() if kind < 2 else OWN
        lags = [natural(3 if kind == 3 else 2**20) for _ in range([1, 2, 0, 1][kind])]
        assert column is not OWN or all(lags)
        return kind, column, lags, integer(), natural(63), natural(254) + 2

    plan = SimpleNamespace()
    plan.terms = [(source(), natural(2**20), integer()) for _ in range(count(48))]
    plan.p = natural(30) if plan.terms else 0
    plan.intercept, plan.d = integer(), count(8)
    plan.keys = [source() for _ in range(reader.uint(2) if plan.d else 0)]
    assert OWN not in plan.keys or (len(plan.keys) == 1 and 0 < shape.m <= shape.n)
    plan.fresh, plan.g, plan.h = natural(shape.m) - 1, reader.uint(3), natural(62)
    plan.features = [feature() for _ in range(count(4))]
    plan.levels = [feature[-1] for feature in plan.features]
    assert prod(plan.levels) <= 2**16
    plan.first_bin = plan.d + (plan.fresh >= 0)
    plan.reach = max(64 - plan.h - plan.g, 2) * 2**plan.g
    return plan


class Answers:
    def __init__(self, reader):
        self.stream, self.counts = Stream(reader), defaultdict(lambda: [0, 0])

    def flag(self, *name):
        zeros, ones = counts = self.counts[name]
        answer = self.stream.symbol([0, TOTAL * (2 * zeros + 1) // (2 * (zeros + ones + 1)), TOTAL])
        counts[answer] += 1
        return answer

    def number(self, *name):
        j, value = 0, 1
        while j < 15 and self.flag(*name, "more", j):
            j += 1
        for place in range(j):
            value = 2 * value + (self.stream.uniform(2) if place else self.flag(*name, "digit", j))
        return value - 1


def table_of(weights):
    assert sum(weights) < 2**39
    return bounds_of(weights)


def read_tables(reader, plan):
    """The listed tokens, and each cell's table."""
    t, skipped = reader.natural() + 1, plan.reach + signed(reader.natural())
    assert t <= 1024 and t * prod(plan.levels) <= 2**20 and 0 <= skipped < 2 * plan.reach
    answers, tokens, weights, u, r = Answers(reader), [], [], -1, 128
    for _ in range(t):
        u += 1 + answers.number("gap")
        tokens.append(u if u < plan.first_bin else u + skipped)
        r = clamp(r + 224 * signed(answers.number("root")), 128, 2**19)
        weights.append(r * r)
    assert tokens[-1] < plan.first_bin + 2 * plan.reach

    nodes, owns, size = [(table_of(weights), True)], 0, 0
    for j, levels in enumerate(plan.levels):
        parents, nodes = nodes, []
        for table, split in (parent for parent in parents for _ in range(levels)):
            if split:
                if owns := answers.flag("owns", j, owns):
                    table, size = read_own_table(answers, table, size)
                split = j + 1 < len(plan.levels) and answers.flag("split", j, owns)
            nodes.append((table, split))
    answers.stream.end()
    return tokens, [table for table, _ in nodes]


def read_own_table(answers, parent, size):
    f = [stop - start for start, stop in pairwise(parent)]
    offered, present = [place for place in range(len(f)) if f[place]], []
    count = answers.number("present")
    assert count < len(offered)
    for passed, place in enumerate(offered):
        w = (count or len(offered)) - len(present)
        odds = min((128 * w * f[place] // (TOTAL - parent[place])).bit_length(), 10)
        if w and (w == len(offered) - passed or answers.flag("has", odds)):
            present.append(place)
    weights = [0] * len(f)
    weights[present[0]] = 1
    if len(present) > 1:
        size = clamp(size + signed(answers.number("size")), 0, 44)
        expected, mass = (2 + size % 2) * 2 ** (size // 2) // 2, sum(f[place] for place in present)
        for place in present:
            q = max(isqrt(2**14 * expected * f[place] // mass), 1)
            correction = signed(answers.number("correction", sum(x < q for x in (90, 256, 720))))
            weights[place] = clamp(q + 224 * correction, min(q, 32), 2**19) ** 2
    return table_of(weights), size


def bin_of(plan, token):
    """Whether its errors are negative, its least r, and its width."""
    b = token - plan.first_bin - plan.reach
    a = b if b >= 0 else -1 - b
    k = max((a >> plan.g) - 1, 0)
    return b < 0, (a - k * 2**plan.g) * 2 ** (k + plan.h), k + plan.h


def decode(reader, shape):
    plan = read_plan(reader, shape)
    tokens, tables = read_tables(reader, plan)
    has_offsets = any(bin_of(plan, token)[2] for token in tokens if token >= plan.first_bin)
    offsets_length = reader.natural() if has_offsets else 0
    at, reader.position = reader.position, reader.position + offsets_length
    offsets_end, stream = reader.position, Stream(reader)
    assert offsets_end <= len(reader.bits)

    values, previous, activity, fresh = [], 0, 0, plan.fresh
    states = defaultdict(lambda: SimpleNamespace(history=0, recalled=[0] * plan.d))
    terms = [term for term in plan.terms if term[:2] != (OWN, 0)]
    keyed_weight = [0, *(term[2] for term in plan.terms if term[:2] == (OWN, 0))][-1]

    def back(column, lag):
        if column is not OWN:
            return column[max(len(values) - lag, 0)]
        return values[-lag] if lag <= len(values) else previous

    def seen(kind, column, lags, history):
        if kind == 0:
            return back(column, lags[0])
        if kind == 1:
            x = wrap(back(column, lags[0]) - back(column, lags[1]))
            return abs(x).bit_length() * (-1 if x < 0 else 1)
        b = activity.bit_length()
        return 2 * b + (activity >> max(b - 2, 0)) % 2 if kind == 2 else history % 4 ** lags[0]

    for i in range(shape.n):
        state = states[tuple(previous if key is OWN else key[i] for key in plan.keys)]
        total = plan.intercept - previous * 2**plan.p + keyed_weight * sum(state.recalled[:1])
        total += sum(weight * back(column, lag) for column, lag, weight in terms)
        prediction, cell = wrap(previous + (wrap(total) >> plan.p)), 0
        for *what, low, shift, levels in plan.features:
            level = clamp(wrap(seen(*what, state.history) - low) >> shift, 0, levels - 1)
            cell = cell * levels + level
        token = tokens[stream.symbol(tables[cell])]
        if token < plan.d:
            value = state.recalled[token]
        elif token < plan.first_bin:
            value, fresh = fresh, fresh + 1
        else:
            negative, least, width = bin_of(plan, token)
            r, at = least + reader.look(at, width), at + width
            value = wrap(prediction + (-1 - r if negative else r))
        assert shape.m == 0 or 0 <= value < shape.m
        if plan.d:
            del state.recalled[min(token, plan.d - 1)]
            state.recalled.insert(0, value)
            state.history = (4 * state.history + (3 if token >= plan.d else 1 + (token > 0))) % 64
        activity += (16 * min(abs(wrap(value - prediction)) % 2**63, 2**56) - activity) >> 2
        values.append(value)
        previous = value
    assert at == offsets_end
    stream.end()
    return values
