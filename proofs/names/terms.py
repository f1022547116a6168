"""Solver terms that behave as Python's values do, or refuse.

A bare Z3 term will not do: `if slot == 0` on one is quietly false, and the proof would then be
about another program. A `Symbolic` raises wherever Python would need to know its value.
"""

import operator
from collections.abc import Callable
from typing import Any, NoReturn

import z3

from onps.automata.errors import InputError
from onps.formal.registers.interface import Value
from onps.proofs.solver import Term


class Signature:
    """The sorts and constants of one Z3 context.

    Texts are an uninterpreted sort, so there may be any number of them. Their order and hash are
    uninterpreted too, and a text that the code spells out is only known to differ from the others.
    """

    def __init__(self, context: Any) -> None:
        self.context = context
        self.truth, self.integer = z3.BoolSort(context), z3.IntSort(context)
        self.text = z3.DeclareSort("Text", context)
        self.precedes = z3.Function("precedes", self.text, self.text, self.truth)
        self.hash = z3.Function("hash", self.text, self.integer)
        self.literals: dict[Any, Term] = {}

    def constant(self, name: str, sort: Any) -> "Symbolic":
        return Symbolic(self, z3.Const(name, sort))

    def apply(self, function: Any, *arguments: Value) -> "Symbolic":
        return Symbolic(self, function(*map(self.term, arguments)))

    def term(self, value: Value) -> Term:
        """The Z3 term for a symbolic or a plain value."""
        if isinstance(value, Symbolic):
            return value.term
        if isinstance(value, bool):
            return z3.BoolVal(value, self.context)
        if isinstance(value, int):
            return z3.IntVal(value, self.context)
        if not all(isinstance(v, str) for v in (value if isinstance(value, tuple) else [value])):
            raise InputError("a step's values are truth values, integers, texts and attributes")
        if value not in self.literals:
            self.literals[value] = z3.Const(f"text{len(self.literals)}", self.text)
        return self.literals[value]

    def condition(self, value: Value) -> Term:
        if not isinstance(term := self.term(value), z3.BoolRef):
            raise InputError("a truth value is needed here; put comparisons in brackets")
        return term

    def number(self, value: Value) -> Term:
        """As in Python, a truth value counts as 0 or 1."""
        if isinstance(term := self.term(value), z3.BoolRef):
            return z3.If(term, 1, 0, self.context)
        if not isinstance(term, z3.ArithRef):
            raise InputError("a text is not a number; `ops.hash` makes one of it")
        return term

    def alike(self, left: Value, right: Value) -> tuple[Term, Term]:
        """Two values as terms of one sort."""
        first, second = self.term(left), self.term(right)
        if all(isinstance(first, c) == isinstance(second, c) for c in (z3.BoolRef, z3.ArithRef)):
            return first, second
        return self.number(left), self.number(right)


def refuse(*_: object) -> NoReturn:
    """Stands for each method by which Python would look at a term."""
    raise InputError(
        "a step cannot look at a value: write `ops.if_`, `ops.not_`, `&`, `|`, `ops.least` and "
        "`ops.hash` for `if`, `not`, `and`, `or`, `min` and `hash`"
    )


def _arithmetic(function: Callable[[Term, Term], Term]) -> Callable[..., "Symbolic"]:
    def method(self: "Symbolic", other: Value) -> "Symbolic":
        words = self.vocabulary
        return Symbolic(words, function(words.number(self), words.number(other)))

    return method


def _connective(function: Callable[[Term, Term], Term]) -> Callable[..., "Symbolic"]:
    def method(self: "Symbolic", other: Value) -> "Symbolic":
        words = self.vocabulary
        return Symbolic(words, function(words.condition(self), words.condition(other)))

    return method


class Symbolic:
    """A value that a step may compute with, but may not look at."""

    __slots__ = ("term", "vocabulary")

    def __init__(self, vocabulary: Signature, term: Term) -> None:
        self.vocabulary = vocabulary
        self.term = term

    def __eq__(self, other: Value) -> "Symbolic":  # type: ignore[override]
        return Symbolic(self.vocabulary, operator.eq(*self.vocabulary.alike(self, other)))

    def __ne__(self, other: Value) -> "Symbolic":  # type: ignore[override]
        return Symbolic(self.vocabulary, z3.Not((self == other).term))

    def __lt__(self, other: Value) -> "Symbolic":
        return self._less(self, other)

    def __gt__(self, other: Value) -> "Symbolic":
        return self._less(other, self)

    def __le__(self, other: Value) -> "Symbolic":
        return Symbolic(self.vocabulary, z3.Or((self < other).term, (self == other).term))

    def __ge__(self, other: Value) -> "Symbolic":
        return Symbolic(self.vocabulary, z3.Or((self > other).term, (self == other).term))

    def _less(self, left: Value, right: Value) -> "Symbolic":
        words = self.vocabulary
        if isinstance(words.alike(left, right)[0], z3.BoolRef | z3.ArithRef):
            return Symbolic(words, words.number(left) < words.number(right))
        return words.apply(words.precedes, left, right)

    __and__ = __rand__ = _connective(z3.And)
    __or__ = __ror__ = _connective(z3.Or)
    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__ = _arithmetic(operator.sub)
    __rsub__ = _arithmetic(lambda right, left: left - right)

    def __neg__(self) -> "Symbolic":
        return 0 - self

    def __mod__(self, divisor: Value) -> "Symbolic":
        if not isinstance(divisor, int) or divisor <= 0:  # only then do Python and SMT-LIB agree
            raise InputError("`%` needs a positive constant on its right")
        return Symbolic(self.vocabulary, self.vocabulary.number(self) % int(divisor))

    __bool__ = __hash__ = __index__ = __len__ = __iter__ = __invert__ = refuse
    __repr__ = __str__ = __format__ = refuse
