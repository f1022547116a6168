"""Machines at and near the point where their mass begins to diverge."""

import random
from fractions import Fraction

import numpy as np
import sympy

from onps.automata import Alphabet, Machine


def solving(**equations):
    """A machine whose mass is the first variable of the least solution of x = polynomial."""
    names, moves = sympy.symbols(list(equations)), []
    for name, text in equations.items():
        for k, (powers, weight) in enumerate(sympy.Poly(sympy.expand(text), *names).terms()):
            factors = [str(n) for n, power in zip(names, powers, strict=True) for _ in range(power)]
            places = [f"{name}.{k}.{i}" for i in range(len(factors) + 1)]
            moves += [(name, "a", places[0], str(weight)), (places[-1], "a", "end", 1)]
            for factor, before, after in zip(factors, places, places[1:], strict=False):
                moves += [(before, "(", factor, 1, before), ("end", ")", after, 1, before)]
    return Machine(Alphabet("(", ")", "a"), {str(names[0]): 1}, {"end": 1}, moves)


def dense_walk(size, up=Fraction(1, 3), *, rational=False, tops="gh", disguised=False, gain=1):
    """A dense VPA whose depth rises with chance `up`, and falls with chance 2/3 − `up`.

    A word is one frame, so the mass is the chance of a return, min(1, (2/3 − up) / up), times
    `gain` for each call. If `rational`, the returns are chosen to make the whole solution so.
    A disguise rescales the states and the stack symbols, which changes no word's weight.
    """
    generator = random.Random(size)

    def stochastic():
        rows = [[generator.randint(40, 50) for _ in range(size - 1)] for _ in range(size)]
        return np.array([[Fraction(n, 50 * size) for n in (*r, 50 * size - sum(r))] for r in rows])

    def scale():
        return Fraction(generator.randint(1, 99), generator.randint(1, 99)) if disguised else 1

    stay = stochastic() / 3
    calls = {top: stochastic() * up / len(tops) for top in tops}
    ends = {top: stochastic() for top in tops}
    level = stay + sum(calls[top] @ ends[top] for top in tops)
    down = Fraction(2, 3) - up
    returns = {top: end - level @ end if rational else end * down for top, end in ends.items()}
    h = {name: scale() for name in (*range(size), *tops)}
    moves = [("start", "(", 0, h[0], "floor")]
    moves += [(p, ")", "end", down / h[p], "floor") for p in range(size)]
    for p, q in np.ndindex(size, size):
        change = Fraction(h[q]) / h[p]
        moves.append((p, "a", q, stay[p, q] * change))
        for top in tops:
            moves.append((p, "(", q, calls[top][p, q] * change * h[top] * gain, top))
            moves.append((p, ")", q, returns[top][p, q] * change / h[top], top))
    return Machine(Alphabet("(", ")", "a"), {"start": 1}, {"end": 1}, moves)


def backwards(machine):
    """Each word is read from its end. The mass is the same, but probabilities are so no longer."""
    mirror = {"(": ")", ")": "(", "a": "a"}
    moves = [(q, mirror[symbol], p, w, top) for p, symbol, q, w, top in machine.transitions]
    return Machine(machine.alphabet, machine.final, machine.initial, moves)
