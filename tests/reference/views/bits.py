from reference.shape import Shape

SETTINGS, LAYOUT, SENDS_ALPHABET = 0, 0, False


def shape(n, aside):
    assert n % 8 == 0
    return Shape(2, [n])


def join(values, aside):
    return [int("".join(map(str, values[i : i + 8])), 2) for i in range(0, len(values), 8)]
