from random import Random

import pytest

from onps.automata import Alphabet, InputError, LimitError, Machine
from onps.empirical.predictors import fit_spectral

# State -> (symbol, next state, probability). No symbol tells the state, and None stops.
MOVES = {
    0: [("a", 0, 0.1), ("a", 1, 0.6), ("b", 2, 0.2), (None, None, 0.1)],
    1: [("b", 0, 0.2), ("b", 2, 0.6), ("a", 1, 0.1), (None, None, 0.1)],
    2: [("a", 0, 0.2), ("b", 2, 0.1), (None, None, 0.7)],
}
KNOWN = Machine(
    Alphabet(internals="ab"),
    {0: 1},
    {state: moves[-1][2] for state, moves in MOVES.items()},
    [(state, *move) for state, moves in MOVES.items() for move in moves[:-1]],
    weights="float",
)


def sample(count):
    random, words = Random(0), []
    for _ in range(count):
        words.append([])
        state = 0
        while state is not None:
            symbol, state, _ = random.choices(MOVES[state], [move[2] for move in MOVES[state]])[0]
            words[-1] += [symbol] if symbol else []
    return words


def distance(machine):
    return sum(abs(machine.weight(w) - KNOWN.weight(w)) for w in KNOWN.alphabet.words(6))


def test_a_known_machine_is_recovered_as_the_sample_grows():
    words = sample(40_000)
    learnt = fit_spectral(words, 3)
    assert len(learnt.states) == 3
    assert distance(learnt) < 0.03
    assert distance(learnt) < distance(fit_spectral(words[:400], 3)) / 3
    assert distance(fit_spectral(words, 2)) > 0.2


def test_states_beyond_the_samples_rank_are_not_made():
    assert len(fit_spectral([[]] * 50, 5, length=1).states) <= 2


def test_refusals():
    with pytest.raises(InputError, match="no words"):
        fit_spectral([], 2)
    with pytest.raises(InputError, match="1 to 500 states"):
        fit_spectral(["a"], 0)
    with pytest.raises(LimitError, match="budget of 10 "):
        fit_spectral(["abc"], 2, budget=10)
