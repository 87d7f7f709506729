"""Compiling a kernel with numba, into an object file that needs nothing of numba's to run."""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from numba import types
from numba.core.codegen import CPUCodeLibrary
from numba.core.compiler import Flags, compile_extra
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import register_jitable, typeof_impl

from mdlzip.kernels import machine, vector_instructions  # noqa: F401
from mdlzip.kernels.entry import build_entry
from mdlzip.kernels.fingerprints import STEPS
from mdlzip.kernels.signatures import Array, Group, Number, Signature

# Without numba's runtime, nothing counts references and nothing can allocate.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# What the C library of every Python process offers, besides LLVM's own operations.
_C_FUNCTIONS = {name + suffix for name in dir(math) for suffix in ("", "f")}
_WRAPPED_BY_NUMBA = re.compile("numba_((?:lgamma|erfc?|frexp|ldexp)f?)")


class KernelError(TypeError):
    """A kernel breaks a rule of docs/kernels.md."""


class _UnloadedLibrary(CPUCodeLibrary):  # type: ignore[misc]
    """Stops short of machine code, since making it takes time and rewrites the module."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


@global_compiler_lock  # type: ignore[untyped-decorator]
def compile_kernel(function: Any, signature: Any, name: str, kernel_class: type) -> bytes:
    """An object file in which `name` is the entry to `function` for these arguments."""
    for step in list(STEPS):
        _register_step(step)
    typeof_impl.register(kernel_class, _type_as_step)
    try:
        module, body, result = _compile_body(function, signature)
        _link_entry(module, body, signature, result, name)
        for declared in module.functions:
            if wrapped := _WRAPPED_BY_NUMBA.fullmatch(declared.name):
                declared.name = wrapped[1]
        _check_self_contained(module)
    except KernelError as error:
        raise KernelError(f"the kernel {function.__module__}.{function.__name__} {error}") from None
    return machine.target_machine().emit_object(module)


@cache
def _register_step(function: Callable[..., Any]) -> None:
    register_jitable(forceinline=True, **_OPTIONS)(function)


def _type_as_step(kernel: Any, _: Any) -> Any:
    return cpu_target.typing_context.resolve_value_type(kernel.plain)


def _compile_body(function: Any, signature: Any) -> tuple[Any, Any, Signature | None]:
    """The optimised LLVM module, the kernel's function in it, and the type of its result."""
    arguments = tuple(map(_numba_type, signature.items))
    flags = cpu_target.options.parse_as_flags(Flags(), _OPTIONS | {"nopython": True})
    flags.no_compile = flags.no_cpython_wrapper = True
    contexts = cpu_target.typing_context, cpu_target.target_context
    library = _UnloadedLibrary(cpu_target.target_context.codegen(), function.__name__)
    try:
        compiled = compile_extra(*contexts, function, arguments, None, flags, {}, library)
    except Exception as error:
        if re.search("NRT|returning of array", str(error)):
            raise KernelError(f"makes an array or copies a slice: {error}") from None
        raise
    library.finalize()
    module = llvm.parse_assembly(library.get_llvm_str())
    returned = compiled.signature.return_type
    result = None if returned == types.none else _result_signature(returned)
    return module, module.get_function(compiled.fndesc.mangled_name), result


def _numba_type(signature: Signature) -> Any:
    if isinstance(signature, Group):
        return types.BaseTuple.from_types(list(map(_numba_type, signature.items)), signature.kind)
    number = numba.from_dtype(np.dtype(signature.dtype))
    if isinstance(signature, Array):
        return types.Array(number, signature.dimensions, "C" if signature.contiguous else "A")
    return number


def _result_signature(returned: Any) -> Signature:
    if isinstance(returned, types.BaseTuple):
        kind = getattr(returned, "instance_class", tuple)
        return Group(kind, tuple(map(_result_signature, returned)))
    if isinstance(returned, types.Boolean | types.Integer | types.Float):
        return Number(np.dtype(str(types.unliteral(returned))).str[1:])
    raise KernelError(f"returns {returned}, which is neither a number nor a tuple of numbers")


def _link_entry(module: Any, body: Any, signature: Group, result: Any, name: str) -> None:
    """Add the entry to `module`, and drop all that it does not reach."""
    entry = build_entry(name, signature, result, body)
    entry.triple, entry.data_layout = module.triple, module.data_layout
    module.link_in(llvm.parse_assembly(str(entry)))
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != name:
            value.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    options = llvm.create_pipeline_tuning_options()
    passes.run(module, llvm.create_pass_builder(machine.target_machine(), options))
    module.verify()


def _check_self_contained(module: Any) -> None:
    for value in (*module.functions, *module.global_variables):
        if value.name.startswith("numba.dynamic.globals"):
            raise KernelError(
                "holds an address in this process, as of a global array that is strided or"
                " larger than 1 MB: pass it as an argument"
            )
        is_offered = value.name in _C_FUNCTIONS or value.name in machine.PYTHON_FUNCTIONS
        if value.is_declaration and not is_offered and not value.name.startswith("llvm."):
            what = "allocates" if value.name.startswith("NRT") else "needs numba at run time"
            raise KernelError(f"{what}: it uses {value.name}")
