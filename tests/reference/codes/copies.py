from bisect import bisect_right
from collections import defaultdict, deque
from itertools import accumulate
from math import isqrt
from types import SimpleNamespace

from reference.reader import Stream, bounds_of
from reference.signed import read_flag, read_signed, read_value

TOKENS = [16] * 20 + [29, 29, 16, 31, 31, 16]
WIDTHS = {
    "distance": [4] * 6 + [5, 6, 6, *range(8, 28)],
    "length": [0] * 16 + [4] * 7 + [5, 6, 7, 8, 10, 12, 16, 28],
}
STARTS = {name: list(accumulate((2**w for w in ws), initial=1)) for name, ws in WIDTHS.items()}
CLASS_ENDS = {
    "distance": list(accumulate([1] * 7 + [2, 1, 1, 1, 2, 2, 2, 2])),
    "length": list(accumulate([1] * 5 + [2, 4, 5] + [1] * 5 + [2, 4])),
}


def clamp(value, low, high):
    return min(max(value, low), high)


def answer(question, context):
    v, q = context[question // 32], question % 32
    if q < 8:
        return v >> q & 1
    if q < 22:
        return v // 16 >= [*range(1, 8), *range(9, 16)][q - 8]
    if q < 30:
        return v % 16 >= [1, 2, 3, 4, 6, 10, 12, 15][q - 22]
    return v == [0, 255][q - 30]


def read_trees(reader):
    stream, counts = Stream(reader), defaultdict(lambda: [[1, 1] for _ in range(14)])

    def flag(*name):
        return read_flag(stream, counts[name][0])

    def signed(*name):
        return read_value(stream, counts[name])

    def root_weights(tokens):
        g = 0
        for token in range(tokens):
            r = clamp(g + signed("root", min(g.bit_length(), 5)), 0, 8191)
            yield 192 * r * r
            g = (g + r) // 2 if token else r

    def yes_weights(weights):
        a, b = 1, 2
        for w in weights:
            if not w:
                yield 0
                continue
            top = min(isqrt(3 * w // 256 + 4), 4095)
            z, y = min((top - 2).bit_length(), 5), 5 * a // b
            if not flag("some", z, y):
                j = 0
            elif not flag("inside", z, y):
                j = top
            elif top == 2:
                j = 1
            else:
                g = clamp((2 * top * a + b) // (2 * b), 1, top - 1)
                j = clamp(g + signed("level", z), 1, top - 1)
            yield w * (2**24 * j * j * (3 * top - 2 * j) // top**3) >> 24
            a, b = a + j, b + top

    roots = [SimpleNamespace(turns=6 if tree == 20 else 3, byte=None) for tree in range(26)]
    queue, taken = deque(roots), 0
    while queue:
        node = queue.popleft()
        if taken < 26:
            node.weights = list(root_weights(TOKENS[taken]))
        taken += 1
        assert taken <= 2**14 and node.turns >= 0
        node.children = []
        node.bounds = bounds_of([w + 1 for w in node.weights])
        if flag("cut", min((sum(node.weights) // 512).bit_length(), 11)):
            q = 1
            for _ in range(8):
                q = 2 * q + flag("question", q)
            node.question, byte = q - 256, (q - 256) // 32
            yes = list(yes_weights(node.weights))
            for weights in ([w - y for w, y in zip(node.weights, yes, strict=True)], yes):
                turns = node.turns - (byte != node.byte)
                node.children.append(SimpleNamespace(weights=weights, turns=turns, byte=byte))
            queue += node.children
    stream.end()
    return roots


def decode(reader, shape):
    assert shape.m <= 256 and shape.n <= 2**28
    shift, k = reader.natural(), reader.natural() + 1
    assert shift <= 28 and k <= 2**16
    regimes = [total % 16 for total in accumulate(read_signed(reader, k))]
    roots, stream = read_trees(reader), Stream(reader)
    out, recent, kinds = [0] * 8, list(range(1, 9)), [0, 0, 0]
    classes = {"distance": 0, "length": 0}

    def token(tree):
        a, b, c = kinds
        path = [16 * a + 4 * min(b, 3) + min(c, 3), 16 * classes["distance"] + classes["length"]]
        node = roots[tree]
        while node.children:
            node = node.children[answer(node.question, fixed + path)]
        return stream.symbol(node.bounds)

    def number(name, tree, low_tree):
        t = token(tree)
        classes[name], w = bisect_right(CLASS_ENDS[name], t), WIDTHS[name][t]
        return STARTS[name][t] + (w and 16 * stream.uniform(2 ** (w - 4)) + token(low_tree))

    while (p := len(out) - 8) < shape.n:
        expected = out[-recent[0]]
        fixed = [*out[:-5:-1], expected, 16 * regimes[min(p >> shift, k - 1)] + p % 16]
        t = token(20)
        if t < 20:
            out.append((16 * t if t < 16 else expected + 16 * (t - 18)) + token(t) & 255)
        kinds = [0 if t < 16 else 1 if t < 20 else t - 18, *kinds[:2]]
        if t < 20:
            continue
        if t == 20:
            recent.pop()
            distance = number("distance", 21, 22)
        else:
            distance = recent.pop(t - 21)
            holder = bisect_right(STARTS["distance"], distance) - 1
            classes["distance"] = bisect_right(CLASS_ENDS["distance"], holder)
        length = number("length", 23 if t == 20 else 24, 25)
        assert distance <= len(out) and p + length <= shape.n
        recent.insert(0, distance)
        for _ in range(length):
            out.append(out[-distance])
    stream.end()
    assert max(out) < shape.m
    return out[8:]
