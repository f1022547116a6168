"""The questions about machines that a declaration answers too, on histories with names."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from operator import ne
from typing import Any, NamedTuple

from onps.automata.algebra.equivalence import Equivalence
from onps.automata.algebra.inclusion import Inclusion, WitnessedAnswer
from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.constructions.ratios import differing_word, ratios_end_in_one
from onps.automata.core.automaton import Automaton, Label, Move
from onps.automata.core.reach import Reach
from onps.automata.core.search import Search
from onps.automata.errors import InputError, LimitError
from onps.automata.programs import Program
from onps.automata.weights import RATIONAL, Field, RationalFunctions, Weight
from onps.automata.words import Alphabet
from onps.formal.events import Event, EventKind, name
from onps.formal.model.compiler import state_bounds
from onps.formal.model.declaration import ONPS
from onps.formal.model.joint import JointAutomaton, needs_ghosts, numbered
from onps.formal.model.symmetry import symmetric_if_equal
from onps.formal.model.training import traces, train_declared
from onps.formal.registers import POLICIES, CanonicalSymbol, Code, Mention, Registers, discipline

History = tuple[Event, ...]

_GLANCE = 20_000
"""The budget of a first search, which finds a short witness among however many states."""

_FOR_THE_VAST = DEFAULT_BUDGET // 40
"""The default budget of a compilation that fits only if the rule forbids most of its states."""

_NO_CERTIFICATE = "the checker takes machines, and these are declarations"


class _Question(NamedTuple):
    """What makes a history a witness."""

    task: str
    goes_on: Callable[[Iterable[bool]], bool]
    accepts: Callable[[tuple[Weight | None, ...]], bool]
    weighs: bool = False


def _first(alive: Iterable[bool]) -> bool:
    return next(iter(alive))


_DIFFER = _Question("comparing the declarations", any, lambda ends: ne(*ends), weighs=True)
_ONLY_ONE = _Question(_DIFFER.task, any, lambda ends: ends.count(None) == 1)
_ONLY_FIRST = _Question(_DIFFER.task, _first, lambda ends: ends[0] is not None and ends[1] is None)
_ANY = _Question("the search for a history", any, lambda ends: ends[0] is not None)


class _Part(Automaton):
    """The joint automaton with one declaration's weights."""

    def __init__(self, joint: JointAutomaton, side: int) -> None:
        self.joint, self.side = joint, side
        self.alphabet, self.semiring = joint.alphabet, joint.semiring

    def starts(self) -> list[tuple[Label, Weight]]:
        ((state, weights),) = self.joint.starts()
        return [(state, weights[self.side])]

    def ending(self, state: Label) -> Weight | None:
        return None if state is None else self.joint.final_weights(state)[self.side]

    def leaving(self, state: Label, top: Label | None = None) -> Sequence[Move]:
        return [
            (state, symbol, target, weights[self.side], stack)
            for _, symbol, target, weights, stack in self.joint.leaving(state, top)
            if weights[self.side] is not None
        ]


def _witness(question: _Question, *models: ONPS, budget: int) -> History | None:
    """A shortest history that answers the question, if there is one."""
    _check_events(question, models)
    names = dict.fromkeys(p for m in models if m.values is None for p in m.parameters)
    ring: Field = RationalFunctions(names) if names else RATIONAL

    def together(models: Sequence[ONPS], limit: int, loose: bool = False) -> JointAutomaton:
        return JointAutomaton(
            models, ring, Budget(limit, question.task), *question[1:3], loose=loose
        )

    with suppress(LimitError):
        return _shortest(question, together(models, min(budget, _GLANCE)))
    if len({(model.slots, discipline(model.policy)) for model in models}) > 1:
        # Their slots drift apart, so there are far more pairs of states than states.
        with suppress(LimitError):
            meter = Budget(
                budget // (2 + max(model.slots for model in models) // 6 * 16), question.task
            )
            models = tuple(symmetric_if_equal(model, meter) for model in models)
    # The reach is far quicker than a search, but it may go a long way round a short witness.
    for loose in (True, False) if needs_ghosts(models) else (False,):
        with suppress(LimitError):
            if _is_clear(question, together(models, budget, loose)):
                return None
    return _shortest(question, together(models, budget))


def _is_clear(question: _Question, joint: JointAutomaton) -> bool:
    """Whether there is no witness, by the reach. Ratios are kept only if some move needs them."""
    for state in Reach(joint, joint.budget):
        if question.weighs and not joint.is_even:
            break
        if joint.ending(state) is not None:
            return False
    if joint.is_even or not question.weighs:
        return True
    return ratios_end_in_one(_Part(joint, 0), _Part(joint, 1), joint.budget)


def _shortest(question: _Question, joint: JointAutomaton) -> History | None:
    if question.weighs:
        word = differing_word(_Part(joint, 0), _Part(joint, 1), joint.budget)
    else:
        word = Search(joint, joint.budget).shortest_word()
    return None if word is None else joint.history(word.word())


def _check_events(question: _Question, models: Sequence[ONPS]) -> None:
    """`weight` refuses an undeclared event, so it could not replay a witness that had one."""
    pairs = [(models[0], models[-1]), (models[-1], models[0])]
    for one, other in pairs[: 1 if question is _ONLY_FIRST else 2]:
        if one.pins and one.types and not other.pins:
            raise InputError("only one declaration has pins=False; let its rule forbid symbol.pin")
        for part in ("labels", "symbols", "types", "attributes"):
            if extra := [each for each in getattr(one, part) if each not in getattr(other, part)]:
                raise InputError(
                    f"only one declaration has {extra[0]!r} among its "
                    f"{part.replace('labels', 'frames')}; list it in both, and let a rule forbid it"
                )


def show(history: Iterable[Event]) -> str:
    """A history on one line. A name is its canonical symbol with the spelling for the code.

    >>> show([Event(EventKind.CALL, "f"), name("x", "var", pin=True)])
    '<f x+pin:var'
    """
    words = (
        ":".join((f"{event.label}{'+pin' * event.pin}", event.type, *event.attributes))
        if event.kind == EventKind.NAME
        else str(CanonicalSymbol(Code(event.kind), label=event.label))
        for event in history
    )
    return " ".join(words) or "ε"


@dataclass(frozen=True, repr=False)
class _OnHistories(WitnessedAnswer):
    """`program` spells the witness as `show` does."""

    history: History | None = None

    @property
    def witness(self) -> History | None:  # type: ignore[override]
        """A shortest history that shows why not. `weight` replays it."""
        return self.history


class HistoryEquivalence(_OnHistories, Equivalence):
    """Whether two declarations give every history the same weight."""


class HistoryInclusion(_OnHistories, Inclusion):
    """Whether one declaration allows only histories that another does."""


def _decide(
    answer: type[_OnHistories], question: _Question, *models: ONPS, budget: int
) -> _OnHistories:
    history = _witness(question, *models, budget=budget)
    if history is None:
        return answer(None, _NO_CERTIFICATE)
    words = [show([event]) for event in history]
    kinds = (EventKind.CALL,), (EventKind.RETURN,), (EventKind.SYMBOL, EventKind.NAME)
    parts = ({w for w, e in zip(words, history, strict=True) if e.kind in own} for own in kinds)
    return answer(Program.from_word(words, Alphabet(*parts)), _NO_CERTIFICATE, history)


_ON_HISTORIES: dict[str, Callable[..., object]] = {
    "equivalent": partial(_decide, HistoryEquivalence, _DIFFER),
    "included": partial(_decide, HistoryInclusion, _ONLY_FIRST),
    "inclusion_witness": partial(_witness, _ONLY_FIRST),
    "language_difference": partial(_witness, _ONLY_ONE),
    "shortest_word": partial(_witness, _ANY),
    "nonzero_word": partial(_witness, _ANY),
}
_ON_THE_MACHINE = "mass", "sample", "save", "score"


def answer(function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """See `Declaration.answer`."""
    title, budget = function.__name__, arguments.get("budget", DEFAULT_BUDGET)
    if title in _ON_HISTORIES:
        models = [arguments[part] for part in ("machine", "left", "right") if part in arguments]
        if not all(isinstance(model, ONPS) for model in models):
            raise InputError(
                f"{title} compares an ONPS with another, on histories; to compare it with a "
                "machine by canonical symbols, pass its `.compile().machine`"
            )
        return _ON_HISTORIES[title](*models, budget=budget)
    if title == "train":
        return train_declared(function, arguments)
    if title not in _ON_THE_MACHINE:
        return NotImplemented
    model = arguments["machine"]
    if title == "score" and discipline(model.policy) in POLICIES.values():
        # A rule need not pickle, so states that are built on demand are built in this process.
        small = model.lazy.compiled
        options = {"machine": small} if small else {"machine": model.lazy, "executor": None}
        return function(**{**arguments, **options})
    is_vast = state_bounds(model).corrected > DEFAULT_BUDGET
    has_budget = title in ("mass", "sample")
    if is_vast and has_budget and "budget" not in arguments:
        budget = _FOR_THE_VAST
    try:
        machine = model.compile(budget).machine
    except LimitError as error:
        more = "pass a larger `budget`" if has_budget else "use `.compile(budget).machine`"
        raise LimitError(
            f"{title} needs every state, and {error}; declare fewer slots, or {more}. "
            "`weight` and `start` run at any size, and `score` under a built-in policy"
        ) from None
    if title == "score":
        machine = machine.with_reading(policy=None)
        arguments = {**arguments, "inputs": traces(model, arguments["inputs"])}
    result = function(**{**arguments, "machine": machine})
    return map(partial(history_of, model), result) if title == "sample" else result


def history_of(model: ONPS, trace: Iterable[str]) -> History:
    """The history with this canonical trace in which no name comes back once it is forgotten."""
    rules, ops, fresh = discipline(model.policy), model.ops, count()
    held, stack, events = Registers.empty(ops), [], []
    for symbol in map(CanonicalSymbol.read, trace):
        if symbol.code in (Code.CALL, Code.RETURN, Code.SYMBOL):
            events.append(Event(EventKind(symbol.code), symbol.label))
            if symbol.code is Code.CALL:
                held, saved = rules.enter(ops, held)
                stack.append(saved)
            elif symbol.code is Code.RETURN:
                held = rules.leave(ops, held, stack.pop())
            continue
        event = name("", symbol.type, pin=symbol.pin, attributes=symbol.attributes)
        if symbol.code is Code.EQ:
            events.append(event := event._replace(label=held.spellings[symbol.slot]))
        else:
            events.append(event := numbered(event, next(fresh)))
        mention = Mention(event.label, event.type, event.attributes, event.pin)
        held = rules.mention(ops, held, mention)[0]
    return tuple(events)


def fewest_slots(model: ONPS, budget: int) -> int:
    """See `ONPS.fewest_slots`. More slots need not lose less, so each number is tried."""
    for slots in range(model.slots):
        if _witness(_DIFFER, replace(model, slots=slots), model, budget=budget) is None:
            return slots
    return model.slots
