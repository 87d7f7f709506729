"""What the text views share: lists of numbers, and groups. See docs/format/layout.md."""


def numbers_in(string):
    numbers, pending = [], []
    for byte in string:
        pending.append(byte % 128)
        assert len(pending) <= 9
        if byte < 128:
            numbers.append(sum(digit << 7 * i for i, digit in enumerate(pending)))
            pending = []
    assert not pending
    return numbers


def signed(number):
    return -(number + 1) // 2 if number % 2 else number // 2


def groups_in(groups_string, gaps):
    """Every group, as (width, opens, separator, ending)."""
    count, *numbers = numbers_in(groups_string)
    assert len(numbers) >= 3 * count
    forms, at = [], 0
    for f in range(count):
        tag, separator_size, ending_size = numbers[3 * f : 3 * f + 3]
        middle = at + separator_size
        forms.append((tag // 2, tag % 2, gaps[at:middle], gaps[middle : middle + ending_size]))
        at = middle + ending_size
    assert at == len(gaps)

    groups, known = [], 0
    for code in numbers[3 * count :]:
        if code == 0:
            groups.append(forms[known])
            known += 1
        elif code % 2 == 0:
            assert code // 2 <= known
            groups.append(forms[code // 2 - 1])
        else:
            assert groups[-1][0] > 0
            groups += [groups[-1]] * ((code + 1) // 2)
    return groups


def sequence_lengths(groups):
    lengths = [0]
    for width, opens, _, _ in groups:
        lengths += [0] * opens
        lengths[-1] += width
    return lengths[1:] if len(lengths) > 1 and lengths[0] == 0 else lengths


def interleave(items, groups):
    assert len(items) == sum(group[0] for group in groups)
    out, at = bytearray(), 0
    for width, _, separator, ending in groups:
        out += separator.join(items[at : at + width]) + ending
        at += width
    return bytes(out)
