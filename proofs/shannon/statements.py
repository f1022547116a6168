"""Linear statements about entropies and mutual informations."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal

from onps.formal.information import BIT, Joint, LogNumber

Group = tuple[str, ...]

LinearForm = dict[frozenset[str], Fraction]
"""The coefficient of each joint entropy. The empty set, whose entropy is 0, stands for one bit."""

CONSTANT: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Term:
    """`times` × I(A;B|C) with two groups in `of`, H(A|C) with one, and one bit with none."""

    times: Fraction
    of: tuple[Group, ...] = ()
    given: Group = ()

    def scaled(self, factor: Fraction | int) -> "Term":
        return replace(self, times=self.times * factor)

    def entropies(self) -> list[tuple[frozenset[str], Fraction]]:
        """By I(A;B|C) = H(A,C) + H(B,C) - H(A,B,C) - H(C), and H(A|C) = I(A;A|C)."""
        if not self.of:
            return [(CONSTANT, self.times)]
        first, second = (frozenset(self.of[end] + self.given) for end in (0, -1))
        signs = [(first, 1), (second, 1), (first | second, -1), (frozenset(self.given), -1)]
        return [(group, sign * self.times) for group, sign in signs if group]

    def to_json(self) -> dict[str, Any]:
        return {"times": str(self.times), "of": [*map(list, self.of)], "given": list(self.given)}

    def __str__(self) -> str:
        if not self.of:
            return str(self.times)
        inside = ";".join(map(",".join, self.of)) + "|" * bool(self.given) + ",".join(self.given)
        factor = {1: "", -1: "-"}.get(self.times, f"{self.times} ")  # type: ignore[call-overload]
        return f"{factor}{'HI'[len(self.of) - 1]}({inside})"


def form_of(terms: Iterable[Term]) -> LinearForm:
    form: LinearForm = defaultdict(Fraction)
    for term in terms:
        for group, coefficient in term.entropies():
            form[group] += coefficient
    return {group: coefficient for group, coefficient in form.items() if coefficient}


def text_of(terms: Sequence[Term]) -> str:
    return " + ".join(map(str, terms)).replace("+ -", "- ") or "0"


def value_of(terms: Iterable[Term], joint: Joint) -> LogNumber:
    """The exact value of a sum under a distribution."""
    return LogNumber.sum(
        (joint.entropy(sorted(group)) if group else BIT) * coefficient
        for group, coefficient in form_of(terms).items()
    )


@dataclass(frozen=True)
class Statement:
    """Two sums and the relation between them. `parse` makes one from text."""

    left: tuple[Term, ...]
    relation: Literal["<=", ">=", "="]
    right: tuple[Term, ...]

    @property
    def is_equation(self) -> bool:
        return self.relation == "="

    @property
    def slack(self) -> tuple[Term, ...]:
        """The sum that is said to be at least 0, or to be 0."""
        more, less = (self.right, self.left) if self.relation == "<=" else (self.left, self.right)
        return (*more, *(term.scaled(-1) for term in less))

    @property
    def variables(self) -> Group:
        """In order of first appearance."""
        groups = (group for term in self.left + self.right for group in (*term.of, term.given))
        return tuple(dict.fromkeys(name for group in groups for name in group))

    def holds(self, joint: Joint) -> bool:
        """Whether it is true of one distribution, exactly.

        >>> from onps.proofs.shannon import parse
        >>> parse("H(X) = 2").holds(Joint.uniform("X", range(4)))
        True
        """
        sign = value_of(self.slack, joint).sign()
        return sign == 0 if self.is_equation else sign >= 0

    def to_json(self) -> dict[str, Any]:
        left, right = ([term.to_json() for term in side] for side in (self.left, self.right))
        return {"left": left, "relation": self.relation, "right": right}

    def __str__(self) -> str:
        return f"{text_of(self.left)} {self.relation} {text_of(self.right)}"
