from collections import defaultdict
from itertools import accumulate

from reference.reader import TOTAL, Stream


def decode(reader, shape):
    k, m = reader.gamma() - 1, shape.m
    assert k <= 64 and shape.n <= 2**31
    digits = next(d for d in range(9) if 4**d >= m)
    weights, nodes = defaultdict(lambda: [1] * m), set()
    stream, values = Stream(reader), []
    for length in shape.lengths:
        for i in range(length):
            if i < k:
                values.append(stream.uniform(m))
                continue
            context = tuple(values[len(values) - k :])
            row = weights[context]
            if (total := sum(row)) <= TOTAL:
                v = stream.symbol([0] + [below * TOTAL // total for below in accumulate(row)])
            else:
                v = stream.weighted(row)
            row[v] += 2
            values.append(v)
            nodes |= {(context, j, v // 4**j) for j in range(1, digits + 1)}
    assert len(nodes) <= 2**23
    stream.end()
    return values
