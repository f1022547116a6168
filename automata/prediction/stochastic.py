"""Whether the weights inside a machine's frames are probabilities, perhaps in disguise.

Give each state and each stack symbol a positive scale h. A move from p to q is multiplied by
h(q) / h(p), and also by h(γ) if it pushes γ, or by 1 / h(γ) if it pops γ. That multiplies the
weight of a frame from p to u by h(u) / (h(p) h(γ)), whatever happens in it. If the scaled weights
that leave each state in a frame sum to at most 1, whatever is on top of the stack, then they are
probabilities, and so are those of the ways in which a frame ends.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import prod

from flint import arb, arb_mat, fmpq, fmpz_mat

from onps.automata.budget import Budget
from onps.automata.inside.recognition import fractions
from onps.automata.prediction.grammar import END, Grammar, rule_weight
from onps.automata.words import Kind

_STEPS = 192  # at a critical point each gains one bit
_PATIENCE = 8  # steps within which the error must fall
_SHARE = 8  # the search may well find nothing, so it gets this part of the budget

_ScaledSum = list[tuple[fmpq, dict[int, int]]]
"""Weights, each with the power to which it takes each scale."""


def frame_endings(grammar: Grammar, operations: Budget) -> list[dict[int, fmpq]]:
    """For each way to enter a frame, the variables of its endings with their scales; or nothing."""
    if not grammar.bodies:
        return []
    machine = grammar.machine
    state = machine.index
    stack = {top: i for i, top in enumerate(machine.stack_symbols, len(state))}
    leaving: dict[str, dict[str | None, _ScaledSum]] = defaultdict(lambda: defaultdict(list))
    for source, symbol, target, weight, top in machine.transitions:
        if grammar.rests.get(source, {}).keys() - {END}:
            pops = machine.alphabet.kind(symbol) is Kind.RETURN
            powers = Counter({state[target]: 1})
            powers[state[source]] -= 1
            if top is not None:
                powers[stack[top]] = -1 if pops else 1
            leaving[source][top if pops else None].append(
                (rule_weight(machine.semiring, weight), powers)
            )
    rows = [(by_top.pop(None, []), list(by_top.values()) or [[]]) for by_top in leaving.values()]
    for h in _scales(rows, len(state) + len(stack), operations):
        if all(_total(stay, h) + max(_total(pop, h) for pop in pops) <= 1 for stay, pops in rows):
            return [
                {body: h[state[u]] / (h[state[p]] * h[stack[top]]) for u, body in ends.items()}
                for (p, top), ends in grammar.bodies.items()
                if top is not None
            ]
    return []


def _total(terms: _ScaledSum, scales: list[fmpq]) -> fmpq:
    return sum(w * prod(scales[i] ** k for i, k in powers.items()) for w, powers in terms)


def _scales(
    rows: list[tuple[_ScaledSum, list[_ScaledSum]]], count: int, operations: Budget
) -> Iterator[list[fmpq]]:
    """Guesses: all ones, and then fractions near the scales that make every sum 1.

    Those are sought by the method of Levenberg and Marquardt, in logarithms.
    """
    yield [fmpq(1)] * count
    terms = sum(len(stay) + len(pop) for stay, pops in rows for pop in pops)
    cost = 4 * terms + count**2 * (count + sum(len(pops) for _, pops in rows)) // 16
    if not rows or (steps := min(_STEPS, operations.limit // _SHARE // cost)) < 2 * _PATIENCE:
        return
    sums = [stay + pop for stay, pops in rows for pop in pops]
    scales, free = _balanced(sums, count)
    history = [arb("inf")] * _PATIENCE
    for step in range(1, steps + 1):
        operations.spend(cost)
        errors, slopes = _linearised(sums, scales, free)
        if not (error := _largest(errors)) < history[-_PATIENCE] * 0.75:
            return
        history.append(error)
        normal = slopes.transpose() * slopes
        for i in range(len(free)):
            normal[i, i] += error**2 / 16 + 4.0**-_STEPS
        changes = normal.solve(slopes.transpose() * errors, nonstop=True, algorithm="approx")
        for i, change in zip(free, changes.entries(), strict=True):
            scales[i] = (scales[i] / change.exp()).mid()
        blur = arb(1, 16 * _largest(changes) + 2.0**-_STEPS)
        if step % 8 == 0 and (guess := fractions(scale * blur for scale in scales)):
            yield guess


def _largest(column: arb_mat) -> arb:
    return max(abs(entry.mid()) for entry in column.entries())


def _balanced(sums: list[_ScaledSum], count: int) -> tuple[list[arb], list[int]]:
    """The scales that bring each sum's terms nearest to equal shares of 1, by least squares.

    That start is the same however the machine was disguised. Only the scales that are listed with
    it are free: they can make any change that all can, and the others stay at 1.
    """
    gram, sides = [[0] * count for _ in range(count)], [arb(0)] * count
    for terms in sums:
        for weight, powers in terms:
            for i, a in powers.items():
                sides[i] -= a * arb(weight * len(terms)).log()
                for j, b in powers.items():
                    gram[i][j] += a * b
    echelon, _, rank = fmpz_mat(gram).rref()
    free = [next(j for j in range(count) if echelon[i, j]) for i in range(rank)]
    normal = arb_mat([[gram[i][j] for j in free] for i in free])
    logs = dict(zip(free, normal.solve(arb_mat([[sides[i]] for i in free])).entries(), strict=True))
    return [logs.get(i, arb(0)).exp().mid() for i in range(count)], free


def _linearised(
    sums: list[_ScaledSum], scales: list[arb], free: list[int]
) -> tuple[arb_mat, arb_mat]:
    """The logarithm of each sum, and its derivatives by the logarithms of the free scales."""
    logs, slopes = [], []
    for terms in sums:
        total, slope = arb(0), [arb(0)] * len(scales)
        for weight, powers in terms:
            total += (value := weight * prod(scales[i] ** k for i, k in powers.items()))
            for i, k in powers.items():
                slope[i] += k * value
        logs.append([total.log()])
        slopes.append([slope[i] / total for i in free])
    return arb_mat(logs), arb_mat(slopes)
