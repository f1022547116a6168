"""Inclusion and emptiness as answers that carry their proofs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from onps.automata.algebra import certificates
from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.constructions.alignment import reads_flat
from onps.automata.constructions.languages import compare_languages
from onps.automata.core.machine import Machine, takes_declarations
from onps.automata.errors import InputError
from onps.automata.programs import MAX_WORD_LENGTH, Program
from onps.automata.words import Word, show

Certifier = Callable[[], dict[str, Any]] | str
"""Makes a certificate, or is the reason why there is none."""

TWO_KINDS = (
    "the checker needs each symbol to be of one kind, and here a WFA reads a VPA's calls or "
    "returns; for one, compare the WFA with the VPA cut at a depth"
)


@dataclass(frozen=True, repr=False)
class WitnessedAnswer:
    """A proved answer. It is true, or false with a word that shows why."""

    program: Program | None
    """That word, or None if the answer is yes."""
    _certificate: Certifier = field(compare=False)

    def __bool__(self) -> bool:
        return self.program is None

    @property
    def witness(self) -> Word | None:
        """The word of `program`, if it is short enough to write out."""
        if self.program is None or self.program.length > MAX_WORD_LENGTH:
            return None
        return self.program.word()

    def _describe(self, yes: str, no: str) -> str:
        if self.program is None:
            return f"<{yes}>"
        word = show(self.program.word()) if self.program.length <= 40 else repr(self.program)
        return f"<{no}: {word}>"

    def certificate(self) -> dict[str, Any]:
        """The proof as plain data, for `onps.automata.checker.check`."""
        if isinstance(self._certificate, str):
            raise InputError(f"this answer has no certificate: {self._certificate}")
        return self._certificate()


class Inclusion(WitnessedAnswer):
    """Whether one machine accepts only words that another does."""

    def __repr__(self) -> str:
        return self._describe("included", "not included; only the first accepts")


@takes_declarations
def included(
    left: Machine, right: Machine, *, shortest: bool = True, budget: int = DEFAULT_BUDGET
) -> Inclusion:
    """Whether `right` accepts every word that `left` does. A weighted one accepts its `support`.

    The witness is a shortest one. With `shortest=False` it is any, which can be far quicker.

    >>> from onps.automata import dyck
    >>> included(dyck(1), dyck(2)), included(dyck(2), dyck(1))
    (<included>, <not included; only the first accepts: c2 r2>)
    """
    return Inclusion(*decide_languages(left, right, budget, both_ways=False, shortest=shortest))


def decide_languages(
    left: Machine, right: Machine, budget: int, *, both_ways: bool, shortest: bool
) -> tuple[Program | None, Certifier]:
    word, searches = compare_languages(left, right, budget, both_ways=both_ways, shortest=shortest)
    if not (left.semiring.is_boolean and right.semiring.is_boolean):
        return word, "that needs Boolean machines, which `convert --weights boolean` writes"
    if reads_flat(left, right) or reads_flat(right, left):
        return word, TWO_KINDS
    if word is None:
        return None, lambda: certificates.included(
            (left, right), [each.antichains(budget) for each in searches]
        )
    pair = (left, right) if word is searches[0].witness else (right, left)
    return word, partial(certificates.not_included, pair, word)
