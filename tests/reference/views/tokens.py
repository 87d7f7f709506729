from reference.layout import groups_in, interleave, numbers_in, sequence_lengths
from reference.shape import Shape

SETTINGS, LAYOUT, SENDS_ALPHABET = 1, 3, False


def labels_in(string):
    lengths, text = string.split(b"\0", 1)
    labels = []
    for length in numbers_in(lengths):
        assert length <= len(text)
        labels.append(text[:length])
        text = text[length:]
    assert not text and len(labels) <= 65536
    return labels


def shape(n, aside):
    lengths = sequence_lengths(groups_in(*aside.layout[:2]))
    m = len(labels_in(aside.layout[2]))
    assert aside.settings[0] < 28 and sum(lengths) == n and min(n, 1) <= m <= n
    return Shape(m, lengths)


def join(values, aside):
    labels = labels_in(aside.layout[2])
    return interleave([labels[v] for v in values], groups_in(*aside.layout[:2]))
