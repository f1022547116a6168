"""What every lemma about a discipline starts from: an arbitrary state, and one move of its code."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import z3

from onps.formal.registers import CanonicalSymbol, Choice, Discipline, Mention, Registers
from onps.formal.registers.interface import Table, Value
from onps.formal.registers.step import Saved
from onps.proofs.names.interpreters import MAX_UNROLLED_SLOTS, Quantified, interpreter
from onps.proofs.names.terms import Symbolic
from onps.proofs.solver import Instance, Lemma, Sequent

MOVES = ("start", "name", "call", "return")
"""The base of an induction on the history, and its steps. A plain symbol never meets the step."""

_FOR_UNROLLED = {"decision": "internal", "theoryof-mode": "term"}


def lemma(
    name: str, statement: Callable[..., Sequent], rule: Discipline, slots: int | None, **more: Any
) -> Lemma:
    """A statement about one discipline, for `slots` registers or, with None, for any number."""
    options = _FOR_UNROLLED if slots is not None and slots <= MAX_UNROLLED_SLOTS else {}
    return Lemma(name, partial(statement, rule=rule, slots=slots, **more), "ALL", options)


class Result(NamedTuple):
    registers: Registers
    symbol: CanonicalSymbol | None = None
    pushed: Saved = None


class Setting:
    """A discipline in a Z3 context, with `slots` registers or, for None, any number."""

    def __init__(self, context: Any, rule: Discipline, slots: int | None) -> None:
        self.rule = rule
        self.ops = interpreter(context, slots)
        self.words = self.ops.words
        self.is_large = slots is not None and slots > MAX_UNROLLED_SLOTS
        truth, text = self.words.truth, self.words.text
        self.sorts = truth, text, text, text, truth, self.words.integer
        self._obligations: list[Value] = []
        self.shown: dict[str, Value] = {}
        """What a counterexample displays."""

    def registers(self, prefix: str = "") -> Registers:
        """Any registers at all, reachable or not."""
        ops = self.ops
        names = (prefix + field for field in Registers._fields)
        registers = Registers(*map(ops.unknown_table, names, self.sorts))
        if self.is_large:  # left to itself, Z3 would build a model slot by slot
            i = self.words.constant("i", self.words.integer)
            for ours, empty in zip(registers, Registers.empty(ops), strict=True):
                definition = z3.ForAll(i.term, (ours.at(i) == empty.at(i)).term)
                ops.witness.append(Symbolic(self.words, definition))
        return registers

    def popped(self) -> Saved:
        """Anything at all that a return may be given."""
        if self.rule.saves_names:
            return self.registers("popped_")
        return self.ops.unknown_table("popped", self.words.truth)

    def mention(self, prefix: str = "") -> Mention:
        sorts = self.words.text, self.words.text, self.words.text, self.words.truth
        names = (f"{prefix}event_{field}" for field in Mention._fields)
        return Mention(*map(self.words.constant, names, sorts))

    def move(self, move: str, registers: Registers, name: Mention, popped: Saved) -> Result:
        """Run the discipline's own code."""
        ops = self.ops
        ops.obligations.clear()
        if move == "start":
            result = Result(Registers.empty(ops))
        elif move == "name":
            result = Result(*self.rule.mention(ops, registers, name))
        elif move == "call":
            after, pushed = self.rule.enter(ops, registers)
            if self.rule.saves_names:
                result = Result(after, pushed=self._typed_registers(pushed))
            else:
                result = Result(after, pushed=self._typed(pushed, self.words.truth))
        else:
            result = Result(self.rule.leave(ops, registers, popped))
        if move == "name" and type(result.symbol) is not CanonicalSymbol:
            raise TypeError("`mention` must give back a `CanonicalSymbol`")
        self._obligations += ops.obligations
        return result._replace(registers=self._typed_registers(result.registers))

    def _typed_registers(self, registers: Registers) -> Registers:
        if type(registers) is not Registers:
            raise TypeError("a step must give back `Registers`")
        return Registers(*map(self._typed, registers, self.sorts))

    def _typed(self, table: Table, sort: Any) -> Table:
        """The induction speaks of tables of one length and sort, so a step must give back such."""
        self.ops.check_table(table)

        def entry(slot: Value) -> Value:
            if self.words.term(value := table[slot]).sort() != sort:
                raise TypeError(f"a table of sort {sort} was given another kind of value")
            return value

        return self.ops.table(entry)

    def same_name(self, registers: Registers, i: Value, other: Registers, j: Value) -> Value:
        spelling = registers.spellings[i] == other.spellings[j]
        return spelling & (registers.types[i] == other.types[j])

    def is_sound(self, registers: Registers) -> Value:
        """Only occupied slots are pinned, no name sits in two, and the discipline's hint holds."""
        ops, occupied = self.ops, registers.occupied

        def apart(i: Value, j: Value) -> Value:
            if isinstance(i, int) and i >= j:
                return True
            twice = occupied[i] & occupied[j] & self.same_name(registers, i, registers, j)
            return ops.implies(twice, i == j)

        return (
            ops.every(lambda i: ops.implies(registers.pinned[i], occupied[i]))
            & ops.every_pair(apart)
            & ops.every_pair(lambda i, j: self.rule.invariant(ops, registers, i, j))
        )

    def sequent(
        self, hypotheses: Iterable[Value], goals: Iterable[Value], witness: Iterable[Value] = ()
    ) -> Sequent:
        """The lemma, given what the moves defined. It must also justify their reads of tables."""
        term = self.words.condition
        conclusion = term(self.ops.all([*goals, *self._obligations]))
        given = [term(fact) for fact in (*hypotheses, *self.ops.facts)]
        if len(self.words.literals) > 1:
            given.append(z3.Distinct(*self.words.literals.values()))
        narrowed = [term(fact) for fact in (*witness, *self.ops.witness)]
        shown = {label: self.words.term(value) for label, value in self.shown.items()}
        uses = [Instance(SCAN, term(answer)) for answer in self.ops.answers]
        return Sequent(given, conclusion, narrowed, shown, uses=uses)


def _scan_finds_least(context: Any) -> Sequent:
    """A scan from the left meets the specification of `least`, which thus always has an answer."""
    at = Setting(context, Discipline(), None)
    ops, words = at.ops, at.words
    assert isinstance(ops, Quantified)
    fits = ops.unknown_table("fits", words.truth).at
    key = ops.unknown_table("key", words.integer).at
    slot = words.constant("slot", words.integer)
    best = Choice(words.constant("found", words.truth), words.constant("best", words.integer))
    base = ops.is_least(Choice(False, 0), 0, fits, key)
    step = ops.is_least(ops.scan(best, slot, fits, key), slot + 1, fits, key)
    return at.sequent([ops.is_slot(slot), ops.is_least(best, slot, fits, key)], [base, step])


SCAN = Lemma("a scan meets the specification of `least`", _scan_finds_least)
"""It is about any predicate and key, so `Quantified.is_least` of particular ones is an instance."""
