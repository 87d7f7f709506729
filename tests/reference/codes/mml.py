from reference.codes import tree


def decode(reader, shape):
    return tree.decode(reader, shape, fixed_order=True)
