"""The least space of matrices that holds some seeds and is closed under some linear moves.

Only a matrix that enlarges the span is moved on, so there are at most dimension × moves products
(Schützenberger 1961; Tzeng 1992). Each basis element remembers how it was made, which names a word.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from onps.automata.algebra.engine import Engine, Matrix, Rows, Shape
from onps.automata.algebra.scalars import Unlucky

StepName = tuple[Any, ...]
"""The name of a move or of a seed."""


class Element(NamedTuple):
    value: Matrix
    length: int
    parent: int | None
    """The position in the basis of the element that `step` was applied to. A seed has none."""
    step: StepName


class LinearMove(NamedTuple):
    step: StepName
    length: int
    apply: Callable[[Matrix], Matrix]


class Closure:
    """Iterating grows the span, shortest words first. Seeds and moves may be added meanwhile.

    With a `length`, longer words are left out, and the elements up to each length span all the
    words up to that length. A `guide` is the same closure, run modulo a prime.
    """

    def __init__(
        self, engine: Engine, shape: Shape, length: int | None, guide: "Closure | None" = None
    ) -> None:
        self.engine, self.shape, self.length = engine, shape, length
        self.basis: list[Element] = []
        self.layers: list[tuple[int, Rows]] = []
        """In an exact engine: the reduced rows that each length adds, or all of them as one."""
        self.echelon = engine.echelon(shape, None if guide is None else guide._grew)
        self._grew: list[bool] = []
        self._agenda: list[tuple[bool, int, int, int | None, StepName, Callable[[], Matrix]]] = []
        self._serial = count()
        self._moves: list[LinearMove] = []
        self._readers: dict[int | None, list[int]] = defaultdict(list)
        self._holders: dict[int | None, list[int]] = defaultdict(list)
        """For each column, the moves that read it and the basis elements that are not zero there.
        A move that reads everything is filed under None, where every element is filed too."""
        self._most = shape[0] * shape[1]
        # Exact elimination of vectors that fill in is slow, while the final rows are often sparse.
        # A closed span that holds the guess, and is no larger than the guide, is the true one.
        if guide is not None and length is None and engine.takes_guesses:
            for row in guide.echelon.guess():
                self.seed((), 0, partial(engine.matrix, row, shape))
                self._most = len(guide)

    def __len__(self) -> int:
        return len(self.basis)

    @property
    def values(self) -> list[Matrix]:
        return [element.value for element in self.basis]

    def seed(
        self, step: StepName, length: int, make: Callable[[], Matrix], late: bool = False
    ) -> None:
        """Offer a matrix. Unless lengths matter, a `late` one waits until no move is pending."""
        self._offer(late and self.length is None, length, None, step, make)

    def allow(self, move: LinearMove, reads: Matrix | None = None) -> None:
        """Close under one more move. If it is a product X · `reads`, zero products are skipped."""
        columns = (None,) if reads is None else tuple(self.engine.rows(reads))
        self._schedule(self._meeting(self._holders, columns), [move])
        for column in columns:
            self._readers[column].append(len(self._moves))
        self._moves.append(move)

    def multiply(self, word: int | str, length: int, operator: Matrix) -> None:
        """Close under multiplication on the right by the matrix of a word."""
        apply = partial(self.engine.times, operator=operator)
        self.allow(LinearMove(("right", word), length, apply), operator)

    def __iter__(self) -> Iterator[Element]:
        level = 0
        while self._agenda and len(self.basis) < self.shape[0] * self.shape[1]:
            _, length, _, parent, step, make = heapq.heappop(self._agenda)
            if self.length is not None and length > level:
                self._settle(level)
                level = length
            value = self.echelon.insert(make())
            self._grew.append(value is not None)
            if value is not None:
                if len(self.basis) == self._most:
                    raise Unlucky
                self._accept(Element(value, length, parent, step))
                yield self.basis[-1]
        self._agenda.clear()
        self._settle(level)

    def run(self) -> "Closure":
        for _ in self:
            pass
        return self

    def _accept(self, element: Element) -> None:
        columns = (None, *self.engine.columns(element.value))
        for column in columns:
            self._holders[column].append(len(self.basis))
        self.basis.append(element)
        moves = [self._moves[k] for k in self._meeting(self._readers, columns)]
        self._schedule([len(self.basis) - 1], moves)

    def _meeting(
        self, index: dict[int | None, list[int]], columns: tuple[int | None, ...]
    ) -> list[int]:
        lists = [index[column] for column in columns if column in index]
        self.engine.budget.spend(sum(map(len, lists)) // 128)
        return sorted(set().union(*lists))

    def _schedule(self, parents: list[int], moves: list[LinearMove]) -> None:
        for parent in parents:
            value, length, _, _ = self.basis[parent]
            for step, cost, apply in moves:
                self._offer(False, length + cost, parent, step, partial(apply, value))

    def _offer(
        self,
        late: bool,
        length: int,
        parent: int | None,
        step: StepName,
        make: Callable[[], Matrix],
    ) -> None:
        if self.length is None or length <= self.length:
            self.engine.budget.spend(2)
            heapq.heappush(self._agenda, (late, length, next(self._serial), parent, step, make))

    def _settle(self, level: int) -> None:
        if self.engine.exact and (rows := self.echelon.settle()):
            self.layers.append((level, rows))
