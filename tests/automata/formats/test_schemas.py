"""The published schemas agree with the samples, with what is written and with what is read."""

import copy
import json
from pathlib import Path

import pytest
from hypothesis import given

from onps import check
from onps.automata import InputError, dyck, load, save, semiring
from onps.automata.fitted import FittedModel
from onps.automata.formats import model as storage
from support.counting import corpora, count_triples

jsonschema = pytest.importorskip("jsonschema")

ROOT = Path(__file__).parents[3]
SAMPLES = {
    "machine": ROOT / "tests/samples/machine-v1.json",
    "model": ROOT / "tests/automata/fitted/model-1.json",
}


def validator(name):
    schema = json.loads((ROOT / f"docs/schemas/{name}.json").read_text("utf-8"))
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


VALIDATORS = {name: validator(name) for name in SAMPLES}


@pytest.mark.parametrize(
    ("ring", "weight"),
    [
        (semiring("rational"), "-1/3"),
        (semiring("gf(7)"), 3),
        (semiring("gf(2^3)"), "x^2 + 1"),
        (semiring("symbolic", parameters=["t"]), "t^2/(1-t)"),
        (semiring("float"), 0.1),
        (semiring("boolean"), True),
        (semiring("tropical"), "-5/2"),
    ],
)
def test_written_machines_are_valid(ring, weight, tmp_path):
    save(dyck(2, fillers=["x"], symbol_weights={"c2": weight}, weights=ring), tmp_path / "m.json")
    VALIDATORS["machine"].validate(json.loads((tmp_path / "m.json").read_bytes()))


@given(corpora)
def test_written_models_are_valid(words):
    VALIDATORS["model"].validate(storage.to_document(FittedModel(count_triples(words))))


def objects(document):
    """The top object, and the first of each kind inside it whose keys are fixed."""
    rows = document.get("transitions") or document["contexts"]
    return [document, rows[0], *filter(None, [document.get("registers")])]


@pytest.mark.parametrize("name", SAMPLES)
def test_the_schema_and_the_reader_refuse_the_same_shapes(name, tmp_path):
    def verdicts(document):
        (tmp_path / "m.json").write_text(json.dumps(document))
        try:
            load(tmp_path / "m.json")
        except InputError:
            return VALIDATORS[name].is_valid(document), False
        return VALIDATORS[name].is_valid(document), True

    sample = json.loads(SAMPLES[name].read_bytes())
    assert verdicts(sample) == (True, True)
    declarations = {"calls", "returns", "internals", "push"}  # their absence is not a shape
    for place, part in enumerate(objects(sample)):
        for key in part:
            dropped, misspelt, mistyped = (copy.deepcopy(sample) for _ in range(3))
            del objects(dropped)[place][key]
            objects(misspelt)[place][key + "z"] = part[key]
            objects(mistyped)[place][key] = [[]]
            assert verdicts(misspelt) == verdicts(mistyped) == (False, False), key
            assert len(set(verdicts(dropped))) == 1 or key in declarations, key


@pytest.mark.parametrize("name", SAMPLES)
def test_a_reading_is_not_valid_in_version_1(name, tmp_path):
    sample = json.loads((ROOT / f"tests/samples/{name}-v2.json").read_bytes())
    VALIDATORS[name].validate(sample)
    (tmp_path / "m.json").write_text(json.dumps(sample | {"version": 1}))
    assert not VALIDATORS[name].is_valid(sample | {"version": 1})
    with pytest.raises(InputError, match="needs version 2"):
        load(tmp_path / "m.json")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_layout_is_valid_in_version_3_alone(name, tmp_path):
    path = {"model": "automata/fitted/model-3.json", "machine": "samples/machine-v3.json"}[name]
    sample = json.loads((ROOT / "tests" / path).read_bytes())
    VALIDATORS[name].validate(sample)
    assert load(ROOT / "tests" / path).reading.layout.categories
    (tmp_path / "m.json").write_text(json.dumps(sample | {"version": 2}))
    assert not VALIDATORS[name].is_valid(sample | {"version": 2})
    with pytest.raises(InputError, match="needs version 3"):
        load(tmp_path / "m.json")


def test_a_certificate_of_version_3_is_valid_and_checks():
    sample = json.loads((ROOT / "tests/samples/certificate-v3.json").read_bytes())
    validator("certificate").validate(sample)
    assert "the same weight" in check(sample)
