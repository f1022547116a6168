"""A fitted model as a grammar of about its own size, so that it is never expanded.

    Rest(s)    → ε  |  an item that s has seen, then Rest  |  Escape(s)
    Escape(s)  → an item that only the shorter s′ has seen, then Rest  |  Escape(s′)
    Escape(f)  → an item that the frame f has never seen, then Rest(f)

Here s is a state. An item is an internal symbol, or c Rest r for a call c and its return r. The
items of an Escape are all those of the shorter context but a few. They are made of O(log) ranges
for each gap, from one binary tree that the longer contexts share. Each word has one derivation,
and the weights of each variable's rules sum to 1.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, cast

from flint import fmpq

from onps.automata.budget import Budget
from onps.automata.core.naming import Numbering
from onps.automata.fitted.contexts import END, NONE
from onps.automata.fitted.counts import return_of
from onps.automata.inside.grammar import Grammar, Return
from onps.automata.inside.rules import Rule, Rules
from onps.automata.weights.real import to_flint

if TYPE_CHECKING:
    from onps.automata.fitted.model import FittedModel

_CERTAIN = fmpq(1)
_ANYWHERE = NONE  # in place of a state, the empty context


class CompactGrammar(Grammar):
    """With `on_demand`, the rules of a variable are made when they are first looked up."""

    def __init__(self, model: "FittedModel", budget: int, *, on_demand: bool = False) -> None:
        super().__init__(model, [], is_proper=on_demand)
        self.model, self.contexts = model, model.contexts
        self.numbers: Numbering[tuple[Any, ...]] = Numbering()
        self.numbers["rest", int(self.contexts.entry[END])]
        self._shares = _OnDemand(self._shares_of)
        self.rests = _OnDemand(self._rests)
        if on_demand:
            self.rules = cast(Rules, _OnDemand(self._rules))
            return
        spent = Budget(budget, "writing the inside equations", "terms")
        for variable, _ in enumerate(self.numbers.things):
            self.rules.append(self._rules(variable))
            spent.spend(len(self.rules[-1]))

    def _rules(self, variable: int) -> list[Rule]:
        kind, *key = self.numbers.things[variable]
        return [rule for rule in getattr(self, f"_{kind}")(*key) if rule.weight]

    def _rests(self, name: str) -> dict[int, int]:
        """A frame has one exit, which is the number of its call, or `END` at the root."""
        state = self.model.state_numbered(name)
        exit = self.contexts.paths.kinds[self.contexts.frame[state]][-1]
        return {exit: self.numbers["rest", state]}

    def _items(self, state: int) -> Sequence[int]:
        """The outcomes, other than the end, that a context has seen."""
        seen = range(len(self.contexts.outcomes)) if state < 0 else self.contexts.arcs(state)
        return [outcome for outcome in seen if outcome != END]

    def _shares_of(self, state: int) -> tuple[dict[int, int], list[int], list[fmpq], fmpq]:
        """The places of a context's items, the items, the running sums of their probabilities,
        and the probability of all other items."""
        contexts, items = self.contexts, list(self._items(state))
        end, *chances = (
            to_flint(contexts.anywhere(x) if state < 0 else contexts.probability(state, x))
            for x in (END, *items)
        )
        sums = [fmpq(0), *accumulate(chances)]
        return {item: place for place, item in enumerate(items)}, items, sums, 1 - end - sums[-1]

    def _rest(self, state: int) -> Iterator[Rule]:
        keep, (_, items, sums, others) = to_flint(1 - self.model.closing), self._shares[state]
        yield Rule(1 - keep * (sums[-1] + others))
        for item, (before, after) in zip(items, pairwise(sums), strict=True):
            yield self._go(state, item, keep * (after - before))
        if others:
            yield Rule(keep * others, self.numbers["escape", state])

    def _escape(self, state: int) -> Iterator[Rule]:
        if (shorter := int(self.contexts.shorter[state])) == state:
            yield Rule(_CERTAIN, self.numbers["unseen", state], self.numbers["rest", state])
        else:
            yield from self._gaps(state, shorter)

    def _unseen(self, frame: int) -> Iterator[Rule]:
        return self._gaps(frame, _ANYWHERE)

    def _gaps(self, state: int, shorter: int) -> Iterator[Rule]:
        """The shorter context's choices, less the items that the state has seen."""
        (_, seen, _, unseen), (places, _, _, others) = self._shares[state], self._shares[shorter]
        total = unseen / to_flint(self.contexts.escape(state))
        for before, stop in pairwise([-1, *(places[item] for item in seen), len(places)]):
            start = before + 1
            while start < stop:
                size = 1 << (stop - start).bit_length() - 1  # the greatest power of 2 that fits
                size = min(size, start & -start or size)  # and that divides the start
                yield self._part(shorter, start, start + size, total)
                start += size
        if others:
            yield Rule(others / total, self.numbers["escape", shorter])

    def _range(self, state: int, start: int, stop: int) -> Iterator[Rule]:
        """One of these items of a context, in proportion to its probability there."""
        sums, middle = self._shares[state][2], (start + stop) // 2
        total = sums[stop] - sums[start]
        yield self._part(state, start, middle, total)
        yield self._part(state, middle, stop, total)

    def _part(self, state: int, start: int, stop: int, total: fmpq) -> Rule:
        _, items, sums, _ = self._shares[state]
        weight = (sums[stop] - sums[start]) / total
        if stop - start > 1:
            return Rule(weight, self.numbers["range", state, start, stop])
        return self._go(state, items[start], weight)

    def _go(self, state: int, item: int, weight: fmpq) -> Rule:
        """An item and the rest of its frame. In the empty context, the item alone."""
        contexts, rest = self.contexts, ()
        child = int(contexts.entry[item])
        if state != _ANYWHERE:
            target, child = contexts.follow(state, item)
            rest = (self.numbers["rest", target],)  # type: ignore[assignment]
        if child == NONE:
            return Rule(weight, *rest)._replace(before=contexts.outcomes[item])
        return Rule(weight, self.numbers["frame", item, child], *rest)

    def _frame(self, item: int, entry: int) -> Iterator[Rule]:
        call = self.contexts.outcomes[item]
        yield Rule(_CERTAIN, self.numbers["rest", entry], before=call, after=return_of(call))

    def returns(self, exit: int, top: str) -> Sequence[Return]:
        """Rest already holds the probability of the frame's end."""
        return [(return_of(self.contexts.outcomes[exit]), top, _CERTAIN)]


class _OnDemand(dict[Any, Any]):
    def __init__(self, make: Callable[[Any], Any]) -> None:
        self.make = make

    def __missing__(self, key: Any) -> Any:
        return self.setdefault(key, self.make(key))

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key]
