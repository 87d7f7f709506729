from reference.codes.tree import read_model
from reference.reader import Stream
from reference.shape import Shape


def read_tree(reader, m, n):
    word = reader.gamma()
    assert word <= 65
    return read_model(reader, Shape(m, [n]), word - 1), n


def read_string(reader, symbol, n):
    stream, string = Stream(reader), []
    while len(string) < n:
        string.append(symbol(stream, string))
    stream.end()
    return iter(string)


def decode(reader, shape):
    m, n, count = shape.m, shape.n, reader.natural()
    assert m <= 256 and n <= 2**28
    complement = [reader.uint((m - 1).bit_length()) for _ in range(m if count else 0)]
    assert all(symbol < m for symbol in complement)
    sources, source, d, length, end = {}, 0, 1, 0, 0
    for _ in range(count):
        gap = reader.natural()
        source += d * (length + gap)
        length, d, shift = reader.natural() + 1, -1 if reader.uint(1) else 1, reader.natural()
        source += -(shift + 1) // 2 if shift % 2 else shift // 2
        start, end = end + gap, end + gap + length
        assert 0 <= source < start and source + d * (length - 1) >= 0 and end <= n
        sources |= {start + i: (source + d * i, d) for i in range(length)}

    trees = [read_tree(reader, m, size) for size in (n - len(sources), len(sources)) if size]
    strings, values = [read_string(reader, *tree) for tree in trees], []
    for position in range(n):
        if position in sources:
            source, d = sources[position]
            e = values[source] if d == 1 else complement[values[source]]
            values.append((e + next(strings[1])) % m)
        else:
            values.append(next(strings[0]))
    return values
