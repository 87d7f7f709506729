from reference.reader import Stream


def decode(reader, shape):
    if shape.m.bit_count() == 1:
        return [reader.uint(shape.m.bit_length() - 1) for _ in range(shape.n)]
    stream = Stream(reader)
    values = [stream.uniform(shape.m) for _ in range(shape.n)]
    stream.end()
    return values
