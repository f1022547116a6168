"""The fitted model: a deterministic, probabilistic VPA that is stored as its counts."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.errors import InputError, LimitError
from onps.automata.fitted.smoothing import Contexts, Counts, State
from onps.automata.fitted.symbols import EDGE, UNKNOWN, kind_of, last_of, return_of
from onps.automata.machine import Machine, Transition
from onps.automata.weights import RATIONAL
from onps.automata.weights.real import product_of_powers
from onps.automata.words import Alphabet, Kind

if TYPE_CHECKING:
    from onps.automata.fitted.arrays import Arrays
    from onps.automata.runtime import Runner

MAX_COUNT = 10**18 - 1


class FittedModel(Machine):
    """P(next symbol | open frame, previous symbol), smoothed, in space linear in what was seen.

    The control state holds the open frame, a call pushes it and a return restores it. In each
    state the probabilities of the calls, the internals and the end of the frame sum to 1. The end
    is the frame's own return, or stopping at the root. A symbol that was never seen is read as the
    unknown one of its kind: `<%?`, `>%?` or `.%?`.

    `counts` maps (open frame, previous symbol, next symbol) to a number, with "" for the root and
    for the start and the end of a frame. `slots` and `policy` record how names became symbols.
    `closing` is an added probability of ending the frame. It defaults to what is needed for the
    weights of all words to sum to 1, which is usually 0.

    >>> model = FittedModel({("", "", "<p"): 9, ("<p", "", ""): 9, ("", ">p", ""): 9})
    >>> model.weight(["<p", ">p"]), model.weight(["<p"])
    (Fraction(1750133, 2000000), Fraction(0, 1))
    >>> following, stop = model.distribution(model.after(["<p"]))
    >>> sorted(following), sum(following.values()), stop
    (['.%?', '<%?', '<p', '>p'], Fraction(1, 1), Fraction(0, 1))

    It is a `Machine`. Reading its `states` or `transitions` expands it within the default budget.
    """

    counts: Counts
    slots: int
    policy: str
    closing: Fraction
    contexts: Contexts

    def __init__(
        self, counts: Counts, slots: int = 8, policy: str = "lru", closing: Fraction | None = None
    ) -> None:
        _check(counts)
        if closing is not None and not 0 <= closing <= Fraction(1, 2):
            raise InputError("closing: expected a probability from 0 to 1/2")
        ordered = MappingProxyType(dict(sorted(counts.items())))
        contexts = Contexts(ordered)
        calls = [symbol for symbol in contexts.outcomes if kind_of(symbol) is Kind.CALL]
        internals = [symbol for symbol in contexts.outcomes[1:] if kind_of(symbol) is not Kind.CALL]
        alphabet = Alphabet(calls, map(return_of, calls), internals)
        vars(self).update(counts=ordered, slots=slots, policy=policy, contexts=contexts)
        if closing is None:
            from onps.automata.fitted.branching import least_closing

            closing = least_closing(self.arrays)
        vars(self).update(alphabet=alphabet, semiring=RATIONAL, closing=closing)

    def merge(self, *others: "FittedModel") -> "FittedModel":
        """The model of all their documents together."""
        counts = Counter(self.counts)
        for other in others:
            if (other.slots, other.policy) != (self.slots, self.policy):
                raise InputError("models merge only if they have the same slots and policy")
            counts.update(other.counts)
        return FittedModel(counts, self.slots, self.policy)

    @property
    def seen(self) -> tuple[int, int]:
        """The numbers of documents and of symbols that were counted."""
        stops = sum(n for (frame, _, symbol), n in self.counts.items() if frame == symbol == EDGE)
        return stops, sum(self.counts.values()) - stops

    @property
    def start(self) -> State:
        return self.contexts.state(EDGE, EDGE)

    def known(self, symbol: str) -> str:
        """The symbol itself if it is in the alphabet, and else the unknown one of its kind."""
        return UNKNOWN[kind_of(symbol)] if self.alphabet.kind(symbol) is None else symbol

    def step(self, state: State, symbol: str, stack: list[str]) -> State | None:
        """The next state, or None for a return that does not close the open frame.

        `stack` starts empty, and is changed in place. It holds the frames around the open one.
        """
        symbol = self.known(symbol)
        kind = kind_of(symbol)
        if kind is Kind.CALL:
            stack.append(state.frame)
            return self.contexts.state(symbol, EDGE)
        if kind is Kind.INTERNAL:
            return self.contexts.state(state.frame, symbol)
        closes = symbol == return_of(state.frame)
        return self.contexts.state(stack.pop(), symbol) if closes else None

    def after(self, prefix: Iterable[str]) -> State | None:
        """The state after a prefix, or None if no word starts with it."""
        state, stack = self.start, list[str]()
        for symbol in prefix:
            if (following := self.step(state, symbol, stack)) is None:
                return None
            state = following
        return state

    def probability(self, state: State, symbol: str | None) -> Fraction:
        """The probability that this symbol comes next, or for None that the word stops."""
        outcome = EDGE if symbol is None else self.known(symbol)
        if symbol is None or kind_of(outcome) is Kind.RETURN:
            if outcome != (state.frame and return_of(state.frame)):
                return Fraction(0)
            outcome = EDGE
        smoothed = (1 - self.closing) * self.contexts.probability(state, outcome)
        return smoothed + self.closing if outcome == EDGE else smoothed

    def distribution(self, state: State) -> tuple[dict[str, Fraction], Fraction]:
        """The probability of each symbol that can come next, and that of stopping."""
        symbols = self.contexts.outcomes[1:] + [return_of(state.frame)] * bool(state.frame)
        following = {symbol: self.probability(state, symbol) for symbol in symbols}
        return following, self.probability(state, None)

    @cached_property
    def expected_length(self) -> float:
        """The mean length of a word. When it is finite, the weights of all words sum to 1."""
        from onps.automata.fitted.branching import Process

        return Process(self.arrays).expected_length(self.closing)

    def _factors(self, word: Iterable[str]) -> list[tuple[Fraction, int]]:
        """The probabilities along the word's run, each with the number of times that it is used."""
        uses: Counter[tuple[State, str | None]] = Counter()
        state, stack = self.start, list[str]()
        for symbol in map(self.known, word):
            uses[state, symbol] += 1
            if (following := self.step(state, symbol, stack)) is None:
                return [(Fraction(0), 1)]
            state = following
        uses[state, None] += 1
        return [(self.probability(*use), times) for use, times in uses.items()]

    def weight(self, word: Iterable[str]) -> Fraction:
        return product_of_powers(self._factors(word))

    def signed_log_weight(self, word: Iterable[str]) -> tuple[int, float]:
        logs = (times * RATIONAL.signed_log(factor)[1] for factor, times in self._factors(word))
        total = math.fsum(logs)
        return int(total > -math.inf), total

    @cached_property
    def arrays(self) -> "Arrays":
        from onps.automata.fitted.arrays import flatten

        return flatten(self.contexts)

    def compile(self) -> "Runner":
        from onps.automata.fitted.runner import FittedRunner

        return FittedRunner(self)

    def expand(self, budget: int = DEFAULT_BUDGET) -> Machine:
        """The explicit machine with the same weights on the words over this alphabet."""
        states, frames = self.contexts.urns, (EDGE, *self.alphabet.calls)
        roots = [state for state in states if not state.frame]
        size = len(states) * len(self.contexts.outcomes) + (len(states) - len(roots)) * len(frames)
        Budget(budget, f"expanding a fitted model to {size:,} states and transitions").spend(size)

        def moves() -> Iterator[tuple[Any, ...]]:
            for state in states:
                for symbol, weight in self.distribution(state)[0].items():
                    kind = kind_of(symbol)
                    for top in frames if kind is Kind.RETURN else (state.frame,):
                        stack = None if kind is Kind.INTERNAL else top or "root"
                        target = self.step(state, symbol, [top])
                        yield str(state), symbol, str(target), weight, stack

        final = {str(state): self.probability(state, None) for state in roots}
        return Machine(self.alphabet, {str(self.start): 1}, final, moves(), states=map(str, states))

    @cached_property
    def _explicit(self) -> Machine:
        return self.expand()

    @cached_property
    def states(self) -> tuple[str, ...]:  # type: ignore[override]
        return self._explicit.states

    @cached_property
    def stack_symbols(self) -> tuple[str, ...]:  # type: ignore[override]
        return self._explicit.stack_symbols

    @cached_property
    def initial(self) -> Mapping[str, Fraction]:  # type: ignore[override]
        return self._explicit.initial

    @cached_property
    def final(self) -> Mapping[str, Fraction]:  # type: ignore[override]
        return self._explicit.final

    @cached_property
    def transitions(self) -> tuple[Transition, ...]:  # type: ignore[override]
        return self._explicit.transitions

    @cached_property
    def is_deterministic(self) -> bool:
        return True

    @cached_property
    def _identity(self) -> Hashable:
        return tuple(self.counts.items()), self.slots, self.policy, self.closing

    def __reduce__(self) -> tuple[Any, ...]:
        return FittedModel, (dict(self.counts), self.slots, self.policy, self.closing)

    def __repr__(self) -> str:
        return (
            f"<fitted VPA: {len(self.contexts.urns):,} states, "
            f"{len(self.alphabet.symbols):,} symbols, {len(self.counts):,} counts>"
        )


def _check(counts: Counts) -> None:
    """Counts must be those of some paths: every context is reached by an event that was seen."""
    frames = {EDGE} | {symbol for _, _, symbol in counts if kind_of(symbol) is Kind.CALL}
    contexts = {(frame, last_of(symbol)) for frame, _, symbol in counts}
    for (frame, previous, symbol), count in counts.items():
        cause = None
        if not isinstance(count, int) or count < 1:
            cause = "a count is a positive integer"
        elif count > MAX_COUNT:
            raise LimitError(f"a count is above the limit of {MAX_COUNT:,}")
        elif kind_of(symbol) is Kind.RETURN:
            cause = 'the end of a frame is counted as "", not as its return'
        elif any(map(str.isspace, symbol)):
            cause = "a symbol holds no white space"
        elif frame not in frames:
            cause = "no counted call opens that frame"
        elif previous and (frame, previous) not in contexts:
            cause = "the previous symbol is not counted in that frame"
        if cause:
            raise InputError(f"the count of {symbol!r} after {previous!r} in {frame!r}: {cause}")
