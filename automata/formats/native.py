"""The machine file, `onps-machine`.

Version 2 adds the reading and three semirings, and version 3 the reading's layout.
"""

from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from onps.automata.core.machine import Machine
from onps.automata.errors import InputError
from onps.automata.formats.documents import StoredReading, validate
from onps.automata.weights import Weight, semiring
from onps.automata.weights.expression import MAX_DIGITS
from onps.automata.words import Alphabet

FORMAT = "onps-machine"
VERSION = 3
_ADDED_WEIGHTS = ("log", "viterbi", "expectation")

_Weight = bool | int | str


class _Transition(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    source: str = msgspec.field(name="from")
    on: str
    to: str
    push: str | None = None
    pop: str | None = None
    weight: _Weight | msgspec.UnsetType = msgspec.UNSET


class _MachineFile(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal["onps-machine"]
    version: int
    states: list[str]
    initial: dict[str, _Weight]
    final: dict[str, _Weight]
    transitions: list[_Transition]
    weights: str = "rational"
    modulus: str | None = None
    parameters: list[str] | None = None
    calls: list[str] = []
    returns: list[str] = []
    internals: list[str] = []
    reading: StoredReading = StoredReading()


def from_document(document: dict[str, Any]) -> Machine:
    """The machine that a parsed machine file describes."""
    file = validate(document, _MachineFile, VERSION)
    ring = semiring(file.weights, file.modulus, file.parameters)
    if "modulus" in ring.header and file.modulus is None:
        raise InputError(f"{ring.name} weights need a modulus, such as {ring.header['modulus']!r}")
    alphabet = Alphabet(file.calls, file.returns, file.internals, reading=file.reading.restore())
    moves = _moves(file.transitions, alphabet)
    return Machine(alphabet, file.initial, file.final, moves, weights=ring, states=file.states)


def _moves(transitions: list[_Transition], alphabet: Alphabet) -> Iterator[tuple[Any, ...]]:
    calls, returns = set(alphabet.calls), set(alphabet.returns)
    for position, move in enumerate(transitions):
        if move.pop is not None and move.on in calls:
            raise InputError(f"transitions[{position}]: the call {move.on!r} cannot pop")
        if move.push is not None and move.on in returns:
            raise InputError(f"transitions[{position}]: the return {move.on!r} cannot push")
        weight = None if move.weight is msgspec.UNSET else move.weight
        yield move.source, move.on, move.to, weight, move.pop if move.push is None else move.push


def to_document(machine: Machine) -> dict[str, Any]:
    """The machine file as plain data, with every weight as text."""
    ring, alphabet, reading = machine.semiring, machine.alphabet, machine.reading.to_json()
    if not type(ring).__module__.startswith("onps.automata.weights."):
        raise InputError(
            f"a file cannot declare {ring.name} weights, which are not built in; "
            "use `map_weights` to write them in a semiring that is, or pickle the machine"
        )

    def text(weight: Weight) -> str:
        written = ring.format(weight)
        if len(written) > MAX_DIGITS or "^" in written:
            ring(written)  # raises for a weight that a file may not hold, so it is never stored
        return written

    table, transitions = machine.transitions, []
    states, symbols, _, weights, tops = table.names
    texts, one = [*map(text, weights)], ring.format(ring.one)
    for source, symbol, target, weight, top in zip(*table.columns, strict=True):
        entry: dict[str, Any] = {"from": states[source], "on": symbols[symbol]}
        if top:
            entry["push" if symbol < len(alphabet.calls) else "pop"] = tops[top]
        entry["to"] = states[target]
        if texts[weight] != one:
            entry["weight"] = texts[weight]
        transitions.append(entry)
    # The version is the least that can hold the machine, for earlier releases to read.
    version = 3 if "layout" in reading else 2 if reading or ring.name in _ADDED_WEIGHTS else 1
    return {
        "format": FORMAT,
        "version": version,
        **ring.header,
        **({"reading": reading} if reading else {}),
        "calls": list(alphabet.calls),
        "returns": list(alphabet.returns),
        "internals": list(alphabet.internals),
        "states": list(machine.states),
        "initial": {state: text(weight) for state, weight in machine.initial.items()},
        "final": {state: text(weight) for state, weight in machine.final.items()},
        "transitions": transitions,
    }
