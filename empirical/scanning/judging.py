"""The kernel that runs steps through an `Oddness`."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.automata.fitted.contexts import END
from onps.automata.fitted.runner import BackoffArcs
from onps.automata.runtime.batch import grown
from onps.automata.runtime.hashing import find
from onps.automata.runtime.jit import Kernel, helper
from onps.empirical.blocks.steps import CALL, ENTER, REPEATED, RETURN, SORTED, STOP
from onps.empirical.blocks.weighing import ModelPosition
from onps.empirical.scanning.oddness import Novelties, Oddness, unseen_bits
from onps.formal.registers.chunks import Derived

# The registers. The score is in hundredths of a bit. The inside of an opaque frame is passed over,
# and _SKIPPED is how deep in one the steps are.
_DEPTH, _SCORE, _SKIPPED = range(3)


class Verdicts(NamedTuple):
    """What a block's steps gave."""

    ends: NDArray[np.int64]
    scores: NDArray[np.int64]
    """By document that ends in it: its last step, and its score in hundredths of a bit."""
    odd: NDArray[np.int64]
    """A row for each step that passed the threshold or was new to its frame: see `STEP`."""


STEP, BITS, STATE, LACKING = range(4)
"""The columns of `Verdicts.odd`: the step, its hundredths of a bit, the state that it left, and
the arc of something required that is missing, or is there again; or else `SEEN` or `NEW`."""
SEEN, NEW = -1, -2


ONCE = np.ones(1, np.int64)


class Judge:
    """Runs shaped documents through an `Oddness`, and counts the arcs that they take."""

    def __init__(self, oddness: Oddness, threshold: float = math.inf) -> None:
        """The `threshold` is in hundredths of a bit."""
        self.oddness, self.threshold = oddness, threshold
        contexts = oddness.contexts
        self._suspicions = Derived(np.float64)
        self.position = ModelPosition(contexts, 3)
        self.uses = np.zeros(len(contexts.source), np.int64)
        self.closed = np.zeros(len(contexts.shorter), np.int64)
        """By state, how many frames ended in it."""
        self._marks = np.zeros(len(contexts.outcomes), np.bool_)
        self._room = int(np.diff(oddness.required.first).max()) + 1
        self._odd = np.empty((1024 + self._room, 4), np.int64)

    def judge(
        self, steps: NDArray[np.uint32], symbols: Any, times: NDArray[np.int64] = ONCE
    ) -> Verdicts:
        """`times` says how often to count each step, or all of them if it has one entry."""
        position, oddness = self.position, self.oddness
        outcomes = position.ready(len(steps), symbols)
        ends, scores = np.empty((2, int(np.count_nonzero(steps == STOP))), np.int64)
        tables = (
            outcomes,
            oddness.arcs,
            oddness.required,
            oddness.novelties,
            float(self.threshold),
            self._room,
        )
        by_symbol = self._suspicions.of(oddness.suspicion, symbols)
        counts = self.uses, self.closed, times
        state = position.registers, position.stack, counts, self._marks, by_symbol
        done = documents = found = 0
        while True:
            out = Verdicts(ends, scores, self._odd)
            judge = _judge.sized(len(steps) - done)
            done, documents, found = judge(steps, (done, documents, found), tables, state, out)
            if done == len(steps):
                return Verdicts(ends, scores, self._odd[:found])
            self._odd = grown(self._odd, len(self._odd) + 1)


@Kernel
def _judge(
    steps: Any, so_far: Any, tables: Any, memory: Any, out: Verdicts
) -> tuple[int, int, int]:
    """Stops early if `out.odd` is full. Gives the numbers of steps, documents and its rows."""
    done, documents, found = so_far
    outcomes, arcs, required, novelties, threshold, room = tables
    registers, stack, (uses, closed, times), marks, suspicions = memory
    depth, score = int(registers[_DEPTH]), int(registers[_SCORE])
    state, skipped = int(stack[depth, 0]), int(registers[_SKIPPED])
    while done < len(steps) and found + room <= len(out.odd):
        outcome, move, left = int(outcomes[steps[done] >> 3]), steps[done] & 7, state
        weight, done, kind = times[min(done, len(times) - 1)], done + 1, SEEN
        if skipped and move != STOP:
            skipped += int(move == CALL or move == ENTER) - int(move == RETURN)  # noqa: SIM109
            continue
        if move == ENTER:  # the second column of the stack has what was met: see `Required`
            arc = find(arcs.buckets, arcs.keys, int(arcs.frame[state]), outcome)
            if arc < 0:
                skipped = 1
            else:
                stack[depth, 0], stack[depth + 1, 1] = state, 0
                stack[depth, 1] += required.absent[arc] > 0
                state, depth = int(arcs.child[arc]), depth + 1
            continue
        if move >= RETURN:
            bits, frame = arcs.end[state], int(arcs.frame[state])
            closed[state] += weight
            if stack[depth, 1] < required.whole[frame]:
                met = int(stack[depth, 1])
                lacking = _lacking(steps, done - 1, state, met, tables, marks, out.odd, found)
                found, score = lacking[0], max(score, lacking[1])
            depth = depth - 1 if move == RETURN else 0
            state = int(stack[depth, 0] if move == RETURN else arcs.entry[END])
        else:
            bits, arc, state, child = _oddest(arcs, novelties, state, outcome)
            if arc >= 0:
                uses[arc] += weight
                bit = int(required.bit[arc])
                if bit:
                    met, frame = int(stack[depth, 1]), int(arcs.frame[left])
                    stack[depth, 1] = met | bit
                    if met & bit & required.single[frame]:
                        kind = find(arcs.buckets, arcs.keys, int(novelties.general[frame]), outcome)
                        bits = max(bits, required.absent[kind])
            else:
                bits += suspicions[steps[done - 1] >> 3] * (arcs.escape[state] > 0)
                kind, skipped = NEW, int(move == CALL and novelties.is_opaque)
            if move == CALL and not skipped:
                stack[depth, 0], stack[depth + 1, 1] = state, 0
                state, depth = child, depth + 1
        if bits > 0 or kind == NEW:
            hundredths = int(100 * bits)
            score = max(score, hundredths)
            if hundredths > threshold or kind == NEW:
                found = _noted(out.odd, found, done - 1, hundredths, left, kind)
        if move == STOP:
            out.ends[documents], out.scores[documents] = done - 1, score
            documents, score, skipped = documents + 1, 0, 0
    stack[depth, 0], registers[_DEPTH], registers[_SCORE] = state, depth, score
    registers[_SKIPPED] = skipped
    return done, documents, found


@helper
def _oddest(
    arcs: BackoffArcs, novelties: Novelties, state: int, outcome: int
) -> tuple[float, int, int, int]:
    """The bits of an outcome, its arc or -1, the next state, and the state that a call opens."""
    bits = 0.0
    while True:
        arc = find(arcs.buckets, arcs.keys, state, outcome)
        if arc >= 0:
            return max(bits, arcs.value[arc]), arc, int(arcs.target[arc]), int(arcs.child[arc])
        own = unseen_bits(arcs, novelties, state, outcome)
        if arcs.shorter[state] == state:
            return own, arc, state, int(arcs.entry[outcome])
        bits = max(bits, own)
        state = int(arcs.shorter[state])


@helper
def _lacking(
    steps: Any, end: int, state: int, met: int, tables: Any, marks: Any, odd: Any, found: int
) -> tuple[int, int]:
    """Note what is required, and is neither in the mask nor a sorted key just before the end."""
    outcomes, arcs, required, _, threshold, _ = tables
    start, worst, frame = end, 0, int(arcs.frame[state])
    while start and (steps[start - 1] & 7 == SORTED or steps[start - 1] == 8 * REPEATED):
        start -= 1
        marks[outcomes[steps[start] >> 3]] = True
    for index in range(required.first[frame], required.first[frame + 1]):
        arc = required.arcs[index]
        if not (marks[required.outcomes[index]] or met & required.bit[arc]):
            hundredths = int(100 * required.absent[arc])
            worst = max(worst, hundredths)
            if hundredths > threshold:
                found = _noted(odd, found, end, hundredths, state, arc)
    for index in range(start, end):
        marks[outcomes[steps[index] >> 3]] = False
    return found, worst


@helper
def _noted(odd: Any, found: int, step: int, bits: int, state: int, lacking: int) -> int:
    odd[found, STEP], odd[found, BITS] = step, bits
    odd[found, STATE], odd[found, LACKING] = state, lacking
    return found + 1
