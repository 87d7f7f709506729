"""The container: streams of blocks, each around one message."""

from io import BytesIO
from zlib import crc32

from reference.message import read_message
from reference.reader import Reader

MIB = 2**20


def decode_file(blob, model=None):
    file = BytesIO(blob)
    data = read_stream(file, model)
    while True:
        rest = blob[file.tell() :]
        zeros = len(rest) - len(rest.lstrip(b"\0"))
        take(file, zeros)
        assert zeros % 4 == 0 or file.tell() % 512 == 0
        if file.tell() == len(blob):
            return data
        data += read_stream(file, model)


def read_stream(file, model):
    data, check, last = b"", None, False
    while not last:
        start = file.tell()
        if check is None:
            assert take(file, 4) == b"\x89MDL"
            marker = {b"\1": b"\xb1\x0c", b"\2": b"\xb1\x0d"}[version := take(file, 1)]
        else:
            assert take(file, 4) == marker + check[2:]
            assert varint(file) == (2 * len(data) if len(data) % MIB else 2 * len(data) // MIB + 1)
        assert version == b"\1" or take(file, 5) == model.identity
        size, last = divmod(varint(file), 2)
        assert size <= 256 * MIB and (size > 0 or (check is None and last))
        excess = varint(file)
        length = size + (excess // 2 if excess % 2 == 0 else -(excess + 1) // 2)
        assert 1 <= length <= 4 * size + 512 * MIB
        fields = file.getvalue()[start : file.tell()]
        check = take(file, 4)
        reader = Reader(take(file, length))
        block = read_message(reader) if version == b"\1" else model.read(reader)
        assert reader.bits[reader.position :] in "0" * 7
        assert len(block) == size and crc32(block + fields) == int.from_bytes(check, "big")
        data += block
    return data


def take(file, count):
    data = file.read(count)
    assert len(data) == count, "truncated"
    return data


def varint(file):
    digits = [take(file, 1)[0]]
    while digits[-1] >= 128:
        digits.append(take(file, 1)[0])
    assert len(digits) <= 9 and (len(digits) == 1 or digits[-1] != 0)
    return sum(digit % 128 * 128**place for place, digit in enumerate(digits))
