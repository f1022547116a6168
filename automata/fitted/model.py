"""The fitted model: a deterministic, probabilistic VPA that is stored as its counts."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from operator import or_
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.collector import uncollected
from onps.automata.core.forward import only_run
from onps.automata.core.machine import Machine
from onps.automata.core.transitions import Transition, Transitions
from onps.automata.errors import InputError
from onps.automata.fitted.contexts import END, NONE, Contexts, State
from onps.automata.fitted.counts import Counts, CountTable, Order, return_of, summed
from onps.automata.reading import UNRECORDED, DocumentReading
from onps.automata.weights import RATIONAL
from onps.automata.words import Alphabet, Kind, Text, kind_of

if TYPE_CHECKING:
    from onps.automata.fitted.runner import BackoffArcs
    from onps.automata.inside.grammar import Grammar
    from onps.automata.runtime import Runner

BIGRAM = Order()

_REMEMBERED = 1 << 16  # moves


class FittedModel(Machine):
    """P(next symbol | path, last siblings), smoothed, in space linear in what was seen.

    The control state is a context: the last open calls, and the last symbols in the open frame.
    A call pushes the state that its return will restore. In each state the probabilities of the
    calls, the internals and the end of the frame sum to 1. The end is the frame's own return, or
    stopping at the root. A symbol that was never seen is read as the unknown one of its kind:
    `<%?`, `>%?` or `.%?`.

    `counts` maps (path, history, next symbol) to a number, with "" for the root and for the start
    and the end of a frame. The `order` says how many symbols a path and a history have: by default
    one each. `slots` and `policy` record how names became symbols, and `reading` what else is known
    of the documents. `closing` is an added probability of ending the frame. It defaults to what is
    needed for the weights of all words to sum to 1, which is usually 0. `held_out` says how many
    held-out documents got each score of `scan`, and has no part in the weights.

    >>> model = FittedModel({("", "", "<p"): 9, ("<p", "", ""): 9, ("", ">p", ""): 9})
    >>> model.weight(["<p", ">p"]), model.weight(["<p"])
    (Fraction(1750133, 2000000), Fraction(0, 1))
    >>> following, stop = model.distribution(model.after(["<p"]))
    >>> sorted(following), sum(following.values()), stop
    (['.%?', '<%?', '<p', '>p'], Fraction(1, 1), Fraction(0, 1))

    It is a `Machine`. Moves are made when they are asked for. Reading all its `transitions`
    expands it within the default budget.
    """

    table: CountTable
    order: Order
    slots: int
    policy: str
    closing: Fraction
    held_out: Mapping[float, int]
    contexts: Contexts

    def __init__(
        self,
        counts: Counts | CountTable,
        slots: int = 8,
        policy: str = "lru",
        closing: Fraction | None = None,
        reading: DocumentReading = UNRECORDED,
        *,
        order: Order = BIGRAM,
        held_out: Mapping[float, int] | None = None,
    ) -> None:
        if closing is not None and not 0 <= closing <= Fraction(1, 2):
            raise InputError("closing: expected a probability from 0 to 1/2")
        if not isinstance(counts, CountTable):
            counts = CountTable.from_counts(counts, order, reading.plain)
        contexts = Contexts(table := replace(counts, plain=reading.plain))
        calls = [symbol for symbol in contexts.outcomes if contexts.kind(symbol) is Kind.CALL]
        internals = [x for x in contexts.outcomes[1:] if contexts.kind(x) is not Kind.CALL]
        reading |= DocumentReading(slots=slots, policy=policy)
        reading = replace(reading, unknown=True)
        alphabet = Alphabet(calls, map(return_of, calls), internals, reading=reading)
        scores = MappingProxyType(dict(sorted((held_out or {}).items())))
        vars(self).update(table=table, order=table.order, contexts=contexts, held_out=scores)
        if closing is None:
            from onps.automata.fitted.branching import least_closing

            closing = least_closing(contexts)
        vars(self).update(alphabet=alphabet, semiring=RATIONAL, closing=closing)
        vars(self).update(slots=slots, policy=policy, is_deterministic=True, is_positive=True)

    @cached_property
    def counts(self) -> Counts:
        return MappingProxyType(self.table.to_counts())

    def merge(self, *others: "FittedModel") -> "FittedModel":
        """The model of all their documents together.

        It conditions on as much as every one of them does. It knows every map, category and
        reference that any of them knows, but a model that did not know one has not counted it.
        """
        models = self, *others
        # Plain text with nothing that is spelled as a bracket can join nested documents.
        plain = all(model.reading.plain for model in models) or any(
            kind_of(symbol) is not model.contexts.kind(symbol)
            for model in models
            for symbol in model.alphabet.internals
        )
        if plain and any(len(model.alphabet.calls) > 1 for model in models):
            raise InputError("one model reads <L as plain text and another as a call")
        if any((other.slots, other.policy) != (self.slots, self.policy) for other in others):
            raise InputError("models merge only if they have the same slots and policy")
        readings = [model.reading for model in models]
        layouts = [each.layout for each in readings if each.layout]
        if layouts and any(each.has_sorted_keys is False for each in readings):
            raise InputError("one model reads JSON's keys in their order; fit it again")
        joint: dict[str, Any] = {
            "formats": (),
            "plain": plain,
            "normalised": all(each.normalised for each in readings),
            "layout": reduce(or_, layouts) if layouts else None,
        }
        reading = reduce(or_, (replace(each, **joint) for each in readings))
        if all(each.formats for each in readings):
            formats = {format for each in readings for format in each.formats}
            reading = replace(reading, formats=tuple(sorted(formats)))
        scores = sum((Counter(model.held_out) for model in models), Counter[float]())
        table = summed([model.table for model in models])
        return FittedModel(table, self.slots, self.policy, None, reading, held_out=scores)

    def with_reading(self, **changes: Any) -> Machine:
        reading = replace(self.reading, **changes)
        if not reading.unknown or reading.slots is None or reading.policy is None:
            return super().with_reading(**changes)
        counts = self.table if reading.plain == self.reading.plain else self.counts
        settings = reading.slots, reading.policy, self.closing, reading
        return FittedModel(counts, *settings, order=self.order, held_out=self.held_out)

    @property
    def seen(self) -> tuple[int, int]:
        """The numbers of documents and of symbols that were counted."""
        rows, times = self.table.rows, self.table.times
        stops = int(times[(rows[:, self.order.path - 1] == 0) & (rows[:, -1] == END)].sum())
        return stops, int(times.sum()) - stops

    @property
    def start(self) -> State:
        return self.contexts.named(int(self.contexts.entry[END]))

    def known(self, symbol: str) -> str:
        """The symbol itself if it is in the alphabet, and else the unknown one of its kind."""
        return self.alphabet.known(symbol)

    def step(self, state: State, symbol: str, stack: list[State]) -> State | None:
        """The next state, or None for a return that does not close the open frame.

        `stack` starts empty, and is changed in place. It holds the states that returns restore.
        """
        contexts, symbol = self.contexts, self.known(symbol)
        if contexts.kind(symbol) is Kind.RETURN:
            return stack.pop() if symbol == state.closer else None
        target, child = contexts.follow(self._number(state), contexts.numbers[symbol])
        if child != NONE:
            stack.append(contexts.named(target))
        return contexts.named(target if child == NONE else child)

    def after(self, prefix: Text) -> State | None:
        """The state after a prefix, or None if no word starts with it."""
        state: State | None = self.start
        stack: list[State] = []
        for symbol in self.alphabet.split(prefix):
            state = state and self.step(state, symbol, stack)
        return state

    def probability(self, state: State, symbol: str | None) -> Fraction:
        """The probability that this symbol comes next, or for None that the word stops."""
        return self._probability(self._number(state), state.closer, symbol)

    def _probability(self, state: int, closer: str, symbol: str | None) -> Fraction:
        contexts, known = self.contexts, "" if symbol is None else self.known(symbol)
        if known and contexts.kind(known) is not Kind.RETURN:
            return (1 - self.closing) * contexts.probability(state, contexts.numbers[known])
        if known != closer:
            return Fraction(0)
        return (1 - self.closing) * contexts.probability(state, END) + self.closing

    def distribution(self, state: State) -> tuple[dict[str, Fraction], Fraction]:
        """The probability of each symbol that can come next, and that of stopping."""
        number, closer = self._number(state), state.closer
        symbols = self.contexts.outcomes[1:] + [closer] * bool(closer)
        following = {symbol: self._probability(number, closer, symbol) for symbol in symbols}
        return following, self._probability(number, closer, None)

    def _number(self, state: State) -> int:
        if (number := self.contexts.number(state)) is None:
            raise InputError(f"the model has no state {state}")
        return number

    @cached_property
    def expected_length(self) -> float:
        """The mean length of a word. When it is finite, the weights of all words sum to 1."""
        from onps.automata.fitted.branching import Process

        return Process(self.contexts).expected_length(self.closing)

    def signed_log_weight(self, word: Text) -> tuple[int, float]:
        """A sum of logs. No term is positive, so it is accurate without the exact weight."""
        uses = only_run(self, map(self.known, self.alphabet.split(word)))
        if uses is None:
            return 0, -math.inf
        return 1, math.fsum(n * RATIONAL.signed_log(factor)[1] for factor, n in uses.items())

    def state_numbered(self, name: str) -> int:
        """The number in `contexts` of one of the machine's `states`."""
        return self._number(State.read(name))

    def ending(self, state: str) -> Fraction | None:
        return self.probability(State.read(state), None) or None

    def leaving(self, state: str, top: str | None = None) -> Sequence[Transition]:
        symbols = [State.read(state).closer] if top else self.contexts.outcomes[1:]
        return [move for symbol in symbols for move in self.moves(state, symbol, top)]

    def moves(self, state: str, symbol: str, top: str | None = None) -> Sequence[Transition]:
        return self._moves(state, symbol, top)

    @cached_property
    def _moves(self) -> Callable[[str, str, str | None], Sequence[Transition]]:
        return lru_cache(_REMEMBERED)(self._make_moves)

    def _make_moves(self, name: str, symbol: str, top: str | None) -> Sequence[Transition]:
        state, kind = State.read(name), self.alphabet.kind(symbol)
        stack = [] if top is None else [State.read(top)]
        is_known = None not in map(self.contexts.number, [state, *stack])
        if not is_known or kind is None or (kind is Kind.RETURN) != bool(stack):
            return ()
        if (target := self.step(state, symbol, stack)) is None:
            return ()
        top = str(stack[0]) if stack else top
        return (Transition(name, symbol, str(target), self.probability(state, symbol), top),)

    def inside_grammar(self, budget: int, *, on_demand: bool = False) -> "Grammar":
        from onps.automata.fitted.grammar import CompactGrammar

        return CompactGrammar(self, budget, on_demand=on_demand and self._dies_out)

    @cached_property
    def _dies_out(self) -> bool:
        from onps.automata.fitted.branching import Process

        return Process(self.contexts).dies_out(self.closing)

    @cached_property
    def costs(self) -> "BackoffArcs":
        """The model as arrays for native code."""
        from onps.automata.fitted.runner import costs_of

        return costs_of(self.contexts, self.closing)

    def compile(self) -> "Runner":
        from onps.automata.fitted.runner import FittedRunner

        return FittedRunner(self)

    @uncollected()
    def expand(self, budget: int = DEFAULT_BUDGET) -> Machine:
        """The explicit machine with the same weights and the same reading."""
        contexts = self.contexts
        frames, tops = contexts.frame.tolist(), defaultdict(set)
        size = len(frames) * len(contexts.outcomes)
        Budget(budget, f"expanding a fitted model to over {size:,} transitions").spend(size)
        for target, child in self._calls():
            tops[frames[child]].add(target)
        size += sum(len(tops[frame]) for frame in frames)
        Budget(budget, f"expanding a fitted model to {size:,} states and transitions").spend(size)

        moves = (
            move
            for state, frame in zip(self.states, frames, strict=True)
            for top in (None, *(self.states[top] for top in sorted(tops[frame])))
            for move in self.leaving(state, top)
        )
        return self.replace(transitions=moves)

    def _calls(self) -> Iterator[tuple[int, int]]:
        """The pairs of the state that some call pushes and the state that it opens."""
        contexts = self.contexts
        is_call = contexts.child != NONE
        yield from zip(
            contexts.target[is_call].tolist(), contexts.child[is_call].tolist(), strict=True
        )
        for frame in range(len(contexts.paths.kinds)):
            yield from (contexts.follow(frame, contexts.numbers[x]) for x in self.alphabet.calls)

    @cached_property
    def states(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(map(str, self.contexts.states))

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
        return tuple(self.counts.items()), self.order, self.reading, self.closing

    def __reduce__(self) -> tuple[Any, ...]:
        settings = self.slots, self.policy, self.closing, self.reading
        return _restored, (self.table, settings, dict(self.held_out))

    def __repr__(self) -> str:
        return (
            f"<fitted VPA: {len(self.contexts.shorter):,} states, "
            f"{len(self.alphabet.symbols):,} symbols, {len(self.table):,} counts>"
        )


def _restored(table: CountTable, settings: Any, held_out: Mapping[float, int]) -> FittedModel:
    return FittedModel(table, *settings, held_out=held_out)
