"""Numbers as quotients, remainders and levels. See docs/format/units.md."""

from fractions import Fraction


def wrap(value, bits=64):
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def exponent_of(x):
    """The e with 2^e ≤ x < 2^(e + 1)."""
    e = x.numerator.bit_length() - x.denominator.bit_length()
    return e - (x < Fraction(2) ** e)


def nearest(x, digits):
    unit = Fraction(2) ** (exponent_of(Fraction(x)) + 1 - digits) if x else Fraction(1)
    return round(x / unit) * unit  # A Fraction rounds its ties to even.


def float_bits(number, bits):
    number = wrap(number, bits)
    return number if number >= 0 else 2 ** (bits - 1) + -number % 2 ** (bits - 1)


class Units:
    def __init__(self, listed, float_bytes=0):
        """Takes its entries off the front of `listed`."""
        mask = listed.pop(0)
        self.factor, self.offset, self.decimals, self.single, self.levels = (
            listed.pop(0) if mask >> bit & 1 else absent
            for bit, absent in enumerate([1, 0, 0, 0, 0])
        )
        self.has_remainders, self.float_bytes = mask >= 32, float_bytes
        assert mask < 64 and max(self.decimals, self.single) <= 23 and self.levels <= 2**28
        assert float_bytes != 2 if self.decimals else self.single == 0

    def columns(self, rows):
        return [(0, rows)] * (1 + self.has_remainders) + [(0, self.levels)] * (self.levels > 0)

    def numbers(self, columns):
        """Takes its columns from the iterator."""
        quotients = next(columns)
        remainders = next(columns) if self.has_remainders else [0] * len(quotients)
        if self.levels:
            levels = next(columns)
            assert all(0 <= quotient < self.levels for quotient in quotients)
            quotients = [levels[quotient] for quotient in quotients]
        spelled = (self.spell(wrap(q * self.factor + self.offset)) for q in quotients)
        return [wrap(a + b) for a, b in zip(spelled, remainders, strict=True)]

    def spell(self, w):
        if not self.decimals:
            return w
        x = nearest(nearest(abs(w), 53) / 10 ** (self.decimals - 1), 53)
        if self.single:
            x = nearest(x, 24)
        t, sign = 10 ** max(self.single - 1, 0), -1 if w < 0 else 1
        if not self.float_bytes:
            return sign * min(round(nearest(x * t, 53)), 2**62)
        if self.single > 1:
            x = nearest(Fraction(round(nearest(x * t, 53)), t), 53)
        if x == 0:
            return -(2 ** (8 * self.float_bytes - 1)) * (w < 0)
        digits, bias = {4: (24, 127), 8: (53, 1023)}[self.float_bytes]
        x = nearest(x, digits)
        e = exponent_of(x)
        return sign * int((e + bias - 1 + x / Fraction(2) ** e) * 2 ** (digits - 1))
