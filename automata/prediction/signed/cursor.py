"""A position in a word, with the total weight of the words that begin so, where runs can cancel.

It is the cursor of `prediction.cursor` with X in place of the grammar. A frame holds a matrix of
*rests*: by the entry and the current state, the weight of all that is before the frame or still to
come. The prefix's total is the sum of the cells, each times its rest.
"""

from collections.abc import Iterator
from decimal import Decimal
from random import Random
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_poly
from numpy.typing import NDArray

from onps.automata.black_box import quoted
from onps.automata.core.automaton import Move
from onps.automata.core.forward import Forward, Position
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError
from onps.automata.prediction.signed.matrices import ExactMatrices
from onps.automata.prediction.wide import WIDE, ZERO, wide
from onps.automata.weights import Weight
from onps.automata.weights.real import FLINT, to_flint
from onps.automata.words import Kind, Word

ObjectArray = NDArray[np.object_]

_NOISE = Decimal("1e-13")  # a smaller share of an approximate prediction is taken for a zero
_DESCENT = 2_000


class Rests(NamedTuple):
    rows: dict[str | None, ObjectArray]
    below: "Rests | None"


class Trail(NamedTuple):
    """The prefix, from its last symbol back."""

    symbol: str
    below: "Trail | None"


class SignedCursor(NamedTuple):
    position: Position[Weight]
    rests: Rests
    trail: Trail | None
    length: int
    total: Decimal
    """The weight of the words that begin with the prefix."""

    @property
    def prefix(self) -> Word:
        symbols, trail = [], self.trail
        while trail:
            symbols.append(trail.symbol)
            trail = trail.below
        return tuple(reversed(symbols))


class Split(NamedTuple):
    """A prefix's total by what comes next. The end of the word is the symbol None."""

    weights: dict[str | None, Decimal]
    cursors: dict[str, SignedCursor]


def negative_word(machine: Machine, word: Word) -> InputError:
    weight = machine.semiring.format(machine.weight(word))
    size = f" {weight}" * (len(weight) <= 40)
    return InputError(
        f"the machine is no distribution: the word {quoted(word)} has a negative weight{size}"
    )


class SignedPrefixes:
    """Moves the cursors of a signed machine. Call its methods within `wide_arithmetic`.

    With exact weights the arithmetic is exact, and a negative total is an error. With floats it
    is cut to zero, and the others share the prefix's total.

    `totals` holds X; or with a `length`, the sum of M(w) for each length up to that, and then only
    the words of that length count.
    """

    def __init__(
        self,
        machine: Machine,
        matrices: ExactMatrices,
        totals: list[fmpq_mat],
        length: int | None = None,
    ) -> None:
        self.machine, self.length = machine, length
        self.approximate = not machine.semiring.is_field
        self.is_wide = self.approximate and length is None
        self.forward = Forward(machine, WIDE if self.is_wide else FLINT, self._weigh)
        self.returns = {top: self._table(matrix) for top, matrix in matrices.returns.items()}
        self.final = self._table(fmpq_mat([matrices.final]))[0]
        self.total = self._table(totals[0])
        if length is not None:  # polynomials in z, whose power counts the symbols still to come
            for cell, _ in np.ndenumerate(self.total):
                self.total[cell] = fmpq_poly([matrix[cell] for matrix in totals])

    def _table(self, matrix: fmpq_mat) -> ObjectArray:
        rows = [[wide(x) if self.is_wide else x for x in row] for row in matrix.tolist()]
        return np.array(rows, object)

    def _lift(self, weight: Weight) -> Weight:
        return (wide if self.is_wide else to_flint)(self.machine.semiring.number(weight))

    def _weigh(self, move: Move) -> Weight:
        return self._lift(move[3])

    def _rests(self, outside: ObjectArray) -> ObjectArray:
        """From the weight outside the frame by the state that it ends in, that by the state now."""
        rests: ObjectArray = self.total @ outside
        if self.length is not None:
            for i, polynomial in enumerate(rests):
                rests[i] = polynomial.truncate(self.length + 1)
        return rests

    def start(self) -> SignedCursor | None:
        rests = Rests({None: self._rests(self.final)}, None)
        return self._checked(self._cursor(self.forward.start(self._lift), rests, None, 0))

    def after(self, cursor: SignedCursor, symbol: str) -> SignedCursor | None:
        """The cursor one symbol on, or None if the words that go on from there have no weight."""
        if self.approximate:
            return self.choices(cursor).cursors.get(symbol)
        position = self.forward.step(cursor.position, symbol)
        return position and self._checked(self._moved(cursor, symbol, position))

    def continuations(self, cursor: SignedCursor) -> tuple[dict[str, Decimal], Decimal]:
        """The total split by next symbol, without zeros; and the weight of the prefix itself."""
        weights = self.choices(cursor).weights
        return {s: weight for s, weight in weights.items() if s}, weights.get(None, ZERO)

    def clipped(self, cursor: SignedCursor) -> float:
        """The negative weight that is cut from the next prediction, as a share of the positive."""
        weights = self._split(cursor).weights.values()
        return float(sum(-w for w in weights if w < 0) / sum(w for w in weights if w > 0))

    def choices(self, cursor: SignedCursor) -> Split:
        """The ways on that have positive weight."""
        weights, cursors = self._split(cursor)
        if not self.approximate:
            if weights.get(None, ZERO) < 0:
                raise negative_word(self.machine, cursor.prefix)
            for after in cursors.values():
                self._checked(after)
            return Split(weights, cursors)
        floor = _NOISE * max(map(abs, weights.values()), default=ZERO)
        if not (kept := {symbol: weight for symbol, weight in weights.items() if weight > floor}):
            raise InputError(
                f"after {quoted(cursor.prefix)} the approximate machine gives nothing a positive "
                "weight"
            )
        scale = cursor.total / sum(kept.values())
        kept = {symbol: weight * scale for symbol, weight in kept.items()}
        return Split(kept, {s: cursors[s]._replace(total=kept[s]) for s in kept if s})

    def _split(self, cursor: SignedCursor) -> Split:
        if cursor.length == self.length:
            return Split({None: cursor.total}, {})
        steps = self.forward.onward(cursor.position) | self.forward.back(cursor.position)
        symbols = sorted(steps, key=self.machine.alphabet.index.__getitem__)
        moved = ((symbol, self._moved(cursor, symbol, steps[symbol])) for symbol in symbols)
        cursors = {symbol: after for symbol, after in moved if after.total}
        weights: dict[str | None, Decimal] = {s: after.total for s, after in cursors.items()}
        if self.length is None and (end := self.forward.total(cursor.position, self._lift)):
            weights[None] = end if self.is_wide else wide(end)
        return Split(weights, cursors)

    def _moved(self, cursor: SignedCursor, symbol: str, position: Position[Weight]) -> SignedCursor:
        rests, kind = cursor.rests, self.machine.alphabet.kind(symbol)
        if kind is Kind.CALL:
            rests = Rests(dict(self._entered(position, rests)), rests)
        elif kind is Kind.RETURN:
            rests = rests.below or rests
        return self._cursor(position, rests, Trail(symbol, cursor.trail), cursor.length + 1)

    def _entered(
        self, position: Position[Weight], outer: Rests
    ) -> Iterator[tuple[str, ObjectArray]]:
        for entry, by_top in position.callers.items():
            outside = self.final * 0
            for top, callers in by_top.items():
                if top in self.returns:
                    around = sum(outer.rows[e] * weight for e, weight in callers.items())
                    outside = outside + self.returns[top] @ around
            if self.length is not None:
                for i, value in enumerate(outside):
                    outside[i] = fmpq_poly(value).left_shift(1)  # the return is a symbol too
            yield entry, self._rests(outside)

    def _cursor(
        self, position: Position[Weight], rests: Rests, trail: Trail | None, length: int
    ) -> SignedCursor:
        index, total = self.machine.index, ZERO if self.is_wide else fmpq(0)
        for (entry, state), weight in position.cells.items():
            rest = rests.rows[entry][index[state]]
            total += weight * (rest if self.length is None else rest[self.length - length])
        return SignedCursor(position, rests, trail, length, total if self.is_wide else wide(total))

    def _checked(self, cursor: SignedCursor) -> SignedCursor | None:
        """The cursor if its total is positive. If it is negative, so is some word below it."""
        if cursor.total >= 0:
            return cursor if cursor.total else None
        random, below = Random(0), cursor
        for _ in range(_DESCENT):
            weights, cursors = self._split(below)
            if weights.get(None, ZERO) < 0:
                raise negative_word(self.machine, below.prefix)
            if not (negative := [after for after in cursors.values() if after.total < 0]):
                break
            shares = [float(after.total / below.total) for after in negative]
            (below,) = random.choices(negative, shares)
        raise InputError(
            f"the machine is no distribution: the words that begin with {quoted(cursor.prefix)} "
            "have a negative weight in all"
        )
