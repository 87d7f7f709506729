from collections import defaultdict
from types import SimpleNamespace

from reference import starts
from reference.reader import TOTAL
from reference.reals import floor, over, plus, real, times

LARGEST = {
    "table_bits": 23,
    "boldness": 1024,
    "pure_boldness": 1024,
    "count_bits": 12,
    "floor_bits": 24,
    "ceiling_bits": 24,
    "first_weight": 15,
}
MAX_NODES = 2**23


def decode(reader, shape):
    return starts.decode(reader, shape, read_model)


def read_model(reader, shape, depth):
    assert shape.n <= 2**31
    if shape.m == 1:
        return lambda stream, past: 0
    model = TwoSymbols(depth) if shape.m == 2 else MoreSymbols(reader, shape.m, depth)
    # These take the past with the latest first.
    return lambda stream, past: model.symbol(stream, tuple(past[: -depth - 1 : -1]))


class TwoSymbols:
    def __init__(self, depth):
        self.depth, self.nodes = depth, {}

    def symbol(self, stream, past):
        if len(past) < self.depth:
            return stream.uniform(2)
        path = []
        for d in range(self.depth + 1):
            if past[:d] not in self.nodes:
                if len(self.nodes) == MAX_NODES:
                    break
                self.nodes[past[:d]] = SimpleNamespace(counts=[0, 0], beta=real(1))
            path.append(self.nodes[past[:d]])
        e = [max((2 * s.counts[0] + 1) * 2**30 // (2 * sum(s.counts) + 2), 1) for s in path]
        p = e.copy()
        for d in reversed(range(len(path) - 1)):
            w = floor(over(path[d].beta, plus(path[d].beta, real(1))), 30)
            p[d] = (w * e[d] + (2**30 - w) * p[d + 1]) // 2**30
        answer = stream.symbol([0, max(p[0] // 2**6, 1), TOTAL])
        if answer:
            e, p = [2**30 - x for x in e], [2**30 - x for x in p]
        for d, node in enumerate(path):
            node.counts[answer] += 1
            if d < len(path) - 1:
                node.beta = times(node.beta, real(e[d] * 2**30 // p[d + 1], 2**30))
        return answer


class MoreSymbols:
    def __init__(self, reader, m, depth):
        for name, largest in LARGEST.items():
            setattr(self, name, reader.gamma())
            assert getattr(self, name) <= largest
        self.m, self.splits = m, {}
        self.read_splits(reader, 0, m, 0)
        self.table = defaultdict(lambda: (0, 0, 0, 0))  # tag, w, a, b

    def read_splits(self, reader, low, high, above):
        assert above <= 64
        if high - low > 1:
            s = self.splits[low, high] = low + 1 + reader.uint((high - low - 2).bit_length())
            assert s < high
            self.read_splits(reader, low, s, above + 1)
            self.read_splits(reader, s, high, above + 1)

    def symbol(self, stream, past):
        h, hashes = 0, []
        for x in (0, *past):
            h = (h + x + 1) * 0x9E3779B97F4A7C15 % 2**64
            h ^= h // 2**32
            hashes.append(h)
        low, high = 0, self.m
        while high - low > 1:
            s = self.splits[low, high]
            low, high = (s, high) if self.answer(stream, hashes, s) else (low, s)
        return low

    def find(self, h, s):
        pair, tag = (h // 2**32 + s) % 2**self.table_bits, h % 2**15 | 1
        slots = [(pair, 0), (pair, 1)]
        for slot in slots:
            if self.table[slot][0] == tag:
                return slot, *self.table[slot]
        slot = min(slots, key=lambda slot: sum(self.table[slot][2:]))
        return slot, tag, self.first_weight * 2**20, 0, 0

    def answer(self, stream, hashes, s):
        nodes, e = [self.find(h, s) for h in hashes], []
        for *_, a, b in nodes:
            k = self.boldness if a * b else self.pure_boldness
            e.append((k * a + 1) * TOTAL // (k * (a + b) + 2))
        p = e.copy()
        for d in reversed(range(len(nodes) - 1)):
            p[d] = p[d + 1] + nodes[d][2] * (e[d] - p[d + 1]) // TOTAL
        answer = stream.symbol([0, p[0], TOTAL])
        if answer:
            e, p = [TOTAL - x for x in e], [TOTAL - x for x in p]
        for d, (slot, tag, w, *counts) in enumerate(nodes):
            w = max(w * e[d] // p[d], 2 ** (24 - self.floor_bits))
            w = min(w, TOTAL - 2 ** (24 - self.ceiling_bits))
            counts[answer] += 1
            if max(counts) >= 2**self.count_bits:
                counts = [(c + 1) // 2 for c in counts]
            self.table[slot] = tag, w, *counts
        return answer
