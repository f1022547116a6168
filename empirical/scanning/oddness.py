"""How odd a step is: how strongly the counts of its contexts speak against it, in bits.

Surprisal would not do. One of fifty categories is surprising and ordinary, and one fault in a long
document is lost in the sum. So a step is judged by the chance of one that is no more common, which
for an outcome that was never seen is Good and Turing's estimate (Good, 1953). A context that saw N
events, S of them once only, gives

    log₂ ((N + 1) / (1 + S + RARE · R)),

where R counts its events that were no more common than this one. The oddest context decides, and a
document is as odd as its oddest step.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.automata.fitted.contexts import END, Contexts, Floats
from onps.automata.fitted.runner import Arcs, arcs_of
from onps.automata.layout import MAP_KEY
from onps.automata.runtime.hashing import find
from onps.automata.runtime.jit import Kernel, helper
from onps.empirical.blocks.steps import CALL, ENTER, REPEATED, RETURN, SORTED, STOP
from onps.empirical.blocks.weighing import Position

RARE = 16
"""What has happened before counts so many times, since it is less likely a fault than the new."""

SIBLING_BITS = 3.0
"""Taken off for each sibling that a context has. There are many more such contexts than paths, and
so more chances for an ordinary document to meet something new in one."""

# The registers. The score is in hundredths of a bit. Of the inside of a frame that is new to its
# parent the counts say nothing, so it is passed over: _SKIPPED is how deep in it the steps are.
_DEPTH, _SCORE, _SKIPPED = range(3)


class Oddness:
    """The bits of each context alone, and as `arcs` those of the oddest that applies."""

    def __init__(self, contexts: Contexts, has_sorted_keys: bool) -> None:
        self.contexts = contexts
        source, seen, states = contexts.source, contexts.seen.astype(float), len(contexts.shorter)
        self.total = np.bincount(source, seen, states)
        novelty = 1 + np.bincount(source, seen == 1, states)
        handicap = np.zeros(states)
        for siblings, level in enumerate(contexts.levels):
            handicap[source[level]] = SIBLING_BITS * siblings
        self.unseen = _bits(self.total, novelty, handicap)
        """By state, of an outcome that it never saw."""
        rarer = novelty[source] + RARE * _no_more_common(source, seen)
        self.rare = _bits(self.total[source], rarer, handicap[source])
        """By arc."""
        oddest = self.rare.copy()
        for level in contexts.levels[1:]:
            oddest[level] = np.maximum(oddest[level], oddest[contexts.below[level]])
        end = contexts.inherited(
            oddest, 0, lambda state, value: np.maximum(self.unseen[state], value)
        )
        self.arcs = arcs_of(contexts, oddest, self.unseen, end, np.zeros(len(contexts.outcomes)))
        self.keys = self._required_keys(has_sorted_keys)

    def _required_keys(self, has_sorted_keys: bool) -> "RequiredKeys":
        contexts, alone = self.contexts, self.contexts.levels[0]
        source, outcome = contexts.source[alone], contexts.outcome[alone]
        seen, kinds = contexts.seen[alone].astype(float), contexts.paths.kinds
        self.frames = np.bincount(source, seen * (outcome == END), len(kinds))
        """By kind of frame, how many were seen."""
        opener = contexts.numbers.get("<object") if has_sorted_keys else None
        is_object = np.array([path[-1] == opener for path in kinds])
        is_key = contexts.is_call[outcome] & (outcome != contexts.numbers.get(MAP_KEY))
        lacking = np.maximum(self.frames[source] - seen, 0)
        absent = _bits(self.frames[source], 1 + RARE * lacking, 0) * (is_object[source] & is_key)
        absent[absent < 1] = 0
        required = np.flatnonzero(absent)
        first = np.searchsorted(source[required], np.arange(len(kinds) + 1))
        return RequiredKeys(absent, required, outcome[required], first)


def _bits(total: Floats, against: Floats, handicap: Any) -> Floats:
    return np.maximum(np.log2((total + 1) / against) - handicap, 0)


def _no_more_common(source: NDArray[np.int64], seen: Floats) -> Floats:
    """For each arc, the events of its state whose outcomes were seen no more often than its own."""
    ranking = np.lexsort((seen, source))
    running = np.append(0, np.cumsum(ranked := seen[ranking]))
    is_last = np.append((source[1:] != source[:-1]) | (ranked[1:] != ranked[:-1]), True)
    lasts = np.flatnonzero(is_last[: len(source)])
    last = lasts[np.searchsorted(lasts, np.arange(len(source)))]
    sums = np.empty(len(source))
    sums[ranking] = running[last + 1] - running[np.searchsorted(source, source)]
    return sums


class RequiredKeys(NamedTuple):
    """The keys that a kind of object nearly always has."""

    absent: Floats
    """By arc of a frame alone, the bits of an object that lacks its key, or 0."""
    arcs: NDArray[np.int64]
    outcomes: NDArray[np.int64]
    first: NDArray[np.int64]
    """By kind of frame, where its keys start in `arcs` and `outcomes`."""


class Verdicts(NamedTuple):
    """What a block's steps gave."""

    ends: NDArray[np.int64]
    scores: NDArray[np.int64]
    """By document that ends in it: its last step, and its score in hundredths of a bit."""
    odd: NDArray[np.int64]
    """A row for each step that passed the threshold or was new to its frame: see `STEP`."""


STEP, BITS, STATE, LACKING = range(4)
"""The columns of `Verdicts.odd`: the step, its hundredths of a bit, the state that it left, and
the arc of a required key that is missing, or else `SEEN` or `NEW`."""
SEEN, NEW = -1, -2


class Judge:
    """Runs shaped documents through an `Oddness`, and counts the arcs that they take."""

    def __init__(self, oddness: Oddness, threshold: float = math.inf) -> None:
        """The `threshold` is in hundredths of a bit."""
        self.oddness, self.threshold = oddness, threshold
        contexts = oddness.contexts
        self.position = Position(contexts, 3)
        self.uses = np.zeros(len(contexts.source), np.int64)
        self.closed = np.zeros(len(contexts.shorter), np.int64)
        """By state, how many frames ended in it."""
        self._marks = np.zeros(len(contexts.outcomes), np.bool_)
        self._room = int(np.diff(oddness.keys.first).max()) + 1
        self._odd = np.empty((1024 + self._room, 4), np.int64)

    def judge(self, steps: NDArray[np.uint32], symbols: Any) -> Verdicts:
        position, oddness = self.position, self.oddness
        outcomes = position.ready(len(steps), symbols)
        ends, scores = np.empty((2, int(np.count_nonzero(steps == STOP))), np.int64)
        tables = outcomes, oddness.arcs, oddness.keys, float(self.threshold), self._room
        state = position.registers, position.stack, self.uses, self.closed, self._marks
        done = documents = found = 0
        while True:
            out = Verdicts(ends, scores, self._odd)
            judge = _judge.sized(len(steps) - done)
            done, documents, found = judge(steps, (done, documents, found), tables, state, out)
            if done == len(steps):
                return Verdicts(ends, scores, self._odd[:found])
            self._odd = np.resize(self._odd, (2 * len(self._odd), 4))


@Kernel
def _judge(
    steps: Any, so_far: Any, tables: Any, memory: Any, out: Verdicts
) -> tuple[int, int, int]:
    """Stops early if `out.odd` is full. Gives the numbers of steps, of documents and of its rows."""
    (done, documents, found), (outcomes, arcs, keys, threshold, room) = so_far, tables
    registers, stack, uses, closed, marks = memory
    depth, score = int(registers[_DEPTH]), int(registers[_SCORE])
    state, skipped = int(stack[depth, 0]), int(registers[_SKIPPED])
    while done < len(steps) and found + room <= len(out.odd):
        outcome, move, left = int(outcomes[steps[done] >> 3]), steps[done] & 7, state
        done, kind = done + 1, SEEN
        if skipped and move != STOP:
            skipped += int(move == CALL or move == ENTER) - int(move == RETURN)  # noqa: SIM109
            continue
        if move == ENTER:  # the second column of the stack counts the required keys that were met
            arc = find(arcs.buckets, arcs.keys, int(arcs.frame[state]), outcome)
            if arc < 0:
                skipped = 1
            else:
                stack[depth, 0], stack[depth + 1, 1] = state, 0
                stack[depth, 1] += keys.absent[arc] > 0
                state, depth = int(arcs.child[arc]), depth + 1
            continue
        if move >= RETURN:
            bits, frame = arcs.end[state], arcs.frame[state]
            closed[state] += 1
            if stack[depth, 1] < keys.first[frame + 1] - keys.first[frame]:
                lacking = _lacking(steps, done - 1, state, frame, tables, marks, out.odd, found)
                found, score = lacking[0], max(score, lacking[1])
            depth = depth - 1 if move == RETURN else 0
            state = int(stack[depth, 0] if move == RETURN else arcs.entry[END])
        else:
            bits, arc, state, child = _oddest(arcs, state, outcome)
            if arc >= 0:
                uses[arc] += 1
            else:
                kind, skipped = NEW, int(move == CALL)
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
def _oddest(arcs: Arcs, state: int, outcome: int) -> tuple[float, int, int, int]:
    """The bits of an outcome, its arc or -1, the next state, and the state that a call opens."""
    bits = 0.0
    while True:
        arc = find(arcs.buckets, arcs.keys, state, outcome)
        if arc >= 0:
            return max(bits, arcs.value[arc]), arc, int(arcs.target[arc]), int(arcs.child[arc])
        bits = max(bits, arcs.escape[state])
        if arcs.shorter[state] == state:
            return bits, arc, state, int(arcs.entry[outcome])
        state = int(arcs.shorter[state])


@helper
def _lacking(
    steps: Any, end: int, state: int, frame: int, tables: Any, marks: Any, odd: Any, found: int
) -> tuple[int, int]:
    """Note the required keys that are not among the sorted ones just before an object's end."""
    outcomes, _, keys, threshold, _ = tables
    start, worst = end, 0
    while start and (steps[start - 1] & 7 == SORTED or steps[start - 1] == 8 * REPEATED):
        start -= 1
        marks[outcomes[steps[start] >> 3]] = True
    for key in range(keys.first[frame], keys.first[frame + 1]):
        if not marks[keys.outcomes[key]]:
            hundredths = int(100 * keys.absent[keys.arcs[key]])
            worst = max(worst, hundredths)
            if hundredths > threshold:
                found = _noted(odd, found, end, hundredths, state, keys.arcs[key])
    for index in range(start, end):
        marks[outcomes[steps[index] >> 3]] = False
    return found, worst


@helper
def _noted(odd: Any, found: int, step: int, bits: int, state: int, lacking: int) -> int:
    odd[found, STEP], odd[found, BITS] = step, bits
    odd[found, STATE], odd[found, LACKING] = state, lacking
    return found + 1
