"""Boolean machines whose inclusions are known."""

from random import Random

from onps.automata import Alphabet, Machine
from onps.automata.budget import Budget
from onps.automata.constructions.subsets import Difference
from onps.automata.core.search import Search
from onps.automata.strategies import FLAT


def everything():
    return Machine(FLAT, {0}, {0}, [(0, "a", 0), (0, "b", 0)], weights="boolean")


def one_of_two_from_the_end(distance):
    """It accepts every word, and reaches 2^distance sets of which none holds another."""
    moves = [(0, symbol, target) for symbol in "ab" for target in (0, (symbol, 1))]
    moves += [((x, i), y, (x, i + 1)) for i in range(1, distance) for x in "ab" for y in "ab"]
    final = {0, ("a", distance), ("b", distance)}
    initial = {0, *(("a", i) for i in range(1, distance + 1))}
    return Machine(FLAT, initial, final, moves, weights="boolean")


def random_language(random, alphabet, states, density):
    """A Boolean machine with about `density` moves for each state, symbol and popped symbol."""
    moves = [
        (random.randrange(states), symbol, random.randrange(states), True, top)
        for symbol in alphabet.symbols
        for top in ("gh" if alphabet.kind(symbol) else [None])
        for _ in range(round(density * states / (2 if symbol in alphabet.calls else 1)))
    ]
    initial, final = ({random.randrange(states) for _ in range(k)} for k in (2, 1 + states // 2))
    return Machine(alphabet, initial, final, moves, weights="boolean", states=range(states))


def random_pairs(count):
    """Seeded pairs of WFAs and of VPAs. In every other one the second is made from the first."""
    random = Random(0)
    for number in range(count):
        alphabet, most = random.choice([(FLAT, 9), (Alphabet(["c", "d"], ["r"], ["a"]), 3)])
        left, right = (
            random_language(random, alphabet, random.randint(2, most), random.uniform(0.5, 1.6))
            for _ in range(2)
        )
        if number % 2:
            right = left.replace(transitions=left.transitions[:-1]) + right
        yield left, right


def by_subsets(left, right, budget):
    """A shortest word of the difference, by the subset construction. It may reach the budget."""
    meter = Budget(budget, "the subsets")
    return Search(Difference(left, right, left.alphabet, meter), meter).shortest_word()
