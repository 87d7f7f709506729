from reference.shape import Shape

SETTINGS, LAYOUT, SENDS_ALPHABET = 0, 0, True


def shape(n, aside):
    return Shape(len(aside.alphabet), [n])


def join(values, aside):
    return [aside.alphabet[v] for v in values]
