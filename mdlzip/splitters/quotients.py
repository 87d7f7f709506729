"""Finding the units of a column of numbers: decimals, a common factor, and levels."""

from dataclasses import replace
from math import log2

import numpy as np

from mdlzip.arrays import Floats, Integers, u64
from mdlzip.coding.keys import in_order_of_appearance
from mdlzip.kernels import kernel
from mdlzip.splitters.units import Units, as_floats, spell, unspell

_SAMPLE, _LEVELS_SAMPLE = 256, 2048
_FEWEST_VALUES = 16  # Fewer cannot pay for units.
_FEWEST_KINDS = 12  # Among fewer different values, a factor that only most share is mere chance.
_SCATTER = np.arange(1024) ** 2 * 0x9E3779B1 & 0xFFFFFFFF
_PLACES = np.arange(19)[:, None]
_SINGLE_BITS = 24  # A float32 holds so many binary digits.
_ROUND_FACTORS = [60, 3600, *(digit * 10**power for power in range(1, 13) for digit in (1, 5)), 25]
_LARGEST_FACTOR = 1 << 61
# A second column takes time, so it must save this much of each value, and this much in all.
_LEAST_GAIN_BITS, _COLUMN_BITS = 0.6, 120
_LEVEL_BITS = 3  # What listing a level costs beyond the gap to it.


def split_numbers(
    values: Integers, float_bytes: int = 0, places: int = 0
) -> tuple[Units, list[Integers]]:
    """The units of int64 `values`, and their columns. Text gives the `places` that it printed."""
    if len(values) < _FEWEST_VALUES:
        return Units(float_bytes), [values]
    sample = np.unique(scattered(values, _SAMPLE))
    units = find_decimals(sample, float_bytes, places)
    whole = units.quotients(sample)
    exact = int(np.gcd.reduce(whole - whole[0]))
    plain = _with_factor(units, exact, whole)
    quotients = plain.quotients(values)
    # Integers are often sums of other columns, which places among levels would hide.
    if float_bytes and _repeats(quotients) and (levelled := _levelled(quotients)):
        places_among, levels = levelled
        plain = replace(plain, levels=len(levels))
        plain, remainders = plain.with_remainders(values - plain.join([places_among, levels]))
        return plain, [places_among, *remainders, levels]
    if not units.decimals and (factor := _usual_factor(whole, max(exact, 1), len(values))):
        plain = _with_factor(units, factor, whole)
        quotients = plain.quotients(values)
    if plain == Units(float_bytes):
        return plain, [values]
    plain, remainders = plain.with_remainders(values - plain.spelled(quotients))
    return plain, [quotients, *remainders]


def scattered(values: Integers, count: int) -> Integers:
    """At most `count`, scattered, so that no period in the data passes for a common factor."""
    return values if len(values) <= count else values[_SCATTER[:count] * len(values) >> 32]


def find_decimals(sample: Integers, float_bytes: int, places: int = 0) -> Units:
    """The decimals that take the fewest bits, remainder included. `sample` has no value twice."""
    best, sample = Units(float_bytes), sample[sample != 0]
    if float_bytes == 2 or len(sample) < 2 or not (float_bytes or places > 3):
        return best
    if float_bytes:
        floats = as_floats(sample, float_bytes)
        sample, floats = sample[np.isfinite(floats)], floats[np.isfinite(floats)]
        if len(sample) < 2:
            return best
        # All are counted from the bits above the point. Zeros at the end of all floats are free.
        zeros = int(np.bitwise_or.reduce(sample)) & -int(np.bitwise_or.reduce(sample))
        best_bits = np.finfo(floats.dtype).nmant - np.frexp(floats)[1].mean() - log2(abs(zeros))
    else:
        best_bits = places * log2(10) - log2(np.gcd.reduce(sample))
    best_bits -= _LEAST_GAIN_BITS
    singles = [0, 1][: float_bytes // 4] if float_bytes else [places + 1]
    for single in singles:
        whole = unspell(sample, _PLACES, single, float_bytes)
        errors = sample - spell(whole, _PLACES, single, float_bytes)
        # Binary fractions, such as sixteenths, are decimals with a factor of five for each place.
        are_binary = ~(whole % 5**_PLACES).any(axis=1) & (float_bytes > 0)
        bits = _PLACES[:, 0] * np.where(are_binary, 1, log2(10))
        bits += _remainder_bits(errors) + (single > 0)
        if bits.min() < best_bits:
            best = Units(float_bytes, decimals=int(bits.argmin()) + 1, single=single)
            best_bits = bits.min()
        if single == 0 and float_bytes == 8 and best.decimals > 4:
            singles.append(best.decimals)  # It may have been a float32 before it was printed.
    return best


def _remainder_bits(errors: Integers) -> Floats:
    return (np.frexp(errors)[1] + 1.5 * (errors != 0)).mean(axis=-1)


def _with_factor(units: Units, factor: int, whole: Integers) -> Units:
    if not 1 < factor < _LARGEST_FACTOR or len(whole) < 3:
        return units
    offsets, counts = np.unique(whole % factor, return_counts=True)
    return replace(units, factor=factor, offset=int(offsets[counts.argmax()]))


def _usual_factor(whole: Integers, exact: int, n: int) -> int:
    """A factor of most of the different values, with a remainder that is cheap. Or 0."""
    if len(whole) < _FEWEST_KINDS:
        return 0
    gaps = np.diff(whole)
    divisors, counts = np.unique(np.gcd(gaps[1:], gaps[:-1]), return_counts=True)
    candidates = np.array([*_ROUND_FACTORS, *divisors[counts.argsort(kind="stable")[-3:]]])
    candidates = candidates[(candidates > exact) & (candidates < _LARGEST_FACTOR)]
    if not len(candidates):
        return 0
    # Values with the same remainder are neighbours as often as they are the usual ones, squared.
    share = np.sqrt((gaps % candidates[:, None] == 0).mean(axis=1)).clip(0.01, 0.99)
    flag_bits = -share * np.log2(share) - (1 - share) * np.log2(1 - share)
    gains = share * np.log2(candidates / exact) - flag_bits
    gains[share < 0.5] = 0
    pays = gains.max() > _LEAST_GAIN_BITS + _COLUMN_BITS / n
    return int(candidates[gains.argmax()]) if pays else 0


def _repeats(quotients: Integers) -> bool:
    """Whether a sample has few different values, and those far apart."""
    kinds = np.unique(sample := quotients[:: len(quotients) // _LEVELS_SAMPLE + 1])
    few = len(kinds) < len(sample) * (0.9 if len(sample) < len(quotients) / 4 else 0.7)
    return few and len(kinds) > 2 and (np.diff(kinds) == 1).mean() < 0.5


def _levelled(quotients: Integers) -> tuple[Integers, Integers] | None:
    """Each one's place among the levels, and those, if the gaps between them would cost more."""
    numbers, count = in_order_of_appearance(quotients)
    kinds, arrivals = np.empty(count, np.int64), np.zeros(count, np.int64)
    _gather(quotients, numbers, kinds, arrivals)
    order = kinds.argsort()
    levels = kinds[order]
    gap_bits = np.log2(np.diff(levels).view(np.uint64))
    nearest_bits = np.minimum(np.append(gap_bits, 64), np.append(64, gap_bits))
    gain_bits = (arrivals[order] - 1) @ nearest_bits - _LEVEL_BITS * count
    if gain_bits < _LEAST_GAIN_BITS * arrivals.sum() + _COLUMN_BITS:
        return None
    places = np.empty(count, np.int64)
    places[order] = np.arange(count)
    return places.take(numbers), levels


@kernel
def _gather(quotients: Integers, numbers: Integers, kinds: Integers, arrivals: Integers) -> None:
    """A value that only repeats the one before is cheap anyway, and so does not arrive."""
    previous = -1
    for i in range(len(numbers)):
        number = numbers[i]
        kinds[u64(number)] = quotients[i]
        arrivals[u64(number)] += number != previous
        previous = number
