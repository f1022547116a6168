"""Machines with known masses, and plain definitions of what prediction computes."""

import random
from collections import Counter
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st
from scipy.stats import chisquare

from onps.automata import Alphabet, Machine, dyck
from onps.automata.strategies import machines

SMALL = Alphabet(["c", "d"], ["r", "s"], ["a"])
LIGHT = st.sampled_from([Fraction(1, 20), Fraction(1, 30), Fraction(1, 50)])
light_machines = machines(SMALL, values=LIGHT)


def catalan(weight, **options):
    """Its mass is (1 − √(1 − 4t)) / 2t."""
    return dyck(1, symbol_weights={"c1": weight}, **options)


def tower(levels, top=Fraction(1, 8)):
    """Z_0 = 1 + Z_0² / 4, and Z_k = 1 + Z_{k−1} Z_k² / 8: each is 2, and each is critical."""
    moves = []
    for k in range(levels + 1):
        opening = Fraction(1, 4) if k == 0 else top if k == levels else Fraction(1, 8)
        moves.append((f"q{k}", "(", f"q{k}", opening, f"own{k}"))
        moves.append((f"q{k}", ")", f"m{k}" if k else "q0", 1, f"own{k}"))
        if k:
            moves.append((f"m{k}", "(", f"q{k - 1}", 1, f"down{k}"))
            moves.append((f"q{k - 1}", ")", f"q{k}", 1, f"down{k}"))
    return Machine(Alphabet("(", ")"), {f"q{levels}": 1}, {f"q{levels}": 1}, moves)


def random_wfa(size, weight, final=1, degree=3):
    """A strongly connected graph that mixes quickly. `weight()` gives each arc its own."""
    generator = random.Random(size)
    moves = [
        (i, symbol, generator.randrange(size) if k else (i + 1) % size, weight())
        for i in range(size)
        for k, symbol in enumerate("abcdefgh"[:degree])
    ]
    return Machine(Alphabet(internals="abcdefgh"), {0: 1}, dict.fromkeys(range(size), final), moves)


def matrices(machine):
    """Dense α, η and one matrix for each symbol and stack symbol, in floats."""
    index, size = machine.index, len(machine.states)
    alpha, eta, blocks = np.zeros(size), np.zeros(size), {}
    for vector, weights in ((alpha, machine.initial), (eta, machine.final)):
        for state, weight in weights.items():
            vector[index[state]] = weight
    for source, symbol, target, weight, stack in machine.transitions:
        block = blocks.setdefault((symbol, stack), np.zeros((size, size)))
        block[index[source], index[target]] = weight
    return alpha, eta, blocks


def prefix_weight(machine, prefix, sweeps=200):
    """Σ_v f(prefix v), from every run with its own stack and a plain iteration of the series."""
    alpha, eta, blocks = matrices(machine)
    alphabet, unit = machine.alphabet, np.eye(len(alpha))

    def total(symbols, stack):
        return sum((blocks.get((symbol, stack), 0) for symbol in symbols), 0 * unit)

    internal = total(alphabet.internals, None)
    pushes = {top: total(alphabet.calls, top) for top in machine.stack_symbols}
    pops = {top: total(alphabet.returns, top) for top in machine.stack_symbols}
    matched = unit
    for _ in range(sweeps):
        matched = unit + sum((pushes[g] @ matched @ pops[g] for g in pops), internal) @ matched
    runs = [(alpha, ())]
    for symbol in prefix:
        if symbol in alphabet.calls:
            runs = [(v @ total([symbol], g), (*stack, g)) for v, stack in runs for g in pushes]
        elif symbol in alphabet.returns:
            runs = [(v @ total([symbol], stack[-1]), stack[:-1]) for v, stack in runs if stack]
        else:
            runs = [(v @ total([symbol], None), stack) for v, stack in runs]
    weight = 0.0
    for vector, stack in runs:
        for top in reversed(stack):
            vector = vector @ matched @ pops[top]
        weight += vector @ matched @ eta
    return weight


def fit_of(words, probabilities):
    """Pearson's p-value. The rare words and those not listed are pooled."""
    counts = Counter(words)
    size = counts.total()
    common = {word: float(p) * size for word, p in probabilities.items() if p * size >= 5}
    observed, expected = [counts[word] for word in common], list(common.values())
    assert len(common) > 1
    if size - sum(expected) > 1e-6:
        observed.append(size - sum(observed))
        expected.append(size - sum(expected))
    return chisquare(observed, expected).pvalue
