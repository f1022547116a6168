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
from onps.automata.machine import Machine
from onps.automata.prediction.grammar import END, Grammar, exact
from onps.automata.prediction.recognition import fractions
from onps.automata.words import Kind

MAX_SCALES = 100
"""The most states and stack symbols for which scales other than 1 are sought."""

_STEPS = 192  # at a critical point each gains one bit
_FREE_STEPS = 16  # after these the error must keep falling

_Sum = list[tuple[fmpq, dict[int, int]]]
"""Weights, each with the power to which it takes each scale."""


def frame_endings(machine: Machine, grammar: Grammar, operations: Budget) -> list[dict[int, fmpq]]:
    """For each way to enter a frame, the variables of its endings with their scales; or nothing."""
    state = machine.index
    stack = {top: i for i, top in enumerate(machine.stack_symbols, len(state))}
    leaving: dict[str, dict[str | None, _Sum]] = defaultdict(lambda: defaultdict(list))
    for source, symbol, target, weight, top in machine.transitions:
        if grammar.rests.get(source, {}).keys() - {END}:
            pops = machine.alphabet.kind(symbol) is Kind.RETURN
            powers = Counter({state[target]: 1})
            powers[state[source]] -= 1
            if top is not None:
                powers[stack[top]] = -1 if pops else 1
            leaving[source][top if pops else None].append((exact(weight), powers))
    rows = [(by_top.pop(None, []), list(by_top.values()) or [[]]) for by_top in leaving.values()]
    for h in _scales(rows, len(state) + len(stack), operations):
        if all(_total(stay, h) + max(_total(pop, h) for pop in pops) <= 1 for stay, pops in rows):
            return [
                {body: h[state[u]] / (h[state[p]] * h[stack[top]]) for u, body in ends.items()}
                for (p, top), ends in grammar.bodies.items()
                if top is not None
            ]
    return []


def _total(terms: _Sum, scales: list[fmpq]) -> fmpq:
    return sum(w * prod(scales[i] ** k for i, k in powers.items()) for w, powers in terms)


def _scales(
    rows: list[tuple[_Sum, list[_Sum]]], count: int, operations: Budget
) -> Iterator[list[fmpq]]:
    """Guesses: all ones, and then fractions near the scales that make every sum 1.

    Those are sought by the Gauss–Newton method, on the logarithms of the scales and of the sums.
    """
    yield [fmpq(1)] * count
    if count > MAX_SCALES or not rows:
        return
    sums = [stay + pop for stay, pops in rows for pop in pops]
    free = _independent(sums, count)
    scales, least = [arb(1)] * count, arb("inf")
    for step in range(1, _STEPS + 1):
        operations.spend(4 * sum(map(len, sums)) + len(sums) * len(free) ** 2 // 8)
        errors, slopes = _linearised(sums, scales, free)
        error = max(abs(entry.mid()) for entry in errors.entries())
        if step > _FREE_STEPS and not error < least * 0.75:
            return
        least, across = error, slopes.transpose()
        changes = (across * slopes).solve(across * errors, nonstop=True, algorithm="approx")
        for i, change in zip(free, changes.entries(), strict=True):
            scales[i] = (scales[i] * (-change / max(1, abs(change.mid()) / 64)).exp()).mid()
        blur = arb(1, 16 * max(abs(change.mid()) for change in changes.entries()) + 2.0**-_STEPS)
        if step % 8 == 0 and (guess := fractions(scale * blur for scale in scales)):
            yield guess


def _independent(sums: list[_Sum], count: int) -> list[int]:
    """Scales that suffice to make any change that all of them can. The others stay at 1."""
    gram = [[0] * count for _ in range(count)]
    for _, powers in (term for terms in sums for term in terms):
        for i, a in powers.items():
            for j, b in powers.items():
                gram[i][j] += a * b
    echelon, _, rank = fmpz_mat(gram).rref()
    return [next(j for j in range(count) if echelon[i, j]) for i in range(rank)]


def _linearised(sums: list[_Sum], scales: list[arb], free: list[int]) -> tuple[arb_mat, arb_mat]:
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
