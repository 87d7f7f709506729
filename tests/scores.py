"""How well found changes agree with those that people marked: van den Burg and Williams, 2020."""

from itertools import pairwise
from statistics import mean

MARGIN = 5


def matches(marked, found):
    """How many marks have a found change of their own within the margin."""
    unused, count = set(found), 0
    for mark in sorted(marked):
        if near := [at for at in unused if abs(at - mark) <= MARGIN]:
            unused.remove(min(near, key=lambda at: (abs(at - mark), at)))
            count += 1
    return count


def f1(annotations, found):
    marks, found = [{0, *marked} for marked in annotations], {0, *found}
    precision = matches(set().union(*marks), found) / len(found)
    recall = mean(matches(marked, found) / len(marked) for marked in marks)
    return 2 * precision * recall / (precision + recall)


def covering(annotations, found, n):
    def segments(changes):
        return [set(range(*span)) for span in pairwise([0, *changes, n])]

    ours = segments(found)
    return mean(
        sum(len(a) * max(len(a & b) / len(a | b) for b in ours) for a in segments(marked)) / n
        for marked in annotations
    )
