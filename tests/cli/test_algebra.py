"""`onps rank`, `equiv`, `reduce` and `check`."""

import json

import pytest

from onps.automata import Alphabet, Machine, dyck, load, save, semiring
from onps.automata.operations import add
from support.algebra import SYMBOLIC, tower, unary, zero


@pytest.fixture
def file(tmp_path):
    def write(machine):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.json"
        save(machine, path)
        return path

    return write


def test_rank_and_its_certificate(onps, file, tmp_path):
    path, proof = file(dyck(2)), tmp_path / "proof"
    record = onps("rank", path, "--length", 3, "--json", "--certificate", proof).json
    assert record == {"rank": 15, "kind": "flat", "length": 3, "field": "rational"}
    assert "up to length 3" in onps("check", proof, "--json").json["statement"]
    assert onps("check", proof, "--about", path).status == 0
    assert onps("check", proof, "--about", file(dyck(3))).status == 1
    assert onps("rank", path, "--json").json["rank"] == "infinite"
    assert onps("rank", path, "--kind", "context").out.endswith(": 1\n")
    proof.write_text(json.dumps(json.loads(proof.read_text()) | {"rank": 16}))
    result = onps("check", proof, "--json")
    assert (result.status, result.json["valid"]) == (1, False)


def test_lower_bounds_when_the_budget_ends(onps, file):
    result = onps("rank", file(tower(12)), "--budget", 20_000, "--json")
    assert (result.status, result.json["rank"]) == (3, None)
    assert result.json["lower_bounds"][0] == {"length": 0, "rank": 0}
    assert "budget of 20,000" in result.err


def test_fields(onps, file, tmp_path):
    cycle = file(unary({0: 1}, {1: 1, 2: 1}, [(i, (i + 1) % 3, 1) for i in range(3)], "float"))
    assert onps("rank", cycle).status == 2
    field, proof = ("--field", "gf(2)"), tmp_path / "proof"
    assert onps("rank", cycle, *field, "--json", "--certificate", proof).json["rank"] == 2
    assert onps("check", proof, "--about", cycle, *field).status == 0
    symbolic = file(unary({0: "1/t"}, {0: 1, 1: "t"}, [(0, 1, 1), (1, 0, 2)], SYMBOLIC))
    record = onps("rank", symbolic, "--json").json
    assert (record["drops"], record["poles"]) == ([{"where": "t^2 - 2", "rank": 1}], ["t"])
    assert "rank 1 where t^2 - 2 = 0" in onps("rank", symbolic).out


@pytest.mark.parametrize(("second", "complete"), [("s", True), ("t", False)])
def test_several_parameters(onps, file, second, complete):
    weights = semiring("symbolic", parameters=["s", "t"])
    moves = [(0, "a", 1, "s"), (0, "b", 1, second)]
    path = file(Machine(Alphabet(internals="ab"), {0: 1}, {1: 1}, moves, weights=weights))
    record = onps("rank", path, "--json").json
    assert (record["conditions"], record["complete"]) == (["s"], complete)
    assert ("holds everywhere else" in onps("rank", path).out) == complete


def test_equiv(onps, file, tmp_path):
    one, two, proof = file(dyck(1)), file(dyck(2)), tmp_path / "proof"
    assert onps("equiv", one, one) == (0, "equivalent\n", "")
    result = onps("equiv", one, two, "--json")
    assert (result.status, result.json["witness"]) == (1, ["c2", "r2"])
    assert onps("equiv", one, two, "--field", "boolean").status == 1
    result = onps("equiv", file(tower(40)), file(zero(tower(0))), "--json", "--certificate", proof)
    assert (result.status, result.json["witness"]) == (1, None)
    assert f"a word of {5 * 2**40 - 4} symbols" in onps("check", proof).out


def test_reduce(onps, file, tmp_path):
    result = onps(
        "reduce", file(add(dyck(2, 2), dyck(2, 2))), "-o", tmp_path / "out.json", "--json"
    )
    assert result.json == {
        "states": 7,
        "at_least": 7,
        "minimal": True,
        "among_deterministic": False,
    }
    assert load(tmp_path / "out.json").weight(["c1", "r1"]) == 2


@pytest.mark.parametrize("text", ["", "[]", "{", '{"format": "onps-certificate", "version": 2}'])
def test_what_is_no_certificate(onps, text):
    result = onps("check", "-", stdin=text)
    assert (result.status, result.out) == (2, "")
