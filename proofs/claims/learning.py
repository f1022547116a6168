"""Claim 5.e: weighted VPAs can be learned from queries."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from onps.automata import Alphabet, Machine, dyck
from onps.automata.algebra import equivalent, rank
from onps.automata.learning import Learned, learn
from onps.automata.words import Word, show
from onps.proofs.claim import Check, Claim, Mutant, Status, require
from onps.proofs.machines.witnesses import dense_machines, shift


class _Lesson(NamedTuple):
    target: Machine
    rank: int
    found: Learned
    longest: int
    """The length of the longest counterexample."""


def _one_word(word: str) -> Machine:
    """The indicator of a word over c, r and a. It has f(ε) = 0, and no short word shows it."""
    moves = [(i, symbol, i + 1, 1, None if symbol == "a" else "g") for i, symbol in enumerate(word)]
    return Machine(Alphabet("c", "r", "a"), {0: 1}, {len(word): 1}, moves)


def _targets() -> Iterator[Machine]:
    yield from (dyck(2), shift(3), *map(_one_word, ("a", "cr", "cacrr", "ccarcarr")))
    for states in (1, 2, 3):
        yield from dense_machines(states, 3)


def _lesson(target: Machine) -> _Lesson:
    lengths = [0]

    def teacher(hypothesis: Machine) -> Word | None:
        word = equivalent(hypothesis, target).witness
        lengths.append(len(word or ()))
        return word

    found = learn(target.weight, target.alphabet, teacher=teacher)
    return _Lesson(target, int(rank(target, "context").value), found, max(lengths))


@cache
def _lessons() -> list[_Lesson]:
    return [_lesson(target) for target in _targets()]


def _right() -> str:
    for target, _, found, _ in _lessons():
        for word in target.alphabet.well_matched_words(5):
            require(found.machine.weight(word) == target.weight(word), f"it errs on {show(word)}")
    return f"{len(_lessons())} machines, on every word of up to 5 symbols; certificates do the rest"


def _few_equivalence_queries() -> str:
    for target, size, found, _ in _lessons():
        count = found.equivalence_queries
        require(count <= max(size, 1), f"{count} queries for {target!r} of context rank {size}")
    return f"context ranks up to {max(lesson.rank for lesson in _lessons())}"


def _few_weight_queries() -> str:
    for target, size, found, longest in _lessons():
        most = (size + 1) ** 2 * (size + len(target.alphabet.symbols) ** 2 + longest)
        require(found.queries <= most, f"{found.queries} queries for {target!r}, not {most}")
    most = max(lesson.found.queries for lesson in _lessons())
    return f"at most {most:,}, and always within (r + 1)² (r + |Σ|² + m)"


def _nested_rank_is_enough() -> str | None:
    for target, _, found, _ in _lessons():
        if found.equivalence_queries > (size := rank(target, "nested").value) > 0:
            return f"{found.equivalence_queries} were needed at nested rank {size}"
    return None


def _linearly_many() -> str | None:
    for target, size, found, longest in _lessons():
        if found.queries > (size + 1) * (len(target.alphabet.symbols) ** 2 + longest):
            return f"{found.queries} were needed at context rank {size}"
    return None


def _tests_are_enough() -> str | None:
    target = _one_word("c" * 15 + "r" * 15)
    word = equivalent(learn(target.weight, target.alphabet, tests=200).machine, target).witness
    return None if word is None else f"the tested machine errs on a word of {len(word)} symbols"


CLAIMS = [
    Claim(
        id="5.e",
        title="Weighted VPAs can be learned from queries",
        statement="Over a field, a learner with weight and equivalence queries finds a function "
        "of context rank r ≥ 1 after at most r equivalence queries, and a number of weight queries "
        "that is polynomial in r, the alphabet's size and the longest counterexample's length m.",
        status=Status.CHECKED,
        method="runs of the shipped learner, then exact equivalence with certificates",
        scope="15 rational machines, r ≤ 9",
        proof="Keep k words and k contexts whose block is invertible, so k ≤ r, and propose the "
        "machine of 5.c on them. If it errs on a word, split that word at a symbol or a nest, or "
        "descend into the nest, until one row of the table differs in some context from the "
        "combination that its coordinates name. That takes polynomially many weights, by "
        "linearity. With that row and that context the block is invertible again, as its Schur "
        "complement is the difference. So each counterexample raises k. It starts at 1 if "
        "f(ε) ≠ 0. If not, the first counterexample raises it to 2, since a machine of rank 1 "
        "weighs every word f(ε) = 0. The words asked about may be exponentially long.",
        dependencies=["5.c"],
        checks=[
            Check("the learned machine is right", _right),
            Check("at most r equivalence queries", _few_equivalence_queries),
            Check("polynomially many weight queries", _few_weight_queries),
        ],
        mutants=[
            Mutant("the nested rank bounds its equivalence queries", _nested_rank_is_enough),
            Mutant("its weight queries are within (r + 1) (|Σ|² + m)", _linearly_many),
            Mutant("random tests can stand in for the teacher", _tests_are_enough),
        ],
        certificates=lambda: [
            equivalent(lesson.found.machine, lesson.target).certificate() for lesson in _lessons()
        ],
    )
]
