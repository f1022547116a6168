"""Builds the general kernel's tables, and gives it room and time as it asks for them."""

from typing import Any

import numpy as np

from onps.automata.errors import LimitError
from onps.automata.runtime import wide
from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Codes, Floats, Indices, Signs
from onps.automata.runtime.general import kernel
from onps.automata.runtime.general.kernel import BASE, DEAD, DEPTH, FULL, KEY, TOP, WORK, Workspace
from onps.automata.runtime.jit import Kernel

MAX_CELLS = 2**25
"""The most non-zero entries in the matrices of all open frames. Each takes 76 bytes."""

SavedWord = tuple[Floats, Any, Indices, Floats]


class GeneralEngine:
    """Takes memory in proportion to the transitions, and time to those that a word reaches."""

    def __init__(self, arcs: Arcs) -> None:
        calls = arcs.code < arcs.first_return
        order = np.lexsort((arcs.labels, arcs.source))
        labels, sources = arcs.labels[order], arcs.source[order]
        heads = np.flatnonzero(np.diff(labels, prepend=-1) | np.diff(sources, prepend=-1))
        targets = arcs.target.copy()
        entered = (arcs.target * arcs.tops + arcs.top)[calls]
        ports, targets[calls] = np.unique(entered, return_inverse=True)
        rows = arcs.states if arcs.first_internal else 1
        self.typical_work = 1 if arcs.deterministic else rows * len(order) // arcs.end + 1
        """The products in a step, if words reach every state."""
        self.keys = max(arcs.states, len(heads), len(ports))
        self.moves = kernel.Moves(
            np.searchsorted(sources[heads], np.arange(arcs.states + 1)),
            labels[heads],
            np.append(heads, len(order)),
            targets[order],
            arcs.weights[order],
            np.column_stack(np.divmod(ports, arcs.tops)),
            *(arcs.tops, arcs.first_return, arcs.first_internal, arcs.start, arcs.end),
            *(arcs.best, arcs.cancels),
        )

    def evaluate(self, batch: Batch, words: Indices, signs: Signs, logs: Floats) -> Indices:
        """Writes the results of these words, NaN where they cancel, and counts each one's work."""
        work = np.zeros(len(words), np.int64)
        cells, done = self.cells(), 0
        effort = 2 * int((batch.offsets[words + 1] - batch.offsets[words] + 2).sum())
        while done < len(words):
            text, results = (batch.codes, batch.offsets), (signs, logs, work[done:])
            run = kernel.evaluate.sized(effort)
            more, outcome = run(self.moves, cells, text, words[done:], results, _limit(run, effort))
            done += more
            if outcome == FULL:
                cells = _grown(cells)
            else:
                effort *= 2
        return work

    def cells(self, capacity: int = 256) -> Workspace:
        """A stack on which nothing has been read."""
        by_key, by_row = np.empty((2, self.keys), np.int64)
        cells = Workspace(*_arrays(capacity), np.zeros(4, np.int64), by_key, by_row)
        kernel.reset(cells, self.moves.best)
        return cells


def _limit(run: object, effort: int) -> int:
    """Only the interpreter is stopped, so that a job that proves large goes on in native code."""
    return 2**62 if isinstance(run, Kernel) else effort


def _arrays(capacity: int) -> tuple[Floats, Any]:
    return np.empty((capacity, 8)), np.empty((capacity, 3), np.int32)


def larger_capacity(capacity: int) -> int:
    """The next size of a stack that has filled up."""
    if capacity >= MAX_CELLS:
        raise LimitError(f"the open frames hold more than the limit of {MAX_CELLS:,} weights")
    return min(max(4 * capacity, 256), MAX_CELLS)


def _grown(cells: Workspace) -> Workspace:
    numbers, tags = _arrays(larger_capacity(len(cells.tags)))
    top = cells.marks[TOP]
    numbers[:top], tags[:top] = cells.numbers[:top], cells.tags[:top]
    return cells._replace(numbers=numbers, tags=tags)


class OpenWord:
    """The general engine part way through a word."""

    def __init__(self, engine: GeneralEngine, snapshot: SavedWord | None = None) -> None:
        self.engine = engine
        if snapshot:
            numbers, tags, marks, prefix = snapshot
            self.cells, self.prefix = engine.cells(len(tags) + 256), prefix.copy()
            self.cells.numbers[: len(tags)], self.cells.tags[: len(tags)] = numbers, tags
            self.cells.marks[:] = marks
            return
        self.cells = engine.cells()
        self.prefix = np.array([wide.one(engine.moves.best)])
        if not self._read(engine.moves.start):
            self.cells.marks[TOP] = 0

    @property
    def depth(self) -> int:
        return int(self.cells.marks[DEPTH])

    @property
    def work(self) -> int:
        """The products formed so far."""
        return int(self.cells.marks[WORK])

    @property
    def log_prefix_weight(self) -> float:
        return self._log(wide.load(self.prefix.data, 0, 0))

    def states(self) -> dict[int, float]:
        """The log of each state's part of the prefix weight."""
        best, numbers = self.engine.moves.best, self.cells.numbers.data
        totals: dict[int, wide.Wide] = {}
        for cell in range(self.cells.marks[BASE], self.cells.marks[TOP]):
            state, part = int(self.cells.tags[cell, KEY]), kernel.share(numbers, cell, best)
            totals[state] = wide.plus(totals[state], part, best) if state in totals else part
        return {state: self._log(totals[state]) for state in sorted(totals)}

    def grow(self) -> None:
        """Makes room for more cells."""
        self.cells = _grown(self.cells)

    def copy_vector(self, out: Floats) -> int | None:
        """With no frame open: writes each state's weight over 2^exponent, and gives the exponent.

        Gives None if the weights lie too far apart for floats.
        """
        top = self.cells.marks[TOP]
        high, _, _, scale = self.cells.numbers[:top, :4].T
        if not top or np.ptp(scale) > 3:
            return None
        shifts = (scale - scale.max()).astype(np.int32) * wide.SCALE_BITS
        out[self.cells.tags[:top, KEY]] = np.ldexp(high, shifts)
        return int(scale.max()) * wide.SCALE_BITS

    def set_vector(self, weights: Floats, exponent: int) -> None:
        """With no frame open: gives each state its weight, which is not negative, · 2^exponent."""
        states = np.flatnonzero(weights)
        while len(self.cells.tags) <= len(states):
            self.grow()
        numbers, tags = (part[: len(states)] for part in self.cells[:2])
        numbers[:, :4], numbers[:, 4:] = wide.widen_all(weights[states], exponent), wide.one(False)
        tags[:], self.cells.marks[TOP] = 0, len(states)
        tags[:, KEY] = states
        self.prefix[:] = wide.widen_all(weights.sum(keepdims=True), exponent)

    def advance(self, codes: Codes, surprisals: Floats, prefix: Floats | None = None) -> int:
        """Reads codes until one has no run, and counts those read."""
        done, outcome, effort = 0, kernel.READ, 2 * len(codes)
        prefix = self.prefix if prefix is None else prefix
        while done < len(codes) and outcome != DEAD:
            run, before = kernel.advance.sized(effort), self.work
            rest = codes[done:], surprisals[done:]
            more, outcome = run(self.engine.moves, self.cells, *rest, prefix, _limit(run, effort))
            done += more
            if outcome == FULL:
                self.grow()
            effort = max(effort, 2 * (self.work - before))
        return done

    def ending(self) -> tuple[int, float] | None:
        """The sign and log weight, NaN if they cancel, or None if no run is in a final state."""
        ended, moves = OpenWord(self.engine, self.snapshot()), self.engine.moves
        if not ended._read(moves.end):
            return None
        total = wide.load(ended.cells.numbers.data, 0, kernel.VALUE)
        return wide.signed_log(total, ended.work, moves.best, moves.cancels)

    def _read(self, code: int) -> bool:
        """Takes the initial or final weights, and leaves the prefix weight as it was."""
        codes = np.array([code], np.uint32)
        codes.flags.writeable = False  # as all codes are, or Numba would compile a second kernel
        return bool(self.advance(codes, np.empty(1), self.prefix.copy()))

    def _log(self, number: wide.Wide) -> float:
        best = self.engine.moves.best
        return wide.log_ratio(number, wide.one(best), best)

    def snapshot(self) -> SavedWord:
        """Views of all that is needed to resume, without the engine or the spare room."""
        numbers, tags, marks = self.cells[:3]
        return numbers[: marks[TOP]], tags[: marks[TOP]], marks, self.prefix
