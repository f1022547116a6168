"""Whether two machines give every word the same weight."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from onps.automata.algebra import certificates
from onps.automata.algebra.matrices import exact_field
from onps.automata.algebra.scalars import Unlucky, scalars_of
from onps.automata.algebra.spans import Summaries, first_seen, prune, wants_whole
from onps.automata.algebra.views import SearchView, until_lucky, work
from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.constructions.alignment import reads_flat, well_matched_part, widened
from onps.automata.constructions.languages import ill_matched_word, language_difference, shortest
from onps.automata.constructions.rational import add
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.errors import InputError, LimitError
from onps.automata.programs import MAX_WORD_LENGTH, Program
from onps.automata.weights import RATIONAL, RationalFunctions
from onps.automata.words import Word, show


@dataclass(frozen=True, repr=False)
class Equivalence:
    """A proved answer, which is true or false as `equivalent` is."""

    program: Program | None
    """A word that the machines weigh differently, or None if there is none."""
    _certificate: Callable[[], dict[str, Any]] | str = field(compare=False)
    """Makes the certificate, or is the reason why there is none."""

    @property
    def equivalent(self) -> bool:
        return self.program is None

    def __bool__(self) -> bool:
        return self.equivalent

    @property
    def witness(self) -> Word | None:
        """The word of `program`, if it is short enough to write out."""
        if self.program is None or self.program.length > MAX_WORD_LENGTH:
            return None
        return self.program.word()

    def __repr__(self) -> str:
        if self.program is None:
            return "<equivalent>"
        word = show(self.program.word()) if self.program.length <= 40 else repr(self.program)
        return f"<not equivalent; they differ on: {word}>"

    def certificate(self) -> dict[str, Any]:
        """The proof as plain data, for `onps.automata.checker.check`."""
        if isinstance(self._certificate, str):
            raise InputError(f"this answer has no certificate: {self._certificate}")
        return self._certificate()


@takes_machines
def equivalent(left: Machine, right: Machine, *, budget: int = DEFAULT_BUDGET) -> Equivalence:
    """Whether two machines compute one function; for Boolean weights, accept one language.

    The span of M(w) for their difference is closed modulo a prime (Tzeng 1992 for WFAs; Kiefer,
    Murawski, Ouaknine, Wachter and Worrell 2013 for VPAs). A word with a non-zero residue settles
    the matter, however large its weight. Otherwise the span is confirmed exactly. A dense WFA costs
    O(|Σ| n³) operations and a dense VPA O(n⁶). Symbolic weights are compared as functions.

    A WFA may read a VPA's brackets as ordinary symbols. Beside a machine over a field, a
    deterministic Boolean one weighs its words 1 and the others 0.

    >>> from onps.automata import dyck
    >>> bool(equivalent(dyck(2), dyck(2)))
    True
    >>> equivalent(dyck(2), dyck(2, depth=2)).witness
    ('c1', 'c1', 'c1', 'r1', 'r1', 'r1')
    """
    left, right = left.expand(budget), right.expand(budget)
    if left.semiring.is_boolean and right.semiring.is_boolean:
        program = language_difference(left, right, budget=budget)
        return Equivalence(program, "that needs weights in a field, and these are Boolean")
    given = _in_one_field(_as_numbers(left, right), _as_numbers(right, left))
    left, right = widened(*given, budget)
    first, second = well_matched_part(left, right), well_matched_part(right, left)
    difference = add(first, second.replace(final={q: -w for q, w in second.final.items()}))
    scalars, spent = (
        scalars_of(exact_field(left.semiring, "equivalence")),
        work(budget, "equivalence"),
    )
    answer = until_lucky(difference, scalars, spent, partial(_compare, given))
    if not (reads_flat(left, right) or reads_flat(right, left)):
        return answer
    decide = partial(differs_from_zero, budget=budget)
    strays = (ill_matched_word(*pair, budget, decide) for pair in ((left, right), (right, left)))
    return Equivalence(
        shortest([answer.program, *strays]),
        "the checker needs each symbol to be of one kind, and here a WFA reads a VPA's calls or "
        "returns; for one, compare the WFA with the VPA cut at a depth",
    )


def differs_from_zero(machine: Machine, budget: int) -> Program | None:
    """A word to which a machine over a field gives weight, if there is one."""
    zero = machine.replace(initial={}, final={}, transitions=(), states=())
    return equivalent(machine, zero, budget=budget).program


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
