import math

import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError, LimitError, dyck
from onps.automata.fitted import FittedModel
from onps.automata.runtime import Cause
from onps.automata.words import show
from onps.empirical import scoring
from onps.empirical.fitting import fit
from onps.empirical.scoring import score
from support.counting import corpora, count_triples
from support.reading import documents, small_pieces


@given(corpora, corpora, st.integers(1, 30), st.sampled_from([None, 1, 3]))
def test_weights_and_places_are_those_of_the_exact_model(seen, words, size, top):
    model = FittedModel(count_triples(seen))
    with small_pieces(size):
        results = list(score(model, documents("words", "\n".join(map(show, words))), top=top))
    for word, result in zip(words, results, strict=True):
        steps = enumerate([*word, None])
        bits = [-math.log2(model.probability(model.after(word[:i]), x)) for i, x in steps]
        assert (result.symbols, result.sign) == (len(word), 1)
        assert result.log_weight == pytest.approx(-sum(bits) * math.log(2))
        assert [place.bits for place in result.places] == pytest.approx(
            sorted(bits)[::-1][: top or 0]
        )
        for place in result.places:
            assert place.bits == pytest.approx(bits[place.position])
            assert place.symbol == [*word, None][place.position]


def test_the_odd_line_is_the_most_surprising():
    rows = ['{"id": 1, "name": "x"}'] * 3000
    model = fit(documents("json", "[" + ",\n".join(rows) + "]"))
    rows[2500] = '{"id": "1", "name": "x"}'
    with small_pieces(4096):
        (result,) = score(model, documents("json", "[" + ",\n".join(rows) + "]"), top=1)
    assert [(place.line, place.symbol) for place in result.places] == [(2501, ".string")]


@pytest.mark.parametrize("size", [1, 100])
def test_a_word_of_weight_zero_says_where_and_why(size):
    with small_pieces(size):
        results = list(score(dyck(2), documents("words", "c1 r2 r1\nc1 r1\nr1\nc1 x r1\nc1")))
    deaths = [result.death and (*result.death[0][:3], result.death[1]) for result in results]
    assert deaths == [
        (1, 1, "r2", Cause.NO_TRANSITION),
        None,
        (3, 0, "r1", Cause.STRAY_RETURN),
        (4, 1, "x", Cause.UNKNOWN_SYMBOL),
        (5, 1, None, Cause.OPEN_FRAMES),
    ]
    assert [result.symbols for result in results] == [3, 2, 1, 3, 1]


def test_weights_without_logarithms_need_exact(monkeypatch):
    machine = dyck(1, symbol_weights={"c1": 3}, weights="gf(7)")
    with pytest.raises(InputError, match="--exact"):
        score(machine, [])
    alive, dead = score(machine, documents("words", "c1 c1 r1 r1\nr1"), exact=True)
    assert (alive.weight, alive.sign, alive.bits_per_symbol) == ("2", None, None)
    assert (dead.weight, dead.sign, dead.death[1]) == ("0", 0, Cause.STRAY_RETURN)
    monkeypatch.setattr(scoring, "MAX_EXACT_SYMBOLS", 1)
    with pytest.raises(LimitError, match="input:1: longer"):
        list(score(machine, documents("words", "c1 r1"), exact=True))


def test_a_model_keeps_its_registers():
    text = "a = b + a\n"
    model = fit(documents("python", text), slots=1, policy="fifo")
    (result,) = score(model, documents("python", text), exact=True)
    assert result.weight == str(
        model.weight(["new0:id", ".=", "new0:id", ".+", "new0:id", ".newline"])
    )
    with pytest.raises(InputError, match="with slots 1, not 2"):
        score(model, [], slots=2)


def test_a_repeated_line_keeps_its_own_name_and_line():
    rows = '{"a": 1}\n[]\n\n{"a": 2}\n'
    first, other, again = score(fit(documents("jsonl", "[]")), documents("jsonl", rows))
    assert first.log_weight == again.log_weight != other.log_weight
    assert again.name.endswith(":4")
    assert again.places == tuple(place._replace(line=4) for place in first.places) != ()
    dead = score(dyck(2), documents("words", "c1 r2\nc1 odd\nc1 r2\nc1 even"))
    deaths = [(result.death[0].line, result.death[0].symbol) for result in dead]
    assert deaths == [(1, "r2"), (2, "odd"), (3, "r2"), (4, "even")]
