from bisect import bisect_right
from copy import copy
from itertools import accumulate, product
from math import factorial, isqrt

from reference.reader import TOTAL, Stream
from reference.signed import read_signed

RANK_EXTRA = [0] * 13 + [1] * 4 + [2] * 5 + [3] * 3 + [4, 4, 5, 5, 5, 6]
LENGTH_EXTRA = [0] * 8 + [1] * 4 + [2, 2, 3, 3, 3, 4, 5, 5, 6, 6, 8, 9, 10, 11, 12, 14, 16, 20, 28]
RANK_BASE = [255, *accumulate((2**bits for bits in RANK_EXTRA[1:]), initial=1)]
LENGTH_BASE = list(accumulate((2**bits for bits in LENGTH_EXTRA), initial=1))


def rank_class(token):
    return bisect_right([2, 3, 4, 6, 9, 13, 19], token) if token else 7


def length_class(token):
    return bisect_right([1, 2, 3, 4, 6, 8, 14], token)


def clamp(value, low, high):
    return min(max(value, low), high)


def lg(value):
    value = min(value, 256)
    return 1024 * (value.bit_length() - 2) + (2048 * value >> value.bit_length())


def hazard(x):
    return 2**52 // (2**32 + isqrt(isqrt(isqrt(isqrt(2 ** (512 - x))))))


def read_scores(reader):
    bits = [reader.gamma() - 1 for _ in range(4)]
    assert max(bits) <= 5
    used = [i for i in range(4) if bits[i]]
    averages = [(reader.uint(2), reader.uint(3)) if used else (0, 0) for _ in range(8)]
    scales = [reader.uint(4) for _ in used]
    numbers = read_signed(reader, 17 * len(used))
    scores = [(0, 0, [0] * 16)] * 4
    for place, i in enumerate(used):
        offset, *weights = numbers[17 * place : 17 * place + 17]
        scores[i] = bits[i], offset, [weight * 2 ** scales[place] for weight in weights]
        assert max(map(abs, scores[i][2])) <= 2**13
    return averages, scores


def read_boxes(reader, scores):
    leaves, cuts = [], []

    def visit(box):
        ways = [(axis, at) for axis in range(3) for at in range(1, len(box[axis]))]
        if ways and len(cuts) < 255 and reader.uint(1):
            axis, at = ways[reader.uint((len(ways) - 1).bit_length())]
            cuts.append(at)
            for half in (box[axis][:at], box[axis][at:]):
                visit([*box[:axis], half, *box[axis + 1 :]])
        else:
            leaves.append(box)

    visit([range(2 ** scores[0][0]), range(2 ** scores[1][0]), range(8)])
    return leaves


def read_tables(reader, boxes):
    """The bounds of the tokens in each cell."""
    t = reader.uint(5) + 1
    count = reader.natural()
    assert t <= 31 and count <= t * len(boxes)
    corrections = read_signed(reader, count)
    size, odds, by_cell = 0, [-24] * t, {}
    for box in boxes:
        size = clamp(size + corrections.pop(0), 0, 28)
        left, drift, bounds = TOTAL - t, 0, [0]
        for j in range(t - 1):
            x = clamp(odds[j] + drift, -256, 256)
            if left * 2**size >= TOTAL:
                f = (left * 2**size >> 20) * max(hazard(x) * (2**20 - hazard(x)) >> 32, 4)
                step = next((s for s in range(1, 24) if s * s * f >= 6400 * 4096), 24)
                x = clamp(x + step * corrections.pop(0), -256, 256)
            drift, odds[j] = (x - odds[j] + 1) >> 1 if j else 0, x
            share = left * hazard(x) >> 20
            bounds.append(bounds[-1] + share + 1)
            left -= share
        by_cell |= dict.fromkeys(product(*box), (*bounds, TOTAL))
    assert not corrections
    return by_cell


def levels(scores, properties):
    return [
        clamp((sum(map(int.__mul__, weights, properties)) >> 16) + offset, 0, 2**bits - 1)
        for bits, offset, weights in scores
    ]


def read_queue(reader, m):
    index = reader.uint((factorial(m) - 1).bit_length())
    assert index < factorial(m)
    unplaced, queue = list(range(m)), []
    while unplaced:
        place, index = divmod(index, factorial(len(unplaced) - 1))
        queue.append(unplaced.pop(place))
    return queue + [0] * (256 - m)


def stretch(reader):
    """A reader for a stretch whose length comes first, and where that stretch ends."""
    length = reader.natural()
    inner = copy(reader)
    reader.uint(length)
    return inner, reader.position


def move(values, averages, rank_token, length_token):
    signals = [
        lg(RANK_BASE[rank_token]) - 3072,
        lg(LENGTH_BASE[length_token]) - 512,
        4096 * (rank_token == 1),
        -4096 * (length_token == 0),
    ]
    for i, (signal, rate) in enumerate(averages):
        values[i] += (signals[signal] >> rate) - (values[i] >> rate)


def read_column(reader, shape, averages, scores, rank_bounds, length_bounds):
    queue = read_queue(reader, shape.m)
    (extras, extras_end), (rank_reader, ranks_end) = stretch(reader), stretch(reader)
    ranks, lengths = Stream(rank_reader), Stream(reader)
    recent, own, column, length_token = [0] * 8, [[0] * 8 for _ in range(256)], [], 0
    move(recent, averages, 1, 0)
    while len(column) < shape.n:
        symbol = queue.pop(0)
        a, b, c, d = levels(scores, recent + own[symbol])
        rank_token = ranks.symbol(rank_bounds[a, b, length_class(length_token)])
        length_token = lengths.symbol(length_bounds[c, d, rank_class(rank_token)])
        queue.insert(RANK_BASE[rank_token] + extras.uint(RANK_EXTRA[rank_token]), symbol)
        column += [symbol] * (LENGTH_BASE[length_token] + extras.uint(LENGTH_EXTRA[length_token]))
        for values in (recent, own[symbol]):
            move(values, averages, rank_token, length_token)
    ranks.end()
    lengths.end()
    assert (len(column), extras.position, rank_reader.position) == (shape.n, extras_end, ranks_end)
    return column


def decode(reader, shape):
    n = shape.n
    assert shape.m <= 256 and n <= 2**28
    averages, scores = read_scores(reader)
    rank_bounds = read_tables(reader, read_boxes(reader, scores[:2]))
    length_bounds = read_tables(reader, read_boxes(reader, scores[2:]))
    lane = reader.uint(n.bit_length()) if reader.uint(1) else n
    assert lane <= n <= 1024 * lane
    lanes = [reader.uint((n - 1).bit_length()) for _ in range(0, n, lane)]
    assert max(lanes) < n
    column = read_column(reader, shape, averages, scores, rank_bounds, length_bounds)

    row = {p: r for r, p in enumerate(sorted(range(n), key=column.__getitem__))}
    values = [None] * n
    for start, following in zip(range(0, n, lane), [*lanes[1:], -1], strict=True):
        p = following + (following < lanes[0])
        for i in reversed(range(start, min(start + lane, n))):
            values[i] = column[p]
            p = row[p] + (row[p] < lanes[0])
    return values
