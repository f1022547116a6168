"""The automaton that decides claim 6.5a, against the runs of its two declarations."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import product
from random import Random
from typing import Any
from unittest.mock import patch

from onps.automata.algebra import equivalent, included
from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.constructions.languages import language_difference, shortest_word
from onps.automata.core.search import Search
from onps.automata.errors import LimitError
from onps.automata.weights import RATIONAL
from onps.formal.events import Event, call, name, return_, symbol
from onps.formal.model import ONPS, Step, View, questions
from onps.formal.model.joint import JointAutomaton
from onps.formal.model.online import ForbiddenEventError
from onps.formal.model.symmetry import is_symmetric, symmetric_if_equal
from onps.formal.registers import POLICIES, CanonicalSymbol
from onps.proofs.claim import require
from onps.proofs.ties import agree, meets_a_limit
from onps.proofs.ties.definition import described, digest

_Weights = tuple[Any, ...]

_GLANCES = questions._GLANCE, 0
"""The budget of the decision's first search: as it ships, and none."""


def _by_number(view: View, *symbols: CanonicalSymbol) -> int:
    return digest(described(view), *symbols)


def _by_order(view: View, *symbols: CanonicalSymbol) -> int:
    """A hash of all that a rule may read, but for the numbers of the slots."""
    order, caller = list(view.slots), view.caller
    seen: list[object] = [*view.slots.values(), view.frame and view.frame.label]
    seen += [(s.code, s.slot in order and order.index(s.slot) + 1, *s[2:]) for s in symbols]
    seen += [view.frame and sorted(map(order.index, view.frame.pointers))]
    if caller:
        order = list(view._replace(registers=caller.registers or view.registers).slots)
        seen += [[caller.pins[slot] for slot in order]]
        seen += [caller.frame and sorted(map(order.index, caller.frame.pointers))]
    return digest(*seen)


def _model(slots: int, policy: str, read: Any = _by_number, **parts: Any) -> ONPS:
    """It forbids about one step in 60."""
    return ONPS(
        rule=lambda *asked: Step(n % 997 + 1) if (n := read(*asked)) % 61 else None,
        final=lambda view: read(view) % 5,
        **{"frames": ["f"], "types": ["t"], "slots": slots, "policy": policy, **parts},
    )


def _pairs() -> Iterator[tuple[ONPS, ONPS]]:
    rich = {"types": ["t", "T"], "symbols": ["s"], "attributes": [(), ("a",)]}
    yield _model(2, "scoped", pins=False), _model(2, "lru", pins=False)
    yield _model(1, "fifo", **rich), _model(2, "scoped", **rich)
    yield _model(2, "scoped"), _model(1, "scoped")
    yield _model(1, "lru", types=[*"tuv"]), _model(2, "first", types=[*"tuv"])
    yield _model(3, "lru").symmetric(), _model(3, "scoped").symmetric()


def _joint(models: Sequence[ONPS], **options: bool) -> JointAutomaton:
    return JointAutomaton(models, RATIONAL, Budget(DEFAULT_BUDGET, "a check"), any, any, **options)


def _count_states(*models: ONPS) -> int:
    joint = _joint(models)
    return len({state for _, state in Search(joint, joint.budget)})


def _weights(model: ONPS, events: Sequence[Event]) -> list[Any]:
    """That of each step, and then the final weight. None is zero, and so is all after it."""
    run, found = model.start(), list[Any]()
    try:
        found.extend(run.step(event).weight for event in events)
    except ForbiddenEventError:
        return found + [None] * (len(events) + 1 - len(found))
    return [*found, run.final_weight() or None]


def _both(models: Sequence[ONPS], events: Sequence[Event]) -> list[_Weights]:
    return list(zip(*(_weights(model, events) for model in models), strict=True))


def _history(random: Random, model: ONPS, length: int = 16) -> list[Event]:
    """It has many frames and few names, so that forgotten names come back."""
    events, depth = list[Event](), 0
    while len(events) < length or depth:
        roll = random.random()
        if depth and (roll < 0.18 or len(events) >= length):
            events.append(return_("f"))
        elif roll > 0.78 and depth < 3:
            events.append(call("f"))
        elif model.symbols and roll > 0.74:
            events.append(symbol("s"))
        else:
            who = random.choice("wxyz"[len(model.types) - 1 :]), random.choice(model.types)
            pin = model.pins and random.random() < 0.12
            events.append(name(*who, pin=pin, attributes=random.choice(model.attributes)))
        depth += (events[-1].kind == "call") - (events[-1].kind == "return")
    return events


def words_are_histories() -> str:
    random = Random(0)
    for models in _pairs():
        joint = _joint(models)
        for _ in range(12):
            ((state, _),), stack = joint.starts(), list[Any]()
            word, weights = list[str](), list[Any]()
            while len(word) < 14 or stack:
                top = stack.pop() if stack and (len(word) >= 14 or random.random() < 0.25) else None
                if not (moves := joint.leaving(state, top)):
                    break
                require(all(any(move[3]) for move in moves), "a move that both forbid is made")
                is_call = top is None and random.random() < 0.2
                _, letter, state, weight, pushed = moves[0] if is_call else random.choice(moves)
                stack += [pushed] * (top is None and pushed is not None)
                word.append(letter)
                weights.append(weight)
            else:
                found = [*weights, joint.ending(state) or (None, None)]
                agree(found, _both(models, joint.history(word)), f"the weights of the word {word}")
    for policy in POLICIES:  # beside itself, a declaration has no equalities of names to record
        model = _plain(2, policy, lambda _: 1, types=["t", "T"])
        agree(_count_states(model, model), len(model.compile().views), f"the size under {policy}")
    return "random words of about 14 symbols, for 5 pairs of declarations; no state is there twice"


def histories_are_words() -> str:
    random = Random(0)
    for models in _pairs():
        for joint, count in ((_joint(models), 10), (_joint(models, loose=True), 5)):
            for events in (_history(random, models[0]) for _ in range(count)):
                places: set[tuple[Any, tuple[Any, ...]]] = {(joint.starts()[0][0], ())}
                for event, weights in zip(events, _both(models, events), strict=False):
                    if not any(weights):
                        break
                    back, down = event.kind == "return", event.kind == "call"
                    places = {
                        (target, stack[:-1] if back else (*stack, *[pushed] * down))
                        for state, stack in places
                        for *_, target, found, pushed in joint.leaving(
                            state, stack[-1] if back else None
                        )
                        if found == weights
                    }
                    require(bool(places), f"no word has the weights of {questions.show(events)}")
    return "random histories of about 16 events, for 5 pairs of declarations"


def _up_to_renaming(events: Sequence[Event]) -> tuple[object, ...]:
    names = [(event.type, event.label) for event in events]
    return tuple(
        zip((event._replace(label="") for event in events), map(names.index, names), strict=True)
    )


def hidden_names() -> str:
    """Two names are saved and forgotten, and an inner frame may read them again."""
    parts = {"types": ["t", "T"], "pins": False}
    models = [
        _model(2, policy, lambda *asked: 61 * _by_number(*asked) + 1, **parts)
        for policy in ("scoped", "lru")
    ]
    joint, saved = _joint(models), [name("a", "t"), name("b", "T")]
    down = [*saved, call("f"), name("c", "t"), name("d", "t"), call("f")]
    for inner in product([*saved, name("e", "t"), name("e", "T")], repeat=2):
        events = [*down, *inner, return_("f"), return_("f")]
        places: list[tuple[Any, ...]] = [(joint.starts()[0][0], (), ())]
        for event, weights in zip(events, _both(models, events), strict=False):
            back, deeper = event.kind == "return", event.kind == "call"
            places = [
                (target, stack[:-1] if back else (*stack, *[pushed] * deeper), (*word, letter))
                for state, stack, word in places
                for _, letter, target, found, pushed in joint.leaving(
                    state, stack[-1] if back else None
                )
                if found == weights
            ]
        onward = {
            (*word, move[1]): move[3] for state, _, word in places for move in joint.leaving(state)
        }
        for word, weights in onward.items():
            agree(weights, _both(models, joint.history(word))[-2], f"the last weights of {word}")
        spelled = {_up_to_renaming(joint.history(word)) for word in onward}
        agree(len(spelled), len(onward), "the number of histories that the words stand for")
        for event in saved:
            weights = _both(models, [*events, event])[-2]
            require(weights in onward.values(), f"no word goes on from {questions.show(events)}")
        states = {state for state, _, _ in places}
        for weights in _both(models, [*events, *saved])[-3:-1]:  # both may have come back at once
            states = {m[2] for state in states for m in joint.leaving(state) if m[3] == weights}
        require(bool(states), f"no word reads both saved names after {questions.show(events)}")
    return "16 histories of two frames and two types, with every next event"


def symmetry() -> str:
    """The decision may number the slots in eviction order, if that changes no weight."""
    random = Random(0)
    for policy in ("lru", "scoped"):
        model = _model(3, policy, _by_order)
        for events in (_history(random, model, 24) for _ in range(12)):
            agree(_weights(model.symmetric(), events), _weights(model, events), "a weight in order")
    _states_in_order()
    blind = _model(2, "lru", _by_order, frames=[], pins=False)

    def last_used(view: View) -> int:
        return [0, *view.slots][-1]

    def numbered(view: View, symbol: CanonicalSymbol) -> Step:
        return Step(1) if symbol.code == "new" and not symbol.slot else Step(2)

    def by_first(view: View) -> int:
        """Slot 0 only ever holds a t. This is not defined on the other views."""
        return {"t": 1}[view.slots[0].type] if view.slots else 1

    def t_then_any(view: View, symbol: CanonicalSymbol) -> Step | None:
        is_second = len(view.slots) == 1 and symbol.code == "new"
        return Step() if is_second or symbol.code == "eq" or symbol.type == "t" else None

    partly = replace(blind, rule=t_then_any, final=by_first, types=["t", "T"])
    others = replace(blind, final=last_used), replace(blind, rule=numbered), partly
    half = replace(blind.symmetric(), final=last_used)
    for model in (blind, *others, half):
        found = symmetric_if_equal(model, Budget(DEFAULT_BUDGET, "a check"))
        agree(is_symmetric(found), model is blind, "that no slot's number is read")
    return "rules that read the slots' numbers, and rules that read only their order"


def _states_in_order() -> None:
    """In eviction order the k occupied slots are the first k, and a state is just their pins."""

    def weight(view: View, symbol: CanonicalSymbol) -> Step:
        agree([*view.slots], [*range(len(view.slots))], "the numbers of the slots in order")
        return Step()

    free = sum(2**k for k in range(4))
    for policy, frames in (("lru", []), ("scoped", ["f"])):
        model = replace(_plain(3, policy, None, frames=frames, pins=True), rule=weight).symmetric()
        agree(_count_states(model, model), free, f"the number of states in order under {policy}")
        symmetric_if_equal(model, Budget(0, "testing a rule that is symmetric by construction"))


def _plain(slots: int, policy: str, weight: Any, **parts: Any) -> ONPS:
    def rule(view: View, symbol: CanonicalSymbol) -> Step:
        return Step(weight(symbol))

    sizes = {"frames": ["f"], "types": ["t"], "pins": False, "reads_frame": False}
    return ONPS(rule=rule, **{**sizes, "slots": slots, "policy": policy, **parts})


def decisions() -> str:
    """A large pair is decided in other ways than a small one, so these are put through both."""

    def held(symbol: CanonicalSymbol) -> int:
        return 1 + (symbol.code == "eq")

    def on(code: str, weight: object) -> Any:
        return lambda symbol: weight if symbol.code == code else 1

    one, early = _plain(1, "lru", held), _plain(1, "lru", on("call", 2))
    free = [_plain(1, "lru", on("eq", each), parameters=[each]) for each in "pq"]
    both = _plain(1, "lru", on("eq", "q"), parameters=["r", "q"])
    cases: list[tuple[Any, ...]] = [  # with the length of a shortest history on which they differ
        (one, _plain(1, "fifo", held), None),
        (one, _plain(2, "lru", held), 3),
        (one, _plain(1, "scoped", held), 4),
        (one, replace(one, final=lambda view: 1 + len(view.slots)), 1),
        (one, _plain(1, "lru", on("eq", 0)), 2),
        (early, _plain(1, "scoped", on("return", 2)), None),
        (early, _plain(1, "scoped", on("call", 2)), None),
        (
            _plain(2, "lru", lambda s: 1 + (s.slot > 0)),
            _plain(2, "first", lambda s: 1 + (s.slot > 0)),
            4,
        ),
        (_plain(1, "lru", on("return", 0)), _plain(1, "fifo", on("return", 0)), None),
        (*free, 2),
        (both, replace(both, policy="fifo"), None),
        (
            _only("lru", "new", 2),
            replace(_only("lru", "new", 1), final=lambda v: 2 * (v.control == 1)),
            None,
        ),
        (one, free[0].at(p=2), None),
    ]
    for glance, (number, (left, right, length)) in product(_GLANCES, enumerate(cases)):
        found = _ask(equivalent, left, right, glance=glance, has_witness=length is not None)
        agree(bool(found), length is None, f"the verdict on pair {number}")
        if length is not None:
            agree(len(found.witness), length, f"the length of the witness for pair {number}")
            weights = {str(model.weight(found.witness)) for model in (left, right)}
            agree(len(weights), 2, f"the number of weights of the witness for pair {number}")
    shortest = questions.show(_ask(equivalent, *cases[1][:2], glance=0, has_witness=True).witness)
    agree(shortest, "n1:t n2:t n1:t", "the only shortest history that needs a second slot")
    _languages()
    _many_slots()
    return (
        f"{len(cases)} pairs that differ in a step, an end, a parameter or not at all; "
        "inclusion and emptiness; B up to 6"
    )


def _ask(question: Any, *models: ONPS, glance: int, has_witness: bool, **options: int) -> Any:
    """With no glance and no witness the searches are cut off, so that the reach must answer."""
    cut = patch.object(questions, "_shortest", side_effect=LimitError("the reach gave no answer"))
    with (
        patch.object(questions, "_GLANCE", glance),
        nullcontext() if glance or has_witness else cut,
    ):
        return question(*models, **options)


def _only(policy: str, trace: str, weight: int) -> ONPS:
    """It allows the histories whose canonical symbols have just these codes."""
    codes = trace.split()

    def rule(view: Any, symbol: CanonicalSymbol) -> Step | None:
        is_next = codes[view.control : view.control + 1] == [symbol.code]
        return Step(weight, view.control + 1) if is_next else None

    parts = {"controls": range(len(codes) + 1), "final": lambda v: int(v.control == len(codes))}
    return replace(_plain(1, policy, None, **parts), rule=rule)


def _languages() -> None:
    """The same automaton decides inclusion and emptiness, which ignore the weights."""
    # After `a <f b >`, scoped holds a and lru holds b. The loose automaton lets b be a.
    again = _only("scoped", "new call new return eq", 2)
    other = _only("lru", "new call new return new", 3)
    held = _only("lru", "new call new return eq", 3)
    for glance in _GLANCES:
        for left, right, holds in (again, other, True), (other, again, False), (again, held, False):
            found = _ask(included, left, right, glance=glance, has_witness=not holds)
            agree(bool(found), holds, "the verdict on an inclusion")
            if not holds:
                allowed = [bool(model.weight(found.witness)) for model in (left, right)]
                agree(allowed, [True, False], "which of the two allow the witness")
        heavier = _only("lru", "new call new return new", 5)
        found = _ask(language_difference, other, heavier, glance=glance, has_witness=False)
        agree(found, None, "a history that one of two equal languages lacks")
        found = _ask(shortest_word, again, glance=glance, has_witness=True)
        agree(again.weight(found), 2**5, "the weight of the only history")
        found = _ask(shortest_word, _only("lru", "eq", 1), glance=glance, has_witness=False)
        agree(found, None, "a history that starts with a name that is held")


def _many_slots() -> None:
    """Each of these fits its budget, by about three times, only if a shortcut answers.

    Two policies number B slots in B!² ways, which symmetry merges. Against `scoped` there are too
    many ways to hold ghosts, and the loose automaton has none.
    """
    for slots, policy, budget in ((4, "fifo", 3_000), (6, "fifo", 400_000), (3, "scoped", 20_000)):
        frames = ["f"] if policy == "scoped" else []
        models = [_plain(slots, each, lambda _: 1, frames=frames) for each in ("lru", policy)]
        found = _ask(equivalent, *models, glance=0, has_witness=False, budget=budget)
        agree(bool(found), True, f"the verdict on lru and {policy} at B = {slots}")
    one = _plain(1, "lru", lambda _: 1)
    meets_a_limit(partial(equivalent, one, one, budget=1), "a decision with a budget of 1")
