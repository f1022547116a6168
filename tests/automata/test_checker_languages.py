"""The rules about Boolean machines. Each near miss is a valid certificate with one thing wrong."""

import copy
import json
from pathlib import Path
from random import Random

import pytest

from onps import Alphabet, InputError, Machine, dyck, equivalent, included, operations as ops
from onps.automata.algebra import is_about
from onps.automata.checker import Rejected, check
from onps.automata.formats.native import from_document
from support.algebra import tower, zero
from support.languages import random_pairs

ONE, TWO = dyck(1, weights="boolean"), dyck(2, weights="boolean")
SCHEMA = Path(__file__).parents[2] / "docs" / "schemas" / "certificate.json"


def stored(answer):
    return json.loads(json.dumps(answer.certificate()))


def test_statements():
    assert check(stored(included(ONE, TWO))).startswith("every word that the 1-state, 2-trans")
    assert check(stored(equivalent(ONE + ONE, ONE))).endswith("accept the same words")
    assert check(stored(equivalent(ONE, ONE))).endswith("accept the same words")
    assert check(stored(included(ONE - TWO, zero(ONE)))).endswith("accepts no word")
    assert 'accepts the word ["c2", "r2"], and' in check(stored(equivalent(ONE, TWO)))
    high = ops.support(tower(40))
    assert f"{5 * 2**40 - 4} symbols" in check(stored(included(high, zero(high))))
    assert is_about(stored(included(ONE, TWO)), TWO)
    assert not is_about(stored(included(ONE, ONE)), TWO)


def test_weighted_machines_have_none():
    with pytest.raises(InputError, match="needs Boolean machines"):
        included(dyck(1), dyck(2)).certificate()


def test_no_change_to_a_machine_gets_a_false_statement_past_the_checker():
    random, rejected = Random(0), 0
    for left, right in random_pairs(80):
        valid = stored(included(left, right))
        check(valid)
        for _ in range(8):
            changed = copy.deepcopy(valid)
            machine = random.choice(changed["machines"])
            state = random.choice(machine["states"])
            if part := random.choice(["initial", "final", None, None]):
                machine[part] = dict.fromkeys(machine[part].keys() ^ {state}, "1")
            else:
                random.choice(machine["transitions"])[random.choice(["from", "to"])] = state
            holds = included(*map(from_document, changed["machines"]), shortest=False)
            if bool(holds) != (valid["kind"] == "included"):
                rejected += 1
                with pytest.raises(Rejected):
                    check(changed)
    assert rejected > 30


def proof(certificate):
    return certificate["antichains"][0]


NEAR_MISSES = [
    ("not closed", True, lambda c: proof(c)["contexts"][0]["items"].clear()),
    ("not closed", True, lambda c: proof(c)["contexts"][1]["items"].clear()),
    ("not closed", True, lambda c: proof(c)["sets"][0].append([0, 1])),
    ("not closed", True, lambda c: c["machines"].reverse()),
    ("not closed", True, lambda c: c["antichains"].append(proof(c))),
    ("enters no context", True, lambda c: proof(c)["contexts"].pop()),
    ("only the first machine accepts", True, lambda c: proof(c)["sets"][0].clear()),
    ("only the first machine accepts", True, lambda c: c["machines"][1]["final"].clear()),
    ("not the first machine's", True, lambda c: proof(c)["contexts"][0]["items"].append([1, 0])),
    ("at least 0", True, lambda c: proof(c)["sets"][0].append([0, -1])),
    ("each direction", True, lambda c: c["antichains"].clear()),
    ('must be "1"', True, lambda c: c["machines"][1]["transitions"][0].update(weight="0")),
    ("must be Boolean", True, lambda c: [m.update(weights="rational") for m in c["machines"]]),
    ("first language alone", False, lambda c: c["machines"].reverse()),
    ("first language alone", False, lambda c: c["witness"]["word"].clear()),
    ("first language alone", False, lambda c: c["machines"][0]["final"].clear()),
    ("no image", False, lambda c: c["witness"].update(image={"prime": "2", "point": []})),
    ("must be rational", False, lambda c: c.update(kind="different")),
]


@pytest.mark.parametrize(("reason", "holds", "edit"), NEAR_MISSES)
def test_near_misses(reason, holds, edit):
    certificate = stored(included(ONE, TWO) if holds else included(TWO, ONE))
    edit(certificate)
    with pytest.raises(Rejected, match=reason):
        check(certificate)


def test_a_machine_that_reads_unknown_symbols_and_the_schema():
    known = Machine(Alphabet(internals=[".a"]), {0}, {0}, [(0, ".a", 0)], weights="boolean")
    alphabet = Alphabet(["<%?"], [">%?"], [".%?"])
    closed = Machine(alphabet, {0}, {0}, [(0, ".%?", 0)], weights="boolean")
    reader = closed.with_reading(unknown=True)
    yes, no = stored(included(known, reader)), stored(included(known, closed))
    assert (yes["version"], yes["kind"], no["kind"]) == (2, "included", "not-included")
    assert check(yes) and check(no)
    validator = pytest.importorskip("jsonschema").Draft202012Validator(
        json.loads(SCHEMA.read_text("utf-8"))
    )
    for certificate in (yes, no, stored(equivalent(TWO, TWO))):
        validator.validate(certificate)
    assert not validator.is_valid(yes | {"antichains": []})
    del yes["machines"][1]["reading"]
    with pytest.raises(Rejected):
        check(yes)
