"""What the runtime's tests share: the promise, awkward weights, and random machines and words."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import strategies as st

from onps.automata import Alphabet, Machine
from onps.automata.runtime import jit
from onps.automata.runtime.general import kernel

TINY = [Fraction(1, 10**300), Fraction(1, 10**5000), Fraction(1, 2**700), Fraction(3, 2**190)]
NEAR_ONE = [1 + Fraction(1, 2**bits) for bits in (20, 45, 52, 60, 100, 110, 400)]
POSITIVE = [1, 2, Fraction(1, 3), *TINY, *(1 / weight for weight in TINY), *NEAR_ONE]

# A machine draws on a few weights, so that its runs often cancel, wholly or nearly.
HARD_WEIGHTS = st.builds(
    lambda weights, signed: st.sampled_from(weights + [-w for w in weights] * signed),
    st.lists(st.sampled_from(POSITIVE), min_size=1, max_size=3).map(lambda drawn: [1, *drawn]),
    st.booleans(),
)


@pytest.fixture(scope="module")
def native():
    """Even the smallest job runs in native code, on the fast engine if there is one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jit, "_allowance", 0)
        yield


@pytest.fixture
def interpreted(monkeypatch):
    monkeypatch.setattr(jit, "_allowance", 10**12)
    for unloaded in kernel.advance, kernel.evaluate:
        monkeypatch.setattr(unloaded, "_entries", [])
        monkeypatch.setattr(unloaded, "_dispatcher", None)


def promised(expected):
    """Compares equal to a sign and a log that are as close as the runtime promises."""
    return expected[0], pytest.approx(expected[1], rel=1e-9, abs=1e-9)


def results(runner, words):
    return list(zip(*(part.tolist() for part in runner.signed_log_weights(words)), strict=True))


def assert_exact(machine, words):
    expected = [promised(machine.signed_log_weight(word)) for word in words]
    assert results(machine.compile(), words) == expected


def declined(runner, words):
    """How many words the fast engine passes on."""
    return int(np.isnan(runner.fast.evaluate(runner.encode(words))[1]).sum())


def random_machine(alphabet, states, fan_out, weights=(1, 2, 3, 5), tops=2, seed=0):
    draw = random.Random(seed)
    transitions = [
        (source, symbol, draw.randrange(states), draw.choice(weights), top)
        for source in range(states)
        for symbol in alphabet.symbols
        for popped in (range(tops) if symbol in alphabet.returns else [None])
        for _ in range(fan_out)
        for top in [draw.randrange(tops) if symbol in alphabet.calls else popped]
    ]
    initial = {state: draw.choice(weights) for state in range(min(states, fan_out))}
    final = {state: draw.choice(weights) for state in range(states)}
    return Machine(alphabet, initial, final, transitions, states=range(states))


def random_word(alphabet, length, draw):
    """A well-matched word of about this length."""
    word, depth = [], 0
    while len(word) + depth < length:
        word.append(draw.choice(alphabet.symbols if depth else alphabet.calls + alphabet.internals))
        depth += alphabet.kind(word[-1])
    return word + [draw.choice(alphabet.returns) for _ in range(depth)]


def random_words(alphabet, count, length, seed=0):
    draw = random.Random(seed)
    return [random_word(alphabet, draw.randint(0, length), draw) for _ in range(count)]


def rivals(first, second, *, ends=(1, 1), nested=False):
    """Two separate runs, which multiply by `first` and `second` at each `a` or `(`.

    Only the second reads `z`.
    """
    alphabet = Alphabet("(", ")", "az") if nested else Alphabet(internals="az")
    transitions = [("q", "z", "q", 1)]
    for state, weight in ("p", first), ("q", second):
        transitions.append((state, "a", state, weight))
        if nested:
            transitions += [(state, "(", state, weight, "g"), (state, ")", state, 1, "g")]
    return Machine(alphabet, {"p": 1, "q": 1}, dict(zip("pq", ends, strict=True)), transitions)


ZERO = (0, -math.inf)
