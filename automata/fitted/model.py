"""The fitted model: a deterministic, probabilistic VPA that is stored as its counts."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, lru_cache
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.core.forward import Forward, only_run
from onps.automata.core.machine import Machine
from onps.automata.core.transitions import Transition, Transitions
from onps.automata.errors import InputError, LimitError
from onps.automata.fitted.smoothing import Contexts, Counts, State
from onps.automata.fitted.symbols import EDGE, last_of, return_of
from onps.automata.reading import UNRECORDED, DocumentReading
from onps.automata.weights import BOOLEAN, RATIONAL
from onps.automata.words import Alphabet, Kind, Text, kind_of

if TYPE_CHECKING:
    from onps.automata.fitted.arrays import Arrays
    from onps.automata.inside.grammar import Grammar
    from onps.automata.runtime import Runner

MAX_COUNT = 10**18 - 1

ROOT = "root"
"""The stack symbol that a call pushes outside every frame."""
_REMEMBERED = 1 << 16  # moves


class FittedModel(Machine):
    """P(next symbol | open frame, previous symbol), smoothed, in space linear in what was seen.

    The control state holds the open frame, a call pushes it and a return restores it. In each
    state the probabilities of the calls, the internals and the end of the frame sum to 1. The end
    is the frame's own return, or stopping at the root. A symbol that was never seen is read as the
    unknown one of its kind: `<%?`, `>%?` or `.%?`.

    `counts` maps (open frame, previous symbol, next symbol) to a number, with "" for the root and
    for the start and the end of a frame. `slots` and `policy` record how names became symbols,
    and `reading` what else is known of the documents.
    `closing` is an added probability of ending the frame. It defaults to what is needed for the
    weights of all words to sum to 1, which is usually 0.

    >>> model = FittedModel({("", "", "<p"): 9, ("<p", "", ""): 9, ("", ">p", ""): 9})
    >>> model.weight(["<p", ">p"]), model.weight(["<p"])
    (Fraction(1750133, 2000000), Fraction(0, 1))
    >>> following, stop = model.distribution(model.after(["<p"]))
    >>> sorted(following), sum(following.values()), stop
    (['.%?', '<%?', '<p', '>p'], Fraction(1, 1), Fraction(0, 1))

    It is a `Machine`. Moves are made when they are asked for. Reading all its `transitions`
    expands it within the default budget.
    """

    counts: Counts
    slots: int
    policy: str
    closing: Fraction
    contexts: Contexts

    def __init__(
        self,
        counts: Counts,
        slots: int = 8,
        policy: str = "lru",
        closing: Fraction | None = None,
        reading: DocumentReading = UNRECORDED,
    ) -> None:
        _check(counts, reading.plain)
        if closing is not None and not 0 <= closing <= Fraction(1, 2):
            raise InputError("closing: expected a probability from 0 to 1/2")
        ordered = MappingProxyType(dict(sorted(counts.items())))
        contexts = Contexts(ordered, reading.plain)
        calls = [symbol for symbol in contexts.outcomes if contexts.kind(symbol) is Kind.CALL]
        internals = [x for x in contexts.outcomes[1:] if contexts.kind(x) is not Kind.CALL]
        reading |= DocumentReading(unknown=True, slots=slots, policy=policy, plain=reading.plain)
        alphabet = Alphabet(calls, map(return_of, calls), internals, reading=reading)
        vars(self).update(counts=ordered, slots=slots, policy=policy, contexts=contexts)
        if closing is None:
            from onps.automata.fitted.branching import least_closing

            closing = least_closing(self.arrays)
        vars(self).update(alphabet=alphabet, semiring=RATIONAL, closing=closing)
        vars(self).update(is_deterministic=True, is_positive=True)

    def merge(self, *others: "FittedModel") -> "FittedModel":
        """The model of all their documents together."""
        counts, formats = Counter(self.counts), set(self.reading.formats)
        models = self, *others
        # Plain text with nothing that is spelled as a bracket can join nested documents.
        plain = all(model.reading.plain for model in models) or any(
            kind_of(symbol) is not model.contexts.kind(symbol)
            for model in models
            for symbol in model.alphabet.internals
        )
        if plain and any(len(model.alphabet.calls) > 1 for model in models):
            raise InputError("one model reads <L as plain text and another as a call")
        normalised = all(model.reading.normalised for model in models)
        joint: dict[str, Any] = {"formats": (), "plain": plain, "normalised": normalised}
        reading = replace(self.reading, **joint)
        for other in others:
            if (other.slots, other.policy) != (self.slots, self.policy):
                raise InputError("models merge only if they have the same slots and policy")
            reading |= replace(other.reading, **joint)
            counts.update(other.counts)
            formats.update(other.reading.formats)
        if all(model.reading.formats for model in models):
            reading = replace(reading, formats=tuple(sorted(formats)))
        return FittedModel(counts, self.slots, self.policy, None, reading)

    def with_reading(self, **changes: Any) -> Machine:
        reading = replace(self.reading, **changes)
        if not reading.unknown or reading.slots is None or reading.policy is None:
            return super().with_reading(**changes)
        return FittedModel(self.counts, reading.slots, reading.policy, self.closing, reading)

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
        return self.alphabet.known(symbol)

    def step(self, state: State, symbol: str, stack: list[str]) -> State | None:
        """The next state, or None for a return that does not close the open frame.

        `stack` starts empty, and is changed in place. It holds the frames around the open one.
        """
        symbol = self.known(symbol)
        kind = self.contexts.kind(symbol)
        if kind is Kind.CALL:
            stack.append(state.frame)
            return self.contexts.state(symbol, EDGE)
        if kind is Kind.INTERNAL:
            return self.contexts.state(state.frame, symbol)
        closes = symbol == return_of(state.frame)
        return self.contexts.state(stack.pop(), symbol) if closes else None

    def after(self, prefix: Text) -> State | None:
        """The state after a prefix, or None if no word starts with it."""
        forward = Forward(self, BOOLEAN, lambda move: True)
        symbols = map(self.known, self.alphabet.split(prefix))
        cells = forward.read(forward.start(bool), symbols).cells
        return next((self._named[state] for _, state in cells), None)

    def probability(self, state: State, symbol: str | None) -> Fraction:
        """The probability that this symbol comes next, or for None that the word stops."""
        outcome = EDGE if symbol is None else self.known(symbol)
        if symbol is None or self.contexts.kind(outcome) is Kind.RETURN:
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

    def signed_log_weight(self, word: Text) -> tuple[int, float]:
        """A sum of logs. No term is positive, so it is accurate without the exact weight."""
        uses = only_run(self, map(self.known, self.alphabet.split(word)))
        if uses is None:
            return 0, -math.inf
        return 1, math.fsum(n * RATIONAL.signed_log(factor)[1] for factor, n in uses.items())

    @cached_property
    def _named(self) -> dict[str, State]:
        return {str(state): state for state in self.contexts.states}

    def ending(self, state: str) -> Fraction | None:
        return self.probability(self._named[state], None) or None

    def leaving(self, state: str, top: str | None = None) -> Sequence[Transition]:
        symbols = [return_of(self._named[state].frame)] if top else self.contexts.outcomes[1:]
        return [move for symbol in symbols for move in self.moves(state, symbol, top)]

    def moves(self, state: str, symbol: str, top: str | None = None) -> Sequence[Transition]:
        return self._moves(state, symbol, top)

    @cached_property
    def _moves(self) -> Callable[[str, str, str | None], Sequence[Transition]]:
        return lru_cache(_REMEMBERED)(self._make_moves)

    def _make_moves(self, name: str, symbol: str, top: str | None) -> Sequence[Transition]:
        """A call pushes the frame that it leaves, which is `ROOT` or the call that opened it."""
        state, kind = self._named.get(name), self.alphabet.kind(symbol)
        is_frame = top == ROOT or self.alphabet.kind(top or "") is Kind.CALL
        if state is None or kind is None or not (is_frame if kind is Kind.RETURN else top is None):
            return ()
        if (target := self.step(state, symbol, [EDGE if top == ROOT else top or EDGE])) is None:
            return ()
        top = state.frame or ROOT if kind is Kind.CALL else top
        return (Transition(name, symbol, str(target), self.probability(state, symbol), top),)

    def inside_grammar(self, budget: int, *, greatest: bool = False) -> "Grammar":
        from onps.automata.fitted.grammar import CompactGrammar

        return CompactGrammar(self, budget, greatest=greatest)

    @cached_property
    def arrays(self) -> "Arrays":
        from onps.automata.fitted.arrays import flatten

        return flatten(self.contexts)

    def compile(self) -> "Runner":
        from onps.automata.fitted.runner import FittedRunner

        return FittedRunner(self)

    def expand(self, budget: int = DEFAULT_BUDGET) -> Machine:
        """The explicit machine with the same weights and the same reading."""
        states, tops = self.contexts.states, (ROOT, *self.alphabet.calls)
        roots = [state for state in states if not state.frame]
        size = len(states) * len(self.contexts.outcomes) + (len(states) - len(roots)) * len(tops)
        Budget(budget, f"expanding a fitted model to {size:,} states and transitions").spend(size)

        moves = (m for q in self.states for top in (None, *tops) for m in self.leaving(q, top))
        return self.replace(transitions=moves)

    @cached_property
    def states(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(self._named)

    @cached_property
    def stack_symbols(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.transitions.stack_symbols

    @cached_property
    def initial(self) -> Mapping[str, Fraction]:  # type: ignore[override]
        return MappingProxyType({str(self.start): Fraction(1)})

    @cached_property
    def final(self) -> Mapping[str, Fraction]:  # type: ignore[override]
        roots = (state for state in self.contexts.states if not state.frame)
        return MappingProxyType({str(state): self.probability(state, None) for state in roots})

    @cached_property
    def transitions(self) -> Transitions:  # type: ignore[override]
        return self.expand().transitions

    @property
    def _identity(self) -> Hashable:
        return tuple(self.counts.items()), self.reading, self.closing

    def __reduce__(self) -> tuple[Any, ...]:
        return FittedModel, (dict(self.counts), self.slots, self.policy, self.closing, self.reading)

    def __repr__(self) -> str:
        return (
            f"<fitted VPA: {len(self.contexts.by_state):,} states, "
            f"{len(self.alphabet.symbols):,} symbols, {len(self.counts):,} counts>"
        )


def _check(counts: Counts, plain: bool) -> None:
    """Counts must be those of some paths: every context is reached by an event that was seen."""
    frames = {EDGE} | {symbol for _, _, symbol in counts if kind_of(symbol, plain) is Kind.CALL}
    contexts = {(frame, last_of(symbol, plain)) for frame, _, symbol in counts}
    for (frame, previous, symbol), count in counts.items():
        cause = None
        if not isinstance(count, int) or count < 1:
            cause = "a count is a positive integer"
        elif count > MAX_COUNT:
            raise LimitError(f"a count is above the limit of {MAX_COUNT:,}")
        elif kind_of(symbol, plain) is Kind.RETURN:
            cause = 'the end of a frame is counted as "", not as its return'
        elif any(map(str.isspace, symbol)):
            cause = "a symbol holds no white space"
        elif frame not in frames:
            cause = "no counted call opens that frame"
        elif previous and (frame, previous) not in contexts:
            cause = "the previous symbol is not counted in that frame"
        if cause:
            raise InputError(f"the count of {symbol!r} after {previous!r} in {frame!r}: {cause}")
