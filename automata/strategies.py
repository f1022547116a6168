"""Hypothesis strategies for nested words and machines. They need the extra `hypothesis`."""

from fractions import Fraction
from typing import TYPE_CHECKING, Any

from onps.automata.core.machine import Machine
from onps.automata.extras import import_extra
from onps.automata.weights import Semiring
from onps.automata.words import Alphabet, Kind, Word

if TYPE_CHECKING:
    from hypothesis import strategies as st
else:
    st = import_extra("hypothesis.strategies", "hypothesis")

__all__ = ["FLAT", "NESTED", "SMALL_RATIONALS", "machines", "nested_words", "words"]

NESTED = Alphabet(calls=["c1", "c2"], returns=["r1", "r2"], internals=["a", "b"])
FLAT = Alphabet(internals=["a", "b"])

SMALL_RATIONALS = st.sampled_from([1, 2, -1, -2, Fraction(1, 2), Fraction(-1, 3), 3])


def words(alphabet: Alphabet = NESTED, max_length: int = 8) -> st.SearchStrategy[Word]:
    """Any words, most of them ill matched."""
    return st.lists(st.sampled_from(alphabet.symbols), max_size=max_length).map(tuple)


@st.composite
def nested_words(draw: st.DrawFn, alphabet: Alphabet = NESTED, max_length: int = 8) -> Word:
    """Well-matched words."""
    nests = bool(alphabet.calls and alphabet.returns)
    word: list[str] = []
    depth = 0
    for room in range(draw(st.integers(0, max_length)), 0, -1):
        choices = (
            alphabet.internals * (depth < room)
            + alphabet.returns * (depth > 0)
            + alphabet.calls * (nests and depth + 1 < room)
        )
        if choices:
            word.append(draw(st.sampled_from(choices)))
            depth += alphabet.kind(word[-1]) or 0
    return tuple(word)


@st.composite
def machines(
    draw: st.DrawFn,
    alphabet: Alphabet = NESTED,
    *,
    weights: str | Semiring = "rational",
    values: st.SearchStrategy[object] = SMALL_RATIONALS,
    max_states: int = 3,
    max_stack_symbols: int = 2,
    deterministic: bool = False,
) -> Machine:
    """Machines with weights drawn from `values`, dense enough that many words are not zero."""
    states = [f"q{i}" for i in range(draw(st.integers(1, max_states)))]
    stack = [f"g{i}" for i in range(draw(st.integers(1, max_stack_symbols)))]
    state, pushed = st.sampled_from(states), st.sampled_from(stack)
    fan_out = st.sampled_from([1, 1, 1, 0] if deterministic else [1, 2, 1, 3, 0])
    transitions: list[tuple[Any, ...]] = []
    for source in states:
        for symbol in alphabet.symbols:
            kind = alphabet.kind(symbol)
            for top in stack if kind is Kind.RETURN else [None]:
                for _ in range(draw(fan_out)):
                    moved = draw(pushed) if kind is Kind.CALL else top
                    transitions.append((source, symbol, draw(state), draw(values), moved))
    initial = draw(
        st.dictionaries(state, values, min_size=1, max_size=1 if deterministic else None)
    )
    final = draw(st.dictionaries(state, values, min_size=1))
    return Machine(alphabet, initial, final, transitions, weights=weights, states=states)
