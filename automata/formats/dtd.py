"""A DTD as the Boolean machine of its documents, over the symbols of the XML reader.

A call pushes its element and the state that follows it. So no state knows which element it is in,
and elements share the states of equal content models and of equal ends of attribute lists.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.core.automaton import Move
from onps.automata.core.machine import Machine
from onps.automata.core.naming import Numbering
from onps.automata.errors import InputError, errors_in
from onps.automata.formats.declarations import Declarations, read_declarations
from onps.automata.grammars import grammar
from onps.automata.reading import DocumentReading
from onps.automata.words import Alphabet, Kind, spell

KNOWN_PREFIXES = {
    "xml": "http://www.w3.org/XML/1998/namespace",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xlink": "http://www.w3.org/1999/xlink",
}

_TEXT = "#PCDATA"
_MOST_COPIES = 200_000  # of transitions, that are made for the sake of a deterministic machine

Scope = frozenset[tuple[str, str]]
"""The namespaces of those prefixes that mean different things in different places."""


def bound_prefix(attribute: str) -> str | None:
    """The prefix that an attribute binds: "" for `xmlns`, and None for an ordinary attribute."""
    head, _, prefix = attribute.partition(":")
    return prefix if head == "xmlns" else None


class Schema:
    """A DTD, its root, and the labels that the XML reader gives to its names.

    `fragment` is what follows `#` in the path: the root, and then any `#xmlns:PREFIX=URI`.
    """

    def __init__(self, file: str, fragment: str = "") -> None:
        self.file = file
        self.declared: Declarations = read_declarations(file)
        root, *given = re.split(r"(?:^|#)(?=xmlns(?::[^=#]*)?=)", fragment)
        self.roots = [root] if root else [*self.declared.contents]
        if not self.roots or self.roots[0] not in self.declared.contents:
            raise InputError(f"{file}: the DTD declares no element {root}".rstrip())
        uris: dict[str, set[str]] = defaultdict(set)
        self._bindings: dict[str, dict[str, str]] = defaultdict(dict)
        for element, attributes in self.declared.attributes.items():
            for name, attribute in attributes.items():
                if (prefix := bound_prefix(name)) is not None and attribute.default is not None:
                    uris[prefix].add(attribute.default)
                    self._bindings[element][prefix] = attribute.default
        self._as_dict = cache(dict[str, str])
        self._scoped = {prefix for prefix in uris if not prefix or len(uris[prefix]) > 1}
        self._everywhere = KNOWN_PREFIXES | {p: min(uris[p]) for p in uris.keys() - self._scoped}
        for name, _, uri in (binding.partition("=") for binding in given):
            self._everywhere[prefix := bound_prefix(name) or ""] = uri
            self._scoped.discard(prefix)

    def scope(self, element: str, outer: Scope) -> Scope:
        """The scope inside an element."""
        own = {p: uri for p, uri in self._bindings.get(element, {}).items() if p in self._scoped}
        return frozenset((dict(outer) | own).items()) if own else outer

    def namespace(self, prefix: str, scope: Scope) -> str | None:
        return self._as_dict(scope).get(prefix, self._everywhere.get(prefix))

    def label(self, name: str, scope: Scope, *, is_attribute: bool = False) -> str:
        """`name`, or `{namespace}name`. An attribute without a prefix has no namespace."""
        prefix, _, local = name.rpartition(":")
        uri = self.namespace(prefix, scope) if prefix or not is_attribute else None
        if prefix and not uri:
            raise InputError(
                f"no default of xmlns:{prefix} tells the namespace of {name}; give it as "
                f"FILE#xmlns:{prefix}=URI"
            )
        return f"{{{uri}}}{local}" if uri else local

    def attributes(self, element: str, scope: Scope) -> dict[str, str]:
        """The name of each of an element's attributes by its label, in the reader's order."""
        names = (n for n in self.declared.attributes.get(element, ()) if bound_prefix(n) is None)
        return dict(sorted((self.label(name, scope, is_attribute=True), name) for name in names))

    def machine(self) -> Machine:
        with errors_in(self.file):
            return _Assembly(self).machine()


class _Assembly:
    """States are numbers. State 0 is before the root, and state 1 is after it."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.budget = Budget(DEFAULT_BUDGET, "the DTD's machine")
        self.states: Numbering[object] = Numbering(["start", "end"])
        self.elements: Numbering[tuple[str, Scope]] = Numbering()
        self.children: dict[int, list[tuple[int | None, int]]] = defaultdict(list)
        """For each state of a content model: an element or None for text, and the next state."""
        self.attributes: dict[int, list[tuple[str, int]]] = defaultdict(list)
        self.may_skip_to: dict[int, int] = {}
        """For each state that no required attribute follows, the start of the content."""
        self._contents: dict[tuple[tuple[str, ...], Scope], tuple[int, list[int]]] = {}
        self._model = cache(self._compile)

    def _compile(self, tokens: tuple[str, ...]) -> Machine:
        """A content model, as a WFA over the names of the children."""
        declared = self.schema.declared.contents
        if tokens == ("ANY",):
            return _mixed([*declared])
        if _TEXT in tokens:
            return _mixed([token for token in tokens if token in declared])
        items = (re.sub(r"^[^()|?*+]+", r"'\g<0>'", token) for token in tokens if token != ",")
        return grammar(f"S -> {'' if tokens == ('EMPTY',) else ' '.join(items)}", weights="boolean")

    def _element(self, name: str, outer: Scope) -> int:
        return self.elements[name, self.schema.scope(name, outer)]

    def _content(self, tokens: tuple[str, ...], scope: Scope) -> tuple[int, list[int]]:
        """The state in which a content model starts, and those in which it may end."""
        if (key := (tokens, scope)) not in self._contents:
            model, number = self._model(tokens), len(self._contents)
            self.budget.spend(len(model.transitions))
            states = {state: self.states[number, state] for state in model.states}
            start = self.states[number, min(model.initial) if len(model.initial) == 1 else None]
            for source, name, target, _, _ in model.transitions:
                if name == _TEXT or name in self.schema.declared.contents:
                    step = None if name == _TEXT else self._element(name, scope), states[target]
                    self.children[states[source]].append(step)
                    if source in model.initial and states[source] != start:
                        self.children[start].append(step)
            ends = {states[state] for state in model.final} | (
                {start} if model.weight(()) else set()
            )
            self._contents[key] = start, sorted(ends)
        return self._contents[key]

    def _opening(self, name: str, scope: Scope, content: int) -> list[int]:
        """The states after each of an element's attributes, from the last, and before them all."""
        declared, states = self.schema.declared.attributes.get(name, {}), [content]
        for label, attribute in reversed(self.schema.attributes(name, scope).items()):
            rest, is_required = states[-1], declared[attribute].is_required
            states.append(state := self.states[label, is_required, rest])
            if state not in self.attributes:
                later = [] if is_required else self.attributes.get(rest, [])
                self.budget.spend(1 + len(later))
                self.attributes[state] = [(spell(Kind.INTERNAL, "@" + label), rest), *later]
                if not is_required and (rest == content or rest in self.may_skip_to):
                    self.may_skip_to[state] = content
        return states

    def machine(self) -> Machine:
        schema = self.schema
        self.children[0] = [(self._element(root, frozenset()), 1) for root in schema.roots]
        labels, entries, exits, skipping = [], [], [], []
        for name, scope in self.elements.things:  # the list grows as elements are met
            start, ends = self._content(schema.declared.contents[name], scope)
            opening = self._opening(name, scope, start)
            self.budget.spend(len(opening) + len(ends))
            labels.append(schema.label(name, scope))
            entries.append(opening[-1])
            exits.append(ends)
            skipping.append([q for q in opening if q in self.may_skip_to and start in ends])
        # After any attribute the content may start. A small machine gives those states the
        # content's moves. In a large one, the move into such a state also goes to the content.
        tops = dict.fromkeys(s for own in self.children.values() for s in own if s[0] is not None)
        copies = sum(len(self.children[start]) for start in self.may_skip_to.values())
        copies += sum(len(skipping[element or 0]) for element, _ in tops)
        if copies <= _MOST_COPIES:
            self.children |= {q: self.children[start] for q, start in self.may_skip_to.items()}
            exits = [ends + more for ends, more in zip(exits, skipping, strict=True)]
            self.may_skip_to = {}
        calls, returns = ([spell(kind, x) for x in labels] for kind in (Kind.CALL, Kind.RETURN))
        text = spell(Kind.INTERNAL, "text")
        moves: list[Move] = []
        for source, steps in self.children.items():
            for element, after in steps:
                if element is None:
                    moves += self._moves(source, text, after)
                else:
                    moves += self._moves(source, calls[element], entries[element], (element, after))
        for source, own in self.attributes.items():
            moves += (move for symbol, after in own for move in self._moves(source, symbol, after))
        for top in tops:
            element, after = top[0] or 0, top[1]
            self.budget.spend(len(exits[element]))
            moves += ((end, returns[element], after, None, top) for end in exits[element])
        internals = {text, *(own[0][0] for own in self.attributes.values())}
        reading = DocumentReading(formats=("xml",))
        parts = dict.fromkeys(calls), dict.fromkeys(returns), sorted(internals)
        return Machine(Alphabet(*parts, reading=reading), {0}, {1}, moves, weights="boolean")

    def _moves(self, source: int, symbol: str, target: int, top: object = None) -> Iterator[Move]:
        self.budget.spend()
        yield source, symbol, target, None, top
        if target in self.may_skip_to:
            self.budget.spend()
            yield source, symbol, self.may_skip_to[target], None, top


def _mixed(names: list[str]) -> Machine:
    """Text and these elements in any order. The reader never gives two texts in a row."""
    moves = [(state, name, "open") for state in ("open", "text") for name in names]
    alphabet = Alphabet(internals=dict.fromkeys([_TEXT, *names]))
    moves.append(("open", _TEXT, "text"))
    return Machine(alphabet, {"open"}, {"open", "text"}, moves, weights="boolean")
