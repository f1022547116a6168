"""Learning a machine exactly, from weight queries and equivalence queries."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from onps.automata.algebra.matrices import exact_field
from onps.automata.algebra.reduction import reduce
from onps.automata.algebra.scalars import scalars_of
from onps.automata.algebra.sparse import Sparse
from onps.automata.black_box import BlackBox, Function, answer, as_weight, quoted
from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError, LimitError
from onps.automata.learning.hypothesis import hypothesis
from onps.automata.learning.table import ObservationTable
from onps.automata.learning.teachers import RandomTests, Teacher, counterexample, machine_teacher
from onps.automata.learning.tree import DiscriminationTree
from onps.automata.weights import Semiring, semiring
from onps.automata.words import Alphabet

MAX_QUERIES = 1_000_000
"""The most distinct words that a learner asks about, unless the caller allows more."""

LEARNING_BUDGET = 10 * DEFAULT_BUDGET
"""Ten times the usual budget, since the table of a dense n-state VPA takes O(n⁶) operations."""


@dataclass(frozen=True, repr=False)
class Learned:
    """A machine, what it cost, and how far it is known to be right."""

    machine: Machine
    queries: int
    """The distinct words that the function was asked about, those of random tests included."""
    equivalence_queries: int
    """The hypotheses that were put to the teacher or to the tests, the last one included."""
    status: Literal["proved", "accepted", "tested"]
    """Proved equivalent to the teacher's machine, accepted by a callable, or only tested."""
    tests: int = 0
    """With no teacher: the distinct words on which the machine was tested."""

    def __repr__(self) -> str:
        evidence = {
            "proved": "proved equivalent to the teacher",
            "accepted": "accepted by the teacher",
            "tested": f"only tested, on {self.tests:,} words",
        }[self.status]
        return f"<Learned from {self.queries:,} queries, {evidence}: {self.machine!r}>"


def learn(
    function: Function,
    alphabet: Alphabet,
    *,
    teacher: Machine | Teacher | None = None,
    weights: str | Semiring | None = None,
    tests: int = 1_000,
    test_length: int = 24,
    seed: int | None = 0,
    max_queries: int = MAX_QUERIES,
    budget: int = LEARNING_BUDGET,
) -> Learned:
    """The reduced WFA or weighted VPA of a function, which weighs a tuple of symbols.

    Only well-matched words are asked about. The `teacher` is a machine, or takes a hypothesis and
    returns a word that it weighs wrongly, or None. With no teacher, each hypothesis is tried on
    `tests` words of up to `test_length` symbols, and the result is only tested.

    `weights` names an exact field, or "boolean" for a deterministic acceptor. By default they are
    the teacher's; else Boolean if the empty word's weight is a `bool`, and rational if not. Over
    a field, a function of context rank r takes at most r equivalence queries (claim 5.e).

    >>> def pairs(word):
    ...     return word.count("(")
    >>> found = learn(pairs, Alphabet("(", ")", "x"))
    >>> found
    <Learned from ... queries, only tested, on 1,000 words: <VPA, rational: 2 states, ...>>
    >>> int(found.machine.weight("(x)" * 100))
    100
    """
    if not callable(function):
        raise InputError(
            f"learn takes a function such as machine.weight, not {type(function).__name__}"
        )
    if not isinstance(alphabet, Alphabet):
        raise InputError(f"alphabet: pass an Alphabet, such as Alphabet(internals={alphabet!r})")
    if not (teacher is None or isinstance(teacher, Machine) or callable(teacher)):
        raise InputError(f"a teacher is a Machine or a function, not {type(teacher).__name__}")
    if min(tests, test_length, max_queries) < 1:
        raise InputError("tests, test_length and max_queries are at least 1")
    empty = answer(function, ())
    if weights is None and isinstance(teacher, Machine):
        weights = teacher.semiring
    ring = semiring(weights or ("boolean" if isinstance(empty, bool) else "rational"))
    if not ring.is_boolean:
        exact_field(ring, "what to learn")
    ask = BlackBox(function, ring, max_queries)
    ask.known[()] = as_weight(empty, (), ring)
    tester = RandomTests(ask, alphabet, tests, test_length, seed)
    if isinstance(teacher, Machine):
        target = teacher if teacher.semiring.is_boolean else teacher.over(ring)
        return Learned(*_learn(ask, alphabet, machine_teacher(target, budget), budget), "proved")
    if teacher is not None:
        return Learned(*_learn(ask, alphabet, teacher, budget), "accepted")
    return Learned(*_learn(ask, alphabet, tester, budget), "tested", tester.passed)


def _learn(
    ask: BlackBox, alphabet: Alphabet, teacher: Teacher, budget: int
) -> tuple[Machine, int, int]:
    """The machine, and the numbers of weight queries and of equivalence queries."""
    spent, rounds = Budget(budget, "learning", "steps"), 1
    learner: DiscriminationTree | ObservationTable
    propose: Callable[[], Machine]
    try:
        if ask.ring.is_boolean:
            learner = DiscriminationTree(ask, alphabet, spent)
            propose = learner.machine
        else:
            engine = Sparse(scalars_of(exact_field(ask.ring, "what to learn")), spent)
            learner = ObservationTable(ask, alphabet, engine)
            propose = partial(hypothesis, learner)
        while (word := counterexample(teacher, machine := propose())) is not None:
            if not learner.is_counterexample(word):
                ask.ask_again(word)
                raise InputError(
                    f"the teacher and the function disagree on {quoted(word)}, to which the "
                    f"function gives the weight {ask.ring.format(ask(word))}"
                )
            learner.refine(word)
            while learner.is_counterexample(word):
                learner.refine(word)
            rounds += 1
    except LimitError as error:
        raise LimitError(
            f"{error}, after {len(ask.known):,} words; the function may have no finite machine"
        ) from error.__cause__
    smaller = reduce(machine, budget=budget).machine
    machine = min(machine, smaller, key=lambda each: len(each.states))
    return machine, len(ask.known), rounds
