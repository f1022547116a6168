"""Mata's NFA files: `@NFA-explicit`, and `@NFA-bits` whose labels are full conjunctions.

A label of bits becomes one symbol, with its variables in order and no spaces: `a1&!a2`.
"""

import re
from collections.abc import Collection, Iterator

from onps.automata.core.machine import Machine
from onps.automata.errors import InputError, LimitError, at
from onps.automata.files import with_line_feeds
from onps.automata.formats.foreign import as_symbols
from onps.automata.words import Alphabet

MAX_MATA_LINES = 10_000_000

_SECTIONS = ("@NFA-explicit", "@NFA-bits")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\S+')
_FORMULA_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[!&|()]|[^\s!&|()]+')
_LITERAL = re.compile(r"(!?)\s*(\w+)")
_TRUTH = {"\\true": True, "\\false": False}
_HINTS = ("%Alphabet-", "%States-")  # they say how tokens are told apart, which position does here


def read_mata(text: str) -> Machine:
    """The Boolean machine of a file's one automaton.

    >>> read_mata("@NFA-bits\\n%Initial p\\n%Final q\\np (!a2 & a1) q").alphabet.symbols
    ('a1&!a2',)
    """
    text = with_line_feeds(text)
    if text.count("\n") > MAX_MATA_LINES:
        raise LimitError(f"the file has more than the limit of {MAX_MATA_LINES:,} lines")
    lines = _lines(text)
    number, section = next(lines, (1, ""))
    if section.split("#")[0].strip() not in _SECTIONS:
        raise at(number, 1, f"expected {' or '.join(_SECTIONS)}, not {section[:40]!r}")
    has_bits = "bits" in section.split("#")[0]
    keys: dict[str, list[tuple[int, str]]] = {"%Initial": [], "%Final": []}
    listed: dict[str, list[str]] = {"%Alphabet-enum": [], "%States-enum": []}
    places: dict[str, tuple[int, int]] = {}  # where each label first stands
    moves = []
    for number, line in lines:
        parts = _TOKEN.findall(line) if '"' in line else line.split()
        if "#" in line:
            parts = _before_comment(parts)
        if parts[0][0] not in "%@":
            if len(parts) < 3 or (len(parts) > 3 and not has_bits):
                raise at(number, 1, "a transition is a state, a symbol and a state")
            source, label, target = parts[0], " ".join(parts[1:-1]), parts[-1]
            if '"' in line:
                source, label, target = map(_unquote, (source, label, target))
            if label not in places:
                places[label] = number, len(line) - len(line.lstrip()[len(parts[0]) :].lstrip()) + 1
            moves.append((source, label, target))
        elif parts[0] in keys:
            keys[parts[0]].append((number, " ".join(parts[1:])))
        elif parts[0] in listed:
            listed[parts[0]] += map(_unquote, parts[1:])
        elif parts[0][0] == "@":
            raise at(number, 1, "a second automaton starts here; keep one in each file")
        elif not parts[0].startswith(_HINTS):
            raise at(number, 1, f"the key {parts[0][:40]} is not supported")
    if has_bits:
        symbols = _conjunctions(places)
    else:
        symbols = as_symbols([*listed["%Alphabet-enum"], *places])
    marked = {key: [_states(*line) for line in found] for key, found in keys.items()}
    states = dict.fromkeys(listed["%States-enum"])
    states |= dict.fromkeys(q for sets in marked.values() for _, names in sets for q in names)
    states |= dict.fromkeys(q for source, _, target in moves for q in (source, target))
    initial, final = (_union(sets, states) for sets in marked.values())
    return Machine(
        Alphabet(internals=sorted(set(symbols.values()))),
        initial,
        final,
        [(source, symbols[label], target) for source, label, target in moves],
        weights="boolean",
        states=states,
    )


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that say something, with their numbers. A backslash joins a line to the next."""
    held: list[str] = []
    for number, line in enumerate([*map(str.rstrip, text.split("\n")), ""], 1):
        if line.endswith("\\"):
            held.append(line[:-1])
            continue
        whole = " ".join([*held, line]) if held else line
        if whole.lstrip()[:1] not in ("", "#"):
            yield number - len(held), whole
        held.clear()


def _before_comment(parts: list[str]) -> list[str]:
    """A token that starts with `#` starts a comment, unless it is a transition's symbol."""
    first = 1 if parts[0][0] in "%@" else 2
    return parts[: next((i for i in range(first, len(parts)) if parts[i][0] == "#"), None)]


def _unquote(token: str) -> str:
    is_quoted = len(token) > 1 and token[0] == token[-1] == '"'
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if is_quoted else token


def _states(number: int, formula: str) -> tuple[bool, list[str]]:
    """Whether a line means all states but its names, as `!p & !q` does, and those names."""
    tokens = [token for token in _FORMULA_TOKEN.findall(formula) if token not in "()"]
    if len(tokens) == 1 and tokens[0] in _TRUTH:
        return _TRUTH[tokens[0]], []
    names = [token for token in tokens if token not in "!&|"]
    is_negated = "!" in tokens or "&" in tokens
    all_but = [part for name in names for part in ("&", "!", name)][1:]
    if (is_negated and tokens != all_but) or _TRUTH.keys() & names:
        raise at(number, 1, "states are given as `p q`, `p | q` or `!p & !q`")
    return is_negated, [*map(_unquote, names)]


def _union(sets: list[tuple[bool, list[str]]], states: Collection[str]) -> set[str]:
    """The states that any of these lines means."""
    named = {q for is_negated, names in sets if not is_negated for q in names}
    left_out = [set(names) for is_negated, names in sets if is_negated]
    return named | (set(states) - set.intersection(*left_out)) if left_out else named


def _conjunctions(places: dict[str, tuple[int, int]]) -> dict[str, str]:
    """The symbol of each label. Every label must give every variable one value."""
    values: dict[str, dict[str, str]] = {}
    for label, place in places.items():
        try:
            values[label] = _literals(label)
        except InputError as error:
            raise at(*place, str(error)) from None
    variables = sorted({name for signs in values.values() for name in signs}, key=_numerically)
    for label, signs in values.items():
        if missing := [name for name in variables if name not in signs]:
            raise at(*places[label], f"the label leaves out {missing[0]}; it must give every bit")
    return {label: "&".join(v[name] + name for name in variables) for label, v in values.items()}


def _literals(label: str) -> dict[str, str]:
    signs: dict[str, str] = {}
    is_plain = label.count("(") == label.count(")")
    for part in label.split("&"):
        literal = _LITERAL.fullmatch(part.lstrip("( ").rstrip(") "))
        if not (literal and is_plain) or signs.setdefault(literal[2], literal[1]) != literal[1]:
            raise InputError("a label must be a conjunction of distinct bits, such as a1 & !a2")
    return signs


def _numerically(name: str) -> tuple[int, str]:
    return len(name), name
