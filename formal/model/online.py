"""An ONPS run on raw names, one event at a time."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple

from onps.automata.core.forward import product_of_powers
from onps.automata.errors import InputError
from onps.automata.weights import Weight
from onps.formal.events import Event, EventKind
from onps.formal.model.declaration import ONPS, RuleMove
from onps.formal.model.views import Caller
from onps.formal.registers import (
    CanonicalSymbol,
    Code,
    Mention,
    Registers,
    discipline,
)
from onps.formal.registers.canonicalizer import bad_return, place

_BATCH = 1 << 14


class ForbiddenEventError(InputError):
    """The rule gives the event weight zero, so there is no state after it."""

    @classmethod
    def at(cls, event: Event) -> "ForbiddenEventError":
        return cls(f"{place('', event.line)}the rule forbids the {event.kind} {event.label!r}")


class Reading(NamedTuple):
    """What one event turned out to be."""

    symbol: CanonicalSymbol
    weight: Weight


class Run:
    """The state of an ONPS after some events. A step costs O(B), whatever came before it.

    >>> from onps.formal.events import name
    >>> from onps.formal.model import Step
    >>> run = ONPS(slots=1, types=["t"], pins=False, rule=lambda view, symbol: Step(2)).start()
    >>> str(run.step(name("Maya", "t")).symbol), run.names
    ('new0:t', {0: 'Maya'})
    >>> run.output()
    {'eq0:t': Fraction(2, 5), 'new0:t': Fraction(2, 5), None: Fraction(1, 5)}
    """

    def __init__(self, model: ONPS) -> None:
        self.model = model
        self.view = model.initial
        self.stack: list[Caller] = []
        self._registers: Registers = self.view.registers
        self._saved: list[Registers] = []
        """Each caller's registers with their real names, under a policy that saves names."""

    @property
    def names(self) -> dict[int, str]:
        """The spelling that each occupied slot holds, to read an output that speaks of slots."""
        return {slot: self._registers.spellings[slot] for slot in self.view.slots}

    @property
    def caller(self) -> Caller | None:
        """The top of the stack."""
        return self.stack[-1] if self.stack else None

    def step(self, event: Event) -> Reading:
        """Read one event. One that is undeclared or forbidden raises, and changes nothing."""
        check_event(self.model, event, self.caller.label if self.caller else None)
        move, registers = self._move(event)
        if move is None:
            raise ForbiddenEventError.at(event)
        if move.pushed is not None:
            self.stack.append(move.pushed)
            if move.pushed.registers is not None:
                rules = discipline(self.model.policy)
                self._saved.append(rules.enter(self.model.ops, self._registers)[1])
        elif event.kind == EventKind.RETURN and self.stack.pop().registers is not None:
            self._saved.pop()
        self.view, self._registers = move.target, registers
        return Reading(move.symbol, move.weight)

    def _move(self, event: Event) -> tuple[RuleMove | None, Registers]:
        """The step, and the registers with their real names after it."""
        model, before = self.model, self._registers
        ops, rules = model.ops, discipline(model.policy)
        if event.kind == EventKind.NAME:
            mention = Mention(
                event.label, event.type, model.combination(event.attributes), event.pin
            )
            after, symbol = rules.mention(ops, before, mention)
            return model.move(self.view, symbol, after), after
        if event.kind == EventKind.RETURN:
            caller = self.stack[-1]
            saved = caller.pins if caller.registers is None else self._saved[-1]
            return model.return_move(self.view, caller), rules.leave(ops, before, saved)
        after = rules.enter(ops, before)[0] if event.kind == EventKind.CALL else before
        return model.move(self.view, CanonicalSymbol(Code(event.kind), label=event.label)), after

    def final_weight(self) -> Weight:
        """The weight of stopping here: zero inside a frame."""
        return self.model.exact(0 if self.caller else self.model.final(self.view))

    def output(self) -> dict[Any, Weight]:
        """The output distribution in this state: the declared odds, divided by their sum.

        With none declared, the odds are the weights of the next canonical symbols, and of None
        for stopping.
        """
        declared = self.model.output
        odds = self._next_weights() if declared is None else declared(self.view)
        exact = {outcome: self.model.exact(weight) for outcome, weight in odds.items()}
        if not any(exact.values()) or (self.model.semiring.is_real and min(exact.values()) < 0):
            raise InputError(f"the odds {odds} are no distribution: all are zero, or one is below")
        total = sum(exact.values())
        return {outcome: weight / total for outcome, weight in exact.items() if weight}

    def _next_weights(self) -> Mapping[str | None, Weight]:
        moves = list(self.model.onward_moves(self.view))
        if self.caller and (back := self.model.return_move(self.view, self.caller)):
            moves.append(back)
        return {**{str(move.symbol): move.weight for move in moves}, None: self.final_weight()}


def check_event(model: ONPS, event: Event, opened: str | None) -> None:
    """Refuse what is not declared, and a return that does not close the frame `opened`."""
    if not isinstance(event, Event):
        raise InputError(
            f"a history is a list of events, and {event!r:.40} is not one; make them with `symbol`,"
            ' `name`, `call` and `return_` of onps.formal.events, as in [symbol("a")]'
        )
    where = place("", event.line)
    if isinstance(event.attributes, str | list):
        raise InputError(f'{where}attributes are a tuple, such as ("subject",)')
    needs: list[tuple[object, Iterable[object], str]]
    if event.kind == EventKind.NAME:
        needs = [
            (event.type, model.types, "types"),
            (event.attributes, model.attributes, "attributes"),
        ]
    elif event.kind == EventKind.SYMBOL:
        needs = [(event.label, model.symbols, "symbols")]
    else:
        needs = [(event.label, model.labels, "frames")]
    for value, declared, part in needs:
        if value not in declared:
            raise InputError(f"{where}{value!r} is not among the declared {part}")
    if not model.pins and event.pin:
        raise InputError(f"{where}{event.label!r} asks for a pin, and the ONPS has pins=False")
    if event.kind == EventKind.RETURN and event.label != opened:
        raise bad_return(event.label, opened, where)


def history_weight(model: ONPS, history: Iterable[Event]) -> Weight:
    """The product of the steps' weights and the final weight; zero if an event is forbidden."""
    if isinstance(history, Event):
        raise InputError("a history is a list of events; put this one in a list")
    if not isinstance(history, Iterable):
        raise InputError(f"a history is a list of events, not {history!r:.40}")
    run, uses = model.start(), Counter[Weight]()
    readings = map(run.step, history)
    try:
        while batch := list(islice(readings, _BATCH)):
            # Cached steps come back as the same objects, and an exact weight is slow to hash.
            objects = dict(zip(map(id, batch), batch, strict=True))
            for key, count in Counter(map(id, batch)).items():
                uses[objects[key].weight] += count
    except ForbiddenEventError:
        return model.semiring.zero
    uses[run.final_weight()] += 1
    return model.semiring.lower(product_of_powers(model.semiring, uses))
