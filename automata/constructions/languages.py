"""Boolean machines as languages of well-matched words: their algebra, and their questions.

Every function builds only what is reachable, and stops with a `LimitError` at its budget.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.constructions.alignment import (
    IllMatched,
    aligned,
    reads_flat,
    well_matched_part,
    widened,
)
from onps.automata.constructions.products import product
from onps.automata.constructions.reweighting import Residuals
from onps.automata.constructions.subsets import Deterministic, Difference
from onps.automata.constructions.trimming import trim
from onps.automata.core.forward import sum_of_runs
from onps.automata.core.machine import Machine, takes_declarations, takes_machines
from onps.automata.core.search import Search
from onps.automata.errors import InputError, LimitError
from onps.automata.programs import MAX_WORD_LENGTH, Program
from onps.automata.weights import BOOLEAN

if TYPE_CHECKING:
    from onps.automata.antichains.driver import InclusionSearch


@takes_machines
def determinise(machine: Machine, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """A deterministic machine for the same language, with up to 2^(n(n+1)) states.

    Weights with exact division are kept too. Not every weighted machine has a deterministic
    equivalent, and then the construction runs into its budget. It ends on every acyclic machine.

    >>> from onps.automata import Alphabet
    >>> moves = [(0, "a", 0), (0, "b", 0), (0, "a", 1), (1, "a", 2), (1, "b", 2)]
    >>> determinise(Machine(Alphabet(internals="ab"), {0: 1}, {2: 1}, moves, weights="boolean"))
    <WFA, boolean: 4 states, 2 symbols, 8 transitions>
    """
    meter, ring = Budget(budget, "determinising"), machine.semiring
    if ring.is_boolean:
        return Deterministic(machine, meter, complement=False).build()
    ring.require("determinising compares weights exactly; convert them with `over`", "has_division")
    try:
        return Residuals(trim(machine, budget=budget), meter).build()
    except LimitError as error:
        raise LimitError(f"{error}; with weights it may never end") from None


@takes_machines
def complement(machine: Machine, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """The well-matched words over the machine's alphabet that it rejects. It is deterministic.

    >>> from onps.automata import dyck
    >>> shortest_word(complement(dyck(2, weights="boolean"))).word()
    ('c1', 'r2')
    """
    _require_boolean("the complement", machine)
    return Deterministic(machine, Budget(budget, "the complement"), complement=True).build()


@takes_machines
def intersection(left: Machine, right: Machine, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """The words that both machines accept: the `product` of Boolean machines."""
    _require_boolean("the intersection", left, right)
    return product(left, right, budget=budget)


@takes_machines
def difference(left: Machine, right: Machine, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """The words that `left` accepts and `right` does not, over the union of the alphabets.

    >>> from onps.automata import dyck
    >>> rest = difference(dyck(2, weights="boolean"), dyck(1, weights="boolean"))
    >>> rest.weight(["c1", "r1"]), rest.weight(["c2", "r2"])
    (False, True)
    """
    _require_boolean("the difference", left, right)
    left, right, alphabet = aligned(left, right, budget)
    return Difference(left, right, alphabet, Budget(budget, "the difference")).build()


@takes_machines
def support(machine: Machine, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """The Boolean machine for the words of non-zero weight.

    Those are the words with an accepting run, if runs cannot cancel: when the semiring or
    all the weights are positive, or the machine is deterministic. Any other machine is
    refused, because its support need not be a visibly pushdown language.
    """
    if _may_cancel(machine) and _may_cancel(machine := trim(machine, budget=budget)):
        raise InputError(
            f"the {machine.semiring.name} weights of different runs may cancel, so the runs do "
            "not tell which words weigh zero; that needs positive weights, a semiring that "
            "declares is_positive, or a deterministic machine over a field"
        )
    return machine.over(BOOLEAN)


@takes_declarations
def shortest_word(machine: Machine, *, budget: int = DEFAULT_BUDGET) -> Program | None:
    """A shortest word of non-zero weight, or None if the machine is empty.

    The cost is O(m log n) for a WFA with m transitions, and O(n³) for a sparse VPA, even when the
    word is exponentially long. Where runs may cancel (see `support`), the shortest word with a
    run is weighed. If it weighs zero or is too long to weigh, the question is refused.

    >>> from onps.automata import Alphabet
    >>> moves = [(0, "(", 1, 1, "A"), (1, "x", 2), (2, ")", 3, 1, "A"), (1, ")", 3, 1, "B")]
    >>> shortest_word(Machine(Alphabet("(", ")", "x"), {0: 1}, {3: 1}, moves)).word()
    ('(', 'x', ')')
    """
    from onps.automata.antichains.driver import InclusionSearch, settle

    machine = machine.expand(budget)
    runs = InclusionSearch(machine, nothing_like(machine))
    settle([runs], budget, "the search for a word", shortest=True)
    found = runs.witness
    if found is not None and not weighs_something(machine, found):
        support(machine, budget=budget)
    return found


def nothing_like(machine: Machine) -> Machine:
    """The machine with no states, over the same symbols and weights."""
    return machine.replace(initial={}, final={}, transitions=(), states=())


def ill_matched_word(
    machine: Machine, other: Machine, budget: int, decide: Callable[[Machine], Program | None]
) -> Program | None:
    """A word of non-zero weight that is ill matched for the other machine, if this one is a WFA
    that reads the other's brackets. If the shortest run cancels, `decide` is asked for a word."""
    if not reads_flat(machine, other):
        return None
    meter = Budget(budget, "the search for an ill-matched word")
    part = IllMatched(trim(machine, budget=budget), other.alphabet, meter)
    found = Search(part, meter).shortest_word()
    return found if found is None or weighs_something(machine, found) else decide(part.build())


def shortest_of(words: Iterable[Program | None]) -> Program | None:
    """The shortest of the words that are not None."""
    found = (word for word in words if word is not None)
    return min(found, key=lambda word: word.length, default=None)


@takes_declarations
def inclusion_witness(
    left: Machine, right: Machine, *, budget: int = DEFAULT_BUDGET
) -> Program | None:
    """A shortest word in the `support` of `left` and not of `right`, or None if there is none.

    Inclusion of VPAs is EXPTIME-complete (Alur and Madhusudan, 2004). The search keeps only
    the minimal sets that `right` reaches. A WFA may read a VPA's brackets as ordinary symbols.

    >>> from onps.automata import dyck
    >>> inclusion_witness(dyck(1), dyck(2)), inclusion_witness(dyck(2), dyck(1)).word()
    (None, ('c2', 'r2'))
    """
    return compare_languages(left, right, budget, both_ways=False)[0]


@takes_declarations
def language_difference(
    left: Machine, right: Machine, *, budget: int = DEFAULT_BUDGET
) -> Program | None:
    """A shortest word in the `support` of just one of the machines, or None if there is none.

    >>> from onps.automata import dyck
    >>> language_difference(dyck(1, weights="boolean"), dyck(2, weights="boolean")).word()
    ('c2', 'r2')
    """
    return compare_languages(left, right, budget, both_ways=True)[0]


def compare_languages(
    left: Machine, right: Machine, budget: int, *, both_ways: bool, shortest: bool = True
) -> tuple[Program | None, list["InclusionSearch"]]:
    """A word that refutes an inclusion, a `shortest` one or any, and each way's search."""
    from onps.automata.antichains.driver import InclusionSearch, settle

    left, right = widened(_runs(left, budget), _runs(right, budget), budget)
    parts = well_matched_part(left, right), well_matched_part(right, left)
    ways = (1, -1) if both_ways else (1,)
    searches = [InclusionSearch(*parts[::way]) for way in ways]
    settle(searches, budget, "comparing the languages", shortest)
    pairs = [(left, right), (right, left)][: len(ways)]
    strays = (ill_matched_word(*pair, budget, shortest_word) for pair in pairs)
    return shortest_of([*(each.witness for each in searches), *strays]), searches


def _runs(machine: Machine, budget: int) -> Machine:
    return support(machine.expand(budget), budget=budget)


def _may_cancel(machine: Machine) -> bool:
    ring = machine.semiring
    has_no_zero_divisors = ring.is_field or ring.has_logarithm
    return not (machine.is_positive or (has_no_zero_divisors and machine.is_deterministic))


def weighs_something(machine: Machine, program: Program) -> bool:
    """Whether a word that has a run is known not to weigh zero."""
    if not _may_cancel(machine):
        return True
    is_short = program.length <= MAX_WORD_LENGTH
    return is_short and not machine.semiring.working.is_zero(
        sum_of_runs(machine, program.symbols())
    )


def _require_boolean(task: str, *machines: Machine) -> None:
    for machine in machines:
        refusal = f"{task} is for Boolean machines; `support` gives the language of a weighted one"
        machine.semiring.require(refusal, "is_boolean")
