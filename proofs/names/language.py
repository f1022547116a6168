"""Checks that a discipline, with all the code that it reaches, does on terms as on values.

A term refuses to be looked at, but Python has no hook for `is`, `isinstance`, `match` or `try`, and
none for state that is kept outside the registers. So the code is read, as bytecode because a
function need have no source. Only what is listed here is allowed, so an instruction that a later
Python adds is refused and not trusted.
"""

import dis
import re
from abc import ABC, ABCMeta
from collections.abc import Iterator
from functools import partial
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR, CO_VARKEYWORDS
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NoReturn, cast

import z3

from onps.automata.errors import InputError
from onps.formal.registers import CanonicalSymbol, Choice, Code, Discipline, Mention, Registers
from onps.proofs.names.interpreters import Quantified

_INSTRUCTIONS = re.compile(
    r"RESUME|NOP|NOT_TAKEN|EXTENDED_ARG|POP_TOP|PUSH_NULL|COPY|SWAP|RETURN_(VALUE|CONST)"
    r"|LOAD_(CONST|SMALL_INT|GLOBAL|DEREF|CLOSURE|ATTR|METHOD|SUPER_ATTR)|(LOAD|STORE)_FAST\w*"
    r"|STORE_DEREF|MAKE_(CELL|FUNCTION)|COPY_FREE_VARS|SET_FUNCTION_ATTRIBUTE"
    r"|BINARY_(OP|SUBSCR|SLICE)|COMPARE_OP|CONTAINS_OP|UNARY_(NEGATIVE|NOT|INVERT)|TO_BOOL"
    r"|BUILD_(TUPLE|SLICE)|UNPACK_SEQUENCE|PRECALL|KW_NAMES|CALL(_KW)?"
    r"|(POP_)?JUMP\w*|GET_ITER|FOR_ITER|END_FOR|POP_ITER"
)
_ADVICE = {
    "IS_OP": "use `==` for `is`",
    r"MATCH_\w+|GET_LEN": "use `ops.if_` for `match`",
    r"\w*(EXC|RAISE|WITH|ASSERTION)\w*": "a step has no `try`, `with`, `raise` or `assert`",
    r"(STORE|DELETE)_\w+": "keep no state outside the registers",
    r"\w*(LIST|SET|MAP|DICT)\w*|UNPACK_EX": "a step makes tuples, and no list, set or dict",
    r"IMPORT_\w+": "import at the top of the module",
    r"FORMAT_\w+|BUILD_STRING|CONVERT_VALUE": "a step cannot format a value",
}

_SHIPPED = Discipline.mention.__code__.co_filename
_RECORDS = CanonicalSymbol, Choice, Mention, Registers
_PURE = *_RECORDS, Code, super, range, len, min, max, sum, tuple, bool, int, Any
"""Each either keeps no state and treats a term as a value, or is refused by the term."""

_INTERFACE = frozenset(
    {"size", "not_", "if_", "table", "least", "hash", "store", "holds", "empty", "_replace"}
    | {field for record in _RECORDS for field in record._fields}
    | set(Code.__members__)
)
_UNSAFE = {"format", "format_map", "mro", "split", "rsplit", "splitlines", "maketrans", "keywords"}
_UNSAFE |= {"_asdict", "_field_defaults"}
"""Attributes of plain values that would describe an object, or give one that can be changed."""
_UNSAFE |= {"encode", "to_bytes", "translate"}  # these could spell a `%` that no constant has
_CONSTRUCTION = {"__init__", "__new__", "__post_init__", "__setattr__", "__delattr__"}
_NEVER_CALLED = {"__repr__", "__str__", "__init_subclass__", "__replace__", "__annotate_func__"}


def check_language(rule: Discipline) -> set[str]:
    """Raise `InputError`, with the line, unless the code keeps to the interface.

    Returns the files of the discipline's own code, which are those that are not the package's.

    >>> class Peeks(Discipline):
    ...     def renews(self, ops, code):
    ...         return callable(code)
    >>> check_language(Peeks())
    Traceback (most recent call last):
    onps.automata.errors.InputError: ...:3: `callable` is outside the interface of a step...
    """
    reader, where = _CodeReader(), type(rule).__name__
    reader.pending += [(value, where, where) for value in (rule, Registers.holds)]
    reader.pending.append((vars(Registers)["empty"].__func__, where, where))
    reader.attributes = {name: where for name in vars(Discipline) if not name.startswith("_")}
    reader.read()
    return reader.files - {_SHIPPED}


def _refuse(where: str, what: str) -> NoReturn:
    raise InputError(f"{where}: {what}")


def _compares_fields(cls: type, method: object) -> bool:
    """Whether `dataclass` wrote the method. A name alone does not show that."""
    code = getattr(method, "__code__", None)
    made = code and code.co_filename == "<string>" and code.co_qualname.startswith("__create_fn__")
    return bool(made) and "__dataclass_fields__" in vars(cls)


class _CodeReader:
    """Follows each name in the code to its value, and reads each function among those in turn."""

    def __init__(self) -> None:
        self.pending: list[tuple[object, str, str]] = []
        """Values still to be read, each with its name and the place that names it."""
        self.attributes: dict[str, str] = {}
        """Each attribute that the code reads, and a place that does: the user's, if any."""
        self.spaces: list[Any] = []
        """The attributes of the disciplines, their classes and the modules that it can reach."""
        self.files: set[str] = set()
        self._seen: dict[int, object] = {}
        self._remainder, self._has_percent = "", False

    def read(self) -> None:
        while self.pending:
            while self.pending:
                self._value(*self.pending.pop())
            self.pending += [
                (space[name], name, where)
                for space in self.spaces
                for name, where in self.attributes.items()
                if name in space and id(space[name]) not in self._seen
            ]
        ops = Quantified(z3.Context())
        hidden = {*_UNSAFE, *dir(ops), *dir(ops.size), *dir(ops.table(lambda i: i))}
        for name, where in self.attributes.items():
            is_own = any(name in space for space in self.spaces) and not re.fullmatch("_.*_", name)
            if name not in _INTERFACE and (name in hidden or not is_own):
                _refuse(where, f"`.{name}` is outside the interface of a step")
        if self._remainder and self._has_percent:
            _refuse(self._remainder, "`%` could format a value here, since a text has that sign")

    def _value(self, value: object, name: str, where: str) -> None:
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        kind, parts = type(value), list[Any]()
        if isinstance(value, str) and kind in (str, Code):
            self._has_percent |= "%" in value
        elif isinstance(value, tuple | frozenset) and kind in (tuple, frozenset, *_RECORDS):
            parts += value
        elif isinstance(value, FunctionType):
            self.spaces.append(vars(value))
            self._function(value)
        elif isinstance(value, staticmethod) and kind is staticmethod:
            parts.append(value.__func__)
        elif isinstance(value, MethodType):
            parts += [value.__func__, value.__self__]
        elif isinstance(value, property) and kind is property:
            parts.append(value.fget)
        elif isinstance(value, partial) and kind is partial:
            self.spaces.append(vars(value))
            parts += [value.func, *value.args, *value.keywords.values()]
        elif kind is ModuleType and "__getattr__" not in vars(value):
            self.spaces.append(vars(value))
        elif issubclass(kind, Discipline):
            self.spaces.append(vars(value))
            parts += self._classes(kind, where, skipped=_CONSTRUCTION)
        elif isinstance(value, type) and issubclass(value, Discipline):  # the step could call it
            parts += self._classes(value, where, skipped=set())
        elif kind not in (type(None), bool, int, range) and all(value is not f for f in _PURE):
            _refuse(
                where,
                f"`{name}` is outside the interface of a step, which may use plain functions, "
                "integers, texts and tuples",
            )
        self.pending += [(part, name, where) for part in parts]

    def _classes(self, cls: type, where: str, skipped: set[str]) -> Iterator[object]:
        """Takes in a class and its bases, and yields the methods that an operator could call."""
        if type(cls) not in (type, ABCMeta):
            _refuse(where, f"{cls.__name__} has a metaclass of its own")
        for base in cls.__mro__:
            if base in (object, ABC):
                continue
            self.spaces.append(vars(base))
            for name, method in vars(base).items():
                is_special = name.startswith("__") and name.endswith("__")
                is_code = callable(method) or isinstance(method, property | classmethod)
                is_reached = is_special and is_code and name not in skipped | _NEVER_CALLED
                if is_reached and (name in _CONSTRUCTION or not _compares_fields(base, method)):
                    yield method

    def _function(self, function: FunctionType) -> None:
        code = function.__code__
        self.files.add(code.co_filename)
        where = f"{code.co_filename}:{code.co_firstlineno}"
        defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
        self.pending += [(value, "a default argument", where) for value in defaults]
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        names = {**cast(Any, function).__builtins__, **function.__globals__}
        codes = [(code, cells)]
        for code, cells in codes:
            self._code(code, names, cells)
            codes += [
                (inner, {name: cells[name] for name in inner.co_freevars if name in cells})
                for inner in code.co_consts
                if isinstance(inner, CodeType) and inner.co_name != "__annotate__"
            ]

    def _code(self, code: CodeType, module: dict[str, Any], cells: dict[str, Any]) -> None:
        line, before = code.co_firstlineno, None
        if code.co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR | CO_VARKEYWORDS):
            _refuse(
                f"{code.co_filename}:{line}", "a step has no generator and no `**`; use `ops.table`"
            )
        instructions = list(dis.get_instructions(code))
        for index, instruction in enumerate(instructions):
            line = (instruction.positions and instruction.positions.lineno) or line
            where, op, name = f"{code.co_filename}:{line}", instruction.opname, instruction.argval
            # No term is None. After a jump, the constant may not be what is compared.
            tests_none = op == "IS_OP" and before == ("LOAD_CONST", None)
            tests_none &= not instruction.is_jump_target
            if not (_INSTRUCTIONS.fullmatch(op) or tests_none):
                advice = (text for ops, text in _ADVICE.items() if re.fullmatch(ops, op))
                _refuse(where, next(advice, f"{op} is outside the interface of a step"))
            if op == "STORE_DEREF" and name in code.co_freevars:
                _refuse(where, "keep no state outside the registers")
            if op in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR"):
                if name not in self.attributes or code.co_filename != _SHIPPED:
                    self.attributes[name] = where
            elif op == "LOAD_GLOBAL":
                self.pending.append((module.get(name), name, where))
            elif op == "LOAD_DEREF" and name in cells:
                # From Python 3.12, `super().x` loads the class and `self`, and hands on neither.
                use = [later.opname for later in instructions[index + 2 : index + 3]]
                is_super = before == ("LOAD_GLOBAL", "super") and module.get("super") is super
                if not (name == "__class__" and is_super and use == ["LOAD_SUPER_ATTR"]):
                    self.pending.append((cells[name].cell_contents, name, where))
            elif op in ("LOAD_CONST", "RETURN_CONST") and not isinstance(name, CodeType):
                self.pending.append((name, repr(name), where))
            elif op == "BINARY_OP" and instruction.argrepr.startswith("%"):
                self._remainder = where
            before = op, name
