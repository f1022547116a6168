"""Random machines, and their runs by enumeration."""

import math
import random
from itertools import product

import onps
from onps import Alphabet, Machine

FLAT = Alphabet(internals="ab")
NESTED = Alphabet("([", ")]", "x")


def dense_machine(alphabet, states, *, share=1, seed=0, scale=0.5, weights="float"):
    """Each move is there with probability `share`. A state's weights sum to about `scale`."""
    draw, every = random.Random(seed), range(states)
    labels = [(a, top) for a in alphabet.symbols for top in ("AB" if alphabet.kind(a) else [None])]
    unit = 2 * scale / (len(labels) * states * share)
    moves = [
        (p, a, q, f"{unit * draw.uniform(0.05, 1):.6f}", top)
        for p, (a, top), q in product(every, labels, every)
        if draw.random() < share
    ]
    ends = ({q: f"{draw.uniform(0.1, 1):.2f}" for q in every} for _ in range(2))
    return Machine(alphabet, *ends, moves, weights=weights)


def runs_of(machine, word):
    """The weight of each accepting run, with the numbers of its arcs."""
    table = [*machine.transitions]
    runs = [(w, [len(table) + i], q, ()) for i, (q, w) in enumerate(machine.initial.items())]
    for symbol in word:
        kind = machine.alphabet.kind(symbol)
        runs = [
            (w * m.weight, [*arcs, i], m.target, [stack, (*stack, m.stack), stack[:-1]][kind])
            for w, arcs, state, stack in runs
            for i, m in enumerate(table)
            if (m.source, m.symbol) == (state, symbol) and (kind >= 0 or stack[-1:] == (m.stack,))
        ]
    first = len(table) + len(machine.initial)
    return [
        (w * final, [*arcs, first + i])
        for w, arcs, state, stack in runs
        for i, (q, final) in enumerate(machine.final.items())
        if q == state and not stack
    ]


def log_likelihood(machine, words):
    """By the runtime and the exact solver, which training does not use."""
    return math.fsum(machine.compile().log_weights(words)) - len(words) * onps.mass(machine).log
