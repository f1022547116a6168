"""Whether two deterministic machines weigh every word alike, with no linear algebra.

Run together, they give each word a ratio of weights, which must be one at the end.
`have_potentials` proves that in linear time when it holds move by move, and `differing_word`
decides it in every case. Where that is too dear, `probing_word` may still find a difference.
The semiring must have division, and need have no subtraction.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from heapq import heappop, heappush

from onps.automata.budget import Budget
from onps.automata.core.automaton import Automaton, Label, Move
from onps.automata.core.construction import Construction
from onps.automata.core.machine import Machine
from onps.automata.core.naming import Numbering
from onps.automata.core.paths import reachable_moves
from onps.automata.core.reach import Reach
from onps.automata.core.search import Search, Summary
from onps.automata.programs import Program
from onps.automata.weights import Semiring, Weight
from onps.automata.words import Alphabet, Kind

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
    prefix is the product of those of its configuration. Pairs are found without tracking whole
    stacks, so there are far fewer of them than there are summaries.
    """
    if not (left.initial and right.initial):
        return False
    for gather in (_PotentialEquations.under_any_top, _PotentialEquations.under_own_tops):
        found = _PotentialEquations(left, right, budget)
        if gather(found) and found.are_solvable():
            return True
    return False


def _live_moves(machine: Machine) -> dict[str, dict[str | None, dict[str, Move]]]:
    """The moves by source, by the stack symbol that they pop, and by symbol. Those from which no
    path leads to a final state, such as the moves into a sink, are left out."""
    returns = set(machine.alphabet.returns)
    moves: dict[str, dict[str | None, dict[str, Move]]] = defaultdict(lambda: defaultdict(dict))
    for move in reachable_moves(machine, backward=True):
        moves[move.source][move.stack if move.symbol in returns else None][move.symbol] = move
    return moves


class _PotentialEquations:
    """What the potentials must meet. An unknown is a pair of states, or of stack symbols.

    There are two ways to gather them. Each is false if it meets a pair from which only one machine
    can make some move, or stop.
    """

    def __init__(self, left: Machine, right: Machine, budget: Budget) -> None:
        self.left, self.right, self.budget = left, right, budget
        self.moves = _live_moves(left), _live_moves(right)
        self.unknowns = Numbering[tuple[bool, Label, Label]]()
        ((p, first),), ((q, second),) = left.starts(), right.starts()
        ratio = left.semiring.divide(first, second)
        self.equations: list[_Equation] = [(ratio, (), (self.unknowns[False, p, q],))]
        self.steps: dict[tuple[int, int | None], list[tuple[Weight, int, int | None]]] = {}
        """For a pair of states and the pair that it pops: each ratio, target and pair pushed."""

    def under_any_top(self) -> bool:
        """Supposes that a state meets every stack symbol that it can pop, and the empty stack."""
        # Each side's stack symbols, with the states that can pop them and the pairs that hold them.
        poppers: dict[tuple[int, str | None], list[int]] = defaultdict(list)
        holders: dict[tuple[int, str | None], list[int]] = defaultdict(list)
        for number, (is_stack, p, q) in enumerate(self.unknowns.things):  # the list grows meanwhile
            steps: set[tuple[int, int | None]] = set() if is_stack else {(number, None)}
            for side, name in enumerate((p, q)):
                if is_stack:
                    holders[side, name].append(number)
                    steps.update((source, number) for source in poppers[side, name])
                else:
                    for top in self.moves[side][name]:
                        poppers[side, top].append(number)
                        steps.update((number, pair) for pair in holders[side, top])
            if not (all(self._step(*each) for each in steps) and (is_stack or self._stop(number))):
                return False
        return True

    def under_own_tops(self) -> bool:
        """Follows which stack symbols a state can meet. That may cost states times stack symbols,
        and is needed when one machine's states remember the top of the stack."""
        heads = Numbering[tuple[int, int | None]]([(0, None)])
        below: dict[int, set[int | None]] = defaultdict(set)
        exits: dict[int, set[int]] = defaultdict(set)
        for source, top in heads.things:  # the list grows meanwhile
            if not (self._step(source, top) and self._step(source, None)):
                return False
            found: list[tuple[int, int | None]] = []
            if top is not None:
                for _, after, _ in self.steps[source, top]:
                    if after not in exits[top]:
                        exits[top].add(after)
                        found += ((after, under) for under in below[top])
            elif not self._stop(source):
                return False
            for _, after, pushed in self.steps[source, None]:
                found.append((after, top if pushed is None else pushed))
                if pushed is not None and top not in below[pushed]:
                    below[pushed].add(top)
                    found += ((back, top) for back in exits[pushed])
            self.budget.work(len(found))
            for head in found:
                _ = heads[head]
        return True

    def _step(self, source: int, top: int | None) -> bool:
        if (source, top) in self.steps:
            return True
        unknowns, ring = self.unknowns, self.left.semiring
        _, p, q = unknowns.things[source]
        _, own, other = (None, None, None) if top is None else unknowns.things[top]
        ours, theirs = self.moves[0][p].get(own, {}), self.moves[1][q].get(other, {})
        self.budget.spend(1 + _UNITS_A_MOVE * len(ours))
        if ours.keys() != theirs.keys():
            return False
        steps = self.steps[source, top] = []
        for symbol, (_, _, target, weight, pushed) in ours.items():
            _, _, beside, divisor, also = theirs[symbol]
            ratio = ring.one if weight == divisor else ring.divide(weight, divisor)
            after, both = unknowns[False, target, beside], None
            if top is not None:
                self.equations.append((ratio, (source, top), (after,)))
            elif pushed is None:
                self.equations.append((ratio, (source,), (after,)))
            else:
                both = unknowns[True, pushed, also]
                self.equations.append((ratio, (source,), (after, both)))
            steps.append((ratio, after, both))
        return True

    def _stop(self, source: int) -> bool:
        _, p, q = self.unknowns.things[source]
        above, below = self.left.ending(p), self.right.ending(q)
        if above is None or below is None:
            return above is below
        self.equations.append((self.left.semiring.divide(above, below), (source,), ()))
        return True

    def are_solvable(self) -> bool:
        ring = self.left.semiring
        # These follow from the others. They fix potentials that would otherwise have to be guessed.
        for (source, _), steps in self.steps.items():
            for ratio, entry, pushed in steps:
                for back, after, _ in () if pushed is None else self.steps.get((entry, pushed), ()):
                    self.budget.spend()
                    self.equations.append((ring.multiply(ratio, back), (source,), (after,)))
        stacked = [number for number, pair in enumerate(self.unknowns.things) if pair[0]]
        return _is_solvable(self.equations, stacked, ring, self.budget)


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


def probing_word(left: Machine, right: Machine, budget: Budget) -> Program | None:
    """A word that the machines weigh differently, among those that try each move of their product.

    It need not be a shortest one, and None proves nothing. Runs are followed with their whole
    stacks, the shallowest first. The first to reach a pair of states under a pair of stack symbols
    takes every move. Any later one takes only a move that is likely to end the word soon. So the
    work follows the size of the product, where summaries may take its square.
    """
    product = _Ratios(left, right, left.alphabet | right.alphabet, budget)
    stacks: Numbering[tuple[Label, int]] = Numbering([(None, 0)])  # the top, and what is below
    ((start, _),) = product.starts()
    steps, queue = [(0, "")], [(0, 0, start, 0)]  # a step is the one before it and a symbol
    visits: Counter[tuple[Label, int]] = Counter()
    tried: set[tuple[Label, Label]] = set()
    while queue:
        depth, step, state, stack = heappop(queue)
        if not depth and product.ending(state) is not None:
            word: deque[str] = deque()
            while step:
                step, symbol = steps[step]
                word.appendleft(symbol)
            return Program.from_word(word, product.alphabet)
        visits[state[:2], stack] += 1
        if visits[state[:2], stack] > 2:  # two ratios are enough, as in `_TwoRatios`
            continue
        top, below = stacks.things[stack]
        moves = [*product.leaving(state, top)] if depth else []
        if (place := (state[:2], top and top[:2])) not in tried or not depth:
            tried.add(place)
            moves += product.leaving(state)
        elif not moves:
            onward = product.leaving(state)
            onward = [move for move in onward if move[4] is None] or onward
            moves = [onward[step % len(onward)]] if onward else []
        for _, symbol, target, _, saved in moves:
            budget.spend()
            if saved is None:
                heappush(queue, (depth, len(steps), target, stack))
            elif product.alphabet.kind(symbol) is Kind.CALL:
                heappush(queue, (depth + 1, len(steps), target, stacks[saved, stack]))
            else:
                heappush(queue, (depth - 1, len(steps), target, below))
            steps.append((step, symbol))
    return None


def ratios_end_in_one(left: Automaton, right: Automaton, budget: Budget) -> bool:
    """Whether there is no `differing_word`. It is far quicker where there are many summaries, but
    it keeps every ratio, so it runs into the budget if those grow without bound."""
    product = _Ratios(left, right, left.alphabet | right.alphabet, budget)
    return all(product.ending(state) is None for state in Reach(product, budget))
