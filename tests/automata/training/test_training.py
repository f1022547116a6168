"""Training against closed forms, an independent likelihood, and the machines that drew the data."""

import math
import random
import tracemalloc
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import onps
from onps import Alphabet, InputError, Machine, dyck
from onps.automata.constructions.numbering import with_arc_weights
from onps.automata.linear.resolvent import Resolvents
from onps.automata.training import Trainer
from onps.automata.training.counts import log_arc_weights
from onps.automata.training.normaliser import PartitionFunction
from onps.automata.weights import POLYNOMIAL
from onps.empirical.parallel import workers
from support.training import FLAT, NESTED, dense_machine, log_likelihood

LISTS = "%brackets '[' ']'\nL -> '[' L ']' L [{}] | 'x' L [{}] | [{}]"


def trained(machine, words, **options):
    found = onps.train(machine, words, **options)
    assert all(a <= b for a, b in pairwise(found.log_likelihoods))
    assert found.log_likelihoods[-1] == pytest.approx(log_likelihood(found.machine, words), 1e-9)
    return found


def drawn(machine, count):
    return list(onps.sample(machine, count, seed=1))


def test_the_mass_and_its_derivatives_are_those_of_the_exact_solver():
    machine = dense_machine(NESTED, 2, scale=0.8)
    weights, normaliser = log_arc_weights(machine), PartitionFunction(machine, 10**6)
    weights[::7] = -np.inf
    direction = np.random.default_rng(0).normal(size=len(weights))

    def exact(step):
        moved = np.exp(weights + step * direction).tolist()
        return onps.mass(with_arc_weights(machine, moved, "float")).log

    found, (below, at, above) = normaliser.at(weights), map(exact, (-1e-4, 0, 1e-4))
    assert found.value == pytest.approx(at, abs=1e-13)
    assert found.counts @ direction == pytest.approx((above - below) / 2e-4, rel=1e-6)
    bend = direction @ found.covariance(direction)
    assert bend == pytest.approx((above - 2 * at + below) / 1e-8, rel=1e-5)
    assert normaliser.at(weights + 2) is None


@pytest.mark.parametrize("alphabet", [FLAT, NESTED], ids=["flat", "nested"])
@pytest.mark.parametrize("seed", range(3))
def test_each_round_gains_on_nondeterministic_machines(alphabet, seed):
    words = drawn(dense_machine(alphabet, 2, share=0.6, seed=seed, scale=0.8), 150)
    start = dense_machine(alphabet, 2, seed=seed + 10)
    found = trained(start, words, rounds=12, tolerance=0)
    logs = found.log_likelihoods
    assert logs[0] == pytest.approx(log_likelihood(start, words))
    assert len(logs) == 12 and all(a < b for a, b in pairwise(logs)) and not found.converged
    assert float(onps.mass(found.machine)) == pytest.approx(1)


def test_a_vpa_ends_where_no_weight_can_gain():
    words = drawn(dense_machine(NESTED, 2, share=0.6, seed=1, scale=0.9), 200)
    found = trained(dense_machine(NESTED, 1), words, rounds=500, tolerance=1e-12)
    weights = np.exp(log_arc_weights(found.machine))
    for arc in range(len(weights)):
        for factor in 0.99, 1.01:
            moved = weights * np.where(np.arange(len(weights)) == arc, factor, 1)
            other = with_arc_weights(found.machine, moved.tolist(), "float")
            assert log_likelihood(other, words) < found.log_likelihoods[-1] + 1e-7


def test_samples_recover_a_hidden_machine():
    moves = [(0, "a", 0, 0.7), (0, "b", 0, 0.1), (0, "a", 1, 0.15), (1, "b", 1, 0.7)]
    truth = Machine(FLAT, {0: 1}, {0: 0.05, 1: 0.1}, [*moves, (1, "a", 1, 0.1), (1, "b", 0, 0.1)])
    words = drawn(truth, 5000)
    found = trained(truth.map_weights(lambda _: 1, "rational"), words, rounds=500, seed=1)
    assert found.log_likelihoods[-1] > log_likelihood(truth, words)
    expected = [float(move.weight) for move in truth.transitions]
    assert [move.weight for move in found.machine.transitions] == pytest.approx(expected, abs=0.03)
    assert onps.distance(truth, found.machine).l2 < 0.02


@pytest.mark.parametrize("weights", [("1/5", "1/5", "1/5"), (1, 1, 1), ("1/5", "1e-90", 1)])
def test_a_grammars_rules_get_their_relative_frequencies(weights):
    words = drawn(onps.grammar(LISTS.format(0.2, 0.3, 0.5)), 300)
    seen = Counter(symbol for word in words for symbol in word)
    uses = np.array([seen["["], seen["x"], seen["["] + len(words)])
    found = trained(onps.grammar(LISTS.format(*weights)), words)
    rules = "L -> '[' L ']' L", "L -> 'x' L", "L ->"
    assert found.parameters == pytest.approx(dict(zip(rules, uses / uses.sum(), strict=True)))
    assert found.converged and bool(found.warnings) == (weights[0] == 1)


@pytest.mark.parametrize(
    "text",
    [
        "S -> A B [1]\nA -> 'a' A [.5] | [.5]\nB -> 'a' B [.2] | 'b' B [.4] | [.4]",
        "S -> S 'a' [.5] | 'b' [.3] | T [.2]\nT -> S [.5] | \"'\" [.5]\nU -> 'u'*",
        "%brackets '(' ')'\nS -> '(' (S [.3] | 'x' [.2])* ')' 'y'? ('a' | 'b' [3]) [.02]",
        "%trees\nS -> S S [.3] | 'a' [.6] | 'a' [.1]",
    ],
)
def test_a_fitted_grammar_is_written_with_its_weights(text):
    truth = onps.grammar(text)
    words = drawn(truth, 200)
    found = trained(truth, words, seed=2)
    assert found.log_likelihoods[-1] >= log_likelihood(truth, words) - 1e-3
    again = onps.grammar(found.machine.grammar_text)
    assert log_likelihood(again, words) == pytest.approx(found.log_likelihoods[-1])


def test_a_nonterminal_that_is_used_twice_has_one_set_of_weights():
    found = trained(onps.grammar("S -> A A\nA -> 'a' | 'b'"), [["a", "b"]] * 3 + [["a", "a"]])
    assert found.parameters["A -> 'a'"] == pytest.approx(5 / 8)


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        (("p", "q", "1 - p - q"), {"p": 2 / 8, "q": 1 / 8}),
        (("p", "p", "1 - 2*p"), {"p": 3 / 16}),
        (("p", "p", 1), {"p": None}),
        (("1/(4 + p)", "q/(1 + q)", 1), {"p": 2.4, "q": 1 / 7}),
    ],
)
def test_symbolic_parameters_tie_weights(weights, expected):
    machine = onps.grammar(f"%weights symbolic {' '.join(expected)}\n{LISTS.format(*weights)}")
    words = [["[", "x", "]"], ["[", "]"], []]
    found = trained(machine, words, tolerance=1e-13)
    if weights[1:] == ("p", 1):  # no closed form: search a grid with the exact solver
        grid = np.linspace(0.1, 0.17, 141).tolist()
        best = max(grid, key=lambda p: log_likelihood(machine.over("float", {"p": p}), words))
        assert found.parameters["p"] == pytest.approx(best, abs=5e-4)
    else:
        assert found.parameters == pytest.approx(expected, rel=1e-5)


def test_a_parameter_may_end_at_the_edge():
    machine = onps.grammar("%weights symbolic p q\nS -> 'a' T [p] | 'b' T [1-p]\nT -> 'a' T [q] |")
    found = trained(machine, [["a"], ["a", "a", "a"]], tolerance=1e-12)
    assert found.parameters == pytest.approx({"p": 1, "q": 0.5}, abs=1e-4)


def test_named_parameters_that_are_distributions():
    moves = [(0, "a", 0, ("go", "a")), (0, "b", 0, ("go", "b"))]
    machine = Machine(FLAT, {0}, {0: "stop"}, moves, weights=POLYNOMIAL)
    found = trained(machine, [[*"aab"], [*"a"]], distributions=[["go", "stop"], ["a", "b"]])
    assert found.parameters == pytest.approx({"go": 2 / 3, "stop": 1 / 3, "a": 0.75, "b": 0.25})


def test_a_distribution_is_kept_when_the_mass_depends_on_it():
    moves = [(0, "a", 1, ("p", 3)), (0, "b", 1, "q")]
    machine = Machine(FLAT, {0}, {1}, moves, weights=POLYNOMIAL)
    found = trained(machine, [["a"], ["b"]], distributions=[["p", "q"]], tolerance=1e-13)
    assert found.parameters == pytest.approx({"p": 0.25, "q": 0.75}, rel=1e-5)


def test_a_critical_start_and_very_long_words():
    words = [["c1"] * 5000 + ["r1"] * 5000, []]
    found = trained(dyck(1, symbol_weights={"c1": "1/4"}), words)
    assert found.log_likelihoods[0] == pytest.approx(-5000 * math.log(4) - 2 * math.log(2))
    assert onps.expect(found.machine).length == pytest.approx(5000, rel=1e-5)


def test_a_nondeterministic_vpa_on_long_words_reaches_their_length():
    """At a maximum the expected counts are the data's. These weights are very nearly critical."""
    draw, words = random.Random(0), []
    for _ in range(10):
        word = []
        for _ in range(800):
            place = draw.randint(0, len(word))
            word[place:place] = draw.choice(["x", "()", "[]"])
        words.append(word)
    found = trained(dense_machine(NESTED, 3), words, rounds=40)
    assert onps.expect(found.machine).length == pytest.approx(sum(map(len, words)) / 10, rel=0.05)


def test_documents_are_read_as_the_machine_reads_them():
    documents = [{"id": 1}, {"id": 2, "tags": ["a"]}, {"id": 3}]
    model = onps.fit(documents)
    found = onps.train(model, documents)
    assert found.machine.reading == model.reading
    total = sum(score.log_weight for score in onps.score(found.machine, documents))
    assert total == pytest.approx(found.log_likelihoods[-1]) and total > found.log_likelihoods[0]
    with pytest.raises(InputError, match="slots 8, not 2"):
        onps.train(model, documents, slots=2)


def test_workers_give_the_same_result(tmp_path, monkeypatch):
    monkeypatch.setattr("onps.empirical.parallel.TASK_BYTES", 64)
    machine, path = dense_machine(NESTED, 2), tmp_path / "words.txt"
    path.write_text("".join(f"{' '.join(word) or 'ε'}\n" for word in drawn(machine, 100)), "utf-8")
    with workers(2) as executor:
        away = onps.train(machine, path, rounds=3, executor=executor)
    assert away.words == 100
    assert away.log_likelihoods == pytest.approx(
        onps.train(machine, path, rounds=3).log_likelihoods
    )


def test_memory_does_not_follow_the_corpus(monkeypatch):
    monkeypatch.setattr("onps.empirical.training.BATCH_SYMBOLS", 4000)

    def peak(count):
        tracemalloc.start()
        onps.train(dyck(1), (["c1", "r1"] * 100 for _ in range(count)), rounds=2)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    onps.train(dyck(1), [["c1", "r1"] * 10_000])  # loads the kernel
    assert peak(4000) < peak(200) + 200_000  # the codes alone take 3,200,000 bytes


def symbolic(rules):
    return onps.grammar(f"%weights symbolic p\n{rules}")


@pytest.mark.parametrize(
    ("machine", "options", "cause"),
    [
        (dyck(1, symbol_weights={"c1": -1}), {}, "negative"),
        (dyck(1, weights="tropical"), {}, "numbers"),
        (dyck(1), {"rounds": 0}, "at least 1"),
        (dyck(1), {"start": {"p": 1}}, "no named parameters"),
        (Machine(Alphabet(internals="a"), {0}, {1}, []), {}, "every word weighs 0"),
        (symbolic("S -> 'a' S | [p]"), {}, "diverges at every start"),
        (symbolic("S -> 'a' S [p] |"), {"start": {"p": 2}}, "diverges at the given start"),
        (symbolic("S -> 'a' S [p] |"), {"start": {"q": 2}}, "no parameter 'q'"),
        (symbolic("S -> 'a' [p]"), {}, "<words>:1: the word ε is impossible"),
    ],
)
def test_refusals_name_the_cause(machine, options, cause):
    with pytest.raises(InputError, match=cause):
        onps.train(machine, [[]], **options)


def test_no_words_and_words_of_another_alphabet():
    with pytest.raises(InputError, match="no words"):
        onps.train(dyck(1), iter([]))
    with pytest.raises(InputError, match="another alphabet"):
        Trainer(dyck(1)).count(dyck(2).compile().encode([]))


@pytest.mark.parametrize("size", [5, 300, 500])
def test_resolvents_solve_whichever_way_they_eliminate(size):
    random = np.random.default_rng(0)
    rows, columns = random.integers(size, size=(2, 3 * size))
    values, side, matrix = random.random(3 * size) / 12, random.random(size), np.eye(size)
    np.subtract.at(matrix, (rows, columns), values)
    solve, transposed = Resolvents(size, rows, columns)(values)
    assert matrix @ solve(side) == pytest.approx(side)
    assert matrix.T @ transposed(side) == pytest.approx(side)
