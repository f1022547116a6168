"""Whether two deterministic machines weigh every word alike, with no linear algebra.

Run together, they give each word a ratio of weights, which must be one at the end.
`have_potentials` proves that in linear time when it holds move by move, and `differing_word`
decides it in every case. The semiring must have division, and need have no subtraction.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator

from onps.automata.budget import Budget
from onps.automata.core.automaton import Automaton, Label, Move
from onps.automata.core.construction import Construction
from onps.automata.core.machine import Machine
from onps.automata.core.naming import Numbering
from onps.automata.core.reach import Reach
from onps.automata.core.search import Search, Summary
from onps.automata.programs import Program
from onps.automata.weights import Semiring, Weight
from onps.automata.words import Alphabet

_Equation = tuple[Weight, tuple[int, ...], tuple[int, ...]]
"""A ratio times the first unknowns is the product of the second."""

_UNITS_A_MOVE = 3  # exact weights make a move of the product dearer than a Boolean one


def pay_for(weight: Weight, ring: Semiring, budget: Budget) -> Weight:
    """The weight, once its size is paid for: ratios can grow without bound."""
    budget.spend((len(ring.format(weight)) // 64) ** 2)
    return weight


def have_potentials(left: Machine, right: Machine, budget: Budget) -> bool:
    """Whether the machines are equal for a local reason. If not, they may be equal all the same.

    The reason is a weight for each pair of states, and of stack symbols, such that the ratio of any
    prefix is the product of those of its configuration. Pairs are found without tracking which
    stacks go with which states, so there are far fewer of them than there are summaries.
    """
    found = _equations(left, right, budget)
    return found is not None and _is_solvable(*found, left.semiring, budget)


def _equations(
    left: Machine, right: Machine, budget: Budget
) -> tuple[list[_Equation], list[int]] | None:
    """What the potentials must meet, and the unknowns that are stack symbols. None if only one
    machine can make some move or stop somewhere."""
    if not (left.initial and right.initial):
        return None
    ring, unknowns = left.semiring, Numbering[tuple[bool, Label, Label]]()
    # Each side's moves, by source, by the stack symbol that they pop, and by symbol.
    moves: list[dict[str, dict[str | None, dict[str, Move]]]]
    moves = [defaultdict(lambda: defaultdict(dict)) for _ in range(2)]
    for machine, by_state in zip((left, right), moves, strict=True):
        returns = set(machine.alphabet.returns)
        for move in machine.transitions:
            by_state[move.source][move.stack if move.symbol in returns else None][move.symbol] = (
                move
            )
    ((p, first),), ((q, second),) = left.starts(), right.starts()
    equations: list[_Equation] = [(ring.divide(first, second), (), (unknowns[False, p, q],))]
    # Each side's stack symbols, with the states that can pop them and the pairs that hold them.
    poppers: dict[tuple[int, str | None], list[int]] = defaultdict(list)
    holders: dict[tuple[int, str | None], list[int]] = defaultdict(list)
    calls: list[tuple[Weight, int, int, int]] = []
    exits: dict[tuple[int, int | None], list[tuple[Weight, int]]] = defaultdict(list)

    def step(source: int, top: int | None) -> bool:
        _, p, q = unknowns.things[source]
        _, own, other = (None, None, None) if top is None else unknowns.things[top]
        ours, theirs = moves[0][p].get(own, {}), moves[1][q].get(other, {})
        budget.spend(1 + _UNITS_A_MOVE * len(ours))
        if ours.keys() != theirs.keys():
            return False
        for symbol, (_, _, target, weight, pushed) in ours.items():
            _, _, beside, divisor, also = theirs[symbol]
            ratio = ring.one if weight == divisor else ring.divide(weight, divisor)
            after = unknowns[False, target, beside]
            if top is not None:
                equations.append((ratio, (source, top), (after,)))
                exits[source, top].append((ratio, after))
            elif pushed is None:
                equations.append((ratio, (source,), (after,)))
            else:
                equations.append((ratio, (source,), (after, both := unknowns[True, pushed, also])))
                calls.append((ratio, source, after, both))
        return True

    for number, (is_stack, p, q) in enumerate(unknowns.things):  # the list grows meanwhile
        steps: set[tuple[int, int | None]] = set() if is_stack else {(number, None)}
        for side, name in enumerate((p, q)):
            if is_stack:
                holders[side, name].append(number)
                steps.update((source, number) for source in poppers[side, name])
            else:
                for top in moves[side][name]:
                    poppers[side, top].append(number)
                    steps.update((number, pair) for pair in holders[side, top])
        if not all(step(*each) for each in steps):
            return None
        if not is_stack and (p in left.final or q in right.final):
            if p not in left.final or q not in right.final:
                return None
            equations.append((ring.divide(left.final[p], right.final[q]), (number,), ()))
    # These follow from the others. They fix potentials that would otherwise have to be guessed.
    for ratio, source, entry, pair in calls:
        for back, after in exits.get((entry, pair), ()):
            budget.spend()
            equations.append((ring.multiply(ratio, back), (source,), (after,)))
    return equations, [number for number, pair in enumerate(unknowns.things) if pair[0]]


def _is_solvable(
    equations: list[_Equation], free: list[int], ring: Semiring, budget: Budget
) -> bool:
    """Solves each equation that has one unknown left. When none has, a `free` one is set to one."""
    if all(ratio == ring.one for ratio, _, _ in equations):
        return True
    values: dict[int, Weight] = {}
    uses: dict[int, list[int]] = defaultdict(list)
    unsolved = [len(before) + len(after) for _, before, after in equations]
    for position, (_, before, after) in enumerate(equations):
        for each in before + after:
            uses[each].append(position)
    ready = deque(position for position, count in enumerate(unsolved) if count == 1)
    guesses = (unknown for unknown in free if unknown not in values)

    def sides(ratio: Weight, before: tuple[int, ...], after: tuple[int, ...]) -> list[Weight]:
        products = [ratio, ring.one]
        for side, part in enumerate((before, after)):
            for unknown in filter(values.__contains__, part):
                products[side] = ring.multiply(products[side], values[unknown])
        return products

    unknown: int | None
    while True:
        if ready:
            _, before, after = equation = equations[ready.popleft()]
            if (unknown := next((x for x in before + after if x not in values), None)) is None:
                continue
            value = ring.divide(*sides(*equation)[:: 1 if unknown in after else -1])
        elif (unknown := next(guesses, None)) is not None:
            value = ring.one
        else:
            return all(one == other for one, other in (sides(*each) for each in equations))
        values[unknown] = pay_for(value, ring, budget)
        for position in uses[unknown]:
            unsolved[position] -= 1
            if unsolved[position] == 1:
                ready.append(position)


class _Ratios(Construction):
    """Accepts the words that two deterministic machines weigh differently.

    A state holds each machine's, or None once its run has died, and the ratio of their weights
    since the open frame was entered, or its number. A call saves the ratio on the stack.
    """

    def __init__(
        self, left: Automaton, right: Automaton, alphabet: Alphabet, budget: Budget
    ) -> None:
        super().__init__(alphabet, left.semiring, budget)
        self.sides, self.ratios = (left, right), Numbering([left.semiring.one])

    def _times(self, ratio: int, above: Weight, below: Weight) -> int:
        ring = self.semiring
        if above == below:
            return ratio
        product = ring.divide(ring.multiply(self.ratios.things[ratio], above), below)
        return self.ratios[pay_for(product, ring, self.budget)]

    def starts(self) -> Iterator[tuple[Label, Weight]]:
        (p, above), (q, below) = (next(iter(m.starts()), (None, None)) for m in self.sides)
        ratio = 0 if None in (p, q) else self._times(0, above, below)
        yield (p, q, ratio), self.semiring.one

    def ending(self, state: Label) -> Weight | None:
        above, below = (m.ending(own) for m, own in zip(self.sides, state, strict=False))
        if above is None or below is None:
            return None if above is below else self.semiring.one
        return self.semiring.one if self._times(state[2], above, below) else None

    def make(self, state: Label, top: Label) -> Iterator[Move]:
        ring, ratio = self.semiring, state[2]
        ours, theirs = (
            {move[1]: move for move in machine.leaving(own, popped)} if own is not None else {}
            for machine, own, popped in zip(self.sides, state, top or (None, None), strict=False)
        )
        if top and top[2]:
            ratio = self._times(ratio, self.ratios.things[top[2]], ring.one)
        dead = None, None, None, None, None
        for symbol in ours | theirs:
            self.budget.spend(_UNITS_A_MOVE)
            _, _, p, above, own = ours.get(symbol, dead)
            _, _, q, below, other = theirs.get(symbol, dead)
            after = 0 if p is None or q is None else self._times(ratio, above, below)
            if top or (own is None and other is None):
                yield state, symbol, (p, q, after), ring.one, top
            else:
                yield state, symbol, (p, q, 0), ring.one, (own, other, after)


class _TwoRatios(Search):
    """Keeps two ratios for a summary of the product. In any context that completes both runs, one
    of the two gives unequal weights, so a third and longer word is never needed."""

    def __init__(self, automaton: _Ratios, budget: Budget) -> None:
        super().__init__(automaton, budget)
        self._kept: Counter[tuple[Label, Label]] = Counter()

    def admits(self, summary: Summary) -> bool:
        self._kept[key := (summary[0], summary[1][:2])] += 1
        return self._kept[key] <= 2


def differing_word(left: Automaton, right: Automaton, budget: Budget) -> Program | None:
    """A shortest well-matched word that the machines weigh differently, if there is one."""
    product = _Ratios(left, right, left.alphabet | right.alphabet, budget)
    return _TwoRatios(product, budget).shortest_word()


def ratios_end_in_one(left: Automaton, right: Automaton, budget: Budget) -> bool:
    """Whether there is no `differing_word`. It is far quicker where there are many summaries, but
    it keeps every ratio, so it runs into the budget if those grow without bound."""
    product = _Ratios(left, right, left.alphabet | right.alphabet, budget)
    return all(product.ending(state) is None for state in Reach(product, budget))
