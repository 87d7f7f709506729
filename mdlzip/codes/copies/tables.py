"""Part one: the trees, with about how often each token occurs at each node.

A root sends the square roots of its counts. A cut sends the share of each token that goes to its
"yes" side, in about √count steps: the precision at which rounding loses what a finer step would
cost. A token that a node lacks costs nothing below it.
"""

from dataclasses import dataclass
from math import log2, sqrt
from typing import Self

import numpy as np

from mdlzip.arrays import Floats, Integers, i64
from mdlzip.codes.copies.steps import ROW, TOKENS, TREES
from mdlzip.codes.copies.trees import ASKS, LEAF, MAX_NODES, QUESTIONS, Forest, cut, may_ask
from mdlzip.coding import range_coder as rc
from mdlzip.coding.answers import SIGNED_PLACES, Answers, code_flag, code_signed, start_coder
from mdlzip.coding.bits import BitReader, BitWriter
from mdlzip.errors import DamagedError
from mdlzip.kernels import kernel, step
from mdlzip.kernels.vectors import aligned_zeros, load, total

PRICE_OF_BIT = 32
_UNIT = 64  # The weight of a token that occurs once.
_PRIOR = 60 * _UNIT
_MAX_ROOT = (1 << 13) - 1  # A root's weights then sum to less than 2^39.
_LEVEL_DIGITS = 12  # A level's cube then has room for 24 more bits.
_SIZES, _LEANS = 6, 5

# Where each kind of flag is counted. A question's eight digits come first.
_IS_CUT = QUESTIONS
_ENDS = _IS_CUT + 2 * _SIZES
_OFFSETS = _ENDS + 2 * _SIZES * _LEANS
_ROOTS = _OFFSETS + _SIZES * SIGNED_PLACES
_PLACES = _ROOTS + _SIZES * SIGNED_PLACES

_NODE_WORK = 3000
_POWERS = 1 << np.arange(16)
_NO_COUNTS = np.empty(0, np.int64)
_OFFSET_BITS = 2.5  # About what each doubling of a level's distance from its guess costs.


@dataclass(frozen=True, eq=False)
class Tables:
    forest: Forest  # In the order sent: level by level.
    trees: Integers  # The tree of each node.
    weights: Integers  # A row for each node, flat.
    written: BitWriter

    @classmethod
    def fit(cls, grown: Forest, counts: Integers) -> Self:
        """`counts` has a row for each node of `grown`, filled in for the leaves."""
        nodes, written = len(counts) // ROW, BitWriter()
        forest, trees, weights = _room(nodes)
        words = rc.room_for(counts.size * 4 * SIGNED_PLACES)
        source = grown, counts, np.empty(nodes, np.int64)
        coder, _ = _code(Answers.of(words, _PLACES, False), source, forest, trees, weights)
        rc.finish_encoder(coder, words, written)
        return cls(forest, trees, weights, written)

    @classmethod
    def read(cls, source: BitReader) -> Self:
        start, words = source.position, source.words()
        forest, trees, weights = _room(MAX_NODES)
        nothing = forest, _NO_COUNTS, _NO_COUNTS
        coder, nodes = _code(Answers.of(words, _PLACES, True), nothing, forest, trees, weights)
        if nodes < 0:
            raise DamagedError("a tree of contexts is too large or too deep")
        source.budget.spend(_NODE_WORK * nodes)
        rc.finish_decoder(coder, words, source)
        written = BitWriter()
        written.bits += source.bits[start : source.position]
        return cls(forest, trees[:nodes], weights[: nodes * ROW], written)

    def cumulative(self) -> Integers:
        """The leaves' intervals. Every token has one."""
        cumulative = aligned_zeros(len(self.weights), np.int32)
        _accumulate(self.forest.question, self.trees, self.weights, cumulative)
        return cumulative

    def prices(self) -> Integers:
        """What the parse pays for a token, if each node had some more tokens like its parent's.

        Without them, no parse would ever try what the one before it had not used.
        """
        prices = aligned_zeros(len(self.weights), np.int32)
        shares = np.repeat(1 / TOKENS[self.trees], ROW)
        _price(self.forest, self.weights, shares, prices)
        return prices


def _room(nodes: int) -> tuple[Forest, Integers, Integers]:
    return Forest.roots(), np.empty(nodes, np.uint8), np.empty(nodes * ROW, np.int64)


@kernel
def _code(
    answers: Answers,
    source: tuple[Forest, Integers, Integers],
    forest: Forest,
    trees: Integers,
    weights: Integers,
) -> tuple[rc.Coder, int]:
    """Write or read, and build the tables. Gives the number of nodes, or −1 for damage.

    `source` is what is written: a forest, its counts, and room to note which node is which.
    """
    grown, counts, grown_as = source
    coder = start_coder(answers)
    for node in range(len(grown_as) - 1, -1, -1):
        for token in range(ROW * i64(grown.question[node] != LEAF)):
            at = i64(grown.child[node]) * ROW + token
            counts[node * ROW + token] = counts[at] + counts[at + ROW]
    node, nodes = i64(0), i64(TREES)
    while node < nodes:
        if node < TREES:
            trees[node] = node
            coder = _code_root(coder, answers, node, counts, weights)
        question = low = i64(0)
        if not answers.decoding:
            own = node if node < TREES else grown_as[node]
            question, low = i64(grown.question[own]), i64(grown.child[own])
        coder, question = _code_question(coder, answers, question, weights, node * ROW)
        if question != LEAF:
            if nodes + 2 > len(trees) or not may_ask(forest, node, question // ASKS):
                return coder, -1
            if not answers.decoding:
                grown_as[nodes], grown_as[nodes + 1] = low, low + 1
            trees[nodes] = trees[nodes + 1] = trees[node]
            rows = node * ROW, nodes * ROW, low * ROW
            coder = _code_shares(coder, answers, rows, counts, weights)
            nodes = cut(forest, node, question, nodes)
        node += 1
    return coder, nodes


@step
def _code_question(
    coder: rc.Coder, answers: Answers, question: int, weights: Integers, row: int
) -> tuple[rc.Coder, int]:
    weight = total(load(weights, row, ROW))
    place = _IS_CUT + min(_digits(weight // (8 * _UNIT)), 2 * _SIZES - 1)
    coder, place = code_flag(coder, answers, place, question != LEAF)
    if not place:
        return coder, LEAF
    for digit in range(7, -1, -1):
        coder, bit = code_flag(coder, answers, place, question >> digit & 1 == 1)
        place = 2 * place + bit
    return coder, place - QUESTIONS


@step
def _digits(value: int) -> int:
    """The number of binary digits, up to 16."""
    return total(load(_POWERS, 0, 16) <= value)


@step
def _code_root(
    coder: rc.Coder, answers: Answers, tree: int, counts: Integers, weights: Integers
) -> rc.Coder:
    root = guess = i64(0)
    for token in range(ROW):
        if token < TOKENS[tree]:
            if not answers.decoding:
                count = counts[tree * ROW + token]
                root = min(max(i64(sqrt(count / 3) + 0.5), i64(count > 0)), _MAX_ROOT)
            place = _ROOTS + min(_digits(guess), _SIZES - 1) * SIGNED_PLACES
            coder, change = code_signed(coder, answers, place, root - guess)
            root = min(max(guess + change, 0), _MAX_ROOT)
            guess = (guess + root) // 2 if token else root
        weights[tree * ROW + token] = 3 * _UNIT * root * root if token < TOKENS[tree] else 0
    return coder


@step
def _code_shares(
    coder: rc.Coder,
    answers: Answers,
    rows: tuple[int, int, int],
    counts: Integers,
    weights: Integers,
) -> rc.Coder:
    """`rows` are those of the node's weights, of its children's, and of their counts."""
    parent, children, counted = rows
    taken, offered = i64(1), i64(2)  # The levels so far, and their greatest values.
    for token in range(ROW):
        weight, yes = weights[parent + token], i64(0)
        if weight:
            top = _levels(weight)
            guess, level = (
                min(max((2 * top * taken + offered) // (2 * offered), 1), top - 1),
                i64(0),
            )
            if not answers.decoding:
                level = _level(counts[counted + token], counts[counted + ROW + token], top, guess)
            size = min(_digits(top - 2), _SIZES - 1)
            place = _ENDS + 2 * (size * _LEANS + _LEANS * taken // offered)
            coder, some = code_flag(coder, answers, place, level > 0)
            inside = i64(0)
            if some:
                coder, inside = code_flag(coder, answers, place + 1, level < top)
            offset = i64(0)
            if inside and top > 2:
                place = _OFFSETS + size * SIGNED_PLACES
                coder, offset = code_signed(coder, answers, place, level - guess)
            level = min(max(guess + offset, 1), top - 1) if inside else some * top
            taken, offered = taken + level, offered + top
            yes = weight * _share(level, top) >> 24
        weights[children + token], weights[children + ROW + token] = weight - yes, yes
    return coder


@step
def _levels(weight: int) -> int:
    """About 0.87 √count, and at least 2."""
    square, root = 3 * weight // (4 * _UNIT) + 4, i64(0)
    for digit in range(_LEVEL_DIGITS - 1, -1, -1):
        trial = root + (1 << digit)
        root += i64(trial * trial <= square) << digit
    return root


@step
def _share(level: int, top: int) -> int:
    """Out of 2^24. The curve 3t² − 2t³ is near sin², on which all steps are equally telling."""
    return (level * level * (3 * top - 2 * level) << 24) // (top * top * top)


@step
def _level(no: int, yes: int, top: int, guess: int) -> int:
    """The level that makes itself and the data shortest."""
    if no == 0 or yes == 0:
        return top if yes > no else 0
    low, high = 1, top - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (
            (middle + 1, high) if _share(middle, top) * (no + yes) < yes << 24 else (low, middle)
        )
    best, best_bits = guess, 1e30
    for level in range(max(low - 2, 1), min(low + 2, top)):
        share = min(max(_share(level, top), 1), (1 << 24) - 1) / (1 << 24)
        bits = (
            _OFFSET_BITS * log2(1 + abs(level - guess)) - yes * log2(share) - no * log2(1 - share)
        )
        if bits < best_bits:
            best, best_bits = level, bits
    return best


@kernel
def _accumulate(
    question: Integers, trees: Integers, weights: Integers, cumulative: Integers
) -> None:
    for node in range(len(trees)):
        if question[node] != LEAF:
            continue
        row, tokens = node * ROW, TOKENS[trees[node]]
        whole, below = tokens, 0
        for token in range(tokens):
            whole += weights[row + token]
        for token in range(ROW):
            start = below * (rc.TOTAL - tokens) // whole + token if token < tokens else rc.TOTAL
            cumulative[row + token] = start
            below += weights[row + token] + 1


@kernel
def _price(forest: Forest, weights: Integers, shares: Floats, prices: Integers) -> None:
    for node in range(len(weights) // ROW):
        row, whole = node * ROW, _PRIOR
        for at in range(row, row + ROW):
            whole += weights[at]
        for token in range(ROW):
            share = (weights[row + token] + _PRIOR * shares[row + token]) / whole
            if forest.question[node] == LEAF:
                prices[row + token] = i64(0.5 - PRICE_OF_BIT * log2(max(share, 1e-6)))
            else:
                at = i64(forest.child[node]) * ROW + token
                shares[at] = shares[at + ROW] = share
