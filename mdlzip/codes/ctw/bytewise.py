"""Context-tree weighting for larger alphabets: a tree of whole-symbol contexts for each decision.

It departs from the textbook in ways that the header's constants set. The estimator adds less than
½ to each count, counts are halved at a limit, and each node's weight is clamped, so that it can
change its mind. Nodes live in a hash table, where a new one replaces a little-used one.
"""

from typing import NamedTuple

import numpy as np

from mdlzip.arrays import MIXER, Integers, i64, u64
from mdlzip.budget import Budget
from mdlzip.codes.ctw.task import Task
from mdlzip.coding import range_coder as rc
from mdlzip.kernels import kernel, step


class Constants(NamedTuple):
    table_bits: int  # The table has 2^table_bits pairs of nodes.
    boldness: int  # The estimator adds 1 / boldness to each count,
    pure_boldness: int  # or 1 / pure_boldness while one of them is 0.
    count_bits: int  # Both counts are halved when one reaches 2^count_bits.
    floor_bits: int  # A weight stays between 2^−floor_bits
    ceiling_bits: int  # and 1 − 2^−ceiling_bits.
    first_weight: int  # In sixteenths.


LARGEST = Constants(23, 1024, 1024, 12, 24, 24, 15)  # The least of each is 1.

# A node is one word: from the top, a check, the weight, the count of noes and that of yeses.
_CHECK, _WEIGHT, _NOES = 48, 24, 12
_COUNT_MASK = (1 << _NOES) - 1

# The columns of `path`, whose rows are the depths.
_PAIR, _TAG, _SLOT, _NODE, _OWN, _MIXED = range(6)

_NODE_WORK = 25  # For each node on a decision's path: two divisions, and a fetch that overlaps.


def run(task: Task, constants: Constants, after: Integers, budget: Budget) -> rc.Coder:
    budget.spend_on_tables(16 << constants.table_bits)
    # One decision for each symbol is paid in advance, and the rest once they have been counted.
    paid = (task.depth + 1) * len(task.values)
    budget.spend(_NODE_WORK * paid)
    table, path = (
        np.zeros(2 << constants.table_bits, np.int64),
        np.zeros((task.depth + 1, 6), np.int64),
    )
    coder, visits = _run(task, constants, after, table, path, paid + budget.affords(_NODE_WORK))
    budget.spend(_NODE_WORK * max(visits - paid, 0))
    return coder


@step
def _hash_contexts(values: Integers, i: int, leaf: int, path: Integers) -> None:
    mixed = u64(0)
    for depth in range(leaf + 1):
        symbol = u64(values[u64(i - depth)]) if depth else u64(0)
        mixed = np.multiply(np.add(mixed, symbol + u64(1)), MIXER)
        mixed ^= mixed >> u64(32)
        path[depth, _PAIR], path[depth, _TAG] = mixed >> u64(32), mixed & u64(0x7FFF) | u64(1)


@step
def _counts(node: int) -> tuple[int, int]:
    return node >> _NOES & _COUNT_MASK, node & _COUNT_MASK


@step
def _visits(node: int) -> int:
    noes, yeses = _counts(node)
    return noes + yeses


@step
def _weight(node: int) -> int:
    return node >> _WEIGHT & rc.TOTAL - 1


@step
def _fetch(table: Integers, decision: int, leaf: int, constants: Constants, path: Integers) -> None:
    # All addresses are known and no branch depends on a load, so the cache misses overlap.
    for depth in range(leaf + 1):
        slot, tag = 2 * (path[depth, _PAIR] + decision) & len(table) - 1, path[depth, _TAG]
        first, second = table[u64(slot)], table[u64(slot + 1)]
        in_first, in_second = first >> _CHECK == tag, second >> _CHECK == tag
        use_second = (not in_first) & (in_second | (_visits(second) < _visits(first)))
        fresh = tag << _CHECK | constants.first_weight << _WEIGHT + rc.PRECISION - 4
        path[depth, _SLOT] = slot + i64(use_second)
        path[depth, _NODE] = first if in_first else second if in_second else fresh


@step
def _estimate(node: int, constants: Constants) -> int:
    """The probability of a no, in the coder's units."""
    noes, yeses = _counts(node)
    boldness = constants.boldness if noes * yeses else constants.pure_boldness
    return i64(u64(noes * boldness + 1 << rc.PRECISION) // u64((noes + yeses) * boldness + 2))


@step
def _weigh(leaf: int, constants: Constants, path: Integers) -> int:
    mixed = path[leaf, _OWN] = path[leaf, _MIXED] = _estimate(path[leaf, _NODE], constants)
    for depth in range(leaf - 1, -1, -1):
        node = path[depth, _NODE]
        own = _estimate(node, constants)
        mixed += _weight(node) * (own - mixed) >> rc.PRECISION
        path[depth, _OWN], path[depth, _MIXED] = own, mixed
    return mixed


@step
def _learn(table: Integers, leaf: int, constants: Constants, path: Integers, yes: int) -> None:
    floor, ceiling = (
        rc.TOTAL >> constants.floor_bits,
        rc.TOTAL - (rc.TOTAL >> constants.ceiling_bits),
    )
    for depth in range(leaf + 1):
        node, own, mixed = path[depth, _NODE], path[depth, _OWN], path[depth, _MIXED]
        if yes:
            own, mixed = rc.TOTAL - own, rc.TOTAL - mixed
        weight = min(max(i64(u64(_weight(node) * own) // u64(mixed)), floor), ceiling)
        noes, yeses = _counts(node)
        noes, yeses = noes + 1 - i64(yes), yeses + i64(yes)
        if (noes | yeses) >> constants.count_bits:
            noes, yeses = (noes + 1) >> 1, (yeses + 1) >> 1
        learnt = weight << _WEIGHT | noes << _NOES | yeses
        table[u64(path[depth, _SLOT])] = path[depth, _TAG] << _CHECK | learnt


@kernel
def _run(
    task: Task,
    constants: Constants,
    after: Integers,
    table: Integers,
    path: Integers,
    most_visits: int,
) -> tuple[rc.Coder, int]:
    """Also gives the number of nodes visited, and stops once that is above `most_visits`."""
    values, ends, depth, skipped, words, decoding = task
    coder = rc.start_decoder(words) if decoding else rc.start_encoder()
    start = visits = 0
    for end in ends:
        for i in range(start + skipped, end):
            leaf, decision = min(depth, i - start), i64(after[0, 0])
            _hash_contexts(values, i, leaf, path)
            while decision > 0:
                _fetch(table, decision, leaf, constants, path)
                no_frequency = _weigh(leaf, constants, path)
                coder, yes = rc.code_bit(
                    coder, words, no_frequency, values[i] >= decision, decoding
                )
                _learn(table, leaf, constants, path, yes)
                decision = i64(after[decision, i64(yes)])
                visits += leaf + 1
            values[i] = ~decision
            if rc.exhausted(coder, words) or visits > most_visits:
                return coder, visits
        start = end
    return coder, visits
