"""Compiles a kernel, behind a C entry, into an object file that needs nothing of Numba.

The entry takes the tuple of arguments and the tuple that `arguments.expected` gives. It checks each
argument's type, and returns `NotImplemented` if the code was compiled for another. Then it releases
the GIL, runs the kernel, and makes Python objects of the result. It is written as Python source for
`numba.cfunc`, and uses only CPython's stable ABI and the documented fields of a NumPy array.
"""

import ctypes
import re
from collections.abc import Callable
from itertools import count
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from onps.automata.runtime.native.arguments import FIRST_TYPE, MISMATCH, NDARRAY, NONE
from onps.automata.runtime.native.objects import ENTRY, target_machine
from onps.automata.runtime.pointers import call_c

_OBJECT = types.voidptr
_PYTHON_API = {
    "Py_IncRef": types.void(_OBJECT),
    "Py_DecRef": types.void(_OBJECT),
    "PyObject_Type": _OBJECT(_OBJECT),
    "PyObject_IsTrue": types.intc(_OBJECT),
    "PyObject_RichCompareBool": types.intc(_OBJECT, _OBJECT, types.intc),
    "PyTuple_New": _OBJECT(types.intp),
    "PyTuple_Size": types.intp(_OBJECT),
    "PyTuple_GetItem": _OBJECT(_OBJECT, types.intp),
    "PyTuple_SetItem": types.intc(_OBJECT, types.intp, _OBJECT),
    "PyLong_AsLongLong": types.int64(_OBJECT),
    "PyLong_AsUnsignedLongLongMask": types.uint64(_OBJECT),
    "PyLong_FromLongLong": _OBJECT(types.int64),
    "PyLong_FromUnsignedLongLong": _OBJECT(types.uint64),
    "PyBool_FromLong": _OBJECT(types.long_),
    "PyFloat_AsDouble": types.float64(_OBJECT),
    "PyFloat_FromDouble": _OBJECT(types.float64),
    "PyErr_Occurred": _OBJECT(),
    "PyErr_Clear": types.void(),
    "PyEval_SaveThread": _OBJECT(),
    "PyEval_RestoreThread": types.void(_OBJECT),
}
_EQUAL = 2  # Py_EQ

_C_CONTIGUOUS, _ALIGNED, _WRITEABLE = 0x1, 0x100, 0x400


class _ArrayFields(ctypes.Structure):
    """The start of NumPy's `PyArrayObject`, which is part of its ABI."""

    _fields_ = (
        ("head", ctypes.c_byte * object.__basicsize__),
        ("data", ctypes.c_void_p),
        ("nd", ctypes.c_int),
        ("dimensions", ctypes.c_void_p),
        ("strides", ctypes.c_void_p),
        ("base", ctypes.c_void_p),
        ("descr", ctypes.c_void_p),
        ("flags", ctypes.c_int),
    )


def compile_object(
    function: Callable[..., Any], options: dict[str, Any], arguments: tuple[Any, ...]
) -> bytes:
    """The object file for these types of arguments. It is empty if the code needs Numba to run."""
    # Inlined into the entry, a kernel that cannot raise leaves no code to report an exception.
    kernel = numba.njit(forceinline=True, **options)(function)
    kernel.compile(tuple(map(numba.typeof, arguments)))
    source = _Source(kernel)
    try:
        source.write(arguments, kernel.nopython_signatures[0].return_type)
    except NotImplementedError:
        return b""
    exec("\n    ".join(source.lines), source.names)
    entry = numba.cfunc(_OBJECT(_OBJECT, _OBJECT), forceinline=True)(source.names["entry"])
    module, machine = llvm.parse_assembly(entry.inspect_llvm()), target_machine()
    _keep_only(module, entry.native_name, machine)
    return machine.emit_object(module) if _stands_alone(module) else b""


def _keep_only(module: Any, entry: str, machine: Any) -> None:
    """Names the entry, and drops all that it does not reach."""
    for value in (*module.functions, *module.global_variables):
        if value.name == entry:
            value.name = ENTRY
        elif not value.is_declaration:
            value.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))


def _stands_alone(module: Any) -> bool:
    """Whether the code needs only the C library and `_PYTHON_API`, and holds no fixed address."""
    values = *module.functions, *module.global_variables
    for name in {value.name for value in values if value.is_declaration} - _PYTHON_API.keys():
        is_in_c_library = hasattr(ctypes.pythonapi, name) and not name.startswith(("Py", "_Py"))
        if not (is_in_c_library or name.startswith("llvm.")):
            return False
    return not re.search(r"inttoptr \(i64 \d{5}", str(module))


class _Source:
    """The source of an entry, and the global names that it uses."""

    def __init__(self, kernel: Any) -> None:
        self.lines = ["def entry(arguments, expected):"]
        self.names = {"__name__": __name__, "kernel": kernel, "carray": numba.carray}
        self.names |= _OPERATIONS
        self._positions = count(FIRST_TYPE)

    def write(self, arguments: tuple[Any, ...], result: Any) -> None:
        self.lines.append(f"mismatch = PyTuple_GetItem(expected, {MISMATCH})")
        values = self._items("arguments", arguments, next(self._positions))
        # Only an integer beyond 64 bits sets an error.
        self.lines.append("if not is_null(PyErr_Occurred()): PyErr_Clear(); " + _REFUSE)
        self.lines.append("thread = PyEval_SaveThread()")
        self.lines.append(f"result = kernel({values})")
        self.lines.append("PyEval_RestoreThread(thread)")
        self.lines.append(f"return {self._boxed('result', result)}")

    def _require(self, condition: str) -> None:
        self.lines.append(f"if not ({condition}): {_REFUSE}")

    def _assign(self, expression: str) -> str:
        name = f"local{len(self.lines)}"
        self.lines.append(f"{name} = {expression}")
        return name

    def _global(self, value: Any) -> str:
        name = f"global{len(self.names)}"
        self.names[name] = value
        return name

    def _items(self, held: str, example: tuple[Any, ...], position: int) -> str:
        """The items of the tuple in the variable `held`, unboxed, each followed by a comma."""
        self._require(f"has_type({held}, PyTuple_GetItem(expected, {position}))")
        self._require(f"PyTuple_Size({held}) == {len(example)}")
        return "".join(
            self._unboxed(self._assign(f"PyTuple_GetItem({held}, {i})"), item) + ", "
            for i, item in enumerate(example)
        )

    def _unboxed(self, held: str, example: Any) -> str:
        """The native value of the object in the variable `held`, which must be like `example`."""
        position = next(self._positions)
        if isinstance(example, tuple):
            maker = self._global(type(example)) if hasattr(example, "_fields") else ""
            return f"{maker}({self._items(held, example, position)})"
        if isinstance(example, np.ndarray):
            return self._array(held, example, position)
        self._require(f"has_type({held}, PyTuple_GetItem(expected, {position}))")
        if example is None:
            return "None"
        dtype = np.asarray(example).dtype
        read = {
            "b": "PyObject_IsTrue",
            "i": "PyLong_AsLongLong",
            "u": "PyLong_AsUnsignedLongLongMask",
            "f": "PyFloat_AsDouble",
        }[dtype.kind]
        return self._assign(f"{self._global(numba.typeof(example))}({read}({held}))")

    def _array(self, held: str, example: Any, position: int) -> str:
        def field(name: str, load: str = "load_pointer") -> str:
            return f"{load}({held}, {getattr(_ArrayFields, name).offset})"

        mask = _C_CONTIGUOUS | _ALIGNED | _WRITEABLE
        flags = mask if example.flags.writeable else mask - _WRITEABLE
        dtype = f"PyTuple_GetItem(expected, {position})"
        self._require(f"has_type({held}, PyTuple_GetItem(expected, {NDARRAY}))")
        self._require(f"{field('nd', 'load_int')} == {example.ndim}")
        self._require(f"{field('flags', 'load_int')} & {mask} == {flags}")
        self._require(f"PyObject_RichCompareBool({field('descr')}, {dtype}, {_EQUAL}) == 1")
        offsets = range(0, example.ndim * np.intp().itemsize, np.intp().itemsize)
        shape = "".join(f"load_size({field('dimensions')}, {offset}), " for offset in offsets)
        array = f"carray({field('data')}, ({shape}), {self._global(example.dtype)})"
        if not example.flags.writeable:
            array = f"{self._global(_conversion(numba.typeof(example)))}({array})"
        return self._assign(array)

    def _boxed(self, value: str, kind: Any) -> str:
        """A new Python object for a native value of this Numba type."""
        if isinstance(kind, types.Tuple | types.UniTuple):
            made = self._assign(f"PyTuple_New({len(kind)})")
            self.lines.append(f"if is_null({made}): return {made}")
            for i, item in enumerate(kind):
                boxed = self._boxed(f"{value}[{i}]", item)
                self.lines.append(f"PyTuple_SetItem({made}, {i}, {boxed})")
            return made
        if kind == types.none:
            return f"owned(PyTuple_GetItem(expected, {NONE}))"
        if isinstance(kind, types.Boolean):
            return f"PyBool_FromLong({value})"
        if isinstance(kind, types.Integer):
            return f"PyLong_From{'' if kind.signed else 'Unsigned'}LongLong({value})"
        if isinstance(kind, types.Float):
            return f"PyFloat_FromDouble({value})"
        raise NotImplementedError(kind)


_REFUSE = "return owned(mismatch)"


def _operation(signature: Any, generate: Callable[..., Any]) -> Any:
    """An intrinsic of up to three arguments. Numba wants each named in its typing function."""
    typings = (
        lambda typing: (signature, generate),
        lambda typing, a: (signature, generate),
        lambda typing, a, b: (signature, generate),
        lambda typing, a, b, c: (signature, generate),
    )
    return intrinsic(typings[len(signature.args)])


def _python_function(name: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if signature.return_type == types.void:
            call_c(builder, name, ir.VoidType(), *values)
            return None
        return call_c(builder, name, context.get_value_type(signature.return_type), *values)

    return _operation(_PYTHON_API[name], generate)


def _load(kind: Any) -> Any:
    """Reads a value of this type at a pointer plus an offset in bytes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = builder.gep(values[0], [values[1]])
        return builder.load(builder.bitcast(place, context.get_value_type(kind).as_pointer()))

    return _operation(kind(_OBJECT, types.intp), generate)


def _conversion(kind: Any) -> Any:
    """Gives its argument this type, to which Numba converts it as it does for any call."""
    return _operation(kind(kind), lambda context, builder, signature, values: values[0])


def _has_type(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    found = call_c(builder, "PyObject_Type", values[0].type, values[0])
    call_c(builder, "Py_DecRef", ir.VoidType(), found)
    return builder.icmp_unsigned("==", found, values[1])


def _is_null(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.icmp_unsigned("==", values[0], values[0].type(None))


def _owned(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    call_c(builder, "Py_IncRef", ir.VoidType(), values[0])
    return values[0]


_OPERATIONS = {name: _python_function(name) for name in _PYTHON_API} | {
    "load_pointer": _load(_OBJECT),
    "load_int": _load(types.intc),
    "load_size": _load(types.intp),
    "has_type": _operation(types.boolean(_OBJECT, _OBJECT), _has_type),
    "is_null": _operation(types.boolean(_OBJECT), _is_null),
    "owned": _operation(_OBJECT(_OBJECT), _owned),
}
