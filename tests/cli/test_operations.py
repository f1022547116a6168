"""`onps empty`, `subset`, `convert` and `draw`."""

import pytest

from onps.automata import Alphabet, Machine, dyck, load, operations as ops, save
from onps.automata.programs import Program
from support.languages import everything, one_of_two_from_the_end


@pytest.fixture(autouse=True)
def _machines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(dyck(1), "one.json")
    save(dyck(2), "two.json")
    save(Machine(Alphabet(), {}, {}, []), "none.json")


def test_empty(onps):
    assert onps("empty", "none.json")[:2] == (0, "empty\n")
    assert onps("empty", "none.json", "--json").json == {"empty": True, "witness": None}
    assert onps("empty", "one.json")[:2] == (1, "not empty; it has the word:\nε\n")
    assert onps("empty", "one.json", "--json").json["witness"] == []


def test_a_huge_witness_is_printed_as_its_program(onps, shared):
    result = onps("empty", shared / "reference" / "tower-40.json", "--json")
    assert (result.status, result.json["empty"], result.json["witness"]) == (1, False, None)
    assert (
        Program.from_json(result.json["program"]).length == result.json["length"] == 3 * 2**40 - 2
    )


def test_subset(onps):
    assert onps("subset", "one.json", "two.json", "--json").json == {
        "subset": True,
        "witness": None,
    }
    result = onps("subset", "two.json", "one.json", "--json")
    assert (result.status, result.json["subset"], result.json["witness"]) == (
        1,
        False,
        ["c2", "r2"],
    )
    save(one_of_two_from_the_end(12), "hard.json")
    save(everything(), "all.json")
    result = onps("subset", "all.json", "hard.json", "--budget", 1)
    assert result.status == 3 and "budget of 1 " in result.err


def test_weights_that_cancel_are_refused_with_the_reason(onps):
    save(ops.add(dyck(1), ops.scale(dyck(1), -1)), "zero.json")
    for arguments in (
        ["subset", "one.json", "zero.json"],
        ["convert", "zero.json", "--weights", "boolean", "-o", "out.json"],
    ):
        result = onps(*arguments)
        assert result.status == 2 and "may cancel" in result.err


def test_emptiness_sees_through_weights_that_cancel(onps):
    for pairs, witness in ((1, None), (2, ["c2", "r2"])):
        save(ops.add(dyck(pairs), ops.scale(dyck(1), -1)), "m.json")
        assert onps("empty", "m.json", "--json").json["witness"] == witness
    save(load("m.json").over("float"), "m.json")
    result = onps("empty", "m.json")
    assert result.status == 2 and "may cancel" in result.err


def test_a_foreign_model_runs_on_its_own_words(onps, tmp_path):
    (tmp_path / "lm.att").write_text("0 0 1 1 0.5\n0 0 2 2 2\n0\n")
    (tmp_path / "words").write_text("<eps> 0\n50% 1\noff 2\n")
    arguments = ["lm.att#symbols=words", "-", "--format", "words", "--semiring", "log", "--json"]
    result = onps("run", *arguments, stdin="50% off\n")
    assert result.json["log_weight"] == pytest.approx(-2.5)


def test_convert(onps, tmp_path):
    (tmp_path / "m").write_text("0 1 a 2\n1\n")
    options = ["m", "--machine-format", "att-acceptor", "-o", "m.json"]
    assert "--semiring" in onps("convert", *options).err
    assert onps("convert", *options, "--semiring", "tropical", "--json").json["states"] == 2
    assert load("m.json").weight("a") == 2
    assert onps("convert", "two.json", "-o", "two", "--to", "att").status == 0
    assert onps("subset", "two", "two", "--machine-format", "att").status == 0
    assert "onps draw" in onps("convert", "two.json", "-o", "two.dot").err


def test_draw(onps):
    assert "c2 ↓2" in onps("draw", "two.json", "-o", "-").out
    result = onps("draw", "two.json", "-o", "two.jpeg")
    assert result.status == 2 and ".svg" in result.err


def test_boolean_answers_have_certificates(onps):
    for pairs in (1, 2):
        save(dyck(pairs, weights="boolean"), f"{pairs}.json")
    save(dyck(1, weights="boolean") - dyck(2, weights="boolean"), "0.json")
    for question, status, said in [
        (["subset", "1.json", "2.json"], 0, "is accepted by"),
        (["subset", "2.json", "1.json", "--any-word"], 1, "does not"),
        (["equiv", "1.json", "1.json"], 0, "the same words"),
        (["empty", "0.json"], 0, "accepts no word"),
        (["empty", "1.json"], 1, "accepts the word []"),
        (["empty", "one.json"], 1, "different weights"),
    ]:
        assert onps(*question, "--certificate", "proof.json").status == status
        assert said in onps("check", "proof.json", "--about", question[1]).out
    assert onps("check", "proof.json", "--about", "2.json").status == 1
