"""A machine as a weighted grammar, whose derivations are its accepting runs.

Every question about all the words at once is asked of this grammar. Its variables are

    Rest(p, e)       → ε  |  a Rest(p', e)  |  Block(p, u) Rest(u, e)
    Block(p, u)      → c Body(p', γ, u)
    Body(p, γ, u)    → Rest(p, e) r

Rest(p, e) derives the well-matched words that lead from the state p to the exit e. An exit is
the end of the word, or a class of states whose return transitions are proportional. So a WFA has
one variable a state, and a frame that can be left from many states in one way has one exit.
Only the variables that occur in some accepting run are kept.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from onps.automata.budget import Budget
from onps.automata.core.machine import Machine
from onps.automata.core.naming import Numbering
from onps.automata.core.paths import reachable_moves
from onps.automata.core.transitions import Transition
from onps.automata.errors import LimitError
from onps.automata.inside.grammar import Grammar as Grammar, Return
from onps.automata.inside.rules import ABSENT, START, Rule
from onps.automata.weights import Semiring, Weight
from onps.automata.weights.real import to_flint
from onps.automata.words import Kind, Word

MAX_LENGTH = 1_000_000
"""The longest word that is sampled or written out as the best, unless the caller allows more."""

END = 0
"""The exit at which the word ends."""


def rule_weight(ring: Semiring, weight: Weight) -> Weight:
    """The fraction that a real weight is. A weight of any other semiring stays as it is."""
    return to_flint(ring.number(weight)) if ring.is_real else weight


def grammar_of(machine: Machine, budget: int) -> Grammar:
    """Find the productive variables from the exits backwards, then keep the reachable ones."""
    search = _Saturation(machine, Budget(budget, "writing the inside equations", "terms"))
    search.run()
    numbers = Numbering([START])
    rules = [
        [
            Rule(
                w,
                left if left == ABSENT else numbers[left],
                right if right == ABSENT else numbers[right],
                a,
                b,
            )
            for w, left, right, a, b in search.rules[old]
        ]
        for old in numbers.things  # which grows as their children are numbered
    ]
    grammar = Grammar(machine, rules, exits=search.exits)
    for old in numbers.things[1:]:
        match search.keys[old]:
            case "rest", state, way:
                grammar.rests.setdefault(state, {})[way] = numbers[old]
            case "body", state, stack, target:
                grammar.bodies.setdefault((state, stack), {})[target] = numbers[old]
    return grammar


class _Saturation:
    """A worklist of productive variables. Each rule is written when its last child is taken."""

    def __init__(self, machine: Machine, budget: Budget) -> None:
        self.machine = machine
        self.budget = budget
        self.weigh = partial(rule_weight, machine.semiring)
        self.one = self.weigh(machine.semiring.one)
        self.keys: list[Any] = [("start",)]
        self.numbers: dict[Hashable, int] = {}
        self.rules: list[list[tuple[Any, ...]]] = [[]]
        self.exits: list[dict[str | None, list[Return]]] = [{}]
        self.internals_into: dict[str, list[Transition]] = defaultdict(list)
        self.calls_into: dict[str, dict[str | None, list[Transition]]] = defaultdict(dict)
        self.returns_from: dict[str, list[Transition]] = defaultdict(list)
        self.rests_from: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self.blocks_into: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for move in reachable_moves(machine):
            if move.stack is None:
                self.internals_into[move.target].append(move)
            elif machine.alphabet.kind(move.symbol) is Kind.CALL:
                self.calls_into[move.target].setdefault(move.stack, []).append(move)
            else:
                self.returns_from[move.source].append(move)

    def run(self) -> None:
        for state, weight in self.machine.final.items():
            self._add(("rest", state, END), self.weigh(weight))
        self._find_exits()
        take: dict[str, Callable[..., None]]
        take = {"rest": self._rest, "body": self._body, "block": self._block}
        for variable, (kind, *key) in enumerate(self.keys):
            if variable != START:
                take[kind](variable, *key)
        for state, weight in self.machine.initial.items():
            if variable := self.numbers.get(("rest", state, END), 0):
                self.rules[START].append((self.weigh(weight), variable, ABSENT, None, None))

    def _find_exits(self) -> None:
        classes: dict[Hashable, int] = {}
        divides = self.machine.semiring.is_real
        for state, moves in self.returns_from.items():
            weights = [self.weigh(move.weight) for move in moves]
            scale = max(weights) if divides else self.one
            shares = [weight / scale for weight in weights] if divides else weights
            ways = [(m.stack, m.symbol, m.target, s) for m, s in zip(moves, shares, strict=True)]
            signature = frozenset((*way[:3], str(way[3]) if divides else way[3]) for way in ways)
            if classes.setdefault(signature, len(self.exits)) == len(self.exits):
                self.exits.append({})
                for stack, symbol, target, share in ways:
                    self.exits[-1].setdefault(stack, []).append((symbol, target, share))
            self._add(("rest", state, classes[signature]), scale)

    def _add(
        self,
        key: Hashable,
        weight: Weight,
        left: int = ABSENT,
        right: int = ABSENT,
        before: str | None = None,
        after: str | None = None,
    ) -> None:
        self.budget.spend()
        variable = self.numbers.setdefault(key, len(self.keys))
        if variable == len(self.keys):
            self.keys.append(key)
            self.rules.append([])
        self.rules[variable].append((weight, left, right, before, after))

    def _rest(self, variable: int, state: str, way: int) -> None:
        self.rests_from[state].append((way, variable))
        for move in self.internals_into.get(state, ()):
            self._add(
                ("rest", move.source, way), self.weigh(move.weight), variable, before=move.symbol
            )
        for source, block in self.blocks_into.get(state, ()):
            self._add(("rest", source, way), self.one, block, variable)
        pushed, popped = self.calls_into.get(state, {}), self.exits[way]
        for stack in pushed if len(pushed) < len(popped) else popped:
            for symbol, target, weight in popped.get(stack, ()) if stack in pushed else ():
                self._add(("body", state, stack, target), weight, variable, after=symbol)

    def _body(self, variable: int, state: str, stack: str, target: str) -> None:
        for source, symbol, _, weight, _ in self.calls_into[state][stack]:
            self._add(("block", source, target), self.weigh(weight), variable, before=symbol)

    def _block(self, variable: int, source: str, target: str) -> None:
        self.blocks_into[target].append((source, variable))
        for way, rest in self.rests_from.get(target, ()):
            self._add(("rest", source, way), self.one, variable, rest)


def derive(choose: Callable[[int], Rule], max_length: int) -> Word:
    """The word that results when each variable, leftmost first, is replaced by `choose`'s rule."""
    word: list[str] = []
    pending: list[int | str] = [START]
    length = 0
    while pending:
        if isinstance(item := pending.pop(), str):
            word.append(item)
            continue
        _, left, right, before, after = choose(item)
        if before is not None:
            word.append(before)
            length += 1
        if after is not None:
            pending.append(after)
            length += 1
        if right != ABSENT:
            pending.append(right)
        if left != ABSENT:
            pending.append(left)
        if length > max_length:
            raise LimitError(f"the word is longer than the limit of {max_length:,} symbols")
    return tuple(word)
