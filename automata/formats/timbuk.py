"""Timbuk's tree automata, as VPAs over which the tree f(a, b) is `<f <a >a <b >b >f`.

The VPA reads top-down. A state is what the open node's children may still be, and a call pushes
what must follow the child that it opens. A node's rule is chosen only at its first child, and no
state knows its parent, so a rule costs one call for each label that its first child can have.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.core.automaton import Move
from onps.automata.core.machine import Machine
from onps.automata.core.naming import Numbering
from onps.automata.errors import LimitError, at_offset
from onps.automata.files import with_line_feeds
from onps.automata.words import Alphabet, Kind, spell

MAX_TIMBUK_RULES = 1_000_000

_NAME = r"(?:[^\s(),:-]|-(?!>))+"
_DECLARED = re.compile(rf"({_NAME})(?:\s*:\s*(\d{{1,9}}))?\s*")
_RULE = re.compile(rf"({_NAME})\s*(?:\(([^()]*)\)\s*)?->\s*({_NAME})\s*")
_SECTION = re.compile(r"(Ops|Automaton|States|Final\s+States|Transitions)(?:\s+|\Z)")
_COMMENT = re.compile(r"^[ \t]*#.*", re.M)
_ORDER = ("Ops", "Automaton", "States", "Final States")

_Rule = tuple[str, list[str], str]
"""A label, the states of the children, and the state of the node."""

_END = 0  # the number of the empty row of children


def read_timbuk(text: str) -> Machine:
    """The Boolean machine of the trees that the file's automaton accepts.

    >>> trees = read_timbuk('''Ops f:2 a:0 Automaton A States p q Final States q
    ...     Transitions a -> p f(p, p) -> q''')
    >>> trees.weight("<f <a >a <a >a >f"), trees.weight("<a >a")
    (True, False)
    """
    if text.count("->") > MAX_TIMBUK_RULES:
        raise LimitError(f"the file has more than the limit of {MAX_TIMBUK_RULES:,} rules")
    text = _COMMENT.sub(lambda comment: " " * len(comment[0]), with_line_feeds(text))
    sections, position = _declarations(text)
    arities = sections["Ops"]
    rules = list(_rules(text, position, arities, sections["States"]))
    labels = [*dict.fromkeys([*arities, *(rule[0] for rule in rules)])]
    return _encode(labels, rules, [*sections["Final States"]])


def _declarations(text: str) -> tuple[dict[str, dict[str, str | None]], int]:
    """The names in each section with the numbers after them, and where the rules start."""
    sections: dict[str, dict[str, str | None]] = {}
    position = len(text) - len(text.lstrip())
    current = None
    while True:
        if heading := _SECTION.match(text, position):
            position, name = heading.end(), " ".join(heading[1].split())
            if name == "Transitions":
                break
            if name in sections:
                raise at_offset(text, heading.start(), f"a second section {name}")
            current = sections[name] = {}
        elif current is not None and (declared := _DECLARED.match(text, position)):
            if "Final States" in sections and current is sections["Final States"]:
                _check_state(declared[1], sections.get("States", {}), text, position)
            current[declared[1]], position = declared[2], declared.end()
        else:
            expected = "Ops" if current is None else "a name or the section Transitions"
            raise at_offset(text, position, f"expected {expected}")
    if "Final States" not in sections:
        raise at_offset(text, heading.start(), "expected Final States before Transitions")
    return {name: sections.get(name, {}) for name in _ORDER}, position


def _check_state(state: str, states: dict[str, str | None], text: str, position: int) -> None:
    """Some tools leave the list of states empty. Otherwise it must be complete."""
    if not state or len(state.split()) > 1 or (states and state not in states):
        raise at_offset(text, position, f"{state[:40]!r} is not among the States")


def _rules(
    text: str, position: int, arities: dict[str, str | None], states: dict[str, str | None]
) -> Iterator[_Rule]:
    while position < len(text):
        if not (rule := _RULE.match(text, position)):
            raise at_offset(text, position, "expected a rule such as f(p, q) -> r")
        label, inside, state = rule.groups("")
        children = [child.strip() for child in inside.split(",")] if inside.strip() else []
        if arities and label not in arities:
            raise at_offset(text, position, f"{label[:40]!r} is not among the Ops")
        if (arity := arities.get(label)) and int(arity) != len(children):
            raise at_offset(text, position, f"{label} has arity {arity}, not {len(children)}")
        for name in (*children, state):
            _check_state(name, states, text, position)
        yield label, children, state
        position = rule.end()


def _encode(labels: list[str], rules: list[_Rule], roots: list[str]) -> Machine:
    # A row of children is numbered by its first state and the number of the rest.
    rows: Numbering[tuple[str, int]] = Numbering([("", _END)])
    choices: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for label, children, state in rules:
        row = _END
        for child in reversed(children):
            row = rows[child, row]
        choices[state][label].add(row)
    # A state of the VPA is a set of rows, of which the children that remain must fit one.
    states: Numbering[frozenset[int]] = Numbering([frozenset([_END])])
    inside = {q: {f: frozenset(found) for f, found in by.items()} for q, by in choices.items()}
    initial = states[frozenset(rows[root, _END] for root in roots)]
    calls, returns = ({f: spell(kind, f) for f in labels} for kind in (Kind.CALL, Kind.RETURN))
    budget = Budget(max(DEFAULT_BUDGET, 16 * len(rules)), "the tree automaton", "transitions")
    moves: list[Move] = []
    pushed: dict[tuple[str, int], None] = {}
    for source, options in enumerate(states.things):  # the list grows as states are met
        for child, rest in (rows.things[row] for row in sorted(options - {_END})):
            after = states[frozenset([rest])]
            budget.spend(len(inside.get(child, ())))
            for label, entry in inside.get(child, {}).items():
                pushed[label, after] = None
                moves.append((source, calls[label], states[entry], None, (label, after)))
    for source, options in enumerate(states.things):
        if _END in options:
            budget.spend(len(pushed))
            moves += [(source, returns[top[0]], top[1], None, top) for top in pushed]
    alphabet = Alphabet(calls.values(), returns.values())
    return Machine(alphabet, {initial}, {0}, moves, weights="boolean")
