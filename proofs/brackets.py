"""The Dyck machine on solver terms: words and stacks are lists over any set of bracket types.

Recursive functions are uninterpreted, and a lemma assumes their defining equations at the terms
that it needs. So each lemma is one case of an induction, with no quantifier for a solver to guess.
"""

from collections.abc import Sequence
from typing import Any

import z3

from onps.automata import Kind, dyck
from onps.proofs.solver import Lemma, Sequent, Term


class Brackets:
    """Symbols, words, stacks and runs in one Z3 context. `typed=False` makes a mutant machine."""

    def __init__(self, context: Any, *, typed: bool = True) -> None:
        self.typed = typed
        self.type = z3.DeclareSort("Type", context)
        self.symbol = datatype(
            context, "Symbol", call=[("opens", self.type)], ret=[("closes", self.type)], filler=[]
        )
        self.stack = datatype(
            context, "Types", bottom=[], push=[("top", self.type), ("below", None)]
        )
        self.word = datatype(
            context, "Word", empty=[], cons=[("first", self.symbol), ("rest", None)]
        )
        self.state = datatype(context, "State", dead=[], live=[("stack", self.stack)])
        self.run = z3.Function("run", self.word, self.state, self.state)
        self.join = z3.Function("join", self.word, self.word, self.word)
        self.start = self.state.live(self.stack.bottom)

    def step(self, symbol: Term, state: Term) -> Term:
        """A call pushes its type, a return pops its own type or dies, and a filler does nothing."""
        letter, types, live = self.symbol, self.stack, self.state.live
        stack = self.state.stack(state)
        fits = types.is_push(stack)
        if self.typed:
            fits = z3.And(fits, types.top(stack) == letter.closes(symbol))
        popped = z3.If(fits, live(types.below(stack)), self.state.dead)
        pushed = live(types.push(letter.opens(symbol), stack))
        moved = z3.If(letter.is_call(symbol), pushed, z3.If(letter.is_ret(symbol), popped, state))
        return z3.If(self.state.is_dead(state), state, moved)

    def run_at(self, word: Term, state: Term) -> Term:
        """The definition of `run`, at these arguments."""
        onward = self.run(self.word.rest(word), self.step(self.word.first(word), state))
        return self.run(word, state) == z3.If(self.word.is_empty(word), state, onward)

    def join_at(self, left: Term, right: Term) -> Term:
        """The definition of concatenation, at these arguments."""
        longer = self.word.cons(self.word.first(left), self.join(self.word.rest(left), right))
        return self.join(left, right) == z3.If(self.word.is_empty(left), right, longer)


def datatype(context: Any, name: str, **constructors: list[tuple[str, Any]]) -> Any:
    """A field whose sort is None is of the datatype itself."""
    datatype = z3.Datatype(name, context)
    for constructor, fields in constructors.items():
        sorted_fields = ((field, datatype if sort is None else sort) for field, sort in fields)
        datatype.declare(constructor, *sorted_fields)
    return datatype.create()


def _runs_split(context: Any) -> Sequent:
    """run(uv, s) = run(v, run(u, s)), by induction on u: it follows from the same for u's rest."""
    d = Brackets(context)
    u, v, state = z3.Const("u", d.word), z3.Const("v", d.word), z3.Const("s", d.state)
    return Sequent(
        [],
        d.run(d.join(u, v), state) == d.run(v, d.run(u, state)),
        [d.word.is_cons(u)],
        definitions=[d.join_at(u, v), d.run_at(u, state), d.run_at(d.join(u, v), state)],
        smaller=[(d.word.is_cons(u), {"u": d.word.rest(u), "s": d.step(d.word.first(u), state)})],
    )


RUNS_SPLIT = Lemma("a run splits at any point of the word", _runs_split)


def is_the_shipped_machine(context: Any, pairs: int, fillers: Sequence[str] = ()) -> Sequent:
    """On every symbol and stack, `step` does what the transitions of `dyck(pairs)` say."""
    d, machine = Brackets(context), dyck(pairs, fillers=fillers)
    types = {str(i): z3.Const(f"type{i}", d.type) for i in range(1, pairs + 1)}
    symbols = dict.fromkeys(fillers, d.symbol.filler)
    for i, type in types.items():
        symbols |= {f"c{i}": d.symbol.call(type), f"r{i}": d.symbol.ret(type)}
    symbol, stack = z3.Const("symbol", d.symbol), z3.Const("s", d.stack)
    result = d.state.dead
    for move in machine.transitions:
        applies, after = symbol == symbols[move.symbol], stack
        if move.stack is not None and machine.alphabet.kind(move.symbol) is Kind.CALL:
            after = d.stack.push(types[move.stack], stack)
        elif move.stack is not None:
            after = d.stack.below(stack)
            applies = z3.And(applies, stack == d.stack.push(types[move.stack], after))
        result = z3.If(applies, d.state.live(after), result)
    # With one state, one run and all weights 1, a word weighs 1 exactly when it empties the stack.
    weights = [*machine.initial.values(), *machine.final.values()]
    indicator = len(machine.states) == 1 and weights == [1, 1] and machine.is_deterministic
    indicator &= all(move.weight == 1 for move in machine.transitions)
    given = [z3.Or([symbol == known for known in symbols.values()])]
    given += [z3.Distinct(*types.values())] if pairs > 1 else []
    return Sequent(given, z3.And(d.step(symbol, d.state.live(stack)) == result, indicator))
