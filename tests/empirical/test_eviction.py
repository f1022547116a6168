"""The learned eviction rule, against the profile's counts and a cache written out by hand."""

import random

import pytest

from onps.automata import InputError
from onps.empirical.eviction import LearnedEviction, forgotten, learn_eviction
from onps.empirical.profile import profile
from onps.formal.events import call, name, return_
from onps.formal.registers import Canonicalizer
from onps.proofs.names import prove_discipline


def story(seed, size=400):
    """Three leads, who are told from the passers-by only by how they are mentioned."""
    choose = random.Random(seed)
    return [
        name(f"{seed} lead {choose.randrange(3)}", "person", attributes=("pronoun",))
        if choose.random() < 0.4
        else name(f"{seed} {i}", "person", attributes=("noun",))
        for i in range(size)
    ]


@pytest.fixture(scope="module")
def rule():
    return learn_eviction(map(story, range(3)), 4)


def test_it_forgets_less_than_lru_on_new_names_and_no_less_than_the_optimum(rule):
    known = profile([story(9)], [4]).forgotten
    assert forgotten(story(9), 4) == known["lru", 4] > 20
    assert known["optimal", 4] <= forgotten(story(9), 4, rule) < known["lru", 4] / 10


def test_the_prover_proves_it(rule):
    assert prove_discipline(rule, 2).status == "proved"


def test_without_weights_it_is_lru():
    assert forgotten(story(1), 4, LearnedEviction()) == forgotten(story(1), 4)


def test_a_rank_holds_the_capped_uses_and_age():
    canonicalizer, last, uses = Canonicalizer(2, LearnedEviction()), {}, {}
    for now, who in enumerate("ab" + "a" * 80 + "bbc"):
        symbol = canonicalizer.step(name(who, "t"))
        last[symbol.slot] = now
        uses[symbol.slot] = 1 if symbol.code == "new" else uses[symbol.slot] + 1
        for slot, time in last.items():
            expected = min(uses[slot], 24), min(now - time, 63)
            assert divmod(canonicalizer.registers.ranks[slot], 64) == expected


def test_forgetting_ignores_pins_and_follows_scopes():
    history = [name("x", "t", pin=True), call("f"), name("y", "t"), return_("f"), name("x", "t")]
    assert [forgotten(history, 1, policy) for policy in ("lru", "scoped")] == [1, 0]


@pytest.mark.parametrize(("slots", "message"), [(0, "needs a slot"), (500, "never evict")])
def test_bad_input_is_named(slots, message):
    with pytest.raises(InputError, match=message):
        learn_eviction([story(0, 20)], slots)
