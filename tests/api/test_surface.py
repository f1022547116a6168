"""Natural first tries work, or say what to pass."""

import gc
import io
import subprocess
import sys
import tracemalloc
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, strategies as st

import onps
from onps import Alphabet, InputError, Machine, dyck
from onps.automata.strategies import machines, nested_words
from support.algebra import SMALL


def test_importing_the_package_loads_nothing_heavy_and_every_name_resolves():
    code = "import sys, onps; print(*{'numpy', 'flint', 'z3', 'sympy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
    assert all(getattr(onps, name) is not None for name in onps.__all__)


def test_text_is_cut_where_it_is_meant_to_be():
    assert dyck(1).weight("c1 r1") == 1 and dyck(1).weight("c1 zz") == 0
    assert dyck(1).compile().log_weights(["c1 r1", b"c1 r1"]).tolist() == [0, 0]
    assert onps.best_run(dyck(1), "c1 r1").word == ("c1", "r1")
    letters = dyck(1, fillers="x")
    assert letters.weight(b"xx") == letters.weight("xx") == 1 and letters.weight("xy") == 0


@pytest.mark.parametrize(
    ("attempt", "advice"),
    [
        (lambda: dyck(1).weight([0, 2]), "a symbol is a string"),
        (lambda: dyck(1).weight("c1r1"), "list of symbols"),
        (lambda: dyck(1).weight(3), "sequence of symbols"),
        (lambda: Alphabet(calls="if", returns="end"), r"\['if'\]"),
        (lambda: Machine("ab", {0}, {0}, []), "pass an Alphabet"),
        (lambda: Machine(SMALL, [1, 0], {0}, []), "pass a dict"),
        (lambda: onps.rank("dyck.json"), "`load`"),
        (lambda: onps.mass(onps.reduce(dyck(1))), r"\.machine"),
        (lambda: onps.save("m.json", dyck(1)), "takes a Machine"),
        (lambda: onps.Predictor(None), "takes a Machine"),
        (lambda: dyck(1) + 1, "takes a Machine"),
        (lambda: dyck(1) | dyck(1), r"a \+ b"),
        (lambda: dyck(1) & dyck(1), r"a \* b"),
        (lambda: dyck(1) / 0, "by zero"),
        (lambda: dyck(1, fillers="x").weight("c1r1"), "list of symbols"),
        (lambda: Alphabet(calls="(", returns="end"), r"\['end'\]"),
        (lambda: dyck(1).with_reading(slots=-1), "slots are a count"),
        (lambda: list(onps.read(ElementTree.Element("a"))), "`fit` and `score`"),
        (lambda: list(onps.canonicalize(["a"], 2)), "made of events"),
        (lambda: onps.fit("w.txt", "words"), "format='words'"),
        (lambda: onps.verify(["2.2"]), "one by one"),
        (lambda: onps.save(dyck(1), io.StringIO()), "path of a file"),
        (lambda: onps.draw("m.json", "m.dot"), "takes a Machine"),
        (lambda: onps.fit(3), "pass paths"),
        (lambda: onps.fit([{"at": object()}]), "JSON"),
        (lambda: Machine.from_matrices([1], [1], {"a": [[1, 2]]}), "shape"),
    ],
)
def test_a_wrong_try_says_what_to_pass(attempt, advice):
    with pytest.raises(InputError, match=advice):
        attempt()


def test_operators():
    one, two = dyck(1, weights="boolean"), dyck(2, weights="boolean")
    assert onps.equivalent(one | two, two) and onps.equivalent(one & two, one)
    assert (sum([dyck(1)] * 3) / 4).weight([]) == Fraction(3, 4)


@given(
    machines(SMALL),
    machines(SMALL.flat(), weights="boolean", values=st.just(1)),
    nested_words(SMALL),
)
def test_a_flat_nondeterministic_language_is_a_constraint(machine, language, word):
    expected = machine.weight(word) * language.weight(word)
    assert (machine * language).weight(word) == (language & machine).weight(word) == expected


@given(machines(SMALL), nested_words(SMALL))
def test_matrices_go_out_and_in(machine, word):
    assert Machine.from_matrices(*machine.to_matrices(object)).weight(word) == machine.weight(word)
    initial, final, internals, _, _ = machine.to_matrices()
    assert initial @ internals["a"] @ final == pytest.approx(float(machine.weight("a")))


def test_a_zero_in_a_matrix_of_costs_is_a_free_arc():
    costs = {"a": np.array([[np.inf, 0], [2, np.inf]])}
    machine = Machine.from_matrices([0, np.inf], [0, np.inf], costs, weights="tropical")
    assert (machine.weight("aa"), len(machine.transitions)) == (2, 2)


def test_fit_takes_paths_files_dicts_elements_and_words(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"id": 1}\n{"id": [null]}\n')
    from_file = onps.fit(tmp_path / "rows.jsonl")
    assert onps.fit([{"id": 1}, {"id": [None]}]) == from_file
    assert onps.fit(io.StringIO('{"id": 1}\n{"id": [null]}'), format="jsonl") == from_file
    (tmp_path / "a.xml").write_text('<a k="1">text<b/></a>')
    element = ElementTree.fromstring('<root><a k="1">text<b/></a>tail</root>')[0]
    assert onps.fit(element) == onps.fit([str(tmp_path / "a.xml")]) and element.tail == "tail"
    assert onps.fit([["the", "cat"], ["the"]]).weight("the cat") > 0
    model = onps.fit([["no"], ["n", "o"]])
    assert model.weight("no") == model.weight(["no"]) != model.weight(["n", "o"])
    (score,) = onps.score(from_file, {"id": "one"}, top=1)
    assert score.places[0].symbol == ".string"


def test_a_result_shows_its_verdict_in_a_line_or_two():
    quarter = dyck(1, symbol_weights={"c1": "1/4"})
    results = {
        onps.equivalent(dyck(1), dyck(2)): "c2 r2",
        onps.rank(dyck(2, depth=3)): "15",
        onps.mass(quarter): "exactly 2",
        onps.best_run(quarter, ["c1", "r1"] * 500): "log weight -693",
        next(onps.score(quarter, [["c1", "c1", "r1"]])): "left open",
    }
    for result, verdict in results.items():
        assert verdict in repr(result) and len(repr(result)) < 200


def test_a_loaded_machine_takes_under_150_bytes_a_transition(tmp_path):
    states = 2_500
    moves = [
        (q, a, (q + k) % states, f"{k}/{q + 9}")
        for q in range(states)
        for k, a in enumerate("abcd", 1)
    ]
    onps.save(Machine(Alphabet(internals="abcd"), {0}, {0}, moves), tmp_path / "m.json")
    tracemalloc.start()
    machine = onps.load(tmp_path / "m.json")
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 150 * len(machine.transitions)
