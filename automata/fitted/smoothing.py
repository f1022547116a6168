"""Interpolated Witten–Bell smoothing (Witten and Bell, 1991), in exact arithmetic.

A context that saw N events of T kinds gives P(x) = (count(x) + T · P'(x)) / (N + T), where P' is
the distribution of the next shorter context. The contexts are the open frame with the previous
symbol, the frame alone, and nothing. As in Kneser and Ney (1995), a shorter context counts the
longer ones in which an event was seen, since it speaks only for what they have not seen.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from onps.automata.fitted.symbols import EDGE, last_of
from onps.automata.words import UNKNOWN, Kind, kind_of

Counts = Mapping[tuple[str, str, str], int]
"""How often each (open frame, previous symbol, next symbol) was seen. See `EDGE`."""

NOVEL = {
    EDGE: Fraction(1, 2),
    UNKNOWN[Kind.CALL]: Fraction(1, 4),
    UNKNOWN[Kind.INTERNAL]: Fraction(1, 4),
}
"""The distribution below every context."""


class State(NamedTuple):
    """The control state. Contexts that were never seen share the state whose `previous` is None."""

    frame: str
    """The call that opened the innermost frame, or "" at the root."""
    previous: str | None
    """The last symbol in that frame, or "" at its start."""

    def __str__(self) -> str:
        frame = self.frame or "root"
        if self.previous is None:
            return f"{frame} elsewhere"
        return f"{frame} after {self.previous}" if self.previous else f"{frame} start"


class ContextCounts:
    """The counts of one context."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self.counts = counts
        self.escapes = len(counts) or 1
        self.total = sum(counts.values()) + self.escapes

    def probability(self, symbol: str, shorter: Fraction) -> Fraction:
        return (self.counts.get(symbol, 0) + self.escapes * shorter) / self.total


class Contexts:
    """The states of a model, each with the counts of its context."""

    def __init__(self, counts: Counts, plain: bool = False) -> None:
        self.plain = plain
        seen: defaultdict[State, Counter[str]] = defaultdict(Counter)
        for (frame, previous, symbol), count in counts.items():
            seen[State(frame, previous)][symbol] = count
            seen[State(frame, None)][symbol] += 1
        anywhere = Counter(
            symbol for state, row in seen.items() if state.previous is None for symbol in row
        )
        self.anywhere = ContextCounts(anywhere)
        self.outcomes = sorted({*anywhere, *NOVEL})
        """The end of a frame first, then every call and internal."""
        for symbol in self.outcomes:
            if symbol == EDGE or last_of(symbol, plain) != symbol:
                seen.setdefault(State(symbol, None), Counter())
        self.by_state = {state: ContextCounts(row) for state, row in seen.items()}
        self.states = list(self.by_state)

    def kind(self, symbol: str) -> Kind:
        return kind_of(symbol, self.plain)

    def state(self, frame: str, previous: str) -> State:
        return state if (state := State(frame, previous)) in self.by_state else State(frame, None)

    def probability(self, state: State, symbol: str) -> Fraction:
        value = self.anywhere.probability(symbol, NOVEL.get(symbol, Fraction(0)))
        value = self.by_state[State(state.frame, None)].probability(symbol, value)
        return value if state.previous is None else self.by_state[state].probability(symbol, value)
