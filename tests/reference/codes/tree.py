from collections import Counter
from math import isqrt
from types import SimpleNamespace

from reference import starts
from reference.reader import TOTAL, Stream, bounds_of

W = 2**30


def decode(reader, shape):
    return starts.decode(reader, shape, read_model, any_depth=True)


def read_model(reader, shape, depth, fixed_order=False):
    assert shape.n < 2**32
    root = Description(reader, shape, depth, fixed_order).read()

    def symbol(stream, past):
        node, back = root, 1
        while node.split and back <= len(past):
            if past[-back] not in node.claimed:
                assert len(node.claimed) < len(node.children)
                node.claimed[past[-back]] = node.children[len(node.claimed)]
            node, back = node.claimed[past[-back]], back + 1
        if node.split or (fixed_order and len(past) < depth):
            return stream.uniform(shape.m)
        return node.symbols[stream.symbol(node.bounds)]

    return symbol


def first_weights(name, *details):
    if name == "both":
        return [1, {8: 2, 9: 4, 10: 8, 11: 32}.get(details[1], 1)]
    if name == "point":
        return [6, 6]
    if name == "children":
        return [1, 48 if details[0] == "busy" else 1]
    if name == "level":
        return [1, 3 if details[0] < 3 else {0: 63, 1: 15}.get(details[1], 5)]
    return [1, 1]


def curve(x):
    return x * x * (3 * 2**20 - 2 * x) // 2**30


class Description:
    def __init__(self, reader, shape, depth, fixed_order):
        self.stream, self.weights = Stream(reader), {}
        self.n, self.m, self.depth, self.fixed_order = shape.n, shape.m, depth, fixed_order
        self.tips = 1 << (shape.m - 1).bit_length()
        self.nodes = self.symbols = 0

    def read(self):
        bits = range(self.tips.bit_length())
        everything = Counter(self.tips + s >> up for s in range(self.m) for up in bits)
        root = self.node(self.n, 0, everything, [])
        self.stream.end()
        return root

    def flag(self, context, u=1, v=1):
        no, yes = weights = self.weights.setdefault(context, first_weights(*context))
        answer = self.stream.symbol([0, TOTAL - yes * v * TOTAL // (no * u + yes * v), TOTAL])
        weights[answer] += 2
        if sum(weights) > 2048:
            weights[:] = [(weight + 1) // 2 for weight in weights]
        return answer == 1

    def number(self, context, size, guess):
        w, zoom, rank = size, 0, 0
        while w > 1:
            h = w // 2
            if not self.flag((*context, zoom), w - h, h):
                rank = h + self.stream.uniform(w - h)
                break
            w, zoom = h, min(zoom + 1, 7)
        return sorted(range(size), key=lambda v: (abs(v - guess), v < guess))[rank]

    def node(self, mass, late, expected, ancestors):
        """`ancestors` holds their expectations, the parent's first."""
        depth = len(ancestors)
        inner = depth < self.depth
        if inner and depth > 0 and not self.fixed_order:
            inner = self.flag(("split", late if mass < 16 else min(depth, 5) + 2))
        shares = self.forks(expected, inner, self.occurrences(inner, mass, late))
        symbols = [place - self.tips for place in shares if place >= self.tips]
        self.nodes, self.symbols = self.nodes + 1, self.symbols + len(symbols)
        assert self.nodes <= 2**22 and self.symbols <= min(2**23, self.n * (self.depth + 1))

        if inner and len(symbols) > 1:
            kind, guess = ("busy", self.m) if mass >= 4 * self.m else ("quiet", 0)
            c = self.number(("children", kind), self.m + 1, guess)
            own = Counter({place: share // 2**14 + 1 for place, share in shares.items()})
            children = [self.node(mass // c, 3 * i // c, own, [own, *ancestors]) for i in range(c)]
            return SimpleNamespace(split=True, children=children, claimed={})
        for i, ancestor in enumerate(ancestors[:4]):
            for place, share in shares.items():
                ancestor[place] += share // 2 ** (14 + 2 * i)
        bounds = bounds_of([shares[self.tips + s] + 1 for s in symbols])
        return SimpleNamespace(split=False, symbols=symbols, bounds=bounds)

    def occurrences(self, inner, mass, late):
        if inner:
            return max(mass, 64 // 2**late)
        size = (self.n.bit_length() + 1) // 2
        guess = min(next(g for g in range(17) if self.n // 4**g <= 2 * mass + 1), size - 1)
        return self.n // 4 ** self.number(("level", late if mass < 16 else 3), size, guess)

    def forks(self, expected, inner, occurrences):
        """The share of each place that is reached."""
        shares, places = {1: W}, [1]
        for p in places:
            if p < self.tips:
                passes = occurrences * shares[p] // 2**26
                q = self.part(expected[2 * p], expected[2 * p + 1], inner, passes)
                left = shares[p] * q // W
                if q > 0:
                    places.append(2 * p)
                    shares[2 * p] = left
                if q < W:
                    places.append(2 * p + 1)
                    shares[2 * p + 1] = shares[p] - left
        return shares

    def part(self, a, b, inner, passes):
        if a == 0 or b == 0:
            return W if a else 0
        g = 2**20 * a // (a + b) * 2**10
        r = min(g, W - g)
        busy = (passes // 4 * (r // 2**10) // 2**16).bit_length()
        if not self.flag(("both", inner, min(busy, 11))):
            return (
                W if self.flag(("likelier", min((r // 2**18).bit_length(), 11))) == (g > r) else 0
            )
        q = g
        if not inner:
            points = isqrt(3 * passes // 64) + 1
            h = 2**39 // points
            guess = max(i for i in range(points) if curve(i * h // 2**19) <= g)
            j = self.number(("point", min((points // 4).bit_length(), 3)), points, guess)
            q = curve((2 * j + 1) * h // 2**20)
        return min(max(q, 1), W - 1)
