"""Boolean machines as languages of well-matched words: their algebra, and their questions.

Every function builds only what is reachable, and stops with a `LimitError` at its budget.
"""

from collections.abc import Iterable

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.errors import InputError
from onps.automata.evaluation import exact_weight
from onps.automata.machine import Machine
from onps.automata.operations.brackets import IllMatched, reads_flat, well_matched_part
from onps.automata.operations.products import product
from onps.automata.operations.subsets import Deterministic, Differences
from onps.automata.operations.summaries import Search, search_machine
from onps.automata.operations.trimming import trim
from onps.automata.programs import MAX_WORD_LENGTH, Program
from onps.automata.weights import BOOLEAN, FLOAT, RATIONAL, TROPICAL, Field


def determinise(machine: Machine, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """A deterministic machine for the same language, with up to 2^(n(n+1)) states.

    >>> from onps.automata import Alphabet
    >>> moves = [(0, "a", 0), (0, "b", 0), (0, "a", 1), (1, "a", 2), (1, "b", 2)]
    >>> determinise(Machine(Alphabet(internals="ab"), {0: 1}, {2: 1}, moves, weights="boolean"))
    <WFA, boolean: 4 states, 2 symbols, 8 transitions>
    """
    _require_boolean("determinising", machine)
    subsets = Deterministic(machine, Budget(budget, "determinising"), complement=False)
    return subsets.build(machine.alphabet, BOOLEAN)


def complement(machine: Machine, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """The well-matched words over the machine's alphabet that it rejects. It is deterministic.

    >>> from onps.automata import dyck
    >>> shortest_word(complement(dyck(2, weights="boolean"))).word()
    ('c1', 'r2')
    """
    _require_boolean("the complement", machine)
    subsets = Deterministic(machine, Budget(budget, "the complement"), complement=True)
    return subsets.build(machine.alphabet, BOOLEAN)


def intersection(left: Machine, right: Machine, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """The words that both machines accept: the `product` of Boolean machines."""
    _require_boolean("the intersection", left, right)
    return product(left, right, budget=budget)


def difference(left: Machine, right: Machine, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """The words that `left` accepts and `right` does not, over the union of the alphabets.

    >>> from onps.automata import dyck
    >>> rest = difference(dyck(2, weights="boolean"), dyck(1, weights="boolean"))
    >>> rest.weight(["c1", "r1"]), rest.weight(["c2", "r2"])
    (False, True)
    """
    _require_boolean("the difference", left, right)
    alphabet = left.alphabet | right.alphabet
    return Differences([(left, right)], Budget(budget, "the difference")).build(alphabet, BOOLEAN)


def support(machine: Machine, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """The Boolean machine for the words of non-zero weight.

    Those are the words with an accepting run, if runs cannot cancel: when the weights are
    Boolean, tropical or all positive, or the machine is deterministic. Any other machine is
    refused, because its support need not be a visibly pushdown language.
    """
    if _may_cancel(machine) and _may_cancel(machine := trim(machine, budget=budget)):
        raise InputError(
            f"the {machine.semiring.name} weights of different runs may cancel, so the runs do "
            "not tell which words weigh zero; that needs positive, tropical or Boolean weights, "
            "or a deterministic machine"
        )
    return machine.over(BOOLEAN)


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
    found = search_machine(machine, budget, "the search for a word").shortest_word()
    if found is not None and _may_cancel(machine) and not _weighs_something(machine, found):
        support(machine, budget=budget)
    return found


def nonzero_word(machine: Machine, *, budget: int = DEFAULT_BUDGET) -> Program | None:
    """Some word of non-zero weight, or None if the machine is empty, even if runs cancel.

    It is the `shortest_word` wherever that can be had. Otherwise the weights must lie in an exact
    field, and the machine is tested for equivalence with zero, whose witness may be longer.

    >>> from onps.automata import dyck
    >>> from onps.automata.operations import add, scale
    >>> nonzero_word(add(dyck(2), scale(dyck(1), -1))).word()
    ('c2', 'r2')
    """
    try:
        return shortest_word(machine, budget=budget)
    except InputError:
        if not isinstance(machine.semiring, Field):
            raise
    from onps.automata.algebra import equivalent

    zero = Machine(machine.alphabet, {}, {}, (), weights=machine.semiring)
    return equivalent(machine, zero, budget=budget).program


def ill_matched_word(machine: Machine, other: Machine, budget: int) -> Program | None:
    """A word of non-zero weight that is ill matched for the other machine, if this one is a WFA
    that reads the other's brackets. It is a shortest one, unless the weights of runs cancel."""
    if not reads_flat(machine, other):
        return None
    meter = Budget(budget, "the search for an ill-matched word")
    part = IllMatched(trim(machine, budget=budget), other.alphabet, meter)
    found = Search(part, meter).shortest_word()
    if found is None or not _may_cancel(machine) or _weighs_something(machine, found):
        return found
    return nonzero_word(part.build(machine.alphabet, machine.semiring), budget=budget)


def shortest(words: Iterable[Program | None]) -> Program | None:
    """The shortest of the words that are not None."""
    found = (word for word in words if word is not None)
    return min(found, key=lambda word: word.length, default=None)


def inclusion_witness(
    left: Machine, right: Machine, *, budget: int = DEFAULT_BUDGET
) -> Program | None:
    """A shortest word in the `support` of `left` and not of `right`, or None if there is none.

    Inclusion of VPAs is EXPTIME-complete (Alur and Madhusudan, 2004). The search builds the
    difference only as far as the witness. A WFA may read a VPA's brackets as ordinary symbols.

    >>> from onps.automata import dyck
    >>> inclusion_witness(dyck(1), dyck(2)), inclusion_witness(dyck(2), dyck(1)).word()
    (None, ('c2', 'r2'))
    """
    return _first_difference(left, right, budget, both_ways=False)


def language_difference(
    left: Machine, right: Machine, *, budget: int = DEFAULT_BUDGET
) -> Program | None:
    """A shortest word in the `support` of just one of the machines, or None if there is none.

    >>> from onps.automata import dyck
    >>> language_difference(dyck(1, weights="boolean"), dyck(2, weights="boolean")).word()
    ('c2', 'r2')
    """
    return _first_difference(left, right, budget, both_ways=True)


def _first_difference(
    left: Machine, right: Machine, budget: int, *, both_ways: bool
) -> Program | None:
    left, right = support(left, budget=budget), support(right, budget=budget)
    first, second = well_matched_part(left, right), well_matched_part(right, left)
    _ = first.alphabet | second.alphabet  # refuses a symbol that two VPAs give different kinds
    pairs, strays = [(first, second)], [ill_matched_word(left, right, budget)]
    if both_ways:
        pairs.append((second, first))
        strays.append(ill_matched_word(right, left, budget))
    meter = Budget(budget, "comparing the languages")
    return shortest([Search(Differences(pairs, meter), meter).shortest_word(), *strays])


def _may_cancel(machine: Machine) -> bool:
    if machine.semiring in (BOOLEAN, TROPICAL):
        return False
    weights = [*machine.initial.values(), *machine.final.values()]
    weights += (move.weight for move in machine.transitions)
    positive = machine.semiring in (RATIONAL, FLOAT) and all(weight > 0 for weight in weights)
    return not (positive or machine.is_deterministic)


def _weighs_something(machine: Machine, program: Program) -> bool:
    if program.length > MAX_WORD_LENGTH:
        return False
    return not machine.semiring.is_zero(exact_weight(machine, program.symbols()))


def _require_boolean(task: str, *machines: Machine) -> None:
    for machine in machines:
        if machine.semiring != BOOLEAN:
            raise InputError(
                f"{task} is for Boolean machines, and this one has {machine.semiring.name} "
                "weights; `support` gives the language of its non-zero words"
            )
