def decode(reader, shape):
    shortest = reader.gamma() - 1
    if shortest == 0:
        only = reader.uint((shape.m - 1).bit_length())
        assert only < shape.m
        return [only] * shape.n
    width = reader.gamma()
    assert width <= 6
    steps = [reader.uint(width) for _ in range(shape.m)]

    symbol_of, start = {}, 0
    for length, symbol in sorted((shortest + v - 1, s) for s, v in enumerate(steps) if v):
        assert length <= 56
        symbol_of[length, start >> 56 - length] = symbol
        start += 1 << 56 - length
    assert start == 1 << 56

    values = []
    for _ in range(shape.n):
        length = word = 0
        while (length, word) not in symbol_of:
            length, word = length + 1, 2 * word + reader.uint(1)
        values.append(symbol_of[length, word])
    return values
