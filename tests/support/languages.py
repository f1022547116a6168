"""Boolean machines whose inclusions are known."""

from onps.automata import Machine
from onps.automata.strategies import FLAT


def everything():
    return Machine(FLAT, {0}, {0}, [(0, "a", 0), (0, "b", 0)], weights="boolean")


def one_of_two_from_the_end(distance):
    """It accepts every word, and reaches 2^distance sets of which none holds another."""
    moves = [(0, symbol, target) for symbol in "ab" for target in (0, (symbol, 1))]
    moves += [((x, i), y, (x, i + 1)) for i in range(1, distance) for x in "ab" for y in "ab"]
    final = {0, ("a", distance), ("b", distance)}
    return Machine(FLAT, {0}, final, moves, weights="boolean")
