"""A trained model's file, and the messages that are coded with it."""

from collections import defaultdict
from hashlib import sha256
from struct import unpack
from types import SimpleNamespace
from zlib import crc32

from reference.codes.mix import EMPTY, Predictor, advanced, read_decisions, squash, stretch, wrap
from reference.message import read_message
from reference.mix_features import HASH, Features, Match
from reference.reader import TOTAL, Reader, Stream

U = 2**20


def numbered_histories():
    found = [EMPTY]
    for history in found:
        found += {advanced(history, y) for y in (0, 1)} - set(found)
    return {h: s for s, h in enumerate(sorted(found, key=lambda h: (min(h[:2]), *h)))}


NUMBER = numbered_histories()


def table_of(contexts, line_bits):
    """Only its buckets are used."""
    return Predictor(SimpleNamespace(contexts=contexts, line_bits=line_bits), None)


def new_features():
    return Features(0, 1, defaultdict(int))


class Finder(Match):
    def entries(self, byte):
        for finder, shift in enumerate(self.shifts):
            self.hashes[finder] = ((self.hashes[finder] << shift) + (byte + 1) * 0x2F0B4C47) % HASH
            yield self.hashes[finder] * 0x2545F491 % HASH >> 32 - self.line_bits

    def follow(self, source, record, least):
        p = len(record)
        self.move_on(source, record[-1])
        for entry in self.entries(record[-1]):
            candidate = self.table.get(entry, 0)
            if source is record:
                self.table[entry] = p
            if source is not record or candidate != p:
                self.consider(source, candidate, record, p, least)


class Trained:
    def __init__(self, content):
        assert content[:5] == b"\x89MDT\x01" and crc32(content[:-4]) == int.from_bytes(content[-4:])
        self.identity = b"\0" + sha256(content).digest()[:4]
        reader = Reader(content[5:-4])
        self.end, self.share, self.selector, self.rate, bits = map(reader.uint, (8, 4, 5, 8, 5))
        masks = [reader.uint(32) for _ in range(reader.uint(4))]
        self.contexts = [{f for f in range(32) if mask >> f & 1} for mask in masks]
        assert 1 <= self.share <= 14 and bits <= 20 and 3 <= len(masks) <= 14
        assert not {12, 22, 23, 24} & {self.selector}.union(*self.contexts)
        self.nodes = read_decisions(reader, range(256))
        numbers = [1024 * v for v in unpack(f"<{4096 + 769 * 48}h", read_message(reader))]
        self.beliefs, self.weights = numbers[:4096], numbers[4096:]
        self.text = read_message(reader)
        assert len(reader.bits) - reader.position < 8
        self.root, self.table = next(iter(self.nodes)), table_of(self.contexts, bits)
        self.index, self.index_bits = {}, 1 + len(self.text).bit_length()
        self.count()

    def count(self):
        sample = b""
        for p, byte in enumerate(self.text, 1):
            if not sample:
                features, finder = new_features(), Finder(self.index_bits, (6, 2), None)
            node = self.root
            while len(node) > 1:
                number, slot, children = self.nodes[node]
                if slot == 1:
                    lanes = range(3, len(self.contexts))
                    buckets = [self.table.bucket(lane, features.values, number) for lane in lanes]
                y = int(byte in children[1])
                for bucket in buckets:
                    bucket[slot] = advanced(bucket[slot], y)
                node = children[y]
            sample = b"" if byte == self.end else sample + bytes([byte])
            if sample:
                features.take(sample, len(sample))
                self.index |= dict.fromkeys(finder.entries(byte), p)

    def read(self, reader):
        if reader.look(reader.position, 4) == 15:
            size = reader.uint(24) % U
            return read_message(reader) if size == U - 1 else reader.uint(8 * size).to_bytes(size)
        stream = Stream(reader)
        is_line = stream.symbol([0, (15 - self.share) * U, 15 * U])
        own = SimpleNamespace(table=table_of(self.contexts, 10), weights=[0] * 48)
        record, text, features = bytearray(), self.text + b"\0", new_features()
        inner, outer = Finder(12, (16, 6), {}), Finder(self.index_bits, (6, 2), self.index)
        while True:
            matches = {14: inner.expectation(record), 15: outer.expectation(text)}
            byte = self.byte(stream, own, features.values, matches)
            if byte == self.end and stream.symbol([0, U, TOTAL]):
                stream.end()
                return bytes(record) + b"\n" * is_line
            record.append(byte)
            inner.follow(record, record, 2)
            outer.follow(text, record, 4)
            features.take(record, len(record))

    def byte(self, stream, own, features, matches):
        node = self.root
        while len(node) > 1:
            number, slot, children = self.nodes[node]
            if slot == 1:
                buckets = [own.table.bucket(lane, features, number) for lane in range(3)]
                for lane in range(3, len(self.contexts)):
                    pair, check = self.table.pair(lane, features, number)
                    buckets.append(next((b for b in pair if b[0] == check), [EMPTY] * 16))
            states = {j: NUMBER[b[slot]] for j, b in enumerate(buckets) if b[slot] != EMPTY}
            hints = {j: expected >= children[1][0] for j, (expected, _) in matches.items()}
            states |= {j: 2 * c + hints[j] for j, (_, c) in matches.items() if c}
            t14, t15 = (sum(c >= least for least in (1, 24, 64)) for _, c in matches.values())
            v = features[self.selector]
            sets = [0, 1 + number, 257 + 16 * min(len(states), 15) + 4 * t14 + t15]
            sets.append(513 + (v + ((v >> 8) * 0x9E3779B1 >> 16)) % 256)
            y = self.decide(stream, own.weights, states, sets)
            for bucket in buckets[:3]:
                bucket[slot] = advanced(bucket[slot], y)
            matches = {j: (expected, c * (hints[j] == y)) for j, (expected, c) in matches.items()}
            node = children[y]
        return node[0]

    def decide(self, stream, own_weights, states, sets):
        inputs = {}
        for j, s in states.items():
            q = self.beliefs[256 * j + s]
            inputs |= {j: stretch(q), 16 + j: (q - 2**21) >> 11, 32 + j: stretch(q) * (s < 97)}

        def odds(weights):
            x = wrap(sum(value * (wrap(weights[i]) >> 6) for i, value in inputs.items())) >> 14
            return min(max(x, -3071), 3071)

        summed = {i: sum(self.weights[48 * chosen + i] for chosen in sets) for i in inputs}
        probability = squash(odds(summed) + odds(own_weights))
        y = stream.symbol([0, TOTAL - 256 * probability, TOTAL])
        if abs(error := 65536 * y - probability) > 256:
            for i, value in inputs.items():
                own_weights[i] += value * (error * self.rate >> 8) + 2048 >> 12
        return y
