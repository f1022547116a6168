"""A position in a word, with the total weight of the words that begin so.

A cell (entry, state) of the forward step holds the weight of what has been read since the open
frame was entered. Each frame also holds, for each entry and exit, the weight of everything outside
it: the prefix before its call, times all that may follow its return. That is computed once, at the
call, so no step looks further down the stack than one frame.
"""

from decimal import Decimal
from typing import NamedTuple

from onps.automata.core.automaton import Move
from onps.automata.core.forward import Forward, Position
from onps.automata.prediction.grammar import END, Grammar
from onps.automata.prediction.wide import ONE, WIDE, ZERO, Inside, Ones, wide
from onps.automata.weights import Weight
from onps.automata.words import Kind


class Outside(NamedTuple):
    """For each entry and exit of the open frame, the weight of all that is outside it."""

    weights: dict[str | None, dict[int, Decimal]]
    below: "Outside | None"


class Cursor(NamedTuple):
    """An immutable position, from which some word of non-zero weight goes on."""

    position: Position[Decimal]
    outside: Outside
    total: Decimal
    """The weight of the words that begin with the prefix."""


class Prefixes:
    """Moves the cursors of a machine. Call its methods within `wide_arithmetic`.

    Without the `inside` weights every weight counts as 1, which keeps just the zeros.
    """

    def __init__(self, grammar: Grammar, inside: Inside | None) -> None:
        self.grammar, self.machine, self.is_weighted = grammar, grammar.machine, inside is not None
        self.inside = Ones() if inside is None else inside
        self.forward = Forward(self.machine, WIDE, self._weigh)

    def _lift(self, weight: Weight) -> Decimal:
        return wide(self.machine.semiring.number(weight)) if self.is_weighted else ONE

    def _weigh(self, move: Move) -> Decimal:
        return self._lift(move[3])

    def start(self) -> Cursor | None:
        return self._cursor(self.forward.start(self._lift), Outside({None: {END: ONE}}, None))

    def after(self, cursor: Cursor, symbol: str) -> Cursor | None:
        """The cursor one symbol on, or None if no word of non-zero weight goes on from there."""
        position = self.forward.step(cursor.position, symbol)
        return position and self._moved(cursor, symbol, position)

    def continuations(self, cursor: Cursor) -> tuple[dict[str, Decimal], Decimal]:
        """The total split by next symbol, without zeros; and the weight of the prefix itself."""
        steps = self.forward.onward(cursor.position) | self.forward.back(cursor.position)
        symbols = sorted(steps, key=self.machine.alphabet.index.__getitem__)
        moved = ((symbol, self._moved(cursor, symbol, steps[symbol])) for symbol in symbols)
        totals = {symbol: after.total for symbol, after in moved if after}
        return totals, self.forward.total(cursor.position, self._lift)

    def _moved(self, cursor: Cursor, symbol: str, position: Position[Decimal]) -> Cursor | None:
        outside, kind = cursor.outside, self.machine.alphabet.kind(symbol)
        if kind is not Kind.CALL:
            return self._cursor(position, (kind and outside.below) or outside)
        inner = Outside({entry: {} for entry in position.callers}, outside)
        for entry, by_top in position.callers.items():
            weights = inner.weights[entry]
            for top, callers in by_top.items():
                for exit in self.grammar.rests.get(entry, ()):
                    for _, target, share in self.grammar.returns(exit, top):
                        around = sum(w * self._rest(outside, e, target) for e, w in callers.items())
                        factor = wide(share) if self.is_weighted else ONE
                        weights[exit] = weights.get(exit, ZERO) + factor * around
        return self._cursor(position, inner)

    def _rest(self, outside: Outside, entry: str | None, state: str) -> Decimal:
        """The weight of all but the cell: before the frame, and from the state to the end."""
        around, total = outside.weights[entry], ZERO
        for exit, variable in self.grammar.rests.get(state, {}).items():
            if exit in around:
                total += self.inside[variable] * around[exit]
        return total

    def _cursor(self, position: Position[Decimal], outside: Outside) -> Cursor | None:
        live, total = {}, ZERO
        for cell, weight in position.cells.items():
            if rest := self._rest(outside, *cell):
                live[cell], total = weight, total + weight * rest
        return Cursor(Position(live, *position[1:]), outside, total) if live else None
