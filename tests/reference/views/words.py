SETTINGS, LAYOUT = 0, 1


def read_dictionary(spelt):
    sizes, spelt = spelt[:256], spelt[256:]
    assert len(sizes) == 256 and max(sizes) <= 128
    dictionary, word = [], b""
    for size in sizes:
        dictionary.append([])
        for _ in range(size):
            shared, end = spelt[0], spelt.index(0, 2)
            assert shared <= len(word)
            word, spelt = word[:shared] + spelt[1:end], spelt[end + 1 :]
            assert len(word) <= 15
            dictionary[-1].append(word)
    assert not spelt
    return dictionary


def join(rest, side):
    (spelt,) = side.layout
    if not len(spelt):
        return rest
    dictionary, codes, out = read_dictionary(bytes(spelt)), iter(rest), []
    for byte in codes:
        words = dictionary[byte] or [[byte]]
        number = next(codes) - 128 if len(words) > 1 else 0
        assert 0 <= number < len(words)
        out += words[number]
    return out
