from reference.layout import groups_in, interleave, numbers_in, sequence_lengths
from reference.shape import Shape

SETTINGS, LAYOUT, SENDS_ALPHABET = 0, 4, True


def flags_in(string, count):
    """Whether each of `count` letters lies in a run."""
    runs = numbers_in(string)
    flags = [i % 2 == 1 for i, length in enumerate(runs) for _ in range(length)]
    assert len(runs) % 2 == 0 and len(flags) <= count
    return flags + [False] * (count - len(flags))


def shape(n, aside):
    letters = sequence_lengths(groups_in(*aside.layout[:2]))
    unknown = iter(flags_in(aside.layout[3], sum(letters)))
    lengths = [sum(not next(unknown) for _ in range(count)) for count in letters]
    assert sum(lengths) == n
    return Shape(len(aside.alphabet), lengths)


def join(values, aside):
    groups = groups_in(*aside.layout[:2])
    count, known = sum(sequence_lengths(groups)), iter(values)
    letters = []
    for lower, unknown in zip(*(flags_in(s, count) for s in aside.layout[2:]), strict=True):
        letter = ord("N") if unknown else aside.alphabet[next(known)]
        letters.append(bytes([letter ^ 32 * lower]))
    return interleave(letters, groups)
