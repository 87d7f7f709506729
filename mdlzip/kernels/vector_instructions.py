"""What each operation of `vectors` compiles to. Importing this module teaches them to numba."""

import operator
import sys
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from mdlzip.kernels.vectors import (
    bit_length,
    convert,
    leading,
    load,
    prefetch,
    store,
    total,
    unaligned,
    where,
)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        self.width = 1 if dtype == types.boolean else dtype.bitwidth
        self.signed = getattr(dtype, "signed", False)
        super().__init__(f"vector({dtype} x {lanes})")

    @property
    def llvm(self) -> Any:
        return ir.VectorType(ir.IntType(self.width), self.lanes)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, vector.llvm)


def _compiles(function: Any, result: Any, *accepts: Any) -> Callable[[Any], None]:
    """Teach numba `function`: `result` maps argument types to its type, or to None to decline."""
    type_callable(function)(lambda _: result)
    return lower_builtin(function, *accepts)


def _address(context: Any, builder: Any, sig: Any, args: Any, pointee: Any) -> Any:
    array = context.make_array(sig.args[0])(context, builder, args[0])
    index = context.cast(builder, args[1], sig.args[1], types.intp)
    if context.enable_boundscheck and isinstance(pointee, ir.VectorType):
        for item in (index, builder.add(index, index.type(pointee.count - 1))):
            cgutils.do_boundscheck(context, builder, item, array.nitems)
    return builder.bitcast(builder.gep(array.data, [index]), pointee.as_pointer())


def _spread(context: Any, builder: Any, value: Any, given: Any, vector: _VectorType) -> Any:
    """`value` itself if it is a vector, or else a vector with it in every lane."""
    if isinstance(given, _VectorType):
        return value
    lane = context.cast(builder, value, given, vector.dtype)
    first = builder.insert_element(vector.llvm(ir.Undefined), lane, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.lanes)(None))


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _loaded_type(array: Any, index: Any, lanes: Any) -> Any:
    is_constant = isinstance(lanes, types.IntegerLiteral)
    return _VectorType(array.dtype, lanes.literal_value) if is_constant else None


@_compiles(load, _loaded_type, types.Array, types.Integer, types.Integer)
def _load(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return builder.load(_address(context, builder, sig, args, sig.return_type.llvm), align=1)


def _stored_type(array: Any, index: Any, vector: Any) -> Any:
    return types.none if array.dtype == vector.dtype else None


@_compiles(store, _stored_type, types.Array, types.Integer, _VectorType)
def _store(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    builder.store(args[2], _address(context, builder, sig, args, args[2].type), align=1)
    return context.get_dummy_value()


@_compiles(where, lambda mask, chosen, otherwise: chosen, _VectorType, _VectorType, types.Any)
def _where(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    otherwise = _spread(context, builder, args[2], sig.args[2], sig.return_type)
    return builder.select(args[0], args[1], otherwise)


@_compiles(total, lambda vector: types.int64, _VectorType)
def _total(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    vector = sig.args[0]
    if vector.width == 1:
        bits = builder.bitcast(args[0], ir.IntType(vector.lanes))
        return builder.ctpop(builder.zext(bits, ir.IntType(64)))
    name = f"llvm.vector.reduce.add.v{vector.lanes}i{vector.width}"
    added = _call(builder, name, ir.IntType(vector.width), args[0])
    return context.cast(builder, added, vector.dtype, types.int64)


@_compiles(leading, lambda mask: types.int64, _VectorType)
def _leading(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    bits = builder.zext(builder.bitcast(args[0], ir.IntType(sig.args[0].lanes)), ir.IntType(64))
    return builder.cttz(builder.not_(bits), ir.IntType(1)(0))


def _converted_type(vector: Any, dtype: Any) -> Any:
    return _VectorType(dtype.instance_type, vector.lanes)


@_compiles(convert, _converted_type, _VectorType, types.NumberClass)
def _convert(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    source, target = sig.args[0], sig.return_type
    widen = builder.sext if source.signed else builder.zext
    return (widen if target.width > source.width else builder.trunc)(args[0], target.llvm)


@_compiles(bit_length, lambda value: types.int64, types.Integer)
def _bit_length(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    value = context.cast(builder, args[0], sig.args[0], types.int64)
    return builder.sub(value.type(64), builder.ctlz(value, ir.IntType(1)(0)))


def _unaligned_type(array: Any, index: Any) -> Any:
    return types.uint64 if array.dtype == types.uint8 and array.layout == "C" else None


@_compiles(unaligned, _unaligned_type, types.Array, types.Integer)
def _unaligned(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    address = _address(context, builder, sig, args, ir.VectorType(ir.IntType(8), 8))
    word = builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)
    return word if sys.byteorder == "little" else builder.bswap(word)


@_compiles(prefetch, lambda array, index: types.none, types.Array, types.Integer)
def _prefetch(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    address = _address(context, builder, sig, args, ir.IntType(8))
    read, keep, data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, keep, data)
    return context.get_dummy_value()


def _define_operator(function: Any, instruction: str) -> None:
    compares = not instruction[0].isalpha()

    def result(left: Any, right: Any) -> Any:
        if isinstance(left, _VectorType) and (left == right or isinstance(right, types.Integer)):
            return _VectorType(types.boolean, left.lanes) if compares else left
        return None

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        vector = sig.args[0]
        right = _spread(context, builder, args[1], sig.args[1], vector)
        if compares:
            compare = builder.icmp_signed if vector.signed else builder.icmp_unsigned
            return compare(instruction, args[0], right)
        name = "lshr" if instruction == "ashr" and not vector.signed else instruction
        return getattr(builder, name)(args[0], right)

    _compiles(function, result, _VectorType, types.Integer)(emit)
    lower_builtin(function, _VectorType, _VectorType)(emit)


for _function, _instruction in {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.and_: "and_",
    operator.xor: "xor",
    operator.lshift: "shl",
    operator.rshift: "ashr",
    operator.eq: "==",
    operator.ne: "!=",
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
}.items():
    _define_operator(_function, _instruction)
