import random

import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError, dyck, operations as ops
from onps.automata.formats import from_aalpy, to_aalpy
from onps.automata.formats.aalpy import read_dot
from onps.automata.strategies import FLAT, NESTED, machines

DOT = """digraph brackets {
q0 [label="q0", shape=doublecircle];
q0 -> q0 [label="( / push(()"];
q0 -> q0 [label=") / pop(()"];
q0 -> q0 [label="pop art", color="red"];
__start0 [shape=none, label=""];
__start0 -> q0 [label=""];
}
"""


@pytest.fixture(scope="module")
def utils():
    return pytest.importorskip("aalpy.utils")


def verdict(automaton, word):
    automaton.reset_to_initial()
    for letter in word:
        automaton.step(letter)
    return automaton.step(None)


def check(automaton, utils):
    machine = from_aalpy(automaton)
    short = 3 if len(machine.alphabet.symbols) > 5 else 5
    words = [*machine.alphabet.words(short), *machine.alphabet.well_matched_words(short + 1)]
    assert [machine.weight(word) for word in words] == [verdict(automaton, word) for word in words]
    written = read_dot(utils.save_automaton_to_file(automaton, file_type="string"))
    assert ops.language_difference(machine, written) is None
    return machine


@pytest.mark.parametrize("number", [1, 2, 3, 4, 6, 8, 9, 10, 11, 12])
def test_the_benchmark_vpas_keep_their_languages(utils, number):
    models = pytest.importorskip("aalpy.utils.BenchmarkVpaModels")
    automaton = getattr(models, f"vpa_L{number}")()
    witness = ops.shortest_word(check(automaton, utils))
    assert verdict(automaton, witness.word())


@pytest.mark.parametrize("seed", range(3))
def test_random_dfas_and_single_entry_vpas_keep_their_languages(utils, seed):
    random.seed(seed)
    check(utils.generate_random_dfa(5, ['q"x', "\\", "a->b"], 2), utils)
    check(utils.generate_random_sevpa(3, 1, 2, 2, 0.5, 0.5), utils)


@given(
    st.sampled_from([FLAT, NESTED]).flatmap(
        lambda alphabet: machines(
            alphabet, weights="boolean", values=st.just(1), deterministic=True
        )
    )
)
def test_a_deterministic_machine_goes_there_and_back(utils, machine):
    automaton = to_aalpy(machine)
    assert all(verdict(automaton, w) == machine.weight(w) for w in machine.alphabet.words(3))
    assert ops.language_difference(from_aalpy(automaton), machine) is None


def test_other_kinds_of_machine_are_refused(utils):
    mealy = utils.generate_random_mealy_machine(2, ["a"], ["x", "y"])
    moore = utils.generate_random_moore_machine(2, ["a"], ["x", "y"])
    for automaton in (mealy, moore):
        with pytest.raises(InputError, match="expected AALpy's Dfa"):
            from_aalpy(automaton)
        with pytest.raises(InputError, match="only DFAs and VPAs"):
            read_dot(utils.save_automaton_to_file(automaton, file_type="string"))
    with pytest.raises(InputError, match="deterministic Boolean"):
        to_aalpy(dyck(1))


def test_a_dot_file_needs_no_library():
    assert read_dot(DOT).weight(["(", "pop%20art", ")"])
    assert read_dot(DOT.replace("\n", " \r\n\t")) == read_dot(DOT)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("__start0 -> q0", "//", "one edge from __start0"),
        ('[label="pop art", color="red"]', "", "line 5: the edge has no label"),
        ("pop art", "(", "'\\(' does not always move the stack"),
        ('q0 -> q0 [label=")', 'q0 -> q0 -> q0 [label=")', "line 4: expected one node or edge"),
        ('];\nq0 -> q0 [label=")', ']; q0 -> q0 [label=")', "line 3: expected one node or edge"),
        ('q0 [label="q0",', "node [", "line 2: give each accepting state"),
    ],
)
def test_a_fault_is_named(old, new, message):
    with pytest.raises(InputError, match=message):
        read_dot(DOT.replace(old, new))
