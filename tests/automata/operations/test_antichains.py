"""The antichain search, against the subset construction and against published answers."""

import subprocess
import sys
from contextlib import suppress
from random import Random

import pytest

from onps import Alphabet, LimitError, Machine, equivalent, included, load, operations as ops
from onps.automata.antichains import kernel
from onps.automata.strategies import FLAT
from support.algebra import tower
from support.languages import (
    by_subsets,
    everything,
    one_of_two_from_the_end,
    random_language,
    random_pairs,
)


def agrees_with_subsets(left, right, budget=100_000):
    expected = by_subsets(left, right, budget)
    answer, quick = included(left, right), included(left, right, shortest=False)
    assert bool(answer) == bool(quick) == (expected is None)
    if not answer:
        assert answer.program.length == expected.length
        assert all(left.weight(x.witness) > right.weight(x.witness) for x in (answer, quick))
    return bool(answer)


@pytest.mark.parametrize("native", [False, True])
def test_answers_and_lengths_are_those_of_the_subset_construction(native, monkeypatch):
    search = kernel.search
    monkeypatch.setattr(search, "sized", lambda _: search if native else search.interpreted)
    answers = []
    for pair in random_pairs(150):
        with suppress(LimitError):  # the subset construction's
            answers.append(agrees_with_subsets(*pair, budget=4_000))
    assert answers.count(True) > 25 < answers.count(False)


def test_antichains_that_outgrow_one_list():
    wide = one_of_two_from_the_end(9)
    assert agrees_with_subsets(everything(), wide)
    moves = [(i, symbol, i + 1) for i in range(10) for symbol in "ab"]
    long = Machine(FLAT, {0}, {10}, moves, weights="boolean")
    assert not agrees_with_subsets(long, wide.replace(final={"(a, 9)"}))
    random = Random(1)
    for _ in range(5):
        agrees_with_subsets(everything(), random_language(random, FLAT, 30, 2.2))


def test_a_large_deterministic_right_side_is_not_quadratic():
    size = 20_000
    moves = [(q, symbol, (2 * q + (symbol == "b")) % size) for q in range(size) for symbol in "ab"]
    every = Machine(FLAT, {0}, set(range(size)), moves, weights="boolean")
    assert included(everything(), every, budget=1_000)


def test_a_shortest_word_past_64_bits():
    assert ops.shortest_word(tower(70)).length == 5 * 2**70 - 4


def test_a_refusal_says_what_might_help():
    with pytest.raises(LimitError, match=r"budget of 500 .* `reduce`"):
        included(everything(), one_of_two_from_the_end(20), budget=500)


def test_any_word_is_offered_where_the_shortest_is_out_of_reach():
    """The right side accepts all words up to 30 symbols, and no longer one that has a c."""
    wide = one_of_two_from_the_end(30)
    count = [(i, symbol, i + 1) for i in range(30) for symbol in "ab"]
    count += [(i, "c", (i + 1, "c")) for i in range(30)]
    count += [((i, "c"), symbol, (i + 1, "c")) for i in range(1, 30) for symbol in "abc"]
    alphabet = Alphabet(internals="abc")
    short = Machine(alphabet, {0}, {move[2] for move in count}, count, weights="boolean")
    anything = Machine(alphabet, {0}, {0}, [(0, x, 0) for x in "abc"], weights="boolean")
    with pytest.raises(LimitError, match="the answer is no"):
        included(anything, wide + short, budget=500)
    assert "c" in included(anything, wide + short, shortest=False, budget=500).witness
    assert not equivalent(wide + short, anything, shortest=False, budget=500)


def test_a_small_job_does_not_load_numba():
    code = (
        "import onps, sys; one, two = (onps.dyck(k, weights='boolean') for k in (1, 3)); "
        "assert onps.included(one, two) and not onps.equivalent(one, two); "
        "assert not onps.included(onps.dyck(2, 4), onps.dyck(2, 3)); "
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_published_tree_inclusions(shared):
    folder = shared / "data" / "inclusion" / "trees"
    trees = {path.stem: load(path) for path in folder.glob("*.timbuk")}
    rows = [line.split() for line in (folder / "included.tsv").read_text("utf-8").splitlines()]
    assert len(rows) == 196
    for left, right, holds in rows:
        assert bool(included(trees[left], trees[right])) == (holds == "1")


def test_published_word_inclusions(shared):
    paths = sorted((shared / "data" / "inclusion" / "words").glob("*Bad*-lhs.mata.gz"))
    assert paths
    for path in paths:
        left, right = load(path), load(path.with_name(path.name.replace("lhs", "rhs")))
        answer = included(left, right)
        assert bool(answer) == path.name.startswith("true")
        assert answer or left.weight(answer.witness) > right.weight(answer.witness)
