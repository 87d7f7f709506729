SETTINGS, LAYOUT = 4, 0


def join(rest, aside):
    stride, skip, width, planes = aside.settings
    assert stride <= 2**20 and skip <= 2**20 and width <= 4 and planes <= 1
    size = stride + 1
    count = len(rest[skip:]) // size
    body = bytearray(rest[skip : skip + count * size])
    if planes:
        body = bytearray(body[j * count + i] for i in range(count) for j in range(size))
    if width:
        field = 2 ** (width - 1)
        assert size % field == 0
        for at in range(size, len(body), field):
            z = int.from_bytes(body[at : at + field], "little")
            before = int.from_bytes(body[at - size : at - size + field], "little")
            value = before + (-(z + 1) // 2 if z % 2 else z // 2)
            body[at : at + field] = (value % 256**field).to_bytes(field, "little")
    return [*rest[:skip], *body, *rest[skip + count * size :]]
