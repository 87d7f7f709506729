"""The machine code between Python and a kernel, written as LLVM instructions.

An entry is a built-in function of CPython. It checks the arguments against its signature, reads
them, releases the GIL, calls the kernel's body and makes Python objects of the result. Its `self`
is a tuple: the next entry, two functions of `dispatch`, and then `classes_in(signature)`.

The body has numba's calling convention. It takes a place for its result, a place for an exception,
and then the arguments with tuples and arrays spread out. It returns a status.
"""

import sys
from itertools import count
from typing import Any

import numpy as np
from llvmlite import ir

from mdlzip.kernels.machine import OBJECT_HEADER_BYTES, PYTHON_FUNCTIONS
from mdlzip.kernels.signatures import DTYPE_CHARACTERS, Array, Group, Number, Signature

_BYTE, _INT, _LONG = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_POINTER = _BYTE.as_pointer()
_C_TYPES = {"p": _POINTER, "i": _INT, "l": _LONG, "d": ir.DoubleType(), "v": ir.VoidType()}

_NEXT_ENTRY, _RAISE_PICKLED, _NAMED_TUPLE, _FIRST_CLASS = range(4)
_RAISED = 1  # A status from this up means an exception.

# Offsets from the end of an object's header, in the structs of numpy's ndarraytypes.h.
_CLASS = -8
_DATA, _DIMENSIONS, _SHAPE, _STRIDES, _DTYPE, _FLAGS = 0, 8, 16, 24, 40, 48
_CHARACTER, _BYTE_ORDER = 9, 10
_CONTIGUOUS, _WRITEABLE = 0x1, 0x400
_FOREIGN_ORDER = ">" if sys.byteorder == "little" else "<"


def build_entry(name: str, signature: Group, result: Signature | None, body: Any) -> Any:
    """A module that defines the entry `name` to the compiled function `body`."""
    entry = _Entry(name, body)
    entry.read(signature, entry.arguments)
    entry.call_body(result)
    return entry.module


class _Entry:
    def __init__(self, name: str, body: Any) -> None:
        self.module, self.body = ir.Module(), body
        function = ir.Function(self.module, ir.FunctionType(_POINTER, [_POINTER] * 3), name)
        self.context, self.arguments, keywords = function.args
        self.code = ir.IRBuilder(function.append_basic_block())
        self.overflow = self.code.alloca(_INT)
        self.mismatch = function.append_basic_block()
        with self.code.goto_block(self.mismatch):
            following = self.item(self.context, _NEXT_ENTRY)
            self.code.ret(self.python("PyObject_Call", following, self.arguments, keywords))
        self.require(keywords, "==", None)
        self.class_places = count(_FIRST_CLASS)
        self.values: list[Any] = []  # The body's arguments so far, after its first two.
        # LLVM marks the pointers through which the body can never write.
        self.is_only_read = [
            bool({b"readonly", b"readnone"} & set(argument.attributes))
            for argument in list(body.arguments)[2:]
        ]

    def read(self, signature: Signature, value: Any) -> None:
        """Add the object `value` to the body's arguments, or hand on the call if it differs."""
        classes = [self.item(self.context, next(self.class_places)) for _ in range(2)]
        self.require_among(self.field(value, _CLASS, _POINTER), classes)
        if isinstance(signature, Group):
            self.require(self.python("PyTuple_Size", value), "==", len(signature.items))
            for i, item in enumerate(signature.items):
                self.read(item, self.item(value, i))
        elif isinstance(signature, Array):
            self.read_array(signature, value)
        else:
            self.values.append(self.number(signature, value))

    def read_array(self, signature: Array, array: Any) -> None:
        code, dtype = self.code, np.dtype(signature.dtype)
        self.require(self.field(array, _DIMENSIONS, _INT), "==", signature.dimensions)
        given = self.field(array, _DTYPE, _POINTER)
        characters = [_BYTE(ord(c)) for c in DTYPE_CHARACTERS if np.dtype(c) == dtype]
        self.require_among(self.field(given, _CHARACTER, _BYTE), characters)
        self.require(self.field(given, _BYTE_ORDER, _BYTE), "!=", ord(_FOREIGN_ORDER))
        shape, strides = (
            [
                code.load(code.gep(self.field(array, offset, _LONG.as_pointer()), [_LONG(axis)]))
                for axis in range(signature.dimensions)
            ]
            for offset in (_SHAPE, _STRIDES)
        )
        size = _LONG(1)
        for length in shape:
            size = code.mul(size, length)
        no_owner = [_POINTER(None)] * 2
        self.values += [*no_owner, size, _LONG(dtype.itemsize)]
        writeable = 0 if self.is_only_read[len(self.values)] else _WRITEABLE
        flags = code.and_(self.field(array, _FLAGS, _INT), _INT(_CONTIGUOUS | writeable))
        self.require(flags, "==", _CONTIGUOUS * signature.contiguous | writeable)
        self.values += [self.field(array, _DATA, _POINTER), *shape, *strides]

    def number(self, signature: Number, value: Any) -> Any:
        kind, llvm_type = signature.dtype[0], _llvm_type(signature)
        if kind == "f":
            return self.code.fptrunc(self.python("PyFloat_AsDouble", value), llvm_type)
        if kind == "b":
            integer = self.python("PyObject_IsTrue", value)
        elif kind == "u":
            integer = self.python("PyLong_AsUnsignedLongLongMask", value)
        else:
            integer = self.python("PyLong_AsLongLongAndOverflow", value, self.overflow)
            self.require(self.code.load(self.overflow), "==", 0)
        return self.code.trunc(integer, llvm_type)

    def call_body(self, result: Signature | None) -> None:
        code = self.code
        with code.goto_entry_block():
            returned = code.alloca(_llvm_type(result) if result else _POINTER)
            raised = code.alloca(ir.LiteralStructType([_POINTER, _INT]).as_pointer())
        values = [returned, raised, *self.values]
        expected = [str(argument.type) for argument in self.body.arguments]
        if expected != [
            "ptr" if isinstance(v.type, ir.PointerType) else str(v.type) for v in values
        ]:
            raise AssertionError("numba's calling convention has changed")
        body_type = ir.FunctionType(_INT, [value.type for value in values])
        thread = self.python("PyEval_SaveThread")
        status = code.call(ir.Function(self.module, body_type, self.body.name), values)
        self.python("PyEval_RestoreThread", thread)
        with code.if_then(code.icmp_signed(">=", status, _INT(_RAISED)), likely=False):
            record = code.load(code.load(raised))
            start, length = (code.extract_value(record, i) for i in range(2))
            pickled = self.python("PyBytes_FromStringAndSize", start, code.sext(length, _LONG))
            code.ret(self.call_back(_RAISE_PICKLED, "N", pickled))
        code.ret(self.box(result, code.load(returned)) if result else self.build(""))

    def box(self, signature: Any, value: Any) -> Any:
        """A new Python object for `value`."""
        code = self.code
        if isinstance(signature, Group):
            items = [
                self.box(s, code.extract_value(value, i)) for i, s in enumerate(signature.items)
            ]
            plain = self.build(f"({'N' * len(items)})", *items)
            if signature.kind is tuple:
                return plain
            home = f"{signature.kind.__module__}:{signature.kind.__qualname__}"
            return self.call_back(_NAMED_TUPLE, "sN", self.text(home), plain)
        match signature.dtype[0]:
            case "b":
                return self.python("PyBool_FromLong", code.zext(code.and_(value, _BYTE(1)), _LONG))
            case "f":
                return self.build("d", code.fpext(value, ir.DoubleType()))
            case "u":
                return self.build("K", code.zext(value, _LONG))
        return self.build("L", code.sext(value, _LONG))

    def require(self, value: Any, comparison: str, constant: int | None) -> None:
        self.proceed_if(self.code.icmp_signed(comparison, value, value.type(constant)))

    def require_among(self, value: Any, choices: list[Any]) -> None:
        found = ir.IntType(1)(0)
        for choice in choices:
            found = self.code.or_(found, self.code.icmp_unsigned("==", value, choice))
        self.proceed_if(found)

    def proceed_if(self, condition: Any) -> None:
        following = self.code.append_basic_block()
        self.code.cbranch(condition, following, self.mismatch)
        self.code.position_at_end(following)

    def field(self, instance: Any, offset: int, llvm_type: Any) -> Any:
        address = self.code.gep(instance, [_LONG(OBJECT_HEADER_BYTES + offset)])
        return self.code.load(self.code.bitcast(address, llvm_type.as_pointer()))

    def item(self, items: Any, index: int) -> Any:
        return self.python("PyTuple_GetItem", items, _LONG(index))

    def build(self, layout: str, *values: Any) -> Any:
        return self.python("Py_BuildValue", self.text(layout), *values)

    def call_back(self, place: int, layout: str, *values: Any) -> Any:
        function = self.item(self.context, place)
        return self.python("PyObject_CallFunction", function, self.text(layout), *values)

    def text(self, string: str) -> Any:
        content = bytearray(string.encode() + b"\0")
        constant = ir.ArrayType(_BYTE, len(content))(content)
        variable = ir.GlobalVariable(self.module, constant.type, self.module.get_unique_name("s"))
        variable.initializer, variable.global_constant, variable.linkage = constant, True, "private"
        return self.code.bitcast(variable, _POINTER)

    def python(self, name: str, *values: Any) -> Any:
        letters = PYTHON_FUNCTIONS[name]
        result, *arguments = (_C_TYPES[letter] for letter in letters.rstrip("."))
        if name not in self.module.globals:
            ir.Function(self.module, ir.FunctionType(result, arguments, "." in letters), name)
        values = tuple(
            self.code.bitcast(v, _POINTER) if isinstance(v.type, ir.PointerType) else v
            for v in values
        )
        return self.code.call(self.module.globals[name], values)


def _llvm_type(signature: Any) -> Any:
    if isinstance(signature, Group):
        return ir.LiteralStructType(list(map(_llvm_type, signature.items)))
    floats = {"f4": ir.FloatType(), "f8": ir.DoubleType()}
    return floats.get(signature.dtype) or ir.IntType(8 * int(signature.dtype[1]))
