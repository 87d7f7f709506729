from bisect import bisect_left
from collections import defaultdict
from itertools import accumulate
from types import SimpleNamespace

from reference.mix_features import HASH, Features, Match
from reference.reader import TOTAL, Stream

EMPTY = (0, 0, 0)
DECAY = list(accumulate(range(3071), lambda e, _: e * 4278222805 >> 32, initial=2**32))
M = [pow(0x9E3779B1, (i + 1) ** 2, 2**32 - 5) | 1 for i in range(528)]


def squash(x):
    return 65536 - squash(-x) if x < 0 else min(2**48 // (2**32 + DECAY[min(x, 3071)]), 65535)


SQUASHED = [squash(x) for x in range(-3071, 3072)]


def stretch(q):
    return bisect_left(SQUASHED, 16 * (q >> 10) + 8) - 3071


def wrap(value):
    return (value + 2**31) % 2**32 - 2**31


def advanced(history, y):
    own = history[y] + 1
    other = [0, 1, 2, 3, 3, 4, 4, 5, 5, 5, 6, 6, 6, 6, 7][min(history[1 - y], 14)]
    while max(own, other) > [48, 28, 14, 9, 7, 6, 6][min(own, other, 6)]:
        if other > own or 1 < other < own:
            other -= 1
        else:
            own -= 1
    return (other, own, 1) if y else (own, other, 0)


def first_belief(state):
    if isinstance(state, int):
        w = 2**23 // (5 + state // 2 // 4)
        return 2**22 - w if state % 2 else w
    noes, yeses, _ = state
    t = 10 if noes and yeses else 3
    return 2**22 * (25 * yeses + t) // (25 * (noes + yeses) + 2 * t)


def read_recipe(reader):
    r, context = SimpleNamespace(contexts=[]), set()
    for _ in range(reader.uint(4)):
        afresh = reader.uint(1)
        context = set() if afresh else context
        for _ in range(reader.gamma() - afresh):
            context = context ^ {reader.uint(5)}
        r.contexts.append(context)
    r.stride, r.line_bits = reader.natural(), reader.uint(5)
    assert r.stride <= 2**20 and r.line_bits <= 22
    r.more_strands, r.period, r.selector, r.guess_class = map(reader.uint, (3, 6, 5, 5))
    r.shifts = [reader.uint(3) + 1, reader.uint(3) + 1]
    r.final, r.early, r.belief, r.calibration = map(reader.uint, (4, 4, 3, 4))
    return r


def read_decisions(reader, alphabet):
    """For each stretch of the alphabet that is a node: its number, slot and children."""
    nodes, roots, cuts = {}, [tuple(alphabet)], {}

    def read_cuts(node, above):
        assert above <= 64
        if len(node) > 1:
            cut = cuts[node] = reader.uint((len(node) - 2).bit_length()) + 1
            assert cut < len(node)
            read_cuts(node[:cut], above + 1)
            read_cuts(node[cut:], above + 1)

    read_cuts(roots[0], 0)
    while roots:
        queue = [roots.pop(0)]
        for slot in range(1, 16):
            if queue:
                node = queue.pop(0)
                nodes[node] = len(nodes), slot, (node[: cuts[node]], node[cuts[node] :])
                queue += [child for child in nodes[node][2] if len(child) > 1]
        roots += queue
    return nodes


class Predictor:
    def __init__(self, recipe, stream):
        self.recipe, self.stream, self.beliefs = recipe, stream, {}
        self.table = defaultdict(lambda: [[0] + [EMPTY] * 15 for _ in range(2)])
        self.weights = defaultdict(lambda: defaultdict(int))
        self.curves = defaultdict(lambda: [0] * 25)
        for lane in range(16):
            self.weights["always"][lane, 0] = 5 * 2**19 // (len(recipe.contexts) + 2)

    def pair(self, lane, features, node):
        h = (
            M[512 + lane] + sum(M[16 * f + lane] * features[f] for f in self.recipe.contexts[lane])
        ) % HASH
        g = ((h ^ h >> 15) * 0x2C1B3C6D + node * 0x3D4D51CB) % HASH
        key = (g ^ g >> 13) * 0x297A2D39 % HASH
        return self.table[key >> 31 - self.recipe.line_bits], (key ^ key >> 8) % 256

    def bucket(self, lane, features, node):
        line, check = self.pair(lane, features, node)
        for bucket in line:
            if bucket[0] == check:
                return bucket
        bucket = min(line, key=lambda bucket: sum(bucket[1][:2]))
        bucket[:] = [check] + [EMPTY] * 15
        return bucket

    def decide(self, states, node, features, confidence, written):
        """Decode one answer and learn from it. `states` holds the lanes that are not silent."""
        r, inputs = self.recipe, {}
        for lane, state in states.items():
            q = self.beliefs.setdefault((lane, state), first_belief(state))
            one_sided = state < 97 if lane == 15 else 0 in state[:2]
            three = stretch(q), (q - 2**21) >> 11, stretch(q) * one_sided
            inputs |= {(lane, i): value for i, value in enumerate(three)}
        v = features[r.selector]
        names = "always", ("node", node), (len(states), confidence + 15 >> 4)
        sets = [self.weights[name] for name in (*names, (v + ((v >> 8) * 0x9E3779B1 >> 16)) % 256)]
        x = wrap(sum(value * (wrap(sum(w[i] for w in sets)) >> 6) for i, value in inputs.items()))
        x = min(max(x >> 14, -3071), 3071)
        knots, (k, beyond) = self.curves[node, features[0]], divmod(x + 3071, 256)
        probability = squash(x + (knots[k] * (256 - beyond) + knots[k + 1] * beyond >> 13))
        y = self.stream.symbol([0, TOTAL - 256 * probability, TOTAL])

        error = 65536 * y - squash(x)
        if abs(error) > 256:
            error = error * (4 * r.final + 16 * r.early * 12000 // (12000 + written)) >> 8
            for weights in sets:
                for i, value in inputs.items():
                    weights[i] = wrap(weights[i] + (value * error + 2048 >> 12))
        error = (65536 * y - probability) * 8 * r.calibration
        for knot, share in ((k, 256 - beyond), (k + 1, beyond)):
            knots[knot] = min(max(knots[knot] + (error * share + 2**20 >> 21), -32768), 32767)
        rate = r.belief + (written >= 2000) + (written >= 20000)
        for key in states.items():
            self.beliefs[key] -= self.beliefs[key] - y * (2**22 - 512) >> rate
        return y


def strand(predictor, nodes, data, positions, shared):
    """Fill `positions` of `data`, and yield at the end of each turn."""
    recipe, root = predictor.recipe, next(iter(nodes))
    features = Features(recipe.stride, recipe.period, shared.pairs)
    match, expected, confidence = Match(recipe.line_bits, recipe.shifts, shared.seen), -1, 0
    for p in positions:
        node = start = "guess" if confidence >= 4 * recipe.guess_class + 4 else root
        while len(node) > 1:
            number, slot, children = nodes.get(node, (255, 1, (root, (expected,))))
            if slot == 1:
                if node != start:
                    yield True
                question = number + expected * (node == "guess")
                lanes = range(len(recipe.contexts))
                buckets = [predictor.bucket(lane, features.values, question) for lane in lanes]
            read, hint = [bucket[slot] for bucket in buckets], expected >= children[1][0]
            states = {lane: history for lane, history in enumerate(read) if history != EMPTY}
            if confidence:
                states[15] = 2 * confidence + hint
            y = predictor.decide(states, number, features.values, confidence, shared.written)
            for bucket, history in zip(buckets, read, strict=True):
                bucket[slot] = advanced(history, y)
            node, confidence = children[y], confidence * (y == hint)
        data[p] = node[0]
        shared.written += 1
        match.take(data, p + 1)
        features.take(data, p + 1)
        expected, confidence = match.expectation(data)
        features.values[12] = expected + 1
        yield True


def decode(reader, shape):
    n = shape.n
    assert shape.m <= 256 and n <= 2**30
    if shape.m == 1:
        return [0] * n
    alphabet = shape.alphabet or list(range(shape.m))
    recipe = read_recipe(reader)
    nodes, data = read_decisions(reader, alphabet), [0] * (n + 1)
    predictor, count = Predictor(recipe, Stream(reader)), recipe.more_strands + 1
    shared = SimpleNamespace(pairs=defaultdict(int), seen=defaultdict(int), written=0)
    spans = [range(s * n // count, (s + 1) * n // count) for s in range(count)]
    strands = [strand(predictor, nodes, data, span, shared) for span in spans]
    while strands:
        strands = [turns for turns in strands if next(turns, False)]
    predictor.stream.end()
    return [alphabet.index(byte) for byte in data[:n]]
