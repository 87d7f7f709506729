"""The machine that code is compiled for, and linking that code into this process."""

import ctypes
import os
import sys
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import llvmlite
from llvmlite import binding as llvm

# The functions of CPython that an entry calls: the result, then the arguments, as (p)ointer, (i)nt,
# (l)ong long, (d)ouble or (v)oid. A dot stands for more arguments.
PYTHON_FUNCTIONS = {
    "PyBool_FromLong": "pl",
    "PyEval_RestoreThread": "vp",
    "PyEval_SaveThread": "p",
    "PyBytes_FromStringAndSize": "ppl",
    "PyFloat_AsDouble": "dp",
    "PyLong_AsLongLongAndOverflow": "lpp",
    "PyLong_AsUnsignedLongLongMask": "lp",
    "PyObject_Call": "pppp",
    "PyObject_CallFunction": "ppp.",
    "PyObject_IsTrue": "ip",
    "PyTuple_GetItem": "ppl",
    "PyTuple_Size": "lp",
    "Py_BuildValue": "pp.",
}
OBJECT_HEADER_BYTES = object.__basicsize__

# numba's settings that change the code it makes.
_SETTINGS = ("BOUNDSCHECK", "CPU_FEATURES", "CPU_NAME", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")
_METH_VARARGS_AND_KEYWORDS = 3


class _MethodDefinition(ctypes.Structure):
    """CPython's PyMethodDef."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_definitions: dict[str, _MethodDefinition] = {}  # CPython keeps only a pointer to each.
_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.POINTER(_MethodDefinition), ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


def link(name: str, code: bytes, context: tuple[Any, ...]) -> Callable[..., Any]:
    """The function `name` of the object file `code`, as a built-in whose `self` is `context`."""
    if name not in _definitions:
        engine = _engine()
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        address = engine.get_function_address(name)
        _definitions[name] = _MethodDefinition(name.encode(), address, _METH_VARARGS_AND_KEYWORDS)
    return _new_function(_definitions[name], context, None)


@cache
def _engine() -> Any:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    for name in PYTHON_FUNCTIONS:
        llvm.add_symbol(name, ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value)
    return engine


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = {"x86": "static", "ppc": "pic"}.get(target.name[:3], "default")
    return target.create_target_machine(*_processor(), opt=3, reloc=relocation, jit=True)


def settings() -> dict[str, str]:
    return {name: os.environ[key] for name in _SETTINGS if (key := f"NUMBA_{name}") in os.environ}


def _processor() -> tuple[str, str]:
    """The name and the features to compile for, as numba chooses them."""
    name = settings().get("CPU_NAME", llvm.get_host_cpu_name())
    return name, settings().get("CPU_FEATURES", "" if name == "generic" else _host_features())


@cache
def _host_features() -> str:
    try:
        return llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every system. The processor's name stands in.
        return ""


def description() -> str:
    """The compiler, its settings and the processor, in full."""
    compiler = _numba_releases(), llvmlite.__version__
    return repr((compiler, settings(), _processor(), sorted(needs())))


def _numba_releases() -> list[str]:
    # importlib.metadata would take longer to import than all the kernels take to load.
    numba: Any = find_spec("numba")
    return sorted(path.name for path in Path(numba.origin).parents[1].glob("numba-*-info"))


def abilities() -> set[str]:
    """All that this machine offers to compiled code."""
    return _abilities(_host_features() or f"+{llvm.get_host_cpu_name()}")


def needs() -> set[str]:
    """The abilities that code compiled here may use. A named processor implies unlisted ones."""
    name, features = _processor()
    return _abilities(features) | (set() if name == "generic" else abilities())


def _abilities(features: str) -> set[str]:
    system = f"{sys.platform}-{llvm.get_process_triple().partition('-')[0]}-{OBJECT_HEADER_BYTES}"
    return {system, *(feature for feature in features.split(",") if feature.startswith("+"))}
