"""Signed lists."""

from reference.reader import TOTAL, Stream


def read_flag(stream, counts):
    more = stream.symbol([0, TOTAL * counts[0] // sum(counts), TOTAL])
    counts[more] += 1
    return more


def read_value(stream, counts):
    b = 0
    while b < 14 and read_flag(stream, counts[b]):
        b += 1
    r = stream.uniform(2**b)
    return (r + 2**b) // 2 * (-1 if r % 2 else 1)


def read_signed(reader, count):
    stream, counts = Stream(reader), [[1, 1] for _ in range(14)]
    values = [read_value(stream, counts) for _ in range(count)]
    stream.end()
    return values
