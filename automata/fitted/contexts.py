"""A model as a back-off automaton, with interpolated Witten–Bell smoothing (Witten and Bell, 1991).

A context is a kind of frame with some last siblings. One that saw N events of T kinds gives
P(x) = (count(x) + T · P'(x)) / (N + T), where P' is the distribution of the next shorter context.
That has one sibling fewer; below the frame alone is the empty context. As in Kneser and Ney (1995),
a shorter context counts the longer ones in which an event was seen, since it speaks only for what
they have not seen.

The contexts are the states. An arc is an outcome that a context has seen, and it leads to the
longest context that then applies. Any other outcome takes the arc of the next shorter context.
"""

import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.automata.fitted.counts import EDGE, CountTable, return_of, starts_of_runs
from onps.automata.fitted.paths import CONTAINERS, Paths, path_of
from onps.automata.words import UNKNOWN, Kind, kind_of

NOVEL = {
    EDGE: Fraction(1, 2),
    UNKNOWN[Kind.CALL]: Fraction(1, 4),
    UNKNOWN[Kind.INTERNAL]: Fraction(1, 4),
}
"""The distribution below every context."""

END = 0
"""The number of the outcome that ends a frame."""
NONE = -1

SCALED_FROM = 32
"""The count from which `Order.scaling` applies. Such contexts escape far less often than Witten and
Bell's estimate says."""

_REMEMBERED = 1 << 14  # contexts

_NAME = re.compile(r"((?:root|<\S+)(?: <\S+)*) (?:elsewhere|start(.*)|after (.+))")

Numbers = NDArray[np.int64]
Floats = NDArray[np.float64]


class State(NamedTuple):
    """The control state. Symbols are joined by spaces, oldest first."""

    frame: str
    """The last open calls, or "" at the root. After a leading space they are all the open calls."""
    previous: str | None
    """The last symbols in that frame, or "" at its start. After a leading space they are all its
    symbols. None stands for every history that was never seen."""

    @property
    def closer(self) -> str:
        """The return that closes the open frame, or "" at the root."""
        return self.frame and return_of(self.frame.rpartition(" ")[2])

    def __str__(self) -> str:
        frame = self.frame if self.frame[:1].strip() else "root" + self.frame
        if self.previous is None:
            return f"{frame} elsewhere"
        is_whole = not self.previous[:1].strip()
        return f"{frame} start{self.previous}" if is_whole else f"{frame} after {self.previous}"

    @classmethod
    def read(cls, name: str) -> "State":
        """The state that is written so. Any other text gives a state that no model has."""
        if not (parts := _NAME.fullmatch(name)):
            return cls(name, name)
        frame, start, after = parts.groups()
        return cls(frame.removeprefix("root"), after or start)


class Contexts:
    """States, arcs and outcomes by number. A kind of frame is also the state of that frame alone.

    A longer context has a higher number than its shorter one, and arcs are sorted by their state
    and then their outcome.
    """

    outcomes: list[str]
    """The end of a frame first, then every call and internal."""
    paths: Paths
    levels: list[slice]
    """The arcs of the contexts with no sibling, with one, and so on."""
    # By outcome:
    entry: Numbers
    """The state that it opens in a frame that never saw it; the start for `END`; or `NONE`."""
    # By state:
    shorter: Numbers
    """The frame alone is its own."""
    frame: Numbers
    oldest: Numbers
    """The sibling that the shorter context lacks."""
    first: Numbers
    """Its first arc. One more entry ends the last state's arcs."""
    # By arc:
    source: Numbers
    outcome: Numbers
    below: Numbers
    """The arc of the same outcome in the shorter context, or `NONE`."""
    seen: NDArray[Any]
    """How often it was taken in the data."""
    target: Numbers
    """The next state in the same frame: for a call, the one that follows its return."""
    child: Numbers
    """The state that a call opens, or `NONE`."""

    def __init__(self, table: CountTable) -> None:
        self.table = table
        self.outcomes = sorted({*table.symbols, *NOVEL})
        self.numbers = {symbol: number for number, symbol in enumerate(self.outcomes)}
        self.is_call = np.array([self.kind(symbol) is Kind.CALL for symbol in self.outcomes])
        rows = np.array([self.numbers[symbol] for symbol in table.symbols])[table.rows]
        copies, kinds = self._tell_frames_apart(rows)
        self._add_contexts(kinds, rows[copies, table.order.path :], table.times[copies])
        self._link()
        self._smooth()

    def kind(self, symbol: str) -> Kind:
        return kind_of(symbol, self.table.plain)

    def _tell_frames_apart(self, rows: Numbers) -> tuple[Numbers, Numbers]:
        """Each row, once for each kind of frame that counts it, and those kinds."""
        order, times = self.table.order, self.table.times
        is_first = starts_of_runs(rows[:, : order.path])
        path = np.cumsum(is_first) - 1
        paths = [*map(path_of, rows[is_first, : order.path].tolist())]
        ends = sums(path, times * (rows[:, -1] == END), len(paths)).tolist()
        calls = np.flatnonzero(self.is_call).tolist()
        containers = {self.numbers.get(symbol, NONE) for symbol in CONTAINERS}
        self.paths = Paths(zip(paths, ends, strict=True), calls, containers, order)
        suffixes = [*map(self.paths.suffixes, paths)]
        sizes = np.array([*map(len, suffixes)], np.int64)
        copies = np.repeat(np.arange(len(rows)), sizes[path])
        nth = np.arange(len(copies)) - np.searchsorted(copies, copies)
        kinds = np.fromiter(chain(*suffixes), np.int64)
        return copies, kinds[(np.cumsum(sizes) - sizes)[path[copies]] + nth]

    def _add_contexts(self, state: Numbers, rows: Numbers, times: NDArray[Any]) -> None:
        """Number the contexts and their arcs, with one sibling more in each round."""
        width, frames = len(self.outcomes), np.arange(len(self.paths.kinds))
        contexts, arcs, below, seen = [frames * width], list[Numbers](), [], []
        arc = np.full(len(rows), NONE)
        self.levels = []
        for level in range(self.table.order.siblings + 1):
            if level:
                longer, state = np.unique(state * width + rows[:, -1 - level], return_inverse=True)
                state += sum(map(len, contexts))
                contexts.append(longer)
            keys, own = np.unique(state * width + rows[:, -1], return_inverse=True)
            start = sum(map(len, arcs))
            self.levels.append(slice(start, start + len(keys)))
            arcs.append(keys)
            below.append(np.empty(len(keys), np.int64))
            below[-1][own] = arc
            seen.append(sums(own, times, len(keys)))
            arc = own + start
            if level:  # nothing comes before the start of a frame
                goes_on = rows[:, -1 - level] != 0
                state, rows, times, arc = (part[goes_on] for part in (state, rows, times, arc))
        self.shorter, self.oldest = np.divmod(np.concatenate(contexts), width)
        self.source, self.outcome = np.divmod(np.concatenate(arcs), width)
        self.below, self.seen = np.concatenate(below), np.concatenate(seen)
        self.first = np.searchsorted(self.source, np.arange(len(self.shorter) + 1))
        self.frame = self.shorter
        for _ in self.levels:
            self.frame = self.frame[self.frame]

    def longer(self, state: Numbers, sibling: Any) -> Numbers:
        """For each state, the context that also has this sibling; or if that is none, itself."""
        kinds, wanted = len(self.paths.kinds), state * len(self.outcomes) + sibling
        place = np.searchsorted(self._keys, wanted)
        return np.where(self._keys[place] == wanted, place + kinds, state)

    def _link(self) -> None:
        """Give each arc its target and its child, from those of the arc below it."""
        width, kinds, longer = len(self.outcomes), len(self.paths.kinds), self.longer
        self._keys = np.append((self.shorter * width + self.oldest)[kinds:], 2**63 - 1)
        starts, alone = longer(np.arange(kinds), 0), self.levels[0]
        self.entry = np.full(width, NONE)
        openers = [END, *np.flatnonzero(self.is_call).tolist()]
        self.entry[openers] = starts[[self.paths.numbers[call,] for call in openers]]
        self.target, self.child = np.empty_like(self.source), np.full(len(self.source), NONE)
        calls = np.flatnonzero(self.is_call[self.outcome[alone]])
        pairs = self.source[calls].tolist(), self.outcome[calls].tolist()
        self.child[calls] = starts[np.fromiter(map(self.paths.child, *pairs), np.int64)]
        self.target[alone] = longer(self.source[alone], self.outcome[alone])
        is_whole = self.target != self.source  # whether the target has all the arc's siblings
        for level in self.levels[1:]:
            below = self.below[level]
            shorter = self.target[below]
            extended = longer(shorter, self.oldest[self.source[level]])
            is_whole[level] = is_whole[below] & (extended != shorter)
            self.target[level] = np.where(is_whole[level], extended, shorter)
            self.child[level] = self.child[below]

    def _smooth(self) -> None:
        """The integers of the formula: an arc's count, and a state's T and N + T."""
        states, kinds = len(self.shorter), np.diff(self.first)
        above = np.bincount(self.below[self.levels[0].stop :], minlength=len(self.below))
        self.counts = np.where(above > 0, above, self.seen)
        if (scaling := self.table.order.scaling) > 1:
            is_sure = (kinds[self.source] == 1) & (self.counts >= SCALED_FROM)
            fits = int(self.counts.max(initial=0)) * scaling < 2**62
            self.counts = self.counts.astype(np.int64 if fits else object)
            self.counts[is_sure] *= scaling
        self.escapes = np.maximum(kinds, 1)
        self.totals = sums(self.source, self.counts, states) + self.escapes
        self.frames_with = np.bincount(self.outcome[self.levels[0]], minlength=len(self.outcomes))
        self.anywhere_escapes = int(np.count_nonzero(self.frames_with)) or 1
        self.anywhere_total = self.levels[0].stop + self.anywhere_escapes

    # In exact arithmetic.

    def anywhere(self, outcome: int) -> Fraction:
        """The probability of an outcome in the empty context."""
        novel = self.anywhere_escapes * NOVEL.get(self.outcomes[outcome], Fraction(0))
        return Fraction(int(self.frames_with[outcome]) + novel, self.anywhere_total)

    def escape(self, state: int) -> Fraction:
        """The weight of the next shorter context."""
        return Fraction(int(self.escapes[state]), int(self.totals[state]))

    def chain(self, state: int) -> Iterator[int]:
        """A state and its shorter contexts, down to the frame alone."""
        yield state
        while state != (state := int(self.shorter[state])):
            yield state

    @cached_property
    def arcs(self) -> Callable[[int], dict[int, int]]:
        """A state's arcs, by their outcomes."""

        def arcs(state: int) -> dict[int, int]:
            own = range(self.first[state], self.first[state + 1])
            return dict(zip(self.outcome[own.start : own.stop].tolist(), own, strict=True))

        return lru_cache(_REMEMBERED)(arcs)

    def probability(self, state: int, outcome: int) -> Fraction:
        top, bottom = self.anywhere(outcome).as_integer_ratio()
        for context in reversed([*self.chain(state)]):
            arc = self.arcs(context).get(outcome)
            count = 0 if arc is None else int(self.counts[arc])
            top = count * bottom + int(self.escapes[context]) * top
            bottom *= int(self.totals[context])
        return Fraction(top, bottom)

    def follow(self, state: int, outcome: int) -> tuple[int, int]:
        """The next state in the same frame, and the state that a call opens."""
        for context in self.chain(state):
            if (arc := self.arcs(context).get(outcome)) is not None:
                return int(self.target[arc]), int(self.child[arc])
        return context, int(self.entry[outcome])

    # In floats.

    @cached_property
    def rounded(self) -> "Rounded":
        escape = (self.escapes / self.totals).astype(np.float64)
        anywhere = self.frames_with / self.anywhere_total
        for symbol in NOVEL:
            anywhere[self.numbers[symbol]] = self.anywhere(self.numbers[symbol])
        chance = (self.counts / self.totals[self.source]).astype(np.float64)
        borrowed = np.empty_like(chance)
        for level in self.levels:
            shorter = chance[self.below[level]] if level.start else anywhere[self.outcome[level]]
            borrowed[level] = escape[self.source[level]] * shorter
            chance[level] += borrowed[level]
        end = self.inherited(chance, anywhere[END], lambda state, value: escape[state] * value)
        return Rounded(escape, end, anywhere, chance, borrowed)

    def inherited(
        self, by_arc: Floats, bottom: float, escaped: Callable[[Numbers, Any], Floats]
    ) -> Floats:
        """For each state, the value of its arc for `END`, or else the shorter one's, `escaped`."""
        values = np.empty(len(self.shorter))
        ends = np.flatnonzero(self.outcome == END)
        values[self.source[ends]] = by_arc[ends]
        lacking = np.setdiff1d(np.arange(len(values)), self.source[ends], assume_unique=True)
        frames, longer = np.split(lacking, [np.searchsorted(lacking, len(self.paths.kinds))])
        values[frames], values[longer] = escaped(frames, bottom), 0
        for _ in self.levels[1:]:
            values[longer] = escaped(longer, values[self.shorter[longer]])
        return values

    # By name.

    def named(self, state: int) -> State:
        *contexts, frame = self.chain(state)
        siblings = (self.outcomes[self.oldest[context]] for context in contexts)
        lasts = [return_of(x) if self.kind(x) is Kind.CALL else x for x in siblings]
        path = " ".join(self.outcomes[call] for call in self.paths.kinds[frame])
        return State(path, " ".join(lasts) if lasts else None)

    @cached_property
    def states(self) -> list[State]:
        return [*map(self.named, range(len(self.shorter)))]

    def number(self, state: State) -> int | None:
        """The number of the state with this name, if there is one."""
        path = tuple(self.numbers.get(call, NONE) for call in state.frame.split(" "))
        found = self.paths.numbers.get(path)
        for last in [] if state.previous is None else state.previous.split(" ")[::-1]:
            sibling = self.numbers.get("<" + last[1:] if self.kind(last) is Kind.RETURN else last)
            found = self._extensions.get((found, sibling))
        return found

    @cached_property
    def _extensions(self) -> dict[tuple[int | None, int | None], int]:
        kinds = len(self.paths.kinds)
        pairs = zip(self.shorter[kinds:].tolist(), self.oldest[kinds:].tolist(), strict=True)
        return {pair: state for state, pair in enumerate(pairs, kinds)}

    def state(self, frame: str, previous: str) -> State:
        """The state with this name, or else that of the frame alone."""
        state = State(frame, previous)
        return State(frame, None) if self.number(state) is None else state

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "arcs"}


class Rounded(NamedTuple):
    """The probabilities of `Contexts` in floats."""

    escape: Floats
    """By state."""
    end: Floats
    """By state, the probability of `END`."""
    anywhere: Floats
    """By outcome."""
    chance: Floats
    """By arc, the whole probability of its outcome."""
    borrowed: Floats
    """By arc, the part of that which comes from the shorter context."""


def sums(groups: Numbers, values: NDArray[Any], size: int) -> NDArray[Any]:
    """The exact sum of the values in each group."""
    totals = np.zeros(size, values.dtype)
    np.add.at(totals, groups, values)
    return totals
