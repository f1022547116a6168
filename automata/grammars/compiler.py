"""From a grammar to a machine.

A state is a node of the grammar's network, with the state that follows once the node's
nonterminal ends. A nonterminal at the right of its rule inherits that state, so right recursion
makes no new ones. A call pushes it, so all that stands between brackets is built just once. Left
recursion is read bottom-up, as by Nederhof (2000): the end of one nonterminal leads into the rules
that start with it.
"""

from collections import defaultdict
from typing import NamedTuple

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.core.machine import Machine
from onps.automata.core.naming import Numbering
from onps.automata.errors import InputError
from onps.automata.grammars.network import Edge, RuleNetwork, productive, reachable
from onps.automata.grammars.notation import Productions, parse
from onps.automata.grammars.recursion import left_recursions
from onps.automata.grammars.silent import END, Draft, DraftArc
from onps.automata.weights import Semiring, semiring


def grammar(
    text: str,
    *,
    weights: str | Semiring | None = None,
    trees: bool = False,
    budget: int = DEFAULT_BUDGET,
) -> Machine:
    """The machine that weighs a word by the sum, over its derivations, of their rules' product.

    The notation is NLTK's, with `( )`, `*`, `+` and `?`. Recursion must be inside `%brackets`, or
    all at the left or all at the right of its cycle. With `trees`, the words are the derivation
    trees, and any grammar will do. `weights` takes the place of the text's `%weights`.

    >>> lists = grammar("%brackets '[' ']'\\nL -> '[' L ']' L [1/4] | 'x' L [1/4] | [1/2]")
    >>> lists
    <VPA, rational: 1 state, 1 stack symbol, 3 symbols, 3 transitions>
    >>> lists.weight("[x]")
    Fraction(1, 64)
    >>> grammar("S -> S S [0.4] | 'a' [0.6]", trees=True).weight("<S .a >S")
    Fraction(3, 5)
    """
    if not isinstance(text, str):
        raise InputError(f"grammar takes text, not {type(text).__name__}; `load` reads a file")
    rules = parse(text, budget)
    rules.trees |= trees
    ring = semiring(weights or rules.semiring or "rational")
    return machine_of(rules, ring, budget).written_as(text + "\n\n%trees" * trees)


def machine_of(rules: Productions, ring: Semiring, budget: int) -> Machine:
    network = RuleNetwork(rules, ring)
    edges = reachable(network.edges, network.start)
    groups = left_recursions(network, edges)
    # Useless rules go, or a loop among them could make a sum diverge that no word is part of.
    weighty = [edge for edge in edges if not ring.is_zero(edge.weight)]
    useful = reachable(productive(weighty, (start + 1 for start in network.names)), network.start)
    if len(useful) < len(edges):
        groups = left_recursions(network, useful)
    meter = Budget(budget, "writing out each use of a nonterminal outside brackets")
    return _Expansion(network, useful, groups, meter).machine()


class _Place(NamedTuple):
    node: int | None
    """None at the hub of a left recursion, from which any of its nonterminals may start."""
    after: int
    goal: int | None = None
    """In a left recursion, the start of the nonterminal that was asked for."""


class _Expansion:
    def __init__(
        self, network: RuleNetwork, edges: list[Edge], groups: list[list[Edge]], budget: Budget
    ) -> None:
        self.network, self.budget = network, budget
        self.places: Numbering[_Place] = Numbering([_Place(None, END)])
        self.members: dict[int, list[int]] = {}
        """For the start of each left-recursive nonterminal, the starts of its whole group."""
        self.leaving: dict[int, list[Edge]] = defaultdict(list)
        for uses in groups:
            starts = sorted({edge.source for edge in uses})
            self.members |= dict.fromkeys(starts, starts)
            for edge in uses:
                end = (edge.inner or 0) + 1
                self.leaving[end].append(Edge(end, edge.target, edge.weight))
        turned = {id(edge) for uses in groups for edge in uses}
        for edge in edges:
            if id(edge) not in turned:
                self.leaving[edge.source].append(edge)

    def _enter(self, start: int, after: int) -> int:
        is_left = start in self.members
        return self.places[_Place(None, after, start) if is_left else _Place(start, after)]

    def _arrive(self, node: int, after: int, goal: int | None) -> int:
        is_over = goal is None and node == self.network.owners[node] + 1
        return after if is_over else self.places[_Place(node, after, goal)]

    def machine(self) -> Machine:
        network, one = self.network, self.network.ring.one
        start = self._enter(network.start, END)
        draft = Draft(network.alphabet, network.ring, self.budget)
        for node, after, goal in self.places.things:  # the list grows as places are met
            if node is None and goal is None:
                draft.add("end", [])
            elif node is None:
                assert goal is not None
                firsts = [self._arrive(first, after, goal) for first in self.members[goal]]
                draft.add(network.name(goal), [DraftArc(None, first, one) for first in firsts])
            else:
                arcs = [self._arc(edge, after, goal) for edge in self.leaving[node]]
                if goal is not None and node == goal + 1:
                    arcs.append(DraftArc(None, after, one))
                draft.add(network.name(node), arcs)
        return draft.machine(start)

    def _arc(self, edge: Edge, after: int, goal: int | None) -> DraftArc:
        target = self._arrive(edge.target, after, goal)
        if edge.inner is None:
            return DraftArc(edge.symbol, target, edge.weight)
        if edge.closer is None:
            return DraftArc(None, self._enter(edge.inner, target), edge.weight)
        return DraftArc(
            edge.symbol, self._enter(edge.inner, END), edge.weight, (edge.closer, target)
        )
