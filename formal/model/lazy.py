"""An ONPS whose states are built on demand and kept in a bounded cache, and a run on those."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import count

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.core.automaton import Automaton, Move
from onps.automata.core.machine import Machine
from onps.automata.errors import LimitError
from onps.automata.weights import Weight
from onps.automata.words import Alphabet
from onps.formal.events import Event, EventKind
from onps.formal.model.compiler import alphabet_of
from onps.formal.model.declaration import ONPS, RuleMove
from onps.formal.model.online import ForbiddenEventError, Reading, Run, check_event
from onps.formal.model.views import Caller, View
from onps.formal.registers import NO_SLOT, CanonicalSymbol, Code, Mention, discipline

MAX_CACHED_SLOTS = 1 << 21
"""What the cache of one declaration holds: its moves, times the slots of each plus 16."""

_QUICK = 20_000
"""The budget of a compilation that takes a fraction of a second."""

_NAME, _CALL, _RETURN = EventKind.NAME, EventKind.CALL, EventKind.RETURN

_Name = tuple[dict[str, int], str]
"""The slots of the held names of its type, by spelling, and its own spelling."""


class CachedState:
    """A view or a caller, with the moves that are known from it. It is equal to its copies."""

    __slots__ = "_hash", "edges", "value"

    def __init__(self, value: View | Caller) -> None:
        self.value, self._hash = value, hash(value)
        self.edges: dict[Hashable, _Edge] = {}

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CachedState) and self.value == other.value

    def __repr__(self) -> str:
        return repr(self.value)

    @property
    def view(self) -> View:
        assert isinstance(self.value, View)
        return self.value

    @property
    def caller(self) -> Caller:
        assert isinstance(self.value, Caller)
        return self.value


_Edge = tuple[CachedState, Reading, CachedState | None, int | None]
"""The target, what was read, what is pushed or popped, and the slot that a new name takes.

A plain tuple unpacks faster than a named one. It keeps a popped state alive, so its `id` is a key.
"""


def _move(state: CachedState, symbol: str, edge: _Edge) -> Move:
    target, reading, top, _ = edge
    return state, symbol, target, reading.weight, top


class LazyONPS(Automaton):
    """The compiled machine of a declaration, for any number of slots.

    When the cache is full it is emptied. States that are in use stay valid, and make their moves
    again.
    """

    def __init__(self, model: ONPS, capacity: int = MAX_CACHED_SLOTS) -> None:
        self.model, self.semiring = model, model.semiring
        self.room = max(capacity // (model.slots + 16), 1)
        """How many moves the cache holds."""
        self._states: dict[View | Caller, CachedState] = {}
        self._sources: list[CachedState] = []
        """The source of each move that it holds now."""
        self._readings: dict[Reading, Reading] = {}
        """Equal ones are one object, since a warm step mostly waits for memory."""

    @cached_property
    def alphabet(self) -> Alphabet:  # type: ignore[override]
        return alphabet_of(self.model, Budget(DEFAULT_BUDGET, "listing the symbols of the ONPS"))

    @cached_property
    def compiled(self) -> Machine | None:
        """The whole machine, which runs natively, if it is quick to build."""
        try:
            return self.model.compile(_QUICK).machine
        except LimitError:
            return None

    @cached_property
    def offsets(self) -> dict[str, dict[tuple[str, ...], tuple[int, int]]]:
        """By type, attributes and pin: what is added to a name's slot to give its move's key."""
        offsets = count(step=self.model.slots + 1)
        return {
            type: {tuple(each): (next(offsets), next(offsets)) for each in self.model.attributes}
            for type in self.model.types
        }

    def state(self, value: View | Caller) -> CachedState:
        return self._states.get(value) or self._states.setdefault(value, CachedState(value))

    def starts(self) -> list[tuple[CachedState, Weight]]:
        return [(self.state(self.model.initial), self.semiring.one)]

    def ending(self, state: CachedState) -> Weight | None:
        return self.model.exact(self.model.final(state.view)) or None

    def leaving(self, state: CachedState, top: CachedState | None = None) -> Sequence[Move]:
        if top is None:
            made = list(self.model.onward_moves(state.view))
        else:
            made = list(filter(None, [self.model.return_move(state.view, top.caller)]))
        symbols = [str(move.symbol) for move in made]
        return [
            _move(state, symbol, self._keep(state, (symbol, top), move, top))
            for symbol, move in zip(symbols, made, strict=True)
        ]

    def moves(
        self, state: CachedState, symbol: str, top: CachedState | None = None
    ) -> Sequence[Move]:
        if (edge := state.edges.get((symbol, top))) is None:
            if (move := self._on_symbol(state.view, symbol, top)) is None:
                return []
            edge = self._keep(state, (symbol, top), move, top)
        return [_move(state, symbol, edge)]

    def _on_symbol(self, view: View, text: str, top: CachedState | None) -> RuleMove | None:
        if text not in self.alphabet.index:
            return None
        symbol = CanonicalSymbol.read(text)
        if (symbol.code is Code.RETURN) != (top is not None):
            return None
        if top is not None:
            move = self.model.return_move(view, top.caller)
        elif symbol.code in (Code.CALL, Code.SYMBOL):
            move = self.model.move(view, symbol)
        else:
            slot = symbol.slot if symbol.code is Code.EQ else NO_SLOT
            move = self._on_name(view, slot, symbol.type, symbol.attributes, symbol.pin)
        return move if move and move.symbol == symbol else None

    def _on_name(
        self, view: View, slot: int, type: str, attributes: tuple[str, ...], pin: bool
    ) -> RuleMove | None:
        model = self.model
        mention = Mention(str(slot), type, model.combination(attributes), pin)
        after, symbol = discipline(model.policy).mention(model.ops, view.registers, mention)
        return model.move(view, symbol, after)

    def learn(
        self, state: CachedState, key: Hashable, event: Event, slot: int, top: CachedState | None
    ) -> _Edge:
        """The move on a raw event, whose name this slot holds. It is kept under `key`."""
        if event.kind == _NAME:
            move = self._on_name(state.view, slot, event.type, event.attributes, event.pin)
        elif top is not None:
            move = self.model.return_move(state.view, top.caller)
        else:
            move = self.model.move(state.view, CanonicalSymbol(Code(event.kind), label=event.label))
        if move is None:
            raise ForbiddenEventError.at(event)
        return self._keep(state, key, move, top)

    def _keep(
        self, state: CachedState, key: Hashable, move: RuleMove, top: CachedState | None
    ) -> _Edge:
        if len(self._sources) >= self.room:
            for source in self._sources:
                source.edges.clear()
            self._states, self._sources, self._readings = {}, [], {}
        symbol, weight, target, pushed = move
        if key not in state.edges:
            self._sources.append(state)
        fills = symbol.slot if symbol.code is Code.NEW else None
        top = top if pushed is None else self.state(pushed)
        reading = self._readings.setdefault(new := Reading(symbol, weight), new)
        edge = state.edges[key] = self.state(target), reading, top, fills
        return edge

    def __repr__(self) -> str:
        cached = len(self._sources)
        return f"<LazyONPS: B = {self.model.slots}, {cached:,} of {self.room:,} moves cached>"


class CachedRun(Run):
    """A `Run` that looks each step up in the declaration's cache. Only names are kept here."""

    def __init__(self, lazy: LazyONPS) -> None:
        self.model, self._lazy = lazy.model, lazy
        self._state = lazy.state(self.model.initial)
        self._tops: list[CachedState] = []
        self._types = {type: (dict[str, int](), ways) for type, ways in lazy.offsets.items()}
        """For each type: the slot of each spelling that is held, and its `offsets`."""
        self._held: list[_Name | None] = [None] * self.model.slots
        self._undo: list[dict[int, _Name | None]] = []
        """Where returns restore names: for each open frame, what the slots that it filled held."""
        self._restores = discipline(self.model.policy).saves_names

    @property
    def view(self) -> View:  # type: ignore[override]
        return self._state.view

    @property
    def stack(self) -> list[Caller]:  # type: ignore[override]
        return [top.caller for top in self._tops]

    @property
    def caller(self) -> Caller | None:
        return self._tops[-1].caller if self._tops else None

    @property
    def names(self) -> dict[int, str]:
        return {slot: who[1] for slot in self.view.slots if (who := self._held[slot])}

    def step(self, event: Event) -> Reading:
        key: Hashable  # Most are integers or strings, which are the quickest to look up.
        try:
            kind, label, type, pin, attributes, _ = event[:]  # a plain tuple unpacks faster
            if kind == _NAME:
                slots, offsets = self._types[type]
                key = offsets[attributes][1 if pin else 0] + slots.get(label, NO_SLOT)
            elif kind == _CALL:
                key = label if label.__class__ is str else None
            elif kind == _RETURN:
                key = label, id(self._tops[-1])
            else:
                key = kind, label
            edge = self._state.edges.get(key)
        except (LookupError, TypeError, ValueError):
            check_event(self.model, event, None)
            raise
        self._state, reading, top, fills = edge or self._learn(key, event)
        if fills is not None:
            evicted = self._held[fills]
            if evicted is not None:
                del evicted[0][evicted[1]]
            self._held[fills], slots[label] = (slots, label), fills
            if self._undo:
                self._undo[-1].setdefault(fills, evicted)
        elif top is None:
            pass
        elif kind == _RETURN:
            self._tops.pop()
            if self._restores:
                self._restore(self._undo.pop())
        else:
            self._tops.append(top)
            if self._restores:
                self._undo.append({})
        return reading

    def _learn(self, key: Hashable, event: Event) -> _Edge:
        caller = self.caller
        check_event(self.model, event, caller.label if caller else None)
        is_name = event.kind == _NAME
        slot = self._types[event.type][0].get(event.label, NO_SLOT) if is_name else NO_SLOT
        top = self._tops[-1] if event.kind == _RETURN else None
        return self._lazy.learn(self._state, key, event, slot, top)

    def _restore(self, before: dict[int, _Name | None]) -> None:
        for slots, spelling in filter(None, map(self._held.__getitem__, before)):
            del slots[spelling]
        for slot, old in before.items():
            self._held[slot] = old
            if old is not None:
                old[0][old[1]] = slot
