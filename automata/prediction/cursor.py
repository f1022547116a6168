"""A position in a word, with the total weight of the words that begin so.

As in the evaluator, a cell (entry, state) holds the weight of what has been read since the open
frame was entered. Each frame also holds, for each entry and exit, the weight of everything outside
it: the prefix before its call, times all that may follow its return. That is computed once, at the
call, so no step looks further down the stack than one frame.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple, Protocol, Self

from flint import fmpq

from onps.automata.budget import Budget
from onps.automata.machine import Machine, Transition
from onps.automata.prediction.grammar import END, Grammar, grammar_of
from onps.automata.prediction.stochastic import frame_endings
from onps.automata.prediction.wide import ONE, ZERO, wide
from onps.automata.words import Kind

_Entry = str | None
_Cells = dict[tuple[_Entry, str], Decimal]


class Cursor(Protocol):
    """An immutable position, from which some word of non-zero weight goes on.

    Its methods are called within `wide_arithmetic`.
    """

    @property
    def frame(self) -> Any:
        """The open frame. Its `below` leads down the stack, to None."""

    def total(self) -> Decimal:
        """The weight of the words that begin with the prefix."""

    def continuations(self) -> tuple[dict[str, Decimal], Decimal]:
        """The total split by next symbol, without zeros; and the weight of the prefix itself."""

    def after(self, symbol: str) -> Self | None:
        """The position one symbol on, or None if its total is 0."""


class _Frame(NamedTuple):
    callers: dict[_Entry, list[tuple[_Entry, str | None, Decimal]]]
    """For each entry: the caller's own entry, the pushed symbol, and the weight up to the call."""
    outside: dict[_Entry, dict[int, Decimal]]
    below: "_Frame | None"


class ExplicitGrammar:
    """The grammar of a machine whose transitions are written out."""

    def __init__(self, machine: Machine, budget: int) -> None:
        self.machine = machine
        self.grammar = grammar_of(machine, budget)
        self.rules = self.grammar.rules

    def rivals(self, operations: Budget) -> list[dict[int, fmpq]]:
        """Groups of variables with a scale each, whose scaled sum is known to be at most 1."""
        return frame_endings(self.machine, self.grammar, operations)

    def start(self, inside: list[Decimal] | None) -> "MachineCursor | None":
        tables = _Tables(self.machine, self.grammar, inside)
        cells: _Cells = {
            (None, state): tables.weigh(w) for state, w in self.machine.initial.items()
        }
        return tables.cursor(_Frame({}, {None: {END: ONE}}, None), cells)


class _Tables:
    """A machine with its inside weights. Without them each counts as 1, which keeps the zeros."""

    def __init__(self, machine: Machine, grammar: Grammar, inside: list[Decimal] | None) -> None:
        self.machine = machine
        self.places = {symbol: i for i, symbol in enumerate(machine.alphabet.symbols)}
        self.leaving: dict[tuple[str, str | None], list[Transition]] = {}
        """By source and popped symbol, which is None for calls and internals."""
        for move in machine.transitions:
            pops = machine.alphabet.kind(move.symbol) is Kind.RETURN
            self.leaving.setdefault((move.source, move.stack if pops else None), []).append(move)
        self.grammar = grammar
        self.inside = inside or [ONE] * len(grammar.rules)
        self.weigh: Callable[[object], Decimal] = wide if inside else _one

    def rest(self, frame: _Frame, entry: _Entry, state: str) -> Decimal:
        """The weight of all but the cell: before the frame, and from the state to the end."""
        outside, total = frame.outside[entry], ZERO
        for way, variable in self.grammar.rests.get(state, {}).items():
            if way in outside:
                total += self.inside[variable] * outside[way]
        return total

    def cursor(self, frame: _Frame, cells: _Cells) -> "MachineCursor | None":
        live = {cell: weight for cell, weight in cells.items() if self.rest(frame, *cell)}
        return MachineCursor(self, frame, live) if live else None


def _one(weight: object) -> Decimal:
    return ONE


@dataclass(frozen=True, eq=False, repr=False)
class MachineCursor:
    """The `Cursor` of a machine whose transitions are written out."""

    tables: _Tables
    frame: _Frame
    cells: _Cells

    def total(self) -> Decimal:
        rest = self.tables.rest
        return sum((w * rest(self.frame, *cell) for cell, w in self.cells.items()), ZERO)

    def continuations(self) -> tuple[dict[str, Decimal], Decimal]:
        tables, frame = self.tables, self.frame
        weights: dict[str, Decimal] = defaultdict(Decimal)
        end = ZERO
        for (entry, state), weight in self.cells.items():
            for _, symbol, target, own, stack in tables.leaving.get((state, None), ()):
                if stack is None:
                    rest = tables.rest(frame, entry, target)
                else:
                    rest = sum(self._bodies(entry, target, stack), ZERO)
                weights[symbol] += weight * tables.weigh(own) * rest
            if frame.below is None and state in tables.machine.final:
                end += weight * tables.weigh(tables.machine.final[state])
            for outer, stack, before in frame.callers.get(entry, ()):
                assert frame.below is not None
                for _, symbol, target, own, _ in tables.leaving.get((state, stack), ()):
                    rest = tables.rest(frame.below, outer, target)
                    weights[symbol] += before * weight * tables.weigh(own) * rest
        symbols = sorted(weights, key=tables.places.__getitem__)
        return {symbol: weights[symbol] for symbol in symbols if weights[symbol]}, end

    def _bodies(self, entry: _Entry, inner: str, stack: str) -> Iterator[Decimal]:
        tables = self.tables
        for target, body in tables.grammar.bodies.get((inner, stack), {}).items():
            yield tables.inside[body] * tables.rest(self.frame, entry, target)

    def after(self, symbol: str) -> "MachineCursor | None":
        tables, frame = self.tables, self.frame
        machine, weigh = tables.machine, tables.weigh
        kind = machine.alphabet.kind(symbol)
        if kind is Kind.CALL:
            return self._call(symbol)
        cells: _Cells = defaultdict(Decimal)
        if kind is not Kind.RETURN:
            for (entry, state), weight in self.cells.items():
                for move in machine.moves(state, symbol):
                    cells[entry, move.target] += weight * weigh(move.weight)
            return tables.cursor(frame, cells)
        if frame.below is None:
            return None
        for (entry, state), weight in self.cells.items():
            for outer, stack, before in frame.callers[entry]:
                for move in machine.moves(state, symbol, stack):
                    cells[outer, move.target] += before * weight * weigh(move.weight)
        return tables.cursor(frame.below, cells)

    def _call(self, symbol: str) -> "MachineCursor | None":
        tables = self.tables
        calls: dict[tuple[str, _Entry, str | None], Decimal] = defaultdict(Decimal)
        for (entry, state), weight in self.cells.items():
            for move in tables.machine.moves(state, symbol):
                calls[move.target, entry, move.stack] += weight * tables.weigh(move.weight)
        frame = _Frame({}, {}, self.frame)
        for (inner, entry, stack), before in calls.items():
            frame.callers.setdefault(inner, []).append((entry, stack, before))
            outside = frame.outside.setdefault(inner, {})
            for way in tables.grammar.rests.get(inner, ()):
                for _, target, share in tables.grammar.exits[way].get(stack, ()):
                    rest = tables.weigh(share) * tables.rest(self.frame, entry, target)
                    outside[way] = outside.get(way, ZERO) + before * rest
        return tables.cursor(frame, {(inner, inner): ONE for inner, _, _ in calls})
