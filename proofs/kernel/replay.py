"""Holds the Lean definitions to the Python: both answer the same seeded questions.

The theorems are about definitions that were written by hand, but for the register step. This is
the evidence that those define what the package computes. `Replay.lean` gives Lean's answers.
"""

import json
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

from onps.automata import Alphabet, InputError, Machine, dyck
from onps.automata.algebra import equivalent
from onps.formal.events import Event, call, name, return_, symbol
from onps.formal.model import ONPS, Step, View
from onps.formal.model.views import Caller
from onps.formal.orbits import count_orbits, orbit_bound
from onps.formal.registers import (
    POLICIES,
    Canonicalizer,
    CanonicalSymbol,
    Code,
    Discipline,
    canonicalize,
    compiled,
)
from onps.proofs.claim import CheckFailedError, require
from onps.proofs.kernel.project import Project
from onps.proofs.names.respelling import Reader


class Case(NamedTuple):
    """A question in the JSON that `Replay.lean` reads, with the Python's answer."""

    title: str
    question: Mapping[str, Any]
    answer: Any


def replay(project: Project, policies: Mapping[str, Discipline] = POLICIES) -> None:
    """Raises `CheckFailedError` at the first question that the two answer differently."""
    draw = random.Random(0)
    subjects = (
        *(_machines(draw), _dyck(draw), _traces(draw, policies), _orbits()),
        *(_models(draw), _comparisons(draw)),
    )
    try:
        cases = [case for subject in subjects for case in subject]
    except Exception as error:  # code that raises where Lean has an answer differs from it
        raise CheckFailedError(f"the replay raised {type(error).__name__}: {error}") from error
    project.build("Onps.Definitions.Comparison")
    questions = "".join(json.dumps(case.question) + "\n" for case in cases)
    lines = project.run("env", "lean", "--run", "Replay.lean", given=questions).splitlines()
    require(len(lines) == len(cases), f"Lean answered {len(lines)} of {len(cases)} questions")
    for case, line in zip(cases, lines, strict=True):
        difference = _difference(json.loads(json.dumps(case.answer)), json.loads(line))
        require(not difference, f"Python and Lean differ on {case.title}{difference}")


def _difference(python: Any, lean: Any) -> str:
    """The first place at which two JSON values differ, with what each has there."""
    if python == lean:
        return ""
    if isinstance(python, dict) and isinstance(lean, dict) and python.keys() == lean.keys():
        key = next(key for key in python if python[key] != lean[key])
    elif isinstance(python, list) and isinstance(lean, list) and len(python) == len(lean):
        key = next(i for i, value in enumerate(python) if value != lean[i])
    else:
        return f": {python!r:.80} against {lean!r:.80}"
    return f", at {key}{_difference(python[key], lean[key])}"


# Machines. A symbol is its kind and its number.

_Letter = tuple[str, int]
_PREFIXES = {"call": "c", "return": "r", "internal": "a"}


def _spelled(letters: Iterable[_Letter]) -> list[str]:
    return [f"{_PREFIXES[kind]}{number + 1}" for kind, number in letters]


def _words(draw: random.Random, kinds: int, length: int, count: int) -> list[list[_Letter]]:
    """Words with up to `kinds` symbols of each kind. Most are well matched, and most of those
    close each call with the return of its number."""

    def nested(room: int) -> list[_Letter]:
        if room < 2 or draw.random() < 0.3:
            return [("internal", draw.randrange(kinds)), *nested(room - 1)] if room else []
        inside, number = draw.randrange(room - 1), draw.randrange(kinds)
        closing = number if draw.random() < 0.8 else draw.randrange(kinds)
        return [("call", number), *nested(inside), ("return", closing), *nested(room - 2 - inside)]

    words = [nested(draw.randint(0, length)) for _ in range(count)]
    return words + [draw.sample(word, len(word))[1:] for word in words[: count // 4]]


def _machines(draw: random.Random) -> Iterator[Case]:
    alphabet = Alphabet(*(_spelled([(kind, 0), (kind, 1)]) for kind in _PREFIXES))
    for states, stack in product((1, 2, 3), (1, 2)):
        initial, final = ([draw.choice((-2, 1, 3)) for _ in range(states)] for _ in range(2))
        moves = [
            (kind, place, draw.randint(-2, 3))
            for kind in _PREFIXES
            for place in product(
                range(2), range(1 if kind == "internal" else stack), range(states), range(states)
            )
        ]
        transitions = [
            (p, *_spelled([(kind, number)]), q, weight, None if kind == "internal" else str(top))
            for kind, (number, top, p, q), weight in moves
        ]
        machine = Machine(alphabet, dict(enumerate(initial)), dict(enumerate(final)), transitions)
        words = _words(draw, 2, 5, 16)
        question = {
            "subject": "machine",
            "initial": initial,
            "final": final,
            "stack": stack,
            "words": words,
            "moves": [(kind, (place, weight)) for kind, place, weight in moves],
        }
        weights = [str(machine.weight(_spelled(word))) for word in words]
        yield Case(f"the weights of a machine with {states} states", question, weights)


def _dyck(draw: random.Random) -> Iterator[Case]:
    for pairs, depth in ((1, 0), (1, 3), (2, 2), (3, 1), (15, 1)):
        fillers = _spelled(("internal", number) for number in range(pairs))
        machines = dyck(pairs, fillers=fillers), dyck(pairs, depth, fillers=fillers)
        words = _words(draw, pairs, 10 if pairs < 4 else 6, 60)
        question = {"subject": "dyck", "pairs": pairs, "depth": depth, "words": words}
        weights = [[str(machine.weight(_spelled(word))) for machine in machines] for word in words]
        yield Case(f"dyck({pairs}) and its cut at depth {depth}", question, weights)


# Names.

_LOOKALIKES = "maya", "Maya", "MAYA", "Maya ", "", "0", "1", "fresh", "caf\u00e9", "cafe\u0301"
"""Different names that a careless step could take for one, or for the name in an empty slot."""

_PARTS: Mapping[str, Any] = {
    "frames": ["f", "gg"],
    "symbols": ["x", "yy"],
    "types": ["t", "uu"],
    "attributes": [(), ("subject",)],
    "pins": True,
}


def _history(draw: random.Random, parts: Mapping[str, Any], names: int, length: int) -> list[Event]:
    """A history that closes all its frames."""
    spellings = [*_LOOKALIKES, *(f"n{number}" for number in range(names))][:names]
    history: list[Event] = []
    opened: list[str] = []
    for _ in range(length):
        if (chance := draw.random()) < 0.1 and parts["frames"]:
            opened.append(draw.choice(parts["frames"]))
            history.append(call(opened[-1]))
        elif chance < 0.3 and opened:
            history.append(return_(opened.pop()))
        elif chance > 0.9:
            history.append(symbol(draw.choice(parts["symbols"])))
        else:
            who, type = draw.choice(spellings), draw.choice(parts["types"])
            # The root frame never lets go, so many pins there would soon end all eviction.
            pin = parts["pins"] and draw.random() < (0.25 if opened else 1 / length)
            history.append(name(who, type, pin=pin, attributes=draw.choice(parts["attributes"])))
    return history + [return_(label) for label in reversed(opened)]


def _records(items: Iterable[Event | CanonicalSymbol]) -> list[dict[str, Any]]:
    return [
        {
            "kind": item.kind if isinstance(item, Event) else item.code,
            "slot": -1 if isinstance(item, Event) else item.slot,
            **{key: getattr(item, key) for key in ("label", "type", "attributes", "pin")},
        }
        for item in items
    ]


def _traces(draw: random.Random, policies: Mapping[str, Discipline]) -> Iterator[Case]:
    for (policy, rule), slots in product(policies.items(), (0, 1, 2, 3, 5, 9, 20, 70)):
        history = _history(draw, _PARTS, slots + 3, 200 + 5 * slots)
        broken = [[*history[:9], call("f"), return_("gg")], [return_("f")]]
        for events in (history, *broken):
            canonicalizer = Canonicalizer(slots, rule)
            try:
                trace = list(map(canonicalizer.step, events))
                answer = {"trace": _records(trace), "registers": canonicalizer.registers}
            except InputError:
                answer = None
            question = {"subject": "canonicalizer", "slots": slots, "policy": policy}
            question["history"] = _records(events)
            yield Case(f"the canonicalizer under {policy} at B = {slots}", question, answer)
            if answer and rule is POLICIES[policy]:
                twin = answer | {"trace": _records(compiled.canonicalize(events, slots, policy))}
                yield Case(f"its compiled twin under {policy} at B = {slots}", question, twin)


def _orbits() -> Iterator[Case]:
    for slots, (types, values) in product(range(15), ((1, 1), (2, 3), (5, 2))):
        sizes = slots, types, values
        counts = [
            count_orbits(*sizes),
            count_orbits(*sizes, distinct=True),
            count_orbits(*sizes, attributes_per_slot=True),
            orbit_bound(*sizes),
            orbit_bound(*sizes, tight=True),
        ]
        question = {"subject": "orbits", "sizes": (slots, (types, values))}
        yield Case(f"the orbit counts and bounds at B, T, A = {sizes}", question, counts)


# The ONPS. Its rule hashes all that a rule may read, so that a compiler can drop none of it.

_ONE = {"frames": ["f"], "types": ["t"], "attributes": [()]}
_SHAPES: Sequence[Mapping[str, Any]] = [
    {"slots": 0, "policy": "lru"},
    {"slots": 1, "policy": "fifo", "frames": ["f"]},
    {"slots": 2, "policy": "lru", **_ONE},
    {"slots": 2, "policy": "first", **_ONE, "types": ["t", "uu"], "reads_frame": False},
    {"slots": 3, "policy": "fifo", **_ONE, "pins": False},
    {"slots": 4, "policy": "lru", **_ONE, "frames": [], "pins": False},
    {"slots": 1, "policy": "scoped", **_ONE, "types": ["t", "uu"]},
    {"slots": 2, "policy": "scoped", **_ONE, "reads_frame": False},
]


def _digest(numbers: Iterable[int]) -> int:
    return reduce(lambda digest, number: (digest * 31 + number + 1) % 10007, numbers, 0)


def _state_numbers(state: Any) -> list[int]:
    """What a view and a caller both have."""
    top = [len(state.frame.label), *sorted(state.frame.pointers)] if state.frame else [0]
    return [state.control, state.coordinate, *top]


def _view_numbers(view: View) -> list[int]:
    numbers = _state_numbers(view)
    for number, slot in view.slots.items():
        numbers += [number, len(slot.type), len(slot.attributes), slot.pinned]
    return numbers


def _caller_numbers(caller: Caller) -> list[int]:
    if caller.registers is None:
        return [*_state_numbers(caller), *caller.pins]
    return _view_numbers(View(caller.control, caller.coordinate, caller.registers, caller.frame))


def _rule(view: View, read: CanonicalSymbol) -> Step:
    caller = _caller_numbers(view.caller) if view.caller else []
    own = len(read.code), len(read.label), read.slot + 1, len(read.type), len(read.attributes)
    digest = _digest([*_view_numbers(view), *caller, *own, read.pin])
    return Step(digest % 61, digest // 61 % 2, digest // 122 % 2)


def _models(draw: random.Random) -> Iterator[Case]:
    for shape in _SHAPES:
        parts = {**_PARTS, "reads_frame": True, **shape}
        slots, policy = parts["slots"], parts["policy"]
        model = ONPS(
            controls=[0, 1],
            coordinates=[0, 1],
            rule=_rule,
            final=lambda view: _digest(_view_numbers(view)) + 1,
            **parts,
        )
        compilation = model.compile()
        histories = [_history(draw, parts, slots + 2, draw.randrange(20)) for _ in range(30)]
        histories += [history[:-1] for history in histories[:5]]
        words = [list(canonicalize(history, slots, policy)) for history in histories]
        words += [word[1:] for word in words]  # most of these are the trace of no history
        question = {"subject": "onps", **parts}
        question |= {"histories": [*map(_records, histories)], "words": [*map(_records, words)]}
        answer = {
            "raw": [str(model.weight(history)) for history in histories],
            "compiled": [str(compilation.machine.weight([*map(str, word)])) for word in words],
            "bound": compilation.bounds.corrected,
        }
        yield Case(f"an ONPS under {policy} at B = {slots}", question, answer)


# Two ONPSs. A rule is a table, with a row for each control and a column for each kind of event.

_Table = list[list[tuple[Fraction, int]]]
_CALL, _RETURN, _NOT_HELD, _HELD, _ECHO = range(5)

_PAIRS: Sequence[tuple[Reader, Reader, list[str], int]] = [
    ((0, "lru"), (1, "scoped"), ["f"], 4),
    ((1, "lru"), (1, "fifo"), [], 7),
    ((1, "scoped"), (1, "lru"), ["f"], 2),
    ((2, "lru"), (2, "fifo"), [], 3),
    ((1, "first"), (2, "lru"), [], 3),
]
"""Two readers, their frames, and how many spellings Lean gets. Its interpreter is too slow to give
the last three as many as claim 6.5a asks for, and these are enough to tell them apart."""


def _tabled(parts: Mapping[str, Any], table: _Table, final: Sequence[int]) -> tuple[ONPS, Any]:
    """The declaration, and its JSON. Its coordinate is 1 + the slot that was just used."""

    def rule(view: Any, read: CanonicalSymbol) -> Step:
        held = _ECHO if read.slot + 1 == view.coordinate else _HELD
        column = {Code.CALL: _CALL, Code.RETURN: _RETURN, Code.EQ: held}.get(read.code, _NOT_HELD)
        weight, control = table[view.control][column]
        return Step(weight, control, read.slot + 1)

    def ending(view: Any) -> int:
        return int(final[view.control])

    model = ONPS(
        controls=range(len(table)),
        coordinates=range(parts["slots"] + 1),
        rule=rule,
        final=ending,
        **parts,
    )
    cells = [[(x.numerator, (x.denominator, to)) for x, to in row] for row in table]
    return model, {**parts, "table": cells, "final": final}


def _disguised(table: _Table, scales: Sequence[int]) -> _Table:
    """Other steps with the same products, once each final weight is multiplied by its scale.
    A factor moves along each step between controls, and another from each return to its call."""
    moved = {_CALL: Fraction(2), _RETURN: Fraction(1, 2)}
    return [
        [(x * moved.get(kind, 1) * scale / scales[to], to) for kind, (x, to) in enumerate(row)]
        for row, scale in zip(table, scales, strict=True)
    ]


def _table(draw: random.Random, *, sees: bool, echoes: bool) -> _Table:
    """Unless it `sees` which names are held, every policy runs it alike. One that does keeps to one
    control, since it has many more summaries."""
    table = [
        [(Fraction(draw.choice((-1, 2, 3))), 0 if sees else draw.randrange(2)) for _ in range(5)]
        for _ in range(2)
    ]
    table[0][_NOT_HELD] = table[0][_NOT_HELD][0], 0 if sees else 1
    for row in table:
        row[_HELD] = (Fraction(5), 0) if sees else row[_NOT_HELD]
        row[_ECHO] = row[_ECHO] if echoes else row[_HELD]
    return table


def _comparisons(draw: random.Random) -> Iterator[Case]:
    """Rules against their disguises: a blind one, one with a changed weight, one that sees."""
    for (*readers, frames, spellings), variant in product(_PAIRS, ("blind", "changed", "seeing")):
        table = _table(draw, sees=variant == "seeing", echoes=all(slots for slots, _ in readers))
        disguise = _disguised(table, (1, 3))
        if variant == "changed":
            kind = _RETURN if frames else _ECHO
            disguise[1][kind] = 7 * disguise[1][kind][0], disguise[1][kind][1]
        shared = {**_ONE, "frames": frames, "symbols": [], "pins": False, "reads_frame": False}
        parts = [{**shared, "slots": slots, "policy": policy} for slots, policy in readers]
        models, written = zip(
            *map(_tabled, parts, (table, disguise), ((1, 2), (1, 6))), strict=True
        )
        question = {"subject": "comparison", "models": written}
        question |= {"spellings": _LOOKALIKES[:spellings]}
        title = f"the equivalence of {readers[0]} and {readers[1]} by a {variant} rule"
        yield Case(title, question, bool(equivalent(*models)))
