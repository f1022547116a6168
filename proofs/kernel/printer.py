"""Prints the register step as Lean, by running the shipped Python on pieces of Lean's syntax.

This is a third interpreter of `onps.formal.registers.interface`, beside plain values and solver
terms. `Onps/Definitions/Interface.lean` gives the meaning of what it prints.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NoReturn

from onps.automata import InputError
from onps.formal.registers import POLICIES, Choice, Code, Discipline, Mention, Operations, Registers
from onps.formal.registers.interface import BySlot, Table, Value


class _Sort(StrEnum):
    """The Lean type of a value."""

    TRUTH = "Bool"
    INTEGER = "Int"
    TEXT = "String"
    ATTRIBUTES = "List String"
    CODE = "Code"


_MENTION = _Sort.TEXT, _Sort.TEXT, _Sort.ATTRIBUTES, _Sort.TRUTH
_REGISTERS = _Sort.TRUTH, _Sort.TEXT, _Sort.TEXT, _Sort.ATTRIBUTES, _Sort.TRUTH, _Sort.INTEGER
_SYMBOL = "code", "slot", "type", "attributes", "pin"


def _operator(
    template: str, result: _Sort, *operands: _Sort
) -> Callable[["_Term", Value], "_Term"]:
    """A binary operator whose operands are of one sort, which is among `operands`."""

    def method(self: "_Term", other: Value) -> "_Term":
        left, right = _alike(self, other)
        if left.sort not in operands:
            left, right = _as(operands[0], left), _as(operands[0], right)
        return _Term(f"({template.format(left.lean, right.lean)})", result)

    return method


def _refuse(*_: object) -> NoReturn:
    raise InputError(
        "a step cannot look at a value: write `ops.if_`, `ops.not_`, `&`, `|`, `ops.least` and "
        "`ops.hash` for `if`, `not`, `and`, `or`, `min` and `hash`"
    )


@dataclass(frozen=True, eq=False, repr=False)
class _Term:
    """A Lean expression. A step may compute with it, and may not look at it."""

    lean: str
    sort: _Sort

    __eq__ = _operator("{} == {}", _Sort.TRUTH, *_Sort)  # type: ignore[assignment]
    __ne__ = _operator("{} != {}", _Sort.TRUTH, *_Sort)  # type: ignore[assignment]
    __lt__ = _operator("decide ({} < {})", _Sort.TRUTH, _Sort.INTEGER, _Sort.TEXT)
    __le__ = _operator("decide ({} ≤ {})", _Sort.TRUTH, _Sort.INTEGER, _Sort.TEXT)
    __gt__ = _operator("decide ({1} < {0})", _Sort.TRUTH, _Sort.INTEGER, _Sort.TEXT)
    __ge__ = _operator("decide ({1} ≤ {0})", _Sort.TRUTH, _Sort.INTEGER, _Sort.TEXT)
    __and__ = __rand__ = _operator("{} && {}", _Sort.TRUTH, _Sort.TRUTH)
    __or__ = __ror__ = _operator("{} || {}", _Sort.TRUTH, _Sort.TRUTH)
    __add__ = __radd__ = _operator("{} + {}", _Sort.INTEGER, _Sort.INTEGER)
    __mul__ = __rmul__ = _operator("{} * {}", _Sort.INTEGER, _Sort.INTEGER)
    __sub__ = _operator("{} - {}", _Sort.INTEGER, _Sort.INTEGER)
    __rsub__ = _operator("{1} - {0}", _Sort.INTEGER, _Sort.INTEGER)
    __bool__ = __hash__ = __index__ = __len__ = __iter__ = __invert__ = _refuse
    __repr__ = __str__ = __format__ = _refuse

    def __neg__(self) -> "_Term":
        return 0 - self

    def __mod__(self, divisor: Value) -> "_Term":
        if not isinstance(divisor, int) or divisor <= 0:  # only then do Python and Lean agree
            raise InputError("`%` needs a positive constant on its right")
        return _Term(f"({_as(_Sort.INTEGER, self).lean} % {divisor:d})", _Sort.INTEGER)


@dataclass(frozen=True, eq=False)
class _LeanTable:
    """A Lean expression for a table, and the sort of its entries."""

    lean: str
    sort: _Sort

    __eq__ = __ne__ = __bool__ = __hash__ = __len__ = __iter__ = _refuse

    def __getitem__(self, slot: Value) -> _Term:
        return _Term(f"({self.lean}.get {_as(_Sort.INTEGER, slot).lean})", self.sort)


def _term(value: Value) -> _Term:
    """A term as it is, and a plain value as a literal."""
    if isinstance(value, _Term):
        return value
    if isinstance(value, Code):
        return _Term(f"Code.{value}", _Sort.CODE)
    if isinstance(value, bool):
        return _Term(str(value).lower(), _Sort.TRUTH)
    if isinstance(value, int):
        return _Term(f"({value:d} : Int)", _Sort.INTEGER)
    if isinstance(value, str):
        escaped = (f"\\x{ord(c):02x}" if c < " " or c in '"\\' else c for c in value)
        return _Term(f'"{"".join(escaped)}"', _Sort.TEXT)
    if isinstance(value, tuple) and all(isinstance(part, str) for part in value):
        parts = ", ".join(_term(part).lean for part in value)
        return _Term(f"([{parts}] : List String)", _Sort.ATTRIBUTES)
    raise InputError("a step's values are truth values, integers, texts and attributes")


def _as(sort: _Sort, value: Value) -> _Term:
    """The value as a term of this sort. As in Python, a truth value counts as 0 or 1."""
    term = _term(value)
    if (term.sort, sort) == (_Sort.TRUTH, _Sort.INTEGER):
        return _Term(f"(bif {term.lean} then (1 : Int) else 0)", sort)
    if term.sort is not sort:
        raise InputError(f"the step has a value of type {term.sort} where Lean needs {sort}")
    return term


def _alike(left: Value, right: Value) -> tuple[_Term, _Term]:
    sorts = _term(left).sort, _term(right).sort
    sort = _Sort.INTEGER if _Sort.INTEGER in sorts else sorts[0]
    return _as(sort, left), _as(sort, right)


class _Printer(Operations):
    """The operations on Lean's syntax, for the body of one definition."""

    def __init__(self) -> None:
        self.size = _Term("(B : Int)", _Sort.INTEGER)
        self._searches: list[str] = []
        self._depth = 0
        """How many functions of a slot are open around the expression being printed."""

    def not_(self, condition: Value) -> Value:
        return _Term(f"(!{_as(_Sort.TRUTH, condition).lean})", _Sort.TRUTH)

    def if_(self, condition: Value, then: Value, otherwise: Value) -> Value:
        if isinstance(then, Choice | Registers):
            pairs = zip(then, otherwise, strict=True)
            return type(then)(*(self.if_(condition, *pair) for pair in pairs))
        if isinstance(then, _LeanTable):
            return self.table(lambda slot: self.if_(condition, then[slot], otherwise[slot]))
        test, (yes, no) = _as(_Sort.TRUTH, condition), _alike(then, otherwise)
        return _Term(f"(bif {test.lean} then {yes.lean} else {no.lean})", yes.sort)

    def table(self, entry: BySlot) -> Table:
        function = self._function(entry)
        return _LeanTable(f"(table B {function.lean})", function.sort)

    def least(self, predicate: BySlot, key: BySlot | None = None) -> Choice:
        meets = self._function(lambda slot: _as(_Sort.TRUTH, predicate(slot)))
        order = self._function(lambda slot: _as(_Sort.INTEGER, key(slot) if key else 0))
        search = f"(least B {meets.lean} {order.lean})"
        if not self._depth:  # it reads no bound slot, so it can be named once, ahead of its uses
            self._searches.append(search)
            search = f"search{len(self._searches)}"
        return Choice(_Term(f"{search}.found", _Sort.TRUTH), _Term(f"{search}.slot", _Sort.INTEGER))

    def hash(self, text: Value) -> Value:
        return _Term(f"(textHash {_as(_Sort.TEXT, text).lean})", _Sort.INTEGER)

    def _function(self, body: BySlot) -> _Term:
        self._depth += 1
        slot = f"i{self._depth}"
        result = _term(body(_Term(slot, _Sort.INTEGER)))
        self._depth -= 1
        return _Term(f"(fun ({slot} : Int) => {result.lean})", result.sort)

    def field(self, head: str, result: str) -> str:
        """One field of a Lean `Discipline`: its searches, and then its result."""
        searches = (f"let search{n} := {text}" for n, text in enumerate(self._searches, 1))
        return "\n    ".join((f"  {head} :=", *searches, result))


def _structure(fields: Mapping[str, _Term | _LeanTable]) -> str:
    lines = (f"\n        {name} := {value.lean}," for name, value in fields.items())
    return "{" + "".join(lines) + " }"


def _registers(variable: str) -> Registers:
    tables = zip(Registers._fields, _REGISTERS, strict=True)
    return Registers(*(_LeanTable(f"{variable}.{field}", sort) for field, sort in tables))


def _discipline(rule: Discipline) -> list[str]:
    """The four fields of a Lean `Discipline`, each from a run of the Python on unknown values."""
    before = _registers("_x")
    values = zip(Mention._fields, _MENTION, strict=True)
    name = Mention(*(_Term(f"_name.{field}", sort) for field, sort in values))

    ops = _Printer()
    fields = [ops.field("empty", _structure(Registers.empty(ops)._asdict()))]

    ops = _Printer()
    after, symbol = rule.mention(ops, before, name)
    if _term(symbol.label).lean != '""':
        raise InputError("the symbol of a name has no label")
    coded = _structure({field: _term(getattr(symbol, field)) for field in _SYMBOL})
    fields.append(ops.field("mention _x _name", f"({_structure(after._asdict())}, {coded})"))

    ops = _Printer()
    after, saved = rule.enter(ops, before)
    pushed = _structure(saved._asdict()) if rule.saves_names else saved.lean
    fields.append(ops.field("enter _x", f"({_structure(after._asdict())}, {pushed})"))

    ops = _Printer()
    popped = _registers("_saved") if rule.saves_names else _LeanTable("_saved", _Sort.TRUTH)
    after = rule.leave(ops, before, popped)
    return [*fields, ops.field("leave _x _saved", _structure(after._asdict()))]


def print_step(policies: Mapping[str, Discipline] = POLICIES) -> str:
    """The text of `Onps/Step.lean`, which defines `shipped B policy` and `shipped.scoped B`.

    >>> print(print_step())
    import Onps.Definitions.Interface
    ...
    def shipped.lru (B : Nat) : Discipline B where
    ...
    """
    lines = [
        "import Onps.Definitions.Interface\n",
        "/-! Printed from `onps.formal.registers.step` at each run. Do not edit. -/\n",
        "set_option linter.unusedVariables false\n",
        "namespace Onps\n",
    ]
    for policy, rule in policies.items():
        kind = "Discipline B (Registers B)" if rule.saves_names else "Discipline B"
        lines += [f"def shipped.{policy} (B : Nat) : {kind} where", *_discipline(rule), ""]
    lines.append("def shipped (B : Nat) : Policy → Discipline B")
    orders = [policy for policy, rule in policies.items() if not rule.saves_names]
    lines += [f"  | .{policy} => shipped.{policy} B" for policy in orders]
    return "\n".join([*lines, "\nend Onps\n"])
