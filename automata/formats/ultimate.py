"""The automaton definitions of Ultimate's `.ats` scripts. The rest of a script is passed over.

Two things differ from our machines, and both are mended in the alphabet. A letter may be a call,
a return and an internal at once, so it is tagged: `<a`, `>a`, `.a`. A word may end with pending
calls, so each is closed by the extra return `close`. Ultimate accepts a word with k pending calls
exactly when the machine accepts it followed by k times `close`. That map is one to one, so
emptiness, intersection, difference and inclusion keep their verdicts.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError, errors_in
from onps.automata.files import NOT_UTF8
from onps.automata.weights import BOOLEAN
from onps.automata.words import Alphabet, Kind, spell

CLOSE = "close"
"""The return that closes a pending call. Every other symbol starts with `<`, `>` or `.`."""

_TOKEN = re.compile(
    r"""\s+ | //[^\r\n]* | /\*.*?\*/
    | (?P<name>\w+) | "(?P<quoted>(?:[^"\\\r\n]|\\[^\r\n])*+)" | (?P<open>"|/\*) | (?P<mark>.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", '"': '"', "'": "'", "\\": "\\"}

_STATES = {"states": "", "initialStates": "", "finalStates": ""}
_NESTED = {
    "callAlphabet": "",
    "internalAlphabet": "",
    "returnAlphabet": "",
    **_STATES,
    "callTransitions": "state letter state",
    "internalTransitions": "state letter state",
    "returnTransitions": "state caller letter state",
}
_FINITE = {"alphabet": "", **_STATES, "transitions": "state letter state"}
_SECTIONS = {"NestedWordAutomaton": _NESTED, "FiniteAutomaton": _FINITE}
"""For each type of automaton, its sections, and what a row of each holds if it has rows."""

_AS_NESTED = {"alphabet": "internalAlphabet", "transitions": "internalTransitions"}


class Token(NamedTuple):
    text: str
    is_name: bool
    line: int


def tokens(text: str) -> Iterator[Token]:
    """The names, quoted or not, and the marks of a script, without its comments."""
    line = 1
    for match in _TOKEN.finditer(text):
        if match["open"]:
            raise InputError(f"line {line}: this {match['open']} is never closed")
        if match.lastgroup and "\N{REPLACEMENT CHARACTER}" in match[0]:
            raise InputError(f"line {line}: {NOT_UTF8}")
        if match.lastgroup == "quoted":
            name = re.sub(r"\\(.)", lambda pair: _ESCAPES.get(pair[1], pair[0]), match["quoted"])
            yield Token(name, True, line)
        elif match.lastgroup:
            yield Token(match[0], match.lastgroup == "name", line)
        line += match[0].count("\n")


def read_ats(text: str, name: str | None = None) -> Machine:
    """The Boolean machine of the automaton with this name, which a lone one does not need."""
    found = definitions(text)
    listed = ", ".join(found)
    if not found:
        raise InputError("the file defines no NestedWordAutomaton or FiniteAutomaton")
    if name is None and len(found) > 1:
        raise InputError(f"the file defines several automata; add #NAME, one of: {listed}")
    if name is not None and name not in found:
        raise InputError(f"no nested-word or finite automaton is named {name!r}; it has: {listed}")
    name = next(iter(found)) if name is None else name
    with errors_in(name):
        return nested_word_automaton(found[name])


def definitions(text: str) -> dict[str, dict[str, list[Any]]]:
    """The sections of each automaton that is written out, by name."""
    reader = _ScriptReader(list(tokens(text)))
    found: dict[str, dict[str, list[Any]]] = {}
    while not reader.done():
        kind = reader.take()
        if kind.text in _SECTIONS and reader.sees("=", 1) and reader.sees("(", 2):
            if (name := reader.name()) in found:
                raise InputError(f"line {kind.line}: {name!r} is defined twice")
            found[name] = _sections(reader, _SECTIONS[kind.text])
    return found


class _ScriptReader:
    def __init__(self, items: Sequence[Token]) -> None:
        self._items = items
        self._at = 0

    def done(self) -> bool:
        return self._at >= len(self._items)

    def sees(self, mark: str, ahead: int = 0) -> bool:
        at = self._at + ahead
        return at < len(self._items) and self._items[at][:2] == (mark, False)

    def take(self) -> Token:
        if self.done():
            raise InputError(f"line {self._items[-1].line}: the file ends inside a definition")
        self._at += 1
        return self._items[self._at - 1]

    def skip(self, mark: str) -> bool:
        self._at += (seen := self.sees(mark))
        return seen

    def expect(self, marks: str) -> None:
        for mark in marks:
            if (token := self.take())[:2] != (mark, False):
                raise self.error(f"expected {mark!r}, not {token.text!r}")

    def name(self) -> str:
        if not (token := self.take()).is_name:
            raise self.error(f"expected a name, not {token.text!r}")
        return token.text

    def error(self, message: str) -> InputError:
        return InputError(f"line {self._items[self._at - 1].line}: {message}")


def _sections(reader: _ScriptReader, shapes: Mapping[str, str]) -> dict[str, list[Any]]:
    sections: dict[str, list[Any]] = {}
    reader.expect("=(")
    while not reader.skip(")"):
        if (key := reader.name()) not in shapes or key in sections:
            raise reader.error(
                f"unexpected {key!r}; a definition has, once each: {', '.join(shapes)}"
            )
        reader.expect("={")
        entries = sections[key] = []
        while not reader.skip("}"):
            entries.append(_row(reader, shapes[key]) if shapes[key] else reader.name())
        reader.skip(",")
    if missing := [key for key in shapes if key not in sections]:
        raise reader.error(f"the definition has no {missing[0]}")
    return {_AS_NESTED.get(key, key): entries for key, entries in sections.items()}


def _row(reader: _ScriptReader, shape: str) -> tuple[str, ...]:
    reader.expect("(")
    names = []
    while not reader.skip(")"):
        names.append(reader.name())
    if len(names) != len(shape.split()):
        raise reader.error(f"a transition here is ({shape})")
    return tuple(names)


def nested_word_automaton(sections: Mapping[str, Sequence[Any]]) -> Machine:
    """The machine for the sections of a definition. A call pushes the state that it leaves."""
    states = dict.fromkeys(sections["states"])
    initial, final = sections["initialStates"], sections["finalStates"]
    _require("initialStates or finalStates", [*initial, *final], states, "states")
    letters: list[list[str]] = []
    moves: list[tuple[Any, ...]] = []
    for kind in Kind:
        part = kind.name.lower()
        symbols = {x: spell(kind, x) for x in sections.get(f"{part}Alphabet", ())}
        letters.append(list(symbols.values()))
        for *sources, letter, target in sections.get(f"{part}Transitions", ()):
            _require(f"{part}Transitions", [*sources, target], states, "states")
            _require(f"{part}Transitions", [letter], symbols, f"{part}Alphabet")
            top = None if kind is Kind.INTERNAL else sources[-1]
            moves.append((sources[0], symbols[letter], target, True, top))
    calls, returns, internals = letters
    ends = list(final)
    if callers := dict.fromkeys(row[0] for row in sections.get("callTransitions", ())):
        closing = "closing"
        while closing in states:
            closing += "'"
        ends.append(closing)
        states[closing] = None
        Budget(DEFAULT_BUDGET, "closing the pending calls").spend(len(ends) * len(callers))
        moves += [(state, CLOSE, closing, True, top) for state in ends for top in callers]
    return Machine(
        Alphabet(calls, returns + [CLOSE] * bool(calls), internals),
        dict.fromkeys(initial, True),
        dict.fromkeys(ends, True),
        moves,
        weights=BOOLEAN,
        states=states,
    )


def _require(place: str, names: Iterable[str], known: Mapping[Any, object], section: str) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{place}: {name!r} is not in {section}")
