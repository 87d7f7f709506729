"""Signed lists."""

from reference.reader import TOTAL, Stream


def read_signed(reader, count):
    stream, counts, values = Stream(reader), [[1, 1] for _ in range(14)], []
    for _ in range(count):
        b = 0
        while b < 14:
            more = stream.symbol([0, TOTAL * counts[b][0] // sum(counts[b]), TOTAL])
            counts[b][more] += 1
            if not more:
                break
            b += 1
        r = stream.uniform(2**b)
        values.append((r + 2**b) // 2 * (-1 if r % 2 else 1))
    stream.end()
    return values
