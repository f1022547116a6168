"""A fitted model as a grammar of about its own size, so that it is never expanded.

Interpolated smoothing is a mixture, and a mixture is a choice between rules:

    Rest(s)     → ε, with the probability `closing`  |  Context(s)
    Context(s)  → an item that s has seen, then Rest  |  Context(the shorter s), or Anywhere(f)
    Anywhere(f) → an item that f has seen, then Rest  |  Unseen(f) Rest(f, elsewhere)

Here s is a state and f its frame. An item is an internal symbol, or c Rest(c, start) r for a call
c, or the end of the frame, after which nothing follows. Unseen(f) is all the items but a few. It
is made of O(log) ranges for each gap, from one binary tree that the frames share, and so takes no
subtraction.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any

from flint import fmpq

from onps.automata.budget import Budget
from onps.automata.core.naming import Numbering
from onps.automata.fitted.model import ROOT, FittedModel
from onps.automata.fitted.smoothing import NOVEL, State
from onps.automata.fitted.symbols import EDGE, return_of
from onps.automata.inside.grammar import Grammar, Return
from onps.automata.inside.rules import Rule
from onps.automata.weights.real import to_flint
from onps.automata.words import Kind

_CERTAIN = fmpq(1)


class CompactGrammar(Grammar):
    """The derivations of a word add up to its weight; with `greatest`, the heaviest has it.

    For that, what a context has seen gets its whole probability there. The way through the
    shorter contexts is then the lighter for those symbols, and is exact for the others.
    """

    def __init__(self, model: FittedModel, budget: int, *, greatest: bool = False) -> None:
        super().__init__(model, [])
        self.model = model
        self.contexts = contexts = model.contexts
        self.greatest = greatest
        self.places = {symbol: i for i, symbol in enumerate(contexts.outcomes)}
        top = contexts.anywhere
        shares = (top.probability(x, NOVEL.get(x, Fraction(0))) for x in contexts.outcomes)
        self.sums = [fmpq(0), *accumulate(map(to_flint, shares))]
        self.numbers: Numbering[tuple[Any, ...]] = Numbering([("rest", model.start)])
        spent = Budget(budget, "writing the inside equations", "terms")
        for variable, (kind, *key) in enumerate(self.numbers.things):
            self.rules.append([rule for rule in getattr(self, f"_{kind}")(*key) if rule.weight])
            spent.spend(len(self.rules[-1]))
            if kind == "rest":  # a frame has one exit, and the root's is `END`, which is 0
                self.rests[str(key[0])] = {self.places[key[0].frame]: variable}

    def _variable(self, *key: object) -> int:
        return self.numbers[key]

    def _rest(self, state: State) -> Iterator[Rule]:
        closing = self.model.closing
        if not closing:
            yield from self._context(state)
            return
        ending = self.contexts.probability(state, EDGE) if self.greatest else 0
        yield Rule(to_flint(closing + (1 - closing) * ending))
        yield Rule(to_flint(1 - closing), self._variable("context", state))

    def _context(self, state: State) -> Iterator[Rule]:
        context = self.contexts.by_state[state]
        for symbol, count in context.counts.items():
            if self.greatest:
                yield self._go(
                    state.frame, symbol, to_flint(self.contexts.probability(state, symbol))
                )
            else:
                yield self._go(state.frame, symbol, fmpq(count, context.total))
        if state.previous is None:
            shorter = self._variable("anywhere", state.frame)
        else:
            shorter = self._variable("context", State(state.frame, None))
        yield Rule(fmpq(context.escapes, context.total), shorter)

    def _anywhere(self, frame: str) -> Iterator[Rule]:
        seen = self._seen(frame)
        left = _CERTAIN
        for place in seen:
            left -= self._share(place, place + 1)
            yield self._go(frame, self.contexts.outcomes[place], self._share(place, place + 1))
        if left:
            elsewhere = self._variable("rest", State(frame, None))
            yield Rule(left, self._variable("unseen", frame, left), elsewhere)

    def _seen(self, frame: str) -> list[int]:
        """The places of the frame's end, which is 0, and of what the frame has seen."""
        seen = self.contexts.by_state[State(frame, None)].counts
        return sorted({0, *(self.places[symbol] for symbol in seen)})

    def _go(self, frame: str, symbol: str, weight: fmpq) -> Rule:
        if symbol == EDGE:
            return Rule(weight)
        if self.contexts.kind(symbol) is Kind.CALL:
            return Rule(weight, self._variable("then", frame, symbol))
        return Rule(
            weight, self._variable("rest", self.contexts.state(frame, symbol)), before=symbol
        )

    def _then(self, frame: str, call: str) -> Iterator[Rule]:
        rest = self._variable("rest", self.contexts.state(frame, return_of(call)))
        yield Rule(
            _CERTAIN, self._variable("range", self.places[call], self.places[call] + 1), rest
        )

    def _unseen(self, frame: str, total: fmpq) -> Iterator[Rule]:
        for before, stop in pairwise([*self._seen(frame), len(self.places)]):
            start = before + 1
            while start < stop:
                size = min(start & -start, 1 << (stop - start).bit_length() - 1)
                yield self._part(start, start + size, total)
                start += size

    def _range(self, start: int, stop: int) -> Iterator[Rule]:
        """One of these items, in proportion to its probability in the empty context."""
        symbol = self.contexts.outcomes[start]
        if stop - start > 1:
            middle, total = (start + stop) // 2, self._share(start, stop)
            yield from (self._part(start, middle, total), self._part(middle, stop, total))
        elif self.contexts.kind(symbol) is Kind.CALL:
            inner = self._variable("rest", self.contexts.state(symbol, EDGE))
            yield Rule(_CERTAIN, inner, before=symbol, after=return_of(symbol))
        else:
            yield Rule(_CERTAIN, before=symbol)

    def _part(self, start: int, stop: int, total: fmpq) -> Rule:
        return Rule(self._share(start, stop) / total, self._variable("range", start, stop))

    def _share(self, start: int, stop: int) -> fmpq:
        return self.sums[stop] - self.sums[start]

    def returns(self, exit: int, top: str) -> Sequence[Return]:
        """Rest already holds the probability of the frame's end."""
        close, caller = return_of(self.contexts.outcomes[exit]), EDGE if top == ROOT else top
        return [(close, str(self.contexts.state(caller, close)), _CERTAIN)]
