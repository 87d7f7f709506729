"""Writing a code's two parts alone, and reading them back with both decoders."""

from importlib import import_module

from reference.reader import Reader
from reference.shape import Shape

from mdlzip.coding.bits import BitReader, BitWriter


def written_bits(fit, symbols, reference=True):
    """The length of model and data, once they have been decoded to the same symbols."""
    out, code, shape = BitWriter(), type(fit.model), symbols.shape
    fit.write(symbols, out)
    source = BitReader(out.tobytes())
    assert (code.read(source, shape).decode(source, shape) == symbols.values).all()
    assert source.position == len(out)
    if reference:
        decode = import_module(f"reference.codes.{code.__name__.lower()}").decode
        values = decode(Reader(out.tobytes()), Shape(shape.m, shape.lengths.tolist()))
        assert values == symbols.values.tolist()
    return len(out)
