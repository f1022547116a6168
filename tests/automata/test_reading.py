"""Whatever should preserve weights preserves that of every document, unseen labels included."""

import json
import pickle
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

import onps
from onps import Alphabet, InputError, Machine, operations as ops
from onps.automata.algebra import is_about
from onps.automata.checker import Rejected
from onps.automata.strategies import machines, nested_words
from onps.formal.events import name

SEEN = Alphabet(["<p"], [">p"], [".a", ".b"])
OTHER = Alphabet(["<q"], [">q"], [".b", ".c"])
SAMPLES = Path(__file__).parents[1] / "samples"


def closing(word):
    """The word with each return given the label of its call, as in a document."""
    frames = []
    for symbol in word:
        frames += [symbol] * (symbol[0] == "<")
        yield ">" + frames.pop()[1:] if symbol[0] == ">" else symbol


def documents(alphabet):
    return nested_words(alphabet, 5).map(lambda word: list(closing(word)))


def models(alphabet):
    return st.lists(documents(alphabet), min_size=1, max_size=2).map(onps.fit)


ANY = st.lists(documents(SEEN | OTHER | Alphabet(["<z"], [">z"], [".z"])), min_size=4, max_size=4)


def through(extension, **options):
    def reloaded(machine, folder):
        onps.save(machine, folder / f"m.{extension}")
        return onps.load(folder / f"m.{extension}", **options)

    return reloaded


PRESERVING = {
    "one times": lambda m, _: 1 * m,
    "halves": lambda m, _: m / 2 + m / 2,
    "trim": lambda m, _: ops.trim(m),
    "expand": lambda m, _: m.expand(),
    "over": lambda m, _: m.over("float"),
    "log": lambda m, _: m.over("log"),
    "mirror twice": lambda m, _: ops.reverse(ops.reverse(m)),
    "cut": lambda m, _: onps.cut(m, 2),
    "support": lambda m, _: m * ops.support(m),
    "reduce": lambda m, _: onps.reduce(m, budget=100_000).machine,
    "pickle": lambda m, _: pickle.loads(pickle.dumps(m.expand())),
    "model file": through("json"),
    "machine file": lambda m, folder: through("json.gz")(m.expand(), folder),
    "AT&T text": through("att", semiring="log"),
}


@pytest.mark.parametrize("operation", PRESERVING)
@settings(max_examples=10)
@given(models(SEEN), ANY)
def test_an_operation_keeps_the_weight_of_every_document(tmp_path_factory, operation, model, words):
    result = PRESERVING[operation](model, tmp_path_factory.mktemp("files"))
    assert result.reading == model.reading
    expected = [model.signed_log_weight(word)[1] for word in words]
    assert min(expected) > -1e9
    assert [result.signed_log_weight(word)[1] for word in words] == pytest.approx(expected)
    assert result.compile().log_weights(words).tolist() == pytest.approx(expected)


@settings(max_examples=20)
@given(models(SEEN), models(OTHER) | machines(OTHER, max_states=2), ANY, st.booleans())
def test_two_machines_keep_their_own_readings_of_a_label(one, other, words, swapped):
    left, right = (other, one) if swapped else (one, other)
    total, product, row = left + right, left * right, left @ right
    for word in words:
        assert total.weight(word) == left.weight(word) + right.weight(word)
        assert product.weight(word) == left.weight(word) * right.weight(word)
        cuts = range(len(word) + 1)
        assert row.weight(word) == sum(left.weight(word[:k]) * right.weight(word[k:]) for k in cuts)


@settings(max_examples=10)
@given(models(SEEN), models(OTHER))
def test_equivalence_and_its_certificates_see_unknown_symbols(one, other):
    same = onps.equivalent(one, one + other - other)
    assert same and "same weight" in onps.check(same.certificate())
    assert is_about(same.certificate(), one)
    answer = onps.equivalent(one, 2 * other)
    assert one.weight(answer.witness) != 2 * other.weight(answer.witness)
    assert "different weights" in onps.check(answer.certificate())


def test_a_machine_that_lost_its_unknown_symbols_is_not_called_equal():
    model = onps.fit([[".a"]])
    with pytest.raises(InputError, match="only one reads unseen labels"):
        onps.equivalent(model, model.with_reading(unknown=False))
    forged = onps.equivalent(model, model).certificate()
    forged["machines"][1]["reading"]["unknown"] = False
    with pytest.raises(Rejected, match="only one machine reads unknown"):
        onps.check(forged)


def test_a_language_reads_a_models_labels_as_they_are():
    model = onps.fit([[".a"]])
    only = Machine(Alphabet(internals=[".new"]), {0}, {1}, [(0, ".new", 1)], weights="boolean")
    assert ops.inclusion_witness(only, model) is None
    assert (model & only).weight([".new"]) == model.weight([".new"]) > 0
    assert (model & only).weight([".newer"]) == 0


@pytest.mark.parametrize("change", [{"slots": 2}, {"policy": "fifo"}, {"formats": ("xml",)}])
@pytest.mark.parametrize("operation", [ops.add, ops.product, ops.concatenate, onps.equivalent])
def test_a_conflict_of_readings_is_an_error(change, operation):
    model = onps.fit([{"id": 1}])
    with pytest.raises(InputError, match="read documents differently"):
        operation(model, model.with_reading(**change))


def test_a_compiled_onps_keeps_its_registers(tmp_path):
    def rule(view, symbol):
        return onps.Step("3/4" if symbol.code == "eq" else "1/4")

    echo = onps.ONPS(slots=1, types=["person"], pins=False, rule=rule)
    onps.save(echo.compile().machine, tmp_path / "echo.json")
    history = [name(who, "person") for who in ("Maya", "Maya", "Ravi")]
    (score,) = onps.score(onps.load(tmp_path / "echo.json"), [*history], exact=True)
    assert Fraction(score.weight) == echo.weight(history) == Fraction(3, 64)


def test_a_stale_reading_does_not_outlive_its_file(tmp_path):
    onps.save(onps.fit([[".a"]]), tmp_path / "m.att")
    onps.save(onps.dyck(1, depth=1), tmp_path / "m.att")
    assert onps.load(tmp_path / "m.att").reading.to_json() == {}


def test_files_of_version_2_open():
    machine, model = (onps.load(SAMPLES / f"{kind}-v2.json") for kind in ("machine", "model"))
    assert machine.weight([".unseen"]) == Fraction(1, 6) and machine.reading.slots == 2
    assert model.reading.chars and model.weight("ab") == Fraction(17, 35) * Fraction(
        11, 14
    ) * Fraction(93, 112)
    certificate = json.loads((SAMPLES / "certificate-v2.json").read_text("utf-8"))
    assert "same weight" in onps.check(certificate)


def test_models_without_their_unknown_symbols_mix_to_a_distribution():
    one, other = (onps.fit([[symbol]]).with_reading(unknown=False) for symbol in "ab")
    assert onps.mass((one + other) / 2).exact == 1
