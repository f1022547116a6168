"""The step's operations on solver terms: unrolled for one B, or quantified for all B."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

import z3

from onps.automata.errors import InputError
from onps.formal.registers.interface import BySlot, Choice, Operations, Table, Value
from onps.formal.registers.step import Registers
from onps.proofs.names.terms import Signature, Symbolic, refuse
from onps.proofs.solver import Term

MAX_UNROLLED_SLOTS = 8
"""Past this, quantifying over the slots is much faster than writing them out."""


class Interpreter(Operations):
    """Runs a step on terms, and collects what a lemma about the run may assume and must show."""

    def __init__(self, context: Any) -> None:
        self.words = Signature(context)
        self.facts: list[Value] = []
        """What defines the symbols that the run has made."""
        self.answers: list[Value] = []
        """That each `least` has an answer that meets its specification, which takes a lemma."""
        self.obligations: list[Value] = []
        """That every table is read at a slot that it has."""
        self.witness: list[Value] = []

    def not_(self, condition: Value) -> Value:
        return Symbolic(self.words, z3.Not(self.words.condition(condition)))

    def if_(self, condition: Value, then: Value, otherwise: Value) -> Value:
        if isinstance(condition, bool):
            return then if condition else otherwise
        if isinstance(then, Choice | Registers):
            if type(otherwise) is not type(then):  # on values the result would be of either type
                raise TypeError("`ops.if_` chooses between two things of the same kind")
            pairs = zip(then, otherwise, strict=True)
            return type(then)(*(self.if_(condition, *pair) for pair in pairs))
        if isinstance(then, _Row | _SlotFunction):
            self.check_table(otherwise)
            return self.table(lambda slot: self.if_(condition, then[slot], otherwise[slot]))
        branches = self.words.alike(then, otherwise)
        return Symbolic(self.words, z3.If(self.words.condition(condition), *branches))

    def store(self, table: Table, slot: Value, value: Value) -> Table:
        self.check_table(table)
        return super().store(table, slot, value)

    def check_table(self, table: Table) -> None:
        """On values, a longer tuple would keep the entries that the terms leave out."""
        fits = isinstance(table, tuple) and isinstance(self.size, int) and len(table) == self.size
        if not (fits or isinstance(table, _SlotFunction)):
            raise TypeError("a table has one entry for each slot")

    def hash(self, text: Value) -> Value:
        return self.words.apply(self.words.hash, text)

    def implies(self, premise: Value, conclusion: Value) -> Value:
        return self.not_(premise) | conclusion

    def all(self, conditions: Iterable[Value]) -> Value:
        terms = [self.words.condition(c) for c in conditions if c is not True]
        return Symbolic(self.words, z3.And(terms) if terms else self.words.term(True))

    def is_slot(self, slot: Value) -> Value:
        return (slot >= 0) & (slot < self.size)

    def position(self, index: Value) -> Value:
        """The slot that `table[index]` reads. As in Python, a negative one counts from the end."""
        slot = self.if_(index < 0, index + self.size, index)
        self.obligations.append(self.is_slot(slot))
        return slot

    def unknown_table(self, name: str, sort: Any) -> Table:
        function = z3.Function(name, self.words.integer, sort)
        return self.table(lambda slot: self.words.apply(function, slot))

    @abstractmethod
    def every(self, condition: BySlot) -> Value:
        """That the condition holds in every slot."""

    def every_pair(self, condition: Callable[[Value, Value], Value]) -> Value:
        return self.every(lambda i: self.every(lambda j: condition(i, j)))

    def scan(self, best: Choice, slot: Value, predicate: BySlot, key: BySlot | None) -> Choice:
        """The answer to `least` up to and with `slot`, from the answer for the slots before it."""
        better = self.not_(best.found)
        if key is not None:
            better |= key(slot) < key(best.slot)
        fits = predicate(slot)
        return Choice(best.found | fits, self.if_(fits & better, slot, best.slot))


class Unrolled(Interpreter):
    """For a fixed B. Tables are tuples and slots are integers, as on plain values."""

    def __init__(self, context: Any, size: int) -> None:
        super().__init__(context)
        self.size = size

    def table(self, entry: BySlot) -> Table:
        return _Row(self, map(entry, range(self.size)))

    def every(self, condition: BySlot) -> Value:
        return self.all(map(condition, range(self.size)))

    def least(self, predicate: BySlot, key: BySlot | None = None) -> Choice:
        keys = None if key is None else self.table(key).__getitem__
        best = Choice(False, 0)
        for slot in range(self.size):
            best = self.scan(best, slot, predicate, keys)
        return best


class _Row(tuple[Value, ...]):
    """A tuple that can be read at a term."""

    ops: Unrolled

    def __new__(cls, ops: Unrolled, entries: Iterable[Value]) -> "_Row":
        row = super().__new__(cls, entries)
        row.ops = ops
        return row

    def __getitem__(self, index: Any) -> Value:
        if not isinstance(index, Symbolic):
            return super().__getitem__(index)
        index, value = self.ops.position(index), self[0]
        for slot in range(1, len(self)):
            value = self.ops.if_(index == slot, self[slot], value)
        return value


class Quantified(Interpreter):
    """For every B, or a large one. A table is a term in a variable, and `least` is specified."""

    def __init__(self, context: Any, size: int | None = None) -> None:
        super().__init__(context)
        self.size = size
        if size is None:
            self.size = self.words.constant("B", self.words.integer)
            self.facts.append(self.size >= 0)
            self.witness.append(self.size == 2)
        self._made = 0
        self._choices: dict[tuple[str, ...], Choice] = {}
        self._bound: list[Symbolic] = []

    def table(self, entry: BySlot) -> Table:
        slot, body = self._bind(entry)
        return _SlotFunction(self, slot.term, self.words.term(body))

    def every(self, condition: BySlot) -> Value:
        return self._for_all(*self._bind(condition))

    def least(self, predicate: BySlot, key: BySlot | None = None) -> Choice:
        if self._bound:
            raise InputError(
                f"past {MAX_UNROLLED_SLOTS} slots, `least` cannot stand inside `least` or `table`"
            )
        fits, keys = self.table(predicate), self.table(key or (lambda _: 0))
        anywhere = self.words.constant("any_slot", self.words.integer)
        question = tuple(table.at(anywhere).term.sexpr() for table in (fits, keys))
        if question not in self._choices:  # one answer for one question spares the solvers work
            choice = Choice(self._fresh("found", self.words.truth), self._fresh("least"))
            self.answers.append(self.is_least(choice, self.size, fits.at, keys.at))
            self._choices[question] = choice
        return self._choices[question]

    def is_least(self, choice: Choice, end: Value, predicate: BySlot, key: BySlot | None) -> Value:
        """That `choice` answers `least` among the slots below `end`."""
        fits, keys = self.table(predicate), self.table(key or (lambda _: 0))
        found, best = choice

        def beats(slot: Value) -> Value:
            tie = (keys.at(best) == keys[slot]) & (best <= slot)
            return self.implies(
                (slot < end) & fits[slot], found & ((keys.at(best) < keys[slot]) | tie)
            )

        chosen = self.if_(found, (best >= 0) & (best < end) & fits.at(best), best == 0)
        return chosen & self.every(beats)

    def _fresh(self, name: str, sort: Any = None) -> Symbolic:
        self._made += 1
        return self.words.constant(
            f"{name}{self._made}", self.words.integer if sort is None else sort
        )

    def position(self, index: Value) -> Value:
        return index if any(index is slot for slot in self._bound) else super().position(index)

    def _bind(self, body: BySlot) -> tuple[Symbolic, Value]:
        slot, outer = self._fresh("i"), self.obligations
        self.obligations = []
        self._bound.append(slot)
        value = body(slot)
        self._bound.pop()
        if self.obligations:
            outer.append(self._for_all(slot, self.all(self.obligations)))
        self.obligations = outer
        return slot, value

    def _for_all(self, slot: Symbolic, condition: Value) -> Value:
        body = z3.Implies(self.is_slot(slot).term, self.words.condition(condition))
        return Symbolic(self.words, z3.ForAll(slot.term, body))


class _SlotFunction:
    def __init__(self, ops: Quantified, slot: Term, body: Term) -> None:
        self.ops, self.slot, self.body = ops, slot, body

    def at(self, index: Value) -> Value:
        words = self.ops.words
        return Symbolic(words, z3.substitute(self.body, (self.slot, words.number(index))))

    def __getitem__(self, index: Value) -> Value:
        return self.at(self.ops.position(index))

    __iter__ = None  # Python would otherwise iterate by indexing, without end
    __eq__ = __ne__ = __bool__ = __hash__ = __repr__ = refuse


def interpreter(context: Any, slots: int | None) -> Interpreter:
    """For this number of slots, or for all when it is None."""
    unrolled = slots is not None and slots <= MAX_UNROLLED_SLOTS
    return Unrolled(context, slots or 0) if unrolled else Quantified(context, slots)
