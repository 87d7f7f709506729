"""Bits, integers and arithmetic-coded streams."""

from bisect import bisect_right

TOTAL = 1 << 24


class Reader:
    def __init__(self, data):
        self.bits = "".join(f"{byte:08b}" for byte in data)
        self.position = 0

    def look(self, position, width):
        """Bits from anywhere, with zeros past the end."""
        return int("0" + self.bits[position : position + width].ljust(width, "0"), 2)

    def uint(self, width):
        self.position += width
        assert self.position <= len(self.bits), "truncated"
        return self.look(self.position - width, width)

    def gamma(self):
        zeros = 0
        while self.uint(1) == 0:
            zeros += 1
        return (1 << zeros) + self.uint(zeros)

    def natural(self):
        width = self.gamma()
        return (1 << width - 1) + self.uint(width - 1) - 1


def bounds_of(weights):
    """Where each symbol's interval starts, and where the last ends."""
    total, present = sum(weights), sum(w > 0 for w in weights)
    bounds, below, units = [0], 0, 0
    for weight in weights:
        below += weight
        units += weight > 0
        bounds.append(below * (TOTAL - present) // total + units)
    return bounds


class Stream:
    def __init__(self, reader):
        self.reader = reader
        self.seen_bits = 64
        self.x, self.low, self.range = reader.look(reader.position, 64), 0, 2**64 - 1

    def point(self):
        """Capped, since a certain symbol does not look at it. `narrow` checks the others."""
        return min((self.x - self.low) // (self.range // TOTAL), TOTAL - 1)

    def narrow(self, cumulative, frequency):
        if frequency == TOTAL:
            return
        scale = self.range // TOTAL
        self.low += scale * cumulative
        self.range = scale * frequency
        assert self.low <= self.x < self.low + self.range
        if self.range < 2**32:
            self.x = self.x << 32 | self.reader.look(self.reader.position + self.seen_bits, 32)
            self.low <<= 32
            self.range <<= 32
            self.seen_bits += 32

    def symbol(self, bounds):
        """The symbol v, whose interval is [bounds[v], bounds[v + 1])."""
        v = bisect_right(bounds, self.point()) - 1
        self.narrow(bounds[v], bounds[v + 1] - bounds[v])
        return v

    def weighted(self, weights):
        return self.symbol(bounds_of(weights))

    def uniform(self, m):
        v = bisect_right(range(m), self.point(), key=lambda v: v * TOTAL // m) - 1
        self.narrow(v * TOTAL // m, (v + 1) * TOTAL // m - v * TOTAL // m)
        return v

    def end(self):
        if self.range == 2**64 - 1:
            return
        for spare_bits in range(64, -1, -1):
            first = -(-self.low >> spare_bits)
            if first + 1 << spare_bits <= self.low + self.range:
                assert self.reader.uint(self.seen_bits - spare_bits) == first
                return
