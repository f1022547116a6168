import re
from itertools import product

import pytest
from hypothesis import given, strategies as st

import onps
from onps.automata.formats import timbuk
from onps.automata.formats.timbuk import read_timbuk

ARITIES = {"a": 0, "b": 0, "g": 1, "f": 2}
STATE = st.sampled_from("pqr")
RULE = st.sampled_from("abgff").flatmap(
    lambda f: st.tuples(st.just(f), st.tuples(*[STATE] * ARITIES[f]), STATE)
)
HEAD = "Ops a:0 b:0 g:1 f:2\nAutomaton A\nStates p:0 q r\nFinal States p q\nTransitions\n"


@given(st.lists(RULE, min_size=4, max_size=14))
def test_it_accepts_what_a_bottom_up_run_does(rules):
    machine = read_timbuk(HEAD + "\n".join(f"{f}({','.join(c)}) -> {q}" for f, c, q in rules))
    reached = {}
    for _ in range(3):
        lower = dict(reached)
        for label, arity in ARITIES.items():
            for children in product(lower, repeat=arity):
                fitting = set(product(*map(lower.get, children)))
                word = (f"<{label}", *(s for child in children for s in child), f">{label}")
                reached[word] = {q for f, c, q in rules if f == label and c in fitting}
    accepted = {word for word, states in reached.items() if states - {"r"}}
    assert {word for word in reached if machine.weight(word)} == accepted
    assert {w for w in machine.alphabet.well_matched_words(4) if machine.weight(w)} <= accepted


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "line 1, column 1: expected Ops"),
        ("Ops a:0\nTransitions", "line 2, column 1: expected Final States"),
        ("Ops a:0 States p\nFinal States s", "line 2, column 14: 's' is not among the States"),
        (HEAD + "a -> p\n f(p) -> q", "line 7, column 2: f has arity 2, not 1"),
        (HEAD + "h -> p", "line 6, column 1: 'h' is not among the Ops"),
        (HEAD + "g(s) -> p", "line 6, column 1: 's' is not among the States"),
        (HEAD + "g(p -> p", "line 6, column 1: expected a rule"),
    ],
)
def test_refusals(text, says):
    with pytest.raises(onps.InputError, match=re.escape(says)):
        read_timbuk(text)


def test_the_limit(monkeypatch):
    monkeypatch.setattr(timbuk, "MAX_TIMBUK_RULES", 1)
    with pytest.raises(onps.LimitError, match="1 rules"):
        read_timbuk(HEAD + "a -> p b -> p")


def test_a_real_automaton_stays_small(shared):
    path = shared / "data/inclusion/trees/A0086.timbuk"
    assert len(onps.load(path).transitions) < 1.5 * path.read_text().count("->")
