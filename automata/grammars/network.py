"""A grammar as a recursive transition network (Woods, 1970): a small graph for each nonterminal.

Nonterminal number n has the nodes 2n, where it starts, and 2n + 1, where it ends. No edge enters
a start or leaves an end, so a nonterminal is at the left of its rule exactly when its edge leaves
the start, and at the right when it enters the end. What stands between two brackets is a
nonterminal of its own.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from onps.automata.errors import InputError
from onps.automata.grammars.notation import Alternative, Item, Lexeme, Productions, Repetition
from onps.automata.weights import Semiring, Weight
from onps.automata.words import Alphabet, Kind, spell


class Edge(NamedTuple):
    """It reads nothing, a `symbol`, a nonterminal, or a call, a nonterminal and its `closer`."""

    source: int
    target: int
    weight: Weight
    symbol: str | None = None
    inner: int | None = None
    """The start of the nonterminal."""
    closer: str | None = None
    token: Lexeme | None = None


class _Nest(NamedTuple):
    call: str
    body: list[Alternative]
    closer: str


class RuleNetwork:
    """The edges of a grammar, its alphabet, and the node at which it starts."""

    def __init__(self, rules: Productions, ring: Semiring) -> None:
        self.rules, self.ring = rules, ring
        self.edges: list[Edge] = []
        self.owners: dict[int, int] = {}
        """For each node, the start of its nonterminal."""
        self.names: dict[int, str] = {}
        """For each start, the name of the rule in which it is written."""
        self._starts = {name: self._nonterminal(name) for name in rules.alternatives}
        self._weights: dict[str, Weight] = {}
        self._terminals: dict[str, None] = {}
        self._pending: list[tuple[Item | _Nest, int, int, Weight]] = []
        pairs = {} if rules.trees else rules.brackets
        self._calls, self._returns = ({pair[side]: None for pair in pairs} for side in (0, 1))
        if both := self._calls.keys() & self._returns.keys():
            raise InputError(f"%brackets: {min(both)!r} cannot be both a call and a return")
        assert rules.start
        self.start = self._start_of(rules.start)
        for name, choice in rules.alternatives.items():
            item: Item | _Nest = choice
            if rules.trees:
                item = _Nest(spell(Kind.CALL, name), choice, spell(Kind.RETURN, name))
                self._calls[item.call] = self._returns[item.closer] = None
            self._pending.append((item, self._starts[name], self._starts[name] + 1, ring.one))
            while self._pending:
                self._connect(*self._pending.pop())
        self.alphabet = Alphabet(self._calls, self._returns, self._terminals)

    def _nonterminal(self, name: str) -> int:
        start = 2 * len(self.names)
        self.names[start] = name
        self.owners[start] = self.owners[start + 1] = start
        return start

    def _node(self, beside: int) -> int:
        """A new node inside a nonterminal. These have negative numbers."""
        node = -len(self.owners)
        self.owners[node] = self.owners[beside]
        return node

    def name(self, node: int) -> str:
        return self.names[self.owners[node]]

    def _start_of(self, token: Lexeme) -> int:
        if token.text not in self._starts:
            raise self.rules.error(token, f"{token.text} has no rule; a terminal goes in quotes")
        return self._starts[token.text]

    def _connect(self, item: Item | _Nest, source: int, target: int, weight: Weight) -> None:
        """Adds paths from `source` to `target` that read the item. The first edge is weighted."""
        edges, one = self.edges, self.ring.one
        if isinstance(item, list):
            steps = [
                step for option in item for step in self._steps(option, source, target, weight)
            ]
            self._pending += reversed(steps)
        elif isinstance(item, _Nest):
            inner = self._nonterminal(self.name(source))
            edges.append(Edge(source, target, weight, item.call, inner, item.closer))
            self._pending.append((item.body, inner, inner + 1, one))
        elif isinstance(item, Repetition):
            if item.operator == "?":
                edges.append(Edge(source, target, weight))
                self._pending.append((item.item, source, target, weight))
                return
            before = self._node(source)
            after = before if item.operator == "*" else self._node(source)
            edges += Edge(source, before, weight), Edge(after, target, one)
            if after != before:
                edges.append(Edge(after, before, one))
            self._pending.append((item.item, before, after, one))
        elif item.kind == "name":
            edges.append(Edge(source, target, weight, inner=self._start_of(item), token=item))
        else:
            edges.append(Edge(source, target, weight, self._terminal(item)))

    def _terminal(self, token: Lexeme) -> str | None:
        if not token.text:
            return None
        symbol = spell(Kind.INTERNAL, token.text) if self.rules.trees else token.text
        if symbol in self._calls or symbol in self._returns:
            raise self._unmatched(token)
        self._terminals[symbol] = None
        return symbol

    def _steps(
        self, alternative: Alternative, source: int, target: int, weight: Weight
    ) -> Iterable[tuple[Item | _Nest, int, int, Weight]]:
        if written := alternative.weight:
            weight = self.ring.multiply(weight, self._weight(written))
        if not (items := self._nested(alternative.items)):
            self.edges.append(Edge(source, target, weight))
        for position, item in enumerate(items, 1):
            after = target if position == len(items) else self._node(source)
            yield item, source, after, weight
            source, weight = after, self.ring.one

    def _weight(self, token: Lexeme) -> Weight:
        if token.text not in self._weights:
            try:
                self._weights[token.text] = self.ring(token.text.strip())
            except InputError as error:
                raise self.rules.error(token, f"not a {self.ring.name} weight: {error}") from None
        return self._weights[token.text]

    def _nested(self, items: list[Item]) -> list[Item | _Nest]:
        """The items, where each call has become one item with all up to its return."""
        frames: list[list[Item | _Nest]] = [[]]
        calls: list[Lexeme] = []
        for item in items:
            if self.rules.trees or not (isinstance(item, Lexeme) and item.kind == "terminal"):
                frames[-1].append(item)
            elif item.text in self._calls:
                calls.append(item)
                frames.append([])
            elif item.text not in self._returns:
                frames[-1].append(item)
            elif calls and (calls[-1].text, item.text) in self.rules.brackets:
                body = Alternative(frames.pop())  # type: ignore[arg-type]
                frames[-1].append(_Nest(calls.pop().text, [body], item.text))
            else:
                raise self._unmatched(item)
        if calls:
            raise self._unmatched(calls[-1])
        return frames[0]

    def _unmatched(self, token: Lexeme) -> InputError:
        partner = "return" if token.text in self._calls else "call"
        cause = f"the bracket {token.text!r} needs its {partner} in the same alternative and group"
        return self.rules.error(token, cause)


def reachable(edges: list[Edge], start: int) -> list[Edge]:
    """The edges that some derivation from the start comes to."""
    leaving = defaultdict(list)
    for edge in edges:
        leaving[edge.source].append(edge)
    nodes, found = [start], []
    while nodes:
        for edge in leaving.pop(nodes.pop(), ()):
            found.append(edge)
            nodes += [edge.target] if edge.inner is None else [edge.target, edge.inner]
    return found


def productive(edges: list[Edge], ends: Iterable[int]) -> list[Edge]:
    """The edges from which a derivation can be finished."""
    waiting, missing = defaultdict(list), []
    for number, edge in enumerate(edges):
        needs = {edge.target} if edge.inner is None else {edge.target, edge.inner}
        missing.append(len(needs))
        for node in needs:
            waiting[node].append(number)
    nodes = [*ends]
    while nodes:
        for number in waiting.pop(nodes.pop(), ()):
            missing[number] -= 1
            if not missing[number]:
                nodes.append(edges[number].source)
    return [edge for edge, count in zip(edges, missing, strict=True) if not count]
