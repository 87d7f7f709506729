"""Every threshold of the search, with its reason. A margin is a share of a message's length."""

from collections.abc import Sequence
from math import log2
from typing import NamedTuple

from mdlzip.coding.symbols import Shape
from mdlzip.registry import Sample

# A gain below this is not worth a second pass over a block.
NEGLIGIBLE = 0.003

# Screening pays only if its sample is at most this share of the whole.
_LARGEST_SHARE = 1 / 4


class Round(NamedTuple):
    """A candidate goes on if it is within `margin` of the best on a sample of this size."""

    size: int
    pieces: int
    margin: float


# --- Codes

# A longer input spreads the cost of part one, so a code that trails on a short sample may yet win.
_WIDE_MARGIN, _NARROW_MARGIN = 0.06, 0.015
# Up to this many symbols, deep contexts take far longer to pay, and both margins are four times as
# wide. A chain may then well beat a code that sees distant context.
SMALL_ALPHABET = 16
# If the first round saves this much against the null theory, the block is plainly not noise.
PLAIN_GAIN = _WIDE_MARGIN
# Up to this many bytes, a chain gains little over the rough model. So none is tried if both that
# and the memoryless model trail the best by these margins.
SHORT_SYMBOLS, ROUGH_MARGIN, MEMORYLESS_MARGIN = 1 << 15, 0.03, 0.1


def code_rounds(shape: Shape, two_part: bool) -> list[Round]:
    """The last has many short pieces, so that no compressible stretch is overlooked."""
    lenience = 4 if two_part and shape.m <= SMALL_ALPHABET else 1
    first = Round(1 << 14, 4, lenience * _WIDE_MARGIN)
    if not two_part:  # These are slow and have no part one, so a short sample judges them well.
        first = Round(min(max(shape.n // 64, 1 << 12), first.size), 4, _NARROW_MARGIN)
    second = Round(1 << 17, 256, lenience * _NARROW_MARGIN)
    rounds = [first] * (first.size <= _LARGEST_SHARE * shape.n)
    return rounds + [second] * (6 * second.size <= shape.n)


def duel_samples(n: int) -> list[int]:
    """A slow code that finds repeats goes on only if it beats the judge on samples of these sizes.

    The judge gains more from length than it does, so what trails on a sample trails on the whole.
    """
    sizes = (1 << 15, min(n // 16, 1 << 18)) if n >= 1 << 21 else (1 << 15,)
    return [size for size in sizes if size <= _LARGEST_SHARE * n]


def finder_lead(judged_bits: float, size: int) -> float:
    """With this lead on a sample, such a code stays ahead, and the judge is not priced.

    It is at least a tenth of a bit a symbol, or the sample may have met nothing but padding.
    """
    return max(0.12 * judged_bits, size / 10)


def telling_length(m: int) -> int:
    """The shortest stretch of symbols that does not recur by chance.

    Six bytes of noise never do. A small alphabet is doubted even when it is skewed, and needs more.
    """
    return 64 if m <= SMALL_ALPHABET else 8


# --- Views

# A view that sets nothing aside must first come within this margin of plain bytes, with the quick
# codes on a sample. Those pay more than the others for a model.
QUICK_MARGIN = 0.1
_VIEW_START_BYTES = 1 << 15  # Enough to earn back what a view sets aside.
# A lead of this much on a start, which the whole block bears out, is decisive.
CLEAR_LEAD = 0.03


def view_glance(size_bytes: int) -> int:
    return max(size_bytes // 256, 1 << 12)


def view_start(size_bytes: int) -> int:
    """A view is priced in full only if it beats plain bytes on a start of this size, if any."""
    return _VIEW_START_BYTES * (_LARGEST_SHARE * size_bytes > _VIEW_START_BYTES)


# --- Filters

# Filters that a sample can judge may follow one another so far. The third place is for one that
# only the whole block can judge.
SAMPLED_FILTERS = 2
# Above this size, a filter that no sample can judge is trusted, and the bytes without it are not
# priced. Below it, pricing both is quick, and the filter's own estimate is rough. The same
# goes for a specialist code that has won.
TRUSTED_BYTES = 1 << 20
# If such a filter leaves under this share, a sample of its input says little of its output.
REMNANT_SHARE = 1 / 4
# From this size, the sample is large enough to rank the filters alone, with no runner-up.
_RUNNER_UP_BYTES = 1 << 22
_FILTER_MARGIN = 0.03
# So many settings of a filter go on from their rough prices, each within so many bits a byte of the
# best. Others must cost less than that margin. It is no share, since the lower a price is, the
# more it owes to distant context.
ROUGHLY_BEST, ROUGH_BITS = 3, 0.45
# Of a flattered filter's lead on a sample, this much may vanish each time that the size doubles.
_FLATTERY = 0.025
TRIFLING_SHARE = 0.01  # What a filter sets aside meets the slow codes only if it is more.
SLACK_BITS = 128  # On a tiny input, the framing alone can decide.


def filter_sample_bytes(size_bytes: int) -> int:
    return min(max(size_bytes // 16, 1 << 16), 1 << 20)


def filters_priced(size_bytes: int) -> int:
    return 2 if size_bytes < _RUNNER_UP_BYTES else 1


def filter_margin(leader: Sample, scale: float) -> float:
    """How far a rival may trail the leader, on a sample that is 1/`scale` of the block."""
    if scale == 1:
        return NEGLIGIBLE
    return _FILTER_MARGIN + _FLATTERY * log2(scale) * (leader is Sample.FLATTERS)


# --- One piece against many

# Parts have little in common if under this share of their stretches of this length recur in
# another. The whole then gains at most about as much.
COMMON_LENGTH, COMMON_SHARE = 12, 0.01

# Once columns have a price, a glance of this size is often enough to rule the rest out.
GLANCE_BYTES = 1 << 14
PIECES = 4, 16  # Of each sample. Few would miss the cheap stretches of a mixed block.
_WORTH_PRICING = 1.02  # A rival takes longer than the columns did, and must promise to repay that.
# The bits a byte fall at most to this share each time that the size doubles, repeats aside. On
# prose it is 0.95.
_LEARNING = 0.91
# Where two samples show that share, it is taken as shown, within these bounds.
_FASTEST_LEARNING, _SLOWEST_LEARNING = 0.85, 0.995
# A stretch this long costs next to nothing the second time. Two samples show what short repeats
# are worth, and then only the longer count.
_REPEAT_LENGTHS = 32, 256
# If even stretches this short are free the second time, the rest falls at most to these shares.
_SHORT_LENGTH, _SHORT_LEARNING = 8, (0.85, 0.95)


def floors(
    sizes: Sequence[int], prices: Sequence[float], size_bytes: int
) -> list[tuple[float, int]]:
    """From one sample or two, the least that a block costs if no stretch of some length recurs."""
    rate, learning, last = prices[-1] / sizes[-1], _LEARNING, len(sizes) - 1
    if last:
        shown = (rate * sizes[0] / prices[0]) ** (1 / log2(sizes[1] / sizes[0]))
        learning = min(max(shown, _FASTEST_LEARNING), _SLOWEST_LEARNING)
    bits = _WORTH_PRICING * rate * size_bytes
    return [
        (bits * _SHORT_LEARNING[last], _SHORT_LENGTH),
        (bits * learning ** log2(size_bytes / sizes[-1]), _REPEAT_LENGTHS[last]),
    ]


def doubting_samples(size_bytes: int) -> list[int]:
    sizes = GLANCE_BYTES, max(size_bytes // 32, 4 * GLANCE_BYTES)
    return [size for size in sizes if size <= _LARGEST_SHARE * size_bytes]


def is_slight(part_bytes: int, size_bytes: int) -> bool:
    """Such a part has little to give the whole, and a full search would take most of the time."""
    return part_bytes < min(size_bytes // 16, 96 << 10)


# --- Columns

# A column of labels is also offered to the codes for sequences, if it costs this many bits and this
# share of all the columns. Below that, the gain would not repay their time.
RIVALS_BITS, RIVALS_SHARE = 2000, 0.1

# --- Refined codes

# They see more of what parts share, and try the whole too if it trailed by less than this.
WHOLE_MARGIN = 0.2
EVERY_VIEW_BYTES = 1 << 12  # Up to this, even the slow codes try every view.
