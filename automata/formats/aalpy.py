"""AALpy's DFAs, VPAs and single-entry VPAs, as objects and as its dot files."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError
from onps.automata.extras import import_extra
from onps.automata.formats.foreign import as_symbols
from onps.automata.weights import BOOLEAN
from onps.automata.words import Alphabet, Kind

_Arc = tuple[Any, Any, Any, str | None, Any]
"""Source, letter, target, the action (`push`, `pop` or None), and the stack symbol."""

_KINDS = {"push": Kind.CALL, "pop": Kind.RETURN, None: Kind.INTERNAL}
_START = "__start0"

# AALpy writes a label between quotes as it is, so its files are not always valid dot.
_NAME = r'(?:"[^"]*+"|[\w.]++)'
_STATEMENT = re.compile(rf"({_NAME})(?:\s*+->\s*+({_NAME}))?\s*+(?:\[(.*)\])?\s*+;?")
_SECOND_STATEMENT = re.compile(rf"\][\s;]++{_NAME}\s*+(?:->|\[)")
_OTHER_ATTRIBUTE = re.compile(r'"[ ,;]++\w++\s*+=')
_LABEL = re.compile(r"(?:^|[\s,;])label\s*+=\s*+")
_FRAME = re.compile(r"(?:strict\s+)?digraph\b[^{]*\{?|[{}]|(?://|#).*|\w+\s*=[^\[]*|")
_ACCEPTS = re.compile(r'double(?:circle|octagon)|peripheries\s*=\s*"?2')
_STATE_OUTPUT = re.compile(r"[/|]")
_STACK_MOVE = re.compile(r"(.+?) ?/ ?(push|pop)\((.*)\)")
_SINGLE_ENTRY_RETURN = re.compile(r"(.+?) / \('([^']*)', (?:'([^']*)'|([0-9]+))\)")


def from_aalpy(automaton: Any) -> Machine:
    """The Boolean machine of a `Dfa`, a `Vpa` or a `Sevpa`. Letters become their `str`."""
    library = import_extra("aalpy.automata", "aalpy")
    if not isinstance(automaton, library.Dfa | library.Vpa | library.Sevpa):
        raise InputError(f"expected AALpy's Dfa, Vpa or Sevpa, not {type(automaton).__name__}")
    states = {s.state_id: s for s in automaton.states if s is not library.Vpa.error_state}
    if len(states) < sum(s is not library.Vpa.error_state for s in automaton.states):
        raise InputError("two states have the same state_id")
    start = automaton.initial_state.state_id
    letters: dict[Any, str | None] = {}
    if isinstance(automaton, library.Dfa):
        arcs: list[_Arc] = [
            (name, letter, target.state_id, None, None)
            for name, state in states.items()
            for letter, target in state.transitions.items()
        ]
    else:
        alphabet = automaton.input_alphabet
        parts = alphabet.call_alphabet, alphabet.return_alphabet, alphabet.internal_alphabet
        letters = {x: action for action, part in zip(_KINDS, parts, strict=True) for x in part}
        arcs = [arc for arc in _taken(states) if arc[2] in states]
    if isinstance(automaton, library.Sevpa):
        arcs += _single_entry_calls(states, automaton.input_alphabet.call_alphabet, start)
    return _machine({name: s.is_accepting for name, s in states.items()}, start, arcs, letters)


def _taken(states: Mapping[Any, Any]) -> Iterator[_Arc]:
    """AALpy takes the first transition that applies, and never the others."""
    for name, state in states.items():
        for letter, moves in state.transitions.items():
            first: dict[Any, Any] = {}
            for move in moves:
                first.setdefault(move.stack_guard if move.action == "pop" else None, move)
            for move in first.values():
                yield name, letter, move.target_state.state_id, move.action, move.stack_guard


def _single_entry_calls(states: Iterable[Any], calls: Iterable[Any], start: Any) -> list[_Arc]:
    """Their calls are implied: each pushes its state and itself, and goes to the start."""
    return [(state, call, start, "push", (state, call)) for call in calls for state in states]


def _machine(
    accepting: Mapping[Any, bool], start: Any, arcs: list[_Arc], letters: dict[Any, str | None]
) -> Machine:
    for _, letter, _, action, _ in arcs:
        if letters.setdefault(letter, action) != action:
            raise InputError(f"the letter {letter!r} does not always move the stack in one way")
    symbols = as_symbols(map(str, letters))
    if len(symbols) < len(letters):
        raise InputError("two letters differ only in their type, such as 1 and '1'")
    parts = ([symbols[str(x)] for x in letters if letters[x] == action] for action in _KINDS)
    return Machine(
        Alphabet(*parts),
        {start: True},
        accepting,
        # AALpy may push None, which a machine reads as no stack symbol at all.
        [(p, symbols[str(x)], q, True, act and _pushed(top)) for p, x, q, act, top in arcs],
        weights=BOOLEAN,
        states=accepting,
    )


def _pushed(top: Any) -> Any:
    return () if top is None else top


def to_aalpy(machine: Machine) -> Any:
    """A `Dfa` or a `Vpa` for a deterministic Boolean machine. A `Dfa` is completed by a sink."""
    library = import_extra("aalpy.automata", "aalpy")
    if not (machine.semiring.is_boolean and machine.is_deterministic):
        raise InputError("AALpy needs a deterministic Boolean machine; see `determinise`")
    make = library.DfaState if machine.is_wfa else library.VpaState
    # AALpy's dot files take only plain words for the names of states.
    states = {name: make(f"q{i}", name in machine.final) for name, i in machine.index.items()}
    sink = make("sink", False)
    start = next((states[name] for name in machine.initial), sink)
    alphabet = machine.alphabet
    if machine.is_wfa:
        for name, state in [*states.items(), (None, sink)]:
            for symbol in alphabet.symbols:
                moves = machine.moves(name, symbol) if name is not None else ()
                state.transitions[symbol] = states[moves[0].target] if moves else sink
        complete = machine.initial and len(machine.transitions) == len(states) * len(
            alphabet.symbols
        )
        return library.Dfa(start, [*states.values(), *[sink] * (not complete)])
    actions = {kind: action for action, kind in _KINDS.items()}
    for source, symbol, target, _, top in machine.transitions:
        action = actions[alphabet.kind(symbol) or Kind.INTERNAL]
        move = library.VpaTransition(states[source], states[target], symbol, action, top)
        states[source].transitions[symbol].append(move)
    letters = library.VpaAlphabet(
        *map(list, (alphabet.internals, alphabet.calls, alphabet.returns))
    )
    return library.Vpa(start, [*states.values(), *[sink] * (start is sink)], letters)


def read_dot(text: str) -> Machine:
    """The Boolean machine in a dot file of AALpy's or LearnLib's, with one statement a line."""
    # In dot only a quote is escaped. LearnLib, whose graphs are named g, escapes backslashes too.
    escape = re.compile(r'\\(["\\])' if re.match(r"\s*digraph g \{", text) else r'\\(")')
    accepting: dict[str, bool] = {}
    starts, edges, outputs = [], [], []
    for line, source, target, label, style in _statements(text):
        if target is None and "record" in style:
            raise InputError(f"line {line}: a Moore machine; only DFAs and VPAs are read")
        if label.startswith("<") and f"label={label}" in text and target is not None:
            raise InputError(f"line {line}: an HTML label; give each edge one quoted letter")
        if source == _START:
            starts += [] if target is None else [target]
        elif target is None:
            accepting[source] = accepting.get(source, False) or bool(_ACCEPTS.search(style))
            outputs += [line] * bool(_STATE_OUTPUT.search(label))
        elif label:
            edges.append((source, escape.sub(r"\1", label), target))
        else:
            raise InputError(f"line {line}: the edge has no label")
    if len(starts) != 1:
        raise InputError(f"expected one edge from {_START} to the start state, as AALpy writes")
    if outputs and not any(accepting.values()):
        raise InputError(f"line {outputs[0]}: a Moore machine; only DFAs and VPAs are read")
    if edges and not any(accepting.values()) and all(map(_has_output, edges)):
        raise InputError("a machine with outputs or probabilities; only DFAs and VPAs are read")
    named = [*starts, *(state for source, _, target in edges for state in (source, target))]
    accepting = accepting | dict.fromkeys((s for s in named if s not in accepting), False)
    arcs = [_arc(*edge) for edge in edges]
    calls = dict.fromkeys(arc[4][1] for arc in arcs if isinstance(arc[4], tuple))
    Budget(DEFAULT_BUDGET, "writing out the implied calls").spend(len(calls) * len(accepting))
    arcs += _single_entry_calls(accepting, calls, starts[0])
    return _machine(accepting, starts[0], arcs, {})


def _statements(text: str) -> Iterator[tuple[int, str, str | None, str, str]]:
    """The line, the one or two states, the label and the other attributes of each node and edge."""
    for line, written in enumerate(map(str.strip, io.StringIO(text, newline=None)), 1):
        if _FRAME.fullmatch(written):
            continue
        if not (match := _STATEMENT.fullmatch(written)) or _SECOND_STATEMENT.search(written):
            raise InputError(f"line {line}: expected one node or edge, as in AALpy's dot files")
        if match[1] not in ("node", "edge", "graph"):
            target = match[2] and match[2].strip('"')
            yield line, match[1].strip('"'), target, *_label(match[3] or "")
        elif _ACCEPTS.search(written):
            raise InputError(f"line {line}: give each accepting state its own shape")


def _label(attributes: str) -> tuple[str, str]:
    if not (start := _LABEL.search(attributes)):
        return "", attributes
    before, rest = attributes[: start.start()], attributes[start.end() :]
    if not rest.startswith('"'):
        label = re.split(r"[\s,;]", rest, maxsplit=1)[0]
        return label, before + rest[len(label) :]
    end = following.start() if (following := _OTHER_ATTRIBUTE.search(rest, 1)) else rest.rfind('"')
    return rest[1:end], before + rest[end:]


def _has_output(edge: tuple[str, str, str]) -> bool:
    return _arc(*edge)[3] is None and bool(re.search(r".[/:].|^[01]\.[0-9]+$", edge[1]))


def _arc(source: str, label: str, target: str) -> _Arc:
    if label.endswith(")") and (move := _STACK_MOVE.fullmatch(label)):
        return source, move[1], target, move[2], move[3]
    if move := _SINGLE_ENTRY_RETURN.fullmatch(label):
        return source, move[1], target, "pop", (move[2], move[3] or move[4])
    return source, label, target, None, None
