"""Whether two machines give every word the same weight."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

from onps.automata.algebra import certificates
from onps.automata.algebra.inclusion import TWO_KINDS, Certifier, WitnessedAnswer, decide_languages
from onps.automata.algebra.matrices import exact_field
from onps.automata.algebra.scalars import Unlucky, scalars_of
from onps.automata.algebra.spans import Summaries, first_seen, prune, wants_whole
from onps.automata.algebra.views import SearchView, until_lucky, work
from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.constructions.alignment import reads_flat, well_matched_part, widened
from onps.automata.constructions.languages import (
    determinise,
    ill_matched_word,
    nothing_like,
    shortest_of,
    shortest_word,
)
from onps.automata.constructions.rational import add
from onps.automata.constructions.ratios import differing_word, have_potentials, probing_word
from onps.automata.core.machine import Machine, takes_declarations
from onps.automata.errors import InputError, LimitError
from onps.automata.programs import Program
from onps.automata.weights import RATIONAL, RationalFunctions


class Equivalence(WitnessedAnswer):
    """Whether two machines compute one function. The witness is a word on which they differ."""

    @property
    def equivalent(self) -> bool:
        return self.program is None

    def __repr__(self) -> str:
        return self._describe("equivalent", "not equivalent; they differ on")


@takes_declarations
def equivalent(
    left: Machine, right: Machine, *, shortest: bool = True, budget: int = DEFAULT_BUDGET
) -> Equivalence:
    """Whether two machines compute one function; for Boolean weights, accept one language.

    The span of M(w) for their difference is closed modulo a prime (Tzeng 1992 for WFAs; Kiefer,
    Murawski, Ouaknine, Wachter and Worrell 2013 for VPAs). A word with a non-zero residue settles
    the matter, however large its weight. Otherwise the span is confirmed exactly. A dense WFA costs
    O(|Σ| n³) operations and a dense VPA O(n⁶). Symbolic weights are compared as functions.

    Deterministic machines need no span, and may have any weights with division, such as tropical
    ones. Boolean machines are compared by antichains, where `shortest=False` takes any witness.

    A WFA may read a VPA's brackets as ordinary symbols. Beside a machine over a field, a
    deterministic Boolean one weighs its words 1 and the others 0.

    >>> from onps.automata import dyck
    >>> bool(equivalent(dyck(2), dyck(2)))
    True
    >>> equivalent(dyck(2), dyck(2, depth=2)).witness
    ('c1', 'c1', 'c1', 'r1', 'r1', 'r1')
    """
    left, right = left.expand(budget), right.expand(budget)
    ring, pair = left.semiring, (left, right)
    if ring.is_boolean and right.semiring.is_boolean:
        return _of_languages(left, right, budget, shortest)
    if ring == right.semiring and ring.has_division and not ring.is_field:
        reason = "the checker takes weights in a field, or Boolean ones"
        return Equivalence(_without_field(*pair, budget), reason)
    given = _in_one_field(_as_numbers(left, right), _as_numbers(right, left))
    left, right = widened(*given, budget)
    by_spans = cache(partial(_by_spans, given, left, right, budget))
    if _are_locally_equal(left, right, budget):
        return Equivalence(None, lambda: by_spans().certificate())
    if left.is_deterministic and right.is_deterministic:
        # Ratios may grow where a residue would not, and then the spans take over.
        with suppress(LimitError):
            return Equivalence(_by_ratios(left, right, budget), _lazily(by_spans, *pair))
    return by_spans()


def _lazily(answer: Callable[[], Equivalence], left: Machine, right: Machine) -> Certifier:
    is_mixed = reads_flat(left, right) or reads_flat(right, left)
    return TWO_KINDS if is_mixed else lambda: answer().certificate()


def _meter(left: Machine, right: Machine, budget: int) -> Budget:
    """It counts only what goes beyond the size of the machines."""
    meter = Budget(budget, "comparing the deterministic machines", "pairs of states")
    meter.spent = -4 * sum(len(each.states) + len(each.transitions) for each in (left, right))
    return meter


def _are_locally_equal(left: Machine, right: Machine, budget: int) -> bool:
    if not (left.is_deterministic and right.is_deterministic):
        return False
    if reads_flat(left, right) or reads_flat(right, left):
        return False
    _ = left.alphabet | right.alphabet  # refuses a symbol of two kinds
    with suppress(LimitError):
        return have_potentials(left, right, _meter(left, right, budget // 4))
    return False


def _without_field(left: Machine, right: Machine, budget: int) -> Program | None:
    """For semirings with division. It ends if each machine can be determinised."""
    try:
        left, right = (
            each if each.is_deterministic else determinise(each, budget=budget)
            for each in widened(left, right, budget)
        )
    except LimitError as error:
        raise LimitError(
            f"{error}; {left.semiring.name} machines are compared once they are deterministic, "
            "since in general their equivalence is undecidable"
        ) from None
    return None if _are_locally_equal(left, right, budget) else _by_ratios(left, right, budget)


def _by_ratios(left: Machine, right: Machine, budget: int) -> Program | None:
    parts = well_matched_part(left, right), well_matched_part(right, left)
    try:
        words = [_differing_word(*parts, budget)]
    except LimitError as error:
        raise LimitError(f"{error}; it may help to `reduce` both first") from None
    words += (ill_matched_word(*p, budget, shortest_word) for p in ((left, right), (right, left)))
    return shortest_of(words)


def _differing_word(left: Machine, right: Machine, budget: int) -> Program | None:
    """A shortest one, unless the summaries may be past the budget and none is found soon."""
    if _are_large_vpas(left, right, budget):
        with suppress(LimitError):
            return differing_word(left, right, _meter(left, right, budget // 16))
        if (word := _by_probing(left, right, budget)) is not None:
            return word
    return differing_word(left, right, _meter(left, right, budget))


def _are_large_vpas(left: Machine, right: Machine, budget: int) -> bool:
    """Whether they are deterministic VPAs whose summaries may be past the budget."""
    is_large = len(left.states) * len(right.states) > budget
    return is_large and all(each.is_deterministic and not each.is_wfa for each in (left, right))


def _by_probing(left: Machine, right: Machine, budget: int) -> Program | None:
    with suppress(LimitError):
        return probing_word(left, right, _meter(left, right, budget // 4))
    return None


def _of_languages(left: Machine, right: Machine, budget: int, shortest: bool) -> Equivalence:
    decide = partial(decide_languages, left, right, budget, both_ways=True, shortest=shortest)
    pair = widened(left, right, budget)
    if _are_locally_equal(*pair, budget):
        return Equivalence(None, lambda: Equivalence(*decide()).certificate())
    may_probe = _are_large_vpas(*pair, budget)
    if may_probe and not shortest and (word := _by_probing(*pair, budget)) is not None:
        sides = (left, right) if left.weight([*word.symbols()]) else (right, left)
        return Equivalence(word, partial(certificates.not_included, sides, word))
    try:
        return Equivalence(*decide())
    except LimitError as error:
        if may_probe and shortest:
            hint = "if they differ, `shortest=False` (--any-word) may show it"
            raise LimitError(f"{error}; {hint}") from None
        raise


def _by_spans(
    given: tuple[Machine, Machine], left: Machine, right: Machine, budget: int
) -> Equivalence:
    first, second = well_matched_part(left, right), well_matched_part(right, left)
    difference = add(first, second.replace(final={q: -w for q, w in second.final.items()}))
    scalars = scalars_of(exact_field(left.semiring, "equivalence"))
    spent, attempt = work(budget, "equivalence"), partial(_compare, given)
    answer = until_lucky(difference, scalars, spent, attempt, of_vectors=difference.is_wfa)
    if not (reads_flat(left, right) or reads_flat(right, left)):
        return answer
    decide = partial(differs_from_zero, budget=budget)
    strays = (ill_matched_word(*pair, budget, decide) for pair in ((left, right), (right, left)))
    return Equivalence(shortest_of([answer.program, *strays]), TWO_KINDS)


def differs_from_zero(machine: Machine, budget: int) -> Program | None:
    """A word to which a machine over a field gives weight, if there is one."""
    return equivalent(machine, nothing_like(machine), budget=budget).program


def _as_numbers(machine: Machine, other: Machine) -> Machine:
    """The machine over a field. Reading Booleans as 0 and 1 counts runs, so there must be one."""
    if machine.semiring.is_boolean and machine.is_deterministic:
        return machine.over(exact_field(other.semiring, "equivalence"))
    exact_field(machine.semiring, "equivalence")
    return machine


def _in_one_field(left: Machine, right: Machine) -> tuple[Machine, Machine]:
    """The two machines over the least field that holds both of theirs."""
    fields = left.semiring, right.semiring
    if fields[0] == fields[1]:
        return left, right
    if all(ring.is_real or isinstance(ring, RationalFunctions) for ring in fields):
        names = (name for ring in fields for name in ring.header.get("parameters", ()))
        common = RationalFunctions(kept) if (kept := dict.fromkeys(names)) else RATIONAL
        return left.over(common), right.over(common)
    for common_field in () if any(ring.is_real for ring in fields) else fields:
        with suppress(InputError):
            return left.over(common_field), right.over(common_field)
    raise InputError(
        f"one machine has {fields[0].name} weights and the other {fields[1].name} weights of "
        "another field; read both in one"
    )


def _compare(machines: tuple[Machine, Machine], search: SearchView) -> Equivalence:
    found = Summaries(search, wants_whole(search))
    word = first_seen(search.engine, found.output, found)
    if word is None:
        closed = Summaries(search.exact(), found.whole, guide=found)
        if first_seen(closed.view.engine, closed.output, closed.run().named()) is not None:
            raise Unlucky
        return Equivalence(None, partial(certificates.equal, machines, closed))
    if found.whole:  # that search put products before nests, so a shorter word may differ too
        by_length = Summaries(search, True, found.span.basis[-1].length - 1)
        with suppress(LimitError):
            if (shorter := first_seen(search.engine, by_length.output, by_length)) is not None:
                found, word = by_length, shorter
    program = Program(prune(found.rules, [word])[0])
    return Equivalence(
        program, partial(certificates.different, machines, found.rules, word, search.image)
    )
