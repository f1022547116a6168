import math
from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given, settings, strategies as st

from onps.automata import Alphabet, LimitError
from onps.automata.fitted import FittedModel
from onps.automata.fitted.grammar import CompactGrammar
from onps.automata.prediction import Mask, Predictor, best_run, mass, sample
from onps.automata.strategies import nested_words
from support.distributions import fit_of

LABELS = Alphabet(["<p", "<q"], [">"], [".a", ".b", ".c"])


def counted(words, closing=None):
    """A model of words in which every return is written `>`."""
    counts = Counter()
    for word in words:
        frames, previous = [""], ""
        for symbol in [*word, ">"]:
            counts[frames[-1], previous, "" if symbol == ">" else symbol] += 1
            if symbol.startswith("<"):
                frames.append(symbol)
            previous = ">" + frames.pop()[1:] if symbol == ">" else symbol * (symbol[0] == ".")
    return FittedModel(counts, closing=closing)


closings = st.sampled_from([None, Fraction(0), Fraction(1, 8)])
models = st.builds(counted, st.lists(nested_words(LABELS), min_size=1, max_size=3), closings)
SMALL_MODEL = counted([["<p", ".a", ">", ".b"], [".b", "<q", "<p", ">", ">"]] * 3)


@settings(max_examples=15)
@given(models, st.randoms(use_true_random=False))
def test_agrees_with_the_expanded_machine(model, generator):
    explicit = model.expand()
    assert float(mass(model)) == pytest.approx(float(mass(explicit)), rel=1e-14)
    assert best_run(model).weight == best_run(explicit).weight
    ours, theirs, mask = Predictor(model), Predictor(explicit), Mask(model)
    for _ in range(8):
        assert ours.next().next == pytest.approx(theirs.next().next, rel=1e-14)
        assert ours.next().end == pytest.approx(theirs.next().end, rel=1e-14)
        assert ours.log_probability == pytest.approx(theirs.log_probability, abs=1e-13)
        assert mask.allowed() == theirs.allowed()
        symbol = generator.choice(mask.allowed().next)
        for reader in (ours, theirs, mask):
            reader.feed([symbol])


def test_a_model_can_lose_mass_to_words_that_never_end():
    wide = [symbol for i in range(12) for symbol in (f"<{i}", ">")]
    words = [[f"<{i}", *wide, ">"] for i in range(3)]
    counts = counted(words).counts | {("<0", "", "<0"): 50, ("<0", ">0", "<0"): 50}
    model = FittedModel(counts, closing=Fraction(0))
    total = float(mass(model))
    assert total < 0.9
    assert total == pytest.approx(float(mass(model.expand())), rel=1e-14)
    expected = Predictor(model.expand()).feed(["<0", "<0"]).next().next
    assert Predictor(model).feed(["<0", "<0"]).next().next == pytest.approx(expected, rel=1e-13)
    assert mass(FittedModel(counts)).exact == 1


@pytest.mark.parametrize("length", [None, 3])
def test_samples_follow_the_model(length):
    words = [w for w in SMALL_MODEL.alphabet.well_matched_words(3) if length in (None, len(w))]
    weights = {word: SMALL_MODEL.weight(word) for word in words}
    total = sum(weights.values()) if length else 1
    expected = {word: weight / total for word, weight in weights.items()}
    assert fit_of(sample(SMALL_MODEL, 5000, seed=0, length=length), expected) > 0.01


def test_the_run_of_a_word_is_that_of_the_expanded_machine():
    explicit = SMALL_MODEL.expand()
    for word in [*sample(SMALL_MODEL, 20, seed=0), ("<p",), ("<p", ">q"), (">p",)]:
        assert best_run(SMALL_MODEL, word) == best_run(explicit, word)


def test_unseen_labels_are_the_unknown_ones():
    unseen, unknown = (Predictor(SMALL_MODEL).feed(p) for p in (["<z", ".z"], ["<%?", ".%?"]))
    assert unseen.next() == unknown.next()
    assert not unseen.feed([">z", ">z"]).is_alive


def test_a_model_too_large_to_expand():
    model = counted([[symbol for i in range(400) for symbol in (f"<{i}", f".{i}", ">")]] * 9)
    with pytest.raises(LimitError):
        model.expand(100_000)
    assert sum(map(len, CompactGrammar(model, 100_000).rules)) < 20 * len(model.counts)
    following = Predictor(model, budget=100_000).feed(["<7"]).next().next
    assert max(following, key=following.get) == ".7"
    assert math.fsum(following.values()) == pytest.approx(1)
