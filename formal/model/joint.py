"""Declarations that read one history together, as a finite automaton (claim 6.5a).

A state holds each one's view, and which of their names are equal. The next name is one that some
slot holds, or fresh. That is all, unless one of them forgets at a return what the other keeps:

- A state then also holds its *ghosts*, the names that were held when the frame was entered.
- A name that was fresh in a frame may be one that an outer frame saved and no slot held. Nothing
  in the frame could tell, so the return chooses, and its symbol records the choice.

A name is a number, whose remainder by the number of types is its type.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, count, permutations, product
from typing import NamedTuple

from onps.automata.budget import Budget
from onps.automata.core.automaton import Label, Move
from onps.automata.core.construction import Construction
from onps.automata.core.naming import Numbering
from onps.automata.weights import Field, Weight
from onps.automata.words import Alphabet
from onps.formal.events import Event, EventKind, call, name, return_, symbol
from onps.formal.model.declaration import ONPS, RuleMove
from onps.formal.model.symmetry import eviction_order, is_symmetric, renumbered
from onps.formal.model.views import Caller, View
from onps.formal.registers import (
    NO_SLOT,
    CanonicalSymbol,
    Code,
    Discipline,
    Mention,
    Registers,
    discipline,
)

_Names = tuple[int | None, ...]
"""By slot, with None for an empty one."""

_Origins = tuple[int, ...]
"""Where each slot's name comes from: a slot, B plus a saved slot, or one of these two."""
_INCOMING, _EMPTY = -2, -1

_BACK = ">"
"""Marks the symbol of a return."""


class _Outcome(NamedTuple):
    weight: Weight
    view: int | None
    origins: _Origins = ()
    caller: int | None = None
    saved: _Origins = ()


_DEAD = _Outcome(None, None)


class _Side:
    """One declaration's steps, with where its names go. Each is worked out once."""

    def __init__(self, model: ONPS, ring: Field) -> None:
        self.model, self.ring, self.rules = model, ring, discipline(model.policy)
        self.views, self.callers = Numbering([model.initial]), Numbering[Caller]()
        self._sorts = is_symmetric(model)
        self._known: dict[tuple[int, object, int | None], _Outcome] = {}

    def step(self, number: int, event: Event, place: int | None) -> _Outcome:
        """`place` is the slot that holds a name, or the caller that a return pops."""
        if (outcome := self._known.get(key := (number, event, place))) is None:
            outcome = self._known[key] = self._step(self.views.things[number], event, place)
        return outcome

    def _step(self, view: View, event: Event, place: int | None) -> _Outcome:
        model, rules, ops, held = self.model, self.rules, self.model.ops, view.registers
        if event.kind == EventKind.NAME:
            spelling = str(_INCOMING if place == NO_SLOT else place)
            mention = Mention(spelling, event.type, event.attributes, event.pin)
            held, canonical = rules.mention(ops, held, mention)
            return self._outcome(model.move(view, canonical, held), held)
        if place is not None:  # a return
            caller = self.callers.things[place]
            saved = caller.saved
            if isinstance(saved, Registers):
                saved = saved._replace(spellings=ops.table(lambda slot: str(ops.size + slot)))
            return self._outcome(model.return_move(view, caller), rules.leave(ops, held, saved))
        move = model.move(view, CanonicalSymbol(Code(event.kind), label=event.label))
        if move is None or move.pushed is None:
            return self._outcome(move, held)
        held, saved = rules.enter(ops, held)
        kept = _origins(saved) if rules.saves_names else ()
        return self._outcome(move, held)._replace(caller=self.callers[move.pushed], saved=kept)

    def _outcome(self, move: RuleMove | None, held: Registers) -> _Outcome:
        if move is None:
            return _DEAD
        target, origins = move.target, _origins(held)
        if self._sorts:
            # The stack speaks of the pinned slots by number, so they must keep their numbers.
            is_shared = bool(self.model.frames) and not self.rules.saves_names
            order = eviction_order(held, pinned_first=is_shared)
            target, origins = renumbered(target, order), tuple(origins[slot] for slot in order)
        return _Outcome(self.ring(move.weight), self.views[target], origins)

    def ending(self, number: int | None) -> Weight | None:
        if number is None:
            return None
        return self.ring(self.model.exact(self.model.final(self.views.things[number]))) or None


def _origins(held: Registers) -> _Origins:
    slots = zip(held.spellings, held.occupied, strict=True)
    return tuple([int(spelling) if occupied else _EMPTY for spelling, occupied in slots])


class _State(NamedTuple):
    views: tuple[int | None, ...]
    """None for a declaration that has forbidden an event."""
    names: tuple[_Names, ...]
    """Those of each declaration, and then the ghosts."""


class _Top(NamedTuple):
    label: str
    callers: tuple[int | None, ...]
    names: tuple[_Names, ...]
    """Those that each saved, the ghosts of the new frame, and the ghosts of the caller's."""


class _Step(NamedTuple):
    event: Event
    outcomes: Sequence[_Outcome]
    target: _State
    pushed: _Top | None = None
    name: int | None = None
    equal: tuple[tuple[int, int], ...] = ()
    """The names of the frame that a return takes to be hidden ghosts, with those."""


def needs_ghosts(models: Iterable[ONPS]) -> bool:
    """Whether, after a return, names that were saved may be held beside names of the frame."""
    rules = [discipline(model.policy) for model in models]
    restores = (each.saves_names and type(each).leave is Discipline.leave for each in rules)
    return any(each.saves_names for each in rules) and not all(restores)


class JointAutomaton(Construction):
    """A deterministic automaton whose weights are tuples: each declaration's, or None for zero.

    A symbol is the position of a step among those from its state, so no alphabet is listed.
    `history` reads a word back. `goes_on` says, of which declarations are alive, whether that
    is worth following, and `accepts` which final weights end a word.

    A `loose` one keeps no ghosts, and lets a return take any name of the frame for any that was
    saved. It has more words than there are histories, and far fewer states.
    """

    def __init__(
        self,
        models: Sequence[ONPS],
        ring: Field,
        budget: Budget,
        goes_on: Callable[[Iterable[bool]], bool],
        accepts: Callable[[tuple[Weight | None, ...]], bool],
        *,
        loose: bool = False,
    ) -> None:
        super().__init__(Alphabet(), ring, budget)
        self.goes_on, self.accepts = goes_on, accepts
        self.is_even = True
        """Whether the declarations agree on the weight of every move made so far."""
        self._sides = [_Side(model, ring) for model in models]
        first = models[0]
        self._types = first.types
        self._plain = [*map(call, first.labels), *map(symbol, first.symbols)]
        ways = list(product(first.attributes, (False, True)[: 1 + first.pins]))
        self._mentions = [
            [name("", type, pin=pin, attributes=values) for values, pin in ways]
            for type in first.types
        ]
        self._has_ghosts, self._is_loose = needs_ghosts(models) and not loose, loose
        empty = [(None,) * model.slots for model in models]
        self._states = Numbering([_State((0,) * len(models), (*empty, ()))])
        self._tops = Numbering[_Top]()
        self._size = sum(model.slots for model in models)

    def starts(self) -> list[tuple[int, Weight]]:
        return [(0, (self.semiring.one,) * len(self._sides))]

    def final_weights(self, state: int) -> tuple[Weight | None, ...]:
        return tuple(map(_Side.ending, self._sides, self._states.things[state].views))

    def ending(self, state: int) -> Weight | None:
        weights = self.final_weights(state)
        return weights if self.accepts(weights) else None

    def make(self, state: int, top: int | None) -> Iterator[Move]:
        source = self._states.things[state]
        popped = None if top is None else self._tops.things[top]
        fresh = sum(map(len, source.names))  # its names are numbered from 0, with no gaps
        for position, step in enumerate(self._steps(source, popped, fresh)):
            self.budget.work(self._size)
            target = _State(step.target.views, self._normal(step.target.names, 0, 1))
            stack = top
            if (pushed := step.pushed) is not None:
                # Negative, so that they differ from every name of the frame that pops them.
                stack = self._tops[pushed._replace(names=self._normal(pushed.names, -1, -1))]
            weights = tuple([outcome.weight for outcome in step.outcomes])
            self.is_even = self.is_even and weights.count(weights[0]) == len(weights)
            yield (
                state,
                f"{_BACK * (top is not None)}{position}",
                self._states[target],
                weights,
                stack,
            )

    def history(self, word: Iterable[str]) -> tuple[Event, ...]:
        """A history that the word stands for."""
        state, stack, steps = self._states.things[0], list[_Top](), list[_Step]()
        number, tops, equal = 0, list[Label](), dict[int, int]()
        for fresh, letter in enumerate(word):
            is_return = letter.startswith(_BACK)
            top, popped = (tops.pop(), stack.pop()) if is_return else (None, None)
            position = int(letter.removeprefix(_BACK))
            _, _, number, _, pushed = self.leaving(number, top)[position]
            steps.append(step := list(self._steps(state, popped, fresh))[position])
            state = step.target
            equal.update(step.equal)
            if step.pushed is not None:
                stack.append(step.pushed)
                tops.append(pushed)
        return _spelled(steps, equal)

    def _normal(self, groups: tuple[_Names, ...], first: int, rise: int) -> tuple[_Names, ...]:
        """The names renumbered in the order in which they appear."""
        kinds, numbers = len(self._types), count(first, rise)
        new: dict[int | None, int | None] = {
            old: next(numbers) * kinds + old % kinds for old in _distinct(groups)
        }
        return tuple([tuple(map(new.get, names)) for names in groups])

    def _steps(self, state: _State, top: _Top | None, fresh: int) -> Iterator[_Step]:
        """`fresh` is more than any name in use, once that is divided by the number of types."""
        if top is not None:
            yield from self._returns(state, top)
            return
        nowhere, kinds = [None] * len(self._sides), len(self._types)
        for event in self._plain:
            if step := self._step(state, event, nowhere):
                yield self._call(state, step) if event.kind == EventKind.CALL else step
        for who in (*_distinct(state.names), *range(fresh * kinds, (fresh + 1) * kinds)):
            slots = [own.index(who) if who in own else NO_SLOT for own in state.names[:-1]]
            for event in self._mentions[who % kinds]:
                if step := self._step(state, event, slots, who):
                    yield step

    def _step(
        self,
        state: _State,
        event: Event,
        places: Sequence[int | None],
        who: int | None = None,
    ) -> _Step | None:
        outcomes = [
            _DEAD if view is None else side.step(view, event, place)
            for side, view, place in zip(self._sides, state.views, places, strict=True)
        ]
        views = tuple([outcome.view for outcome in outcomes])
        if None in views and not self.goes_on(view is not None for view in views):
            return None
        names = [
            _fetched((*own, who, None), outcome.origins)
            for own, outcome in zip(state.names, outcomes, strict=False)
        ]
        return _Step(event, outcomes, _State(views, (*names, state.names[-1])), None, who)

    def _call(self, state: _State, step: _Step) -> _Step:
        *held, outer = state.names
        ghosts = _distinct(held) if self._has_ghosts else ()
        pairs = zip(held, step.outcomes, strict=True)
        saved = [_fetched((*own, None), outcome.saved) for own, outcome in pairs]
        callers = tuple(outcome.caller for outcome in step.outcomes)
        return step._replace(
            target=step.target._replace(names=(*step.target.names[:-1], ghosts)),
            pushed=_Top(step.event.label, callers, (*saved, ghosts, outer)),
        )

    def _returns(self, state: _State, top: _Top) -> Iterator[_Step]:
        (*held, ghosts), (*saved, passed, outer) = state.names, top.names
        if ghosts:
            held = _renamed(held, zip(ghosts, passed, strict=True))
        pools = [own + kept for own, kept in zip(held, saved, strict=True)]
        step = self._step(_State(state.views, (*pools, outer)), return_(top.label), top.callers)
        if step is None:
            return
        yield step
        unseen = _distinct(saved if self._is_loose else [outer])
        if not (hidden := [who for who in unseen if who not in passed]):
            return
        after, kinds = step.target.names[:-1], len(self._types)
        new = [who for who in _distinct(after) if who not in (*passed, *hidden)]
        for size in range(1, min(len(new), len(hidden)) + 1):
            for ours, theirs in product(combinations(new, size), permutations(hidden, size)):
                self.budget.work(1)
                equal = tuple(zip(ours, theirs, strict=True))
                if all(one % kinds == other % kinds for one, other in equal):
                    target = step.target._replace(names=(*_renamed(after, equal), outer))
                    yield step._replace(target=target, equal=equal)


def _distinct(groups: Iterable[_Names]) -> tuple[int, ...]:
    return tuple({who: None for names in groups for who in names if who is not None})


def _fetched(pool: _Names, origins: _Origins) -> _Names:
    return tuple(map(pool.__getitem__, origins))


def _renamed(
    groups: Iterable[_Names], pairs: Iterable[tuple[int | None, int | None]]
) -> list[_Names]:
    new = dict(pairs)
    return [tuple(map(new.get, names, names)) for names in groups]


def _spelled(steps: Iterable[_Step], equal: dict[int, int]) -> tuple[Event, ...]:
    numbers, events = Numbering[int](), []
    for step in steps:
        event = step.event
        if (who := step.name) is not None:
            while who in equal:
                who = equal[who]
            event = numbered(event, numbers[who])
        events.append(event)
    return tuple(events)


def numbered(mention: Event, number: int) -> Event:
    """The mention with a made-up name, and its attributes as a plain tuple."""
    return mention._replace(label=f"n{number + 1}", attributes=tuple(mention.attributes))
