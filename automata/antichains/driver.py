"""Runs the search with more and more room, and reads its answer."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from onps.automata.antichains import kernel
from onps.automata.antichains.kernel import CLOSED, OUT_OF_ROOM, TOO_LONG
from onps.automata.antichains.sets import BEGIN, END, ITEMS
from onps.automata.antichains.tables import IntegerArray, SearchMemory, memory_for, problem_of
from onps.automata.budget import Budget
from onps.automata.core.machine import Machine
from onps.automata.core.naming import Numbering
from onps.automata.errors import LimitError
from onps.automata.programs import Program
from onps.automata.runtime.jit import is_small

MAX_ITEMS = 1 << 28
"""The most room that a search takes, whatever its budget."""

_WORK_PER_UNIT = 256
_INTERPRETED_PER_UNIT = 12  # what a unit of room counts for against the interpreter's allowance
_INTERPRETER_SLOWDOWN = 128
_NATIVE_LENGTH = 1 << 60


class Antichains(NamedTuple):
    """A closed search, which proves an inclusion. States are positions in their machine."""

    sets: list[list[tuple[int, int]]]
    """Sets of the right machine's summaries."""
    contexts: list[tuple[int | None, list[int], list[tuple[int, int]]]]
    """The left state and the right states entered, and the items: a left state and a set's
    position. The first is outside every frame, where a summary's entry means nothing."""


class InclusionSearch:
    """The question whether one machine's language is included in another's."""

    def __init__(self, left: Machine, right: Machine) -> None:
        self.left, self.alphabet = left, left.alphabet | right.alphabet
        self.problem = problem_of(left, right, self.alphabet)
        self.size = len(left.transitions) + len(left.initial) + len(right.transitions)
        self.witness: Program | None = None
        """A word of the left machine and not of the right, once one is known."""
        self.is_settled = False
        self._closed: SearchMemory | None = None
        self._distances: IntegerArray = None

    def advance(self, units: int, work: int, longest: float, shortest: bool) -> None:
        """Try to settle it in so much room. Only a witness shorter than `longest` matters."""
        if self.witness is None:
            self._search(units, False, work, math.inf)
        if not self.is_settled and (shortest or self.witness is None):
            # Even if small sets first led nowhere, a short witness may be near.
            work //= 4 if self.witness is None else 1
            self._search(units, True, work, min(longest, self.witness_length))

    @property
    def witness_length(self) -> float:
        return math.inf if self.witness is None else self.witness.length

    def _search(self, units: int, shortest: bool, work: int, longest: float) -> None:
        if shortest and self._distances is None:
            self._distances = self._distances_to_accept()
        ahead = self._distances if shortest else np.zeros(0, np.int64)
        memory = memory_for(self.problem, units, long_words=False)
        run = kernel.search.sized(_INTERPRETED_PER_UNIT * units)
        found = run(self.problem, memory, ahead, work, min(longest, _NATIVE_LENGTH))
        if found == TOO_LONG and longest > _NATIVE_LENGTH:
            memory = memory_for(self.problem, units, long_words=True)
            work //= _INTERPRETER_SLOWDOWN
            found = kernel.search.interpreted(self.problem, memory, ahead, work, longest)
        if found > 0:
            self.witness = self._program(memory.items, found)
        elif found == CLOSED and not shortest:
            self._closed = memory
        self.is_settled = found == CLOSED or (shortest and found != OUT_OF_ROOM)

    def _distances_to_accept(self) -> IntegerArray:
        """For each left state, a lower bound on the symbols that remain. It is exact for a WFA."""
        moves = self.problem.left
        size = len(moves.is_final)
        distances = np.zeros(size + 1, np.int64)
        if self.left.is_wfa:
            order = np.argsort(moves.target)
            sources = np.repeat(np.arange(size), np.diff(moves.first))[order]
            first = np.searchsorted(moves.target[order], np.arange(size + 1))
            run = kernel.measure.sized(size + len(order))
            run(first, sources, moves.is_final, distances, np.empty(size, np.int64))
        return distances

    def _program(self, items: IntegerArray, last: int) -> Program:
        def symbol(item: int) -> str:
            return self.alphabet.symbols[int(self.problem.left.symbol[items[item, kernel.MOVE]])]

        def rule(node: Any) -> tuple[Any, ...]:
            if isinstance(node, tuple):
                return node
            how, source, other = items[node, : kernel.MOVE].tolist()
            if how == kernel.JOIN:
                return source, (symbol(node), int(items[other, kernel.SOURCE]), symbol(other))
            return (source, (symbol(node),)) if how == kernel.INTERNAL else ()

        return Program.from_derivation(last, rule)

    def antichains(self, budget: int) -> Antichains:
        """The proof of an inclusion that holds."""
        for units, work in rooms(self.size, budget):
            if self._closed is None:  # the search for a shortest word settled it
                self._search(units, False, work, math.inf)
        if (memory := self._closed) is None:
            raise _refusal("the certificate", budget, "")
        width = len(self.problem.right.first)
        positions: Numbering[int] = Numbering()

        def summaries(number: int) -> list[tuple[int, int]]:
            members = memory.members[memory.sets[number, BEGIN] : memory.sets[number, END]]
            return [divmod(member, width) for member in members.tolist()]

        contexts: dict[int, Any] = {0: (None, [], [])}
        for item in memory.items[1 : memory.counts[ITEMS] + 1].tolist():
            how, home, state, number = (
                item[k] for k in (kernel.RULE, kernel.HOME, kernel.STATE, kernel.SET)
            )
            if how == kernel.ENTER:
                contexts[home] = state, [entry for entry, _ in summaries(number)], []
            if how not in (kernel.CALL, kernel.EXIT) and not item[kernel.DROPPED]:
                contexts[home][2].append((state, positions[number]))
        return Antichains([*map(summaries, positions)], [*contexts.values()])


def rooms(size: int, budget: int) -> Iterator[tuple[int, int]]:
    """Growing room and work. The budget counts only what goes beyond the machines' size."""
    Budget(budget, "")  # refuses a negative one
    most, units = min(32 + budget + 4 * size, MAX_ITEMS), 32 + size // 4
    if not is_small(_INTERPRETED_PER_UNIT * units):
        units = max(8 * units, 1 << 14)
    while 4 * units < most:
        yield units, 2 * _WORK_PER_UNIT * units
        units *= 8
    yield most, _WORK_PER_UNIT * most


def settle(comparisons: Sequence[InclusionSearch], budget: int, task: str, shortest: bool) -> None:
    """Settle the questions in turns, since a witness to one bounds the search in the others.
    Unless it must be a `shortest` one, the first witness ends them all."""
    for units, work in rooms(max(each.size for each in comparisons), budget):
        for each in comparisons:
            lengths = (other.witness_length for other in comparisons if other is not each)
            longest = min(lengths, default=math.inf)
            if not each.is_settled and (shortest or longest == math.inf):
                each.advance(units, work, longest, shortest)
        is_refuted = any(each.witness is not None for each in comparisons)
        if all(each.is_settled for each in comparisons) or (is_refuted and not shortest):
            return
    if is_refuted:
        advice = "the answer is no, and --any-word (shortest=False) gives a word that shows it"
        raise _refusal("finding a shortest witness", budget, f"; {advice}")
    advice = "; it may help to `reduce` the machines first, or to compare their `reverse`s"
    raise _refusal(task, budget, advice)


def _refusal(task: str, budget: int, advice: str) -> LimitError:
    return LimitError(f"{task} needs more than the budget of {budget:,} sets of states{advice}")
