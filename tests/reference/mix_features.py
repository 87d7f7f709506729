"""The features and the match model of `mix`."""

from collections import defaultdict

HASH = 2**32


def extend(h, byte):
    return ((h + byte + 1) * 0x2C9277B5 + (h >> 15)) % HASH


def kind_of(byte):
    return 97 if bytes([byte]).isalpha() or byte >= 128 else 48 if 48 <= byte <= 57 else byte


class Features:
    def __init__(self, stride, period, pairs):
        self.pairs, self.last = pairs, [0] * 13
        self.stride, self.period, self.values = stride, period, [0] * 32
        self.followers, self.lines, self.fields = defaultdict(int), [0, 0], [0] * 64
        self.ring, self.top = [0] * 64, 0

    def take(self, data, p):
        f, byte = self.values, data[p - 1]

        def at(position):
            return data[position] if 0 <= position < p else 0

        self.last = b = [None, byte, *self.last[1:12]]
        f[0:8] = [*b[1:7], int.from_bytes(b[7:9], "little"), int.from_bytes(b[9:13], "little")]
        f[8:12] = b[1] >> 4, b[2] >> 4, 16 * (b[4] >> 4) + (b[3] >> 4), p % 4
        self.take_word(byte)

        if byte == 10:
            self.lines.append(p)
        f[17] = p % self.stride if self.stride else min(p - self.lines[-1], 255)
        d = self.stride or self.lines[-1] - self.lines[-2]
        f[18:22] = at(p - d), at(p - d + 1), at(p - d - 1), at(p - 2 * d)

        for followers, before in ((self.followers, b[2]), (self.pairs, (b[3], b[2]))):
            followers[before] = (followers[before] * 256 + byte) % 65536
        f[22:25] = self.followers[byte] % 256, self.followers[byte], self.pairs[b[2], byte]

        f[25] = 0 if byte == 10 else f[25] or (byte if byte > 32 else 0)
        self.top = (self.top + (byte in b"([{<") - (byte in b")]}>")) % 64
        if byte in b"([{<":
            self.ring[self.top] = byte
        f[26] = self.ring[self.top]

        if byte in b",;|\t\n":
            f[27:30] = 0 if byte == 10 else min(f[27] + 1, 63), 0, f[28]
            self.fields.append(p)
        else:
            f[28] = extend(f[28], byte)
        offset = p - self.fields[-1]
        q = self.fields[-1 - self.period] + offset
        f[30:32] = at(q), 2 * min(offset, 30) + (at(q - 1) == byte)

    def take_word(self, byte):
        f, kind = self.values, kind_of(byte)
        if kind == 97:
            f[13] = extend(f[13], bytes([byte]).lower()[0])
        elif f[13]:
            f[13:16] = 0, f[13], f[14]
        if not (kind == f[16] % 256 and kind in b"a0 "):
            f[16] = (f[16] * 256 + kind) % 2**24


class Match:
    def __init__(self, line_bits, shifts, table):
        self.line_bits, self.shifts = line_bits, shifts
        self.place = self.length = self.misses = 0
        self.hashes, self.table = [0, 0], table

    def take(self, data, p):
        byte = data[p - 1]
        self.move_on(data, byte)
        for finder, h in enumerate(self.hashes):
            entry = h * 0x2545F491 % HASH >> 32 - self.line_bits
            candidate, self.table[entry] = self.table[entry], p
            if candidate != p:
                self.consider(data, candidate, data, p, 5)
            self.hashes[finder] = ((h << self.shifts[finder]) + (byte + 1) * 0x2F0B4C47) % HASH

    def move_on(self, source, byte):
        if self.length:
            if source[self.place] == byte:
                self.length += 1
                self.misses = 0 if self.length > 16 else self.misses
            else:
                self.misses += 1
                self.length = int(self.misses < 8)
            self.place = min(self.place + 1, len(source) - 1)

    def consider(self, source, candidate, data, p, least):
        if self.length < 24 and candidate not in (0, self.place):
            same = 0
            while (
                same < min(candidate, p, 32) and source[candidate - 1 - same] == data[p - 1 - same]
            ):
                same += 1
            if same >= least and same > self.length:
                self.place, self.length, self.misses = candidate, same, 0

    def expectation(self, data):
        """The expected byte and the confidence."""
        n = self.length
        group = n if n < 16 else 16 + (n - 16) // 4 if n < 48 else min(24 + (n - 48) // 64, 27)
        return (data[self.place], 4 * group + min(self.misses, 3)) if n else (-1, 0)
