from collections import Counter

import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError, LimitError, load, operations as ops
from onps.automata.formats.ultimate import definitions, read_ats
from support.ultimate import verdicts

SCRIPT = """// NestedWordAutomaton commented = (
assert(accepts(pending, [a< "x y"]));
NestedWordAutomaton derived = complement(pending);
NestedWordAutomaton pending = ( /* one letter,
    in three alphabets */
    callAlphabet = {a}, internalAlphabet = {a "x y" "\\"}"}, returnAlphabet = {a},
    states = {p closing "q"}, initialStates = {p}, finalStates = {q},
    callTransitions = {(p a closing)},
    internalTransitions = {(closing "x y" q) (closing a closing) (q "\\"}" q)},
    returnTransitions = {(closing p a p)}
);
FiniteAutomaton flat = (
    alphabet = {a}, states = {p}, initialStates = {p}, finalStates = {p}, transitions = {(p a p)}
);
"""


def test_every_assert_on_finite_words_in_the_examples_holds(shared):
    paths = (shared / "data" / "ultimate").rglob("*.ats")
    results = [(path.name, *verdict) for path in paths for verdict in verdicts(path)]
    assert [result for result in results if result[-1] is False] == []
    assert Counter(question for _, _, question, holds in results if holds) == {
        "accepts": 47,
        "isEmpty": 32,
        "isEmptyHeuristic": 3,
        "isIncluded": 18,
        "isIncluded2": 2,
        "isDeterministic": 12,
    }


def test_every_automaton_in_the_examples_loads(shared):
    path = next((shared / "data" / "ultimate").rglob("*Ministerprasident.ats"))  # not UTF-8
    names = definitions(path.read_text("latin-1"))
    assert len(names) == 6
    assert all(ops.shortest_word(load(f"{path}#{name}")) for name in names)


def test_the_interpreter_reports_an_assert_that_is_false(tmp_path):
    (path := tmp_path / "a.ats").write_text(SCRIPT + "assert(isEmpty(derived));")
    assert [holds for _, _, holds in verdicts(path)] == [True, False]


def test_letters_are_tagged_and_pending_calls_are_closed():
    machine = read_ats(SCRIPT, "pending")
    assert ops.shortest_word(machine).word() == ("<a", ".x%20y", "close")
    assert machine.weight(["<a", ".a", ">a", "<a", ".x%20y", '."}', "close"])
    assert not machine.weight(["<a", "close"])
    assert not machine.weight(["<a", ".x%20y", "close", '."}'])
    assert read_ats(SCRIPT, "flat").is_wfa


@pytest.mark.parametrize(
    ("old", "new", "name", "message"),
    [
        ("", "", None, "several automata; add #NAME, one of: pending, flat"),
        ("", "", "derived", "no nested-word or finite automaton is named 'derived'"),
        ("flat", "pending", "flat", "line 12: 'pending' is defined twice"),
        ("(p a closing)", "(p a z)", "pending", "callTransitions: 'z' is not in states"),
        ("(p a closing)", "(p b p)", "pending", "'b' is not in callAlphabet"),
        ("(closing p a p)", "(p a p)", "pending", r"line 10: .* is \(state caller letter state\)"),
        ("finalStates = {q}", "finalState = {q}", "pending", "line 7: unexpected 'finalState'"),
        ("finalStates = {q},", "", "pending", "has no finalStates"),
        ("*/", "", "pending", r"line 4: this /\* is never closed"),
        ("{(p a p)}\n);", "{(p a", "flat", "the file ends inside a definition"),
        ('"q"', '"\N{REPLACEMENT CHARACTER}"', "flat", "line 7: not UTF-8"),
    ],
)
def test_a_fault_is_named(old, new, name, message):
    with pytest.raises(InputError, match=message):
        read_ats(SCRIPT.replace(old, new), name)


@given(st.integers(0, len(SCRIPT)), st.integers(0, 9), st.text('(){}=,"\\/* a\n', max_size=3))
def test_a_damaged_script_is_read_or_refused(start, length, patch):
    try:
        machine = read_ats(SCRIPT[:start] + patch + SCRIPT[start + length :], "pending")
    except (InputError, LimitError) as error:
        assert str(error)
    else:
        assert machine.semiring.name == "boolean"
