import math
from fractions import Fraction

import pytest
from hypothesis import given, strategies as st

from onps.automata import Alphabet, InputError, LimitError, Machine, dyck
from onps.automata.formats.att import read_att, read_pairs, read_symbols, write_att
from onps.automata.strategies import FLAT, NESTED, machines

TABLE = {0: "nothing", 1: "a", 2: "b"}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("7 1 a a 0.5\n1 2 <eps> <eps>\n2 3 b b\n3 2", {}),
        ("7 1 a 0.5\n1 2 <epsilon>\n2 3 b\n3 2", {}),
        ("7 1 a .5\n1 2 ε 0\n2 3 b 0\n3 2e0", {}),
        ("7 1 a 1\n1 3 b 1\n3 0.5", {"dialect": "att-acceptor"}),
        ("\r\n 7\t1 a a 0.5 \r\n\r\n1 3 b b\r3 2\r\n", {}),
        ("7 1 1 1 0.5\n1 2 0 0\n2 3 2 2\n3 2", {"table": TABLE}),
        ("7 1 a a 0.5\n1 2 nothing nothing\n2 3 b b\n3 2", {"table": TABLE}),
        ("7 1 x a 0.5\n1 3 <eps> b\n3 2", {"project": "output"}),
        ("7 Infinity\n1 3 b b\n7 1 a a 0.5\n7 3 b b Infinity\n3 9\n3 2", {}),
    ],
)
def test_the_ways_to_write_one_machine(text, options):
    machine = read_att(text, semiring="tropical", **options)
    weights = {word: machine.weight(word) for word in FLAT.words(3)}
    assert {w: cost for w, cost in weights.items() if cost != math.inf} == {
        ("a", "b"): Fraction(5, 2)
    }


def test_the_semiring_decides_how_paths_combine():
    text = "0 1 a a 1\n0 1 a a 2\n1"
    assert read_att(text, semiring="tropical").weight("a") == 1
    assert read_att(text, semiring="log").weight("a") == pytest.approx(math.exp(-1) + math.exp(-2))
    assert read_att(text, semiring="boolean").weight("a") is True


@pytest.mark.parametrize(
    "text",
    [
        "0 1 a a 1\n1",
        "0 1 a a\n1 1",
        "0 1 a a\n0 1 a a\n1",
        "0 1 1 1\n0 2 1 1\n1\n2",
        "0 1 0 0\n0 1 0 0\n1",
    ],
)
def test_the_semiring_is_asked_for_whenever_it_could_matter(text):
    with pytest.raises(InputError, match="--semiring"):
        read_att(text)


def test_text_without_costs_is_exact():
    assert read_att("0 1 a a\n1").weight("a") is True
    counted = read_att("0 1 0 0\n0 1 0 0\n0 1 0 0\n1 1 1 1\n1", semiring="log")
    assert (counted.semiring.name, counted.weight("11")) == ("rational", 3)


@pytest.mark.parametrize("cost", [740, 5_000, -5_000])
def test_costs_beyond_the_range_of_floats_keep_their_value(cost):
    machine = read_att(f"0 1 a a {cost}\n1 2 <eps> <eps> {cost}\n2 0.5", semiring="log")
    assert machine.signed_log_weight("a") == (1, pytest.approx(-2 * cost - 0.5, rel=1e-14))


def test_a_cost_past_the_limit_is_refused():
    with pytest.raises(LimitError, match="20,000"):
        read_att("0 1e30", semiring="log")
    with pytest.raises(LimitError, match="20,000"):
        read_att("0 1 0 0 1e308\n0 2 0 0 1e308\n1 3 0 0 1e308\n2 3 0 0 1e308\n3", semiring="log")
    assert read_att("0 1e30", semiring="tropical").weight("") == 10**30


ARCS = st.tuples(st.integers(0, 4), st.integers(0, 4), st.sampled_from("0001"), st.integers(3, 6))


@given(st.lists(ARCS, min_size=4, max_size=14))
def test_epsilon_closures_are_the_inverse_of_a_matrix(arcs):
    np = pytest.importorskip("numpy")
    matrices = {label: np.zeros((5, 5)) for label in "01"}
    for source, target, label, cost in arcs:
        matrices[label][source, target] += math.exp(-cost)
    closure = np.linalg.inv(np.eye(5) - matrices["0"])
    text = "0 1\n4 2\n" + "".join(f"{p} {q} {x} {x} {cost}\n" for p, q, x, cost in arcs)
    machine = read_att(text, semiring="log")
    row = closure[0]
    for length in range(4):
        expected = row[0] * math.exp(-1) + row[4] * math.exp(-2)
        assert machine.weight("1" * length) == pytest.approx(expected, rel=1e-9, abs=1e-17)
        row = row @ matrices["1"] @ closure


def test_a_long_epsilon_cycle_is_summed_without_recursion():
    text = "".join(f"{i} {(i + 1) % 5_000} 0 0 0.001\n" for i in range(5_000)) + "0"
    assert read_att(text, semiring="log").weight("") == pytest.approx(1 / (1 - math.exp(-5)))
    assert read_att(text, semiring="tropical").weight("") == 0


@pytest.mark.parametrize(
    ("text", "semiring"),
    [
        ("0 0 0 0\n0", "log"),
        ("0 0 0 0 0.5\n0 1 0 0\n1 0 0 0 0.5\n0", "log"),
        ("0 1 0 0 1\n1 0 0 0 -2\n0", "tropical"),
    ],
)
def test_epsilon_cycles_without_a_sum_are_refused(text, semiring):
    with pytest.raises(InputError, match="epsilon cycles through state"):
        read_att(text, semiring=semiring)


def test_a_back_off_model_stays_linear():
    words = range(1, 301)
    text = "".join(f"0 {i} {i} {i} 6\n{i} 0 0 0 1\n" for i in words) + "0"
    assert len(read_att(text, semiring="log").transitions) <= 2 * len(words)


def test_parentheses_become_calls_and_returns():
    machine = read_att("0 0 1 1\n0 0 2 2\n0 0 3 3\n0 0 4 4\n0 0 5 5\n0", pairs=[(1, 2), (3, 4)])
    assert machine.alphabet == Alphabet("13", "24", "5")
    assert [machine.weight(word) for word in ("13542", "1324", "1")] == [True, False, False]


def reread(machine, semiring):
    arcs, symbols, pairs = write_att(machine)
    return read_att(arcs, read_symbols(symbols), read_pairs(pairs), semiring)


@given(
    st.sampled_from([FLAT, NESTED]).flatmap(
        lambda a: machines(a, weights="tropical", values=st.integers(-2, 3))
    )
)
def test_a_machine_is_read_as_it_was_written(machine):
    again = reread(machine, "tropical")
    assert all(again.weight(w) == machine.weight(w) for w in machine.alphabet.well_matched_words(4))


def test_awkward_symbols_and_weights_are_written_faithfully():
    symbols = ["0", "<eps>", "7", "50%", "New York"]
    moves = [("q", symbol, "q", Fraction(1, 10**400)) for symbol in symbols]
    again = reread(Machine(Alphabet(internals=symbols), {"q": 1}, {"q": 1}, moves), "log")
    assert again.alphabet.internals == ("0", "<eps>", "7", "50%", "New%20York")
    assert again.signed_log_weight(["0", "<eps>"])[1] == pytest.approx(-800 * math.log(10))
    assert reread(Machine(FLAT, {}, {"q": 1}, [("q", "a", "q")]), "log").weight("") == 0


def test_weights_that_are_no_costs_are_not_written():
    with pytest.raises(InputError, match="no negative weights"):
        write_att(dyck(1, symbol_weights={"c1": -1}))
    with pytest.raises(InputError, match=r"no semiring for gf\(2\)"):
        write_att(dyck(1, weights="gf(2)"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("0 1 a a\nq 1 a a", {}, "line 2: a state is a number, not 'q'"),
        ("0 1 a a 0,5", {}, "line 1: a cost is a number or Infinity, not '0,5'"),
        ("0 1 a a\n1 nan", {}, "line 2: a cost is a number"),
        ("0 -Infinity", {}, "line 1: a cost is a number"),
        ("0 1e999", {}, "too large"),
        ("0 1 a a 1\n1 2 a", {}, "line 2: expected `source target input output"),
        ("0 1 a b\n1", {}, "reads 'a' and writes 'b', so this is a transducer"),
        ("0 1 1 2\n1", {}, "line 1: 2 may be a cost or an output label"),
        ("0 1 a a\n1 2 0 0", {}, "line 2: among names, the label 0 may be epsilon"),
        ("0 1 a a\n1 2 c c", {"table": TABLE}, "line 2: the label 'c' is not in the symbol table"),
        ("0 1 9 9", {"table": TABLE}, "line 1: the label 9 is not in the symbol table"),
        ("0 1 a a", {"pairs": [(1, 2)]}, "need a table"),
        ("0 1 1 1", {"pairs": [(1, 2), (3, 2)]}, "'2' is listed twice"),
        ("0 1 1 1", {"pairs": [(0, 2)]}, "cannot be a parenthesis"),
        ("0 1 1 1", {"pairs": [(1, 2)], "table": {1: "<push:g>", 2: "<pop:g>"}}, "must follow"),
    ],
)
def test_a_fault_is_named(text, options, message):
    with pytest.raises(InputError, match=message):
        read_att(text, semiring="log", **options)


@pytest.mark.parametrize(
    ("reader", "text"),
    [
        (read_symbols, "a 1\nb"),
        (read_symbols, "a 1\na 2"),
        (read_symbols, "a 1\nb 1"),
        (read_pairs, "1 2\n( )"),
    ],
)
def test_a_fault_in_a_companion_is_placed(reader, text):
    with pytest.raises(InputError, match="line 2"):
        reader(text)
