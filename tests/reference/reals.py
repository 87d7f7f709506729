"""Numbers with 31 significant binary digits, as pairs (exponent, digits) that sort by value."""


def real(numerator, denominator=1, power=0):
    """The largest real that is at most numerator / denominator · 2^power."""
    shift = 31 + denominator.bit_length()
    digits = (numerator << shift) // denominator
    excess = digits.bit_length() - 31
    return power + excess - shift, digits >> excess


def times(x, y):
    return real(x[1] * y[1], 1, x[0] + y[0])


def over(x, y):
    return real(x[1], y[1], x[0] - y[0])


def plus(x, y):
    small, large = sorted((x, y))
    return real((large[1] << large[0] - small[0]) + small[1], 1, small[0])


def floor(x, power):
    """⌊x · 2^power⌋."""
    shift = x[0] + power
    return x[1] << shift if shift >= 0 else x[1] >> -shift
