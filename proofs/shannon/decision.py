"""Decides a statement: a proof, a counterexample, or neither."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from onps.automata import checker
from onps.automata.errors import InputError, LimitError, UndecidedError, errors_in
from onps.formal.information import BIT, Joint
from onps.proofs.shannon.parsing import parse, require_distinct_names
from onps.proofs.shannon.programs import Cone, Proof
from onps.proofs.shannon.search import find_counterexample
from onps.proofs.shannon.statements import CONSTANT, Statement, Term, form_of, text_of, value_of

MAX_VARIABLES = 10
"""The program has 2^n rows and about n²·2^(n-3) columns."""
MAX_CONSTRAINTS = 200

_UNDECIDED = (
    "Shannon's inequalities do not imply it, and no small distribution that was tried violates "
    "it. It may be a true non-Shannon inequality, or need a larger counterexample."
)


@dataclass(frozen=True, repr=False)
class Decision:
    """What became of a statement. `str` gives the proof or the counterexample for people."""

    statement: Statement
    given: tuple[Statement, ...]
    proofs: tuple[Proof, ...] = ()
    """One for an inequality, and one for each direction of an equation."""
    counterexample: Joint | None = None

    @property
    def status(self) -> Literal["proved", "refuted", "undecided"]:
        return "proved" if self.proofs else "refuted" if self.counterexample else "undecided"

    def certificate(self) -> dict[str, Any]:
        """The JSON document for `onps check`."""
        body: dict[str, Any]
        if self.proofs:
            kind, body = "shannon-proof", {"proofs": [proof.to_json() for proof in self.proofs]}
        elif self.counterexample:
            names = self.counterexample.variables
            counts = self.counterexample.counts(names)
            kind = "shannon-counterexample"
            body = {"variables": [*names], "outcomes": [*map(list, counts)]}
            body["counts"] = list(counts.values())
        else:
            raise UndecidedError("an undecided statement has no certificate")
        return {
            "format": checker.FORMAT,
            "version": checker.VERSION,
            "kind": kind,
            "claim": self.statement.to_json(),
            "given": [constraint.to_json() for constraint in self.given],
            **body,
        }

    def to_json(self) -> dict[str, Any]:
        """A summary for programs, with the statements as text."""
        record: dict[str, Any] = {
            "status": self.status,
            "statement": str(self.statement),
            "given": [str(constraint) for constraint in self.given],
            "explanation": str(self),
        }
        if self.status != "undecided":
            record["certificate"] = self.certificate()
        return record

    def __repr__(self) -> str:
        return f"<{self.status}: {self.statement}; print it for the evidence>"

    def __str__(self) -> str:
        lines = [f"{self.status}: {self.statement}"]
        lines += [f"given ({number}): {each}" for number, each in enumerate(self.given, 1)]
        for proof in self.proofs:
            lines += ["", *_proof_lines(proof, self.given)]
        if self.counterexample:
            lines += ["", *_counterexample_lines(self.counterexample, self.statement)]
        return "\n".join([*lines, "", _UNDECIDED] if self.status == "undecided" else lines)


def decide(statement: str | Statement, given: Iterable[str | Statement] | str = ()) -> Decision:
    """Prove a linear statement for all finite variables that meet the constraints, or refute it.

    Every consequence of Shannon's inequalities is proved. "Refuted" comes with a distribution.
    Either answer has passed the certificate checker. Numbers on their own are in bits.

    >>> print(decide("I(X;Z) <= I(X;Y)", given=["X -> Y -> Z"]))
    proved: I(X;Z) <= I(X;Y)
    given (1): I(X;Z|Y) = 0
    <BLANKLINE>
      I(X;Y) - I(X;Z)
        = I(X;Y|Z)    is at least 0
        - I(X;Z|Y)    is 0 by (1)
    >>> decide("I(X;Y|Z) <= I(X;Y)").counterexample
    <Joint of X, Y, Z: 4 outcomes>
    """
    claim = _read(statement, "the statement")
    texts = [given] if isinstance(given, str) else list(given)
    if len(texts) > MAX_CONSTRAINTS:
        raise LimitError(f"{len(texts):,} constraints are past the limit of {MAX_CONSTRAINTS}")
    constraints = tuple(_read(text, f"constraint {n}") for n, text in enumerate(texts, 1))
    names = tuple(sorted({name for each in (claim, *constraints) for name in each.variables}))
    require_distinct_names(names)
    if not names:
        raise InputError("the statement has no variables")
    if len(names) > MAX_VARIABLES:
        raise LimitError(f"{len(names)} variables are past the limit of {MAX_VARIABLES}")
    cone = Cone(names, constraints)
    has_numbers = any(CONSTANT in form_of(constraint.slack) for constraint in constraints)
    if has_numbers and cone.prove([Term(Fraction(-1))]):
        raise InputError("no distribution meets the constraints, so they would prove anything")
    proofs = _proofs(claim, cone)
    counterexample = None if proofs else find_counterexample(claim, constraints, names)
    decision = Decision(claim, constraints, proofs, counterexample)
    if decision.status != "undecided":
        try:
            checker.check(decision.certificate())
        except checker.TooLarge as error:
            raise LimitError(f"the certificate is too large to check: {error}") from None
    return decision


def _read(statement: str | Statement, what: str) -> Statement:
    with errors_in(what):
        return parse(statement) if isinstance(statement, str) else statement


def _proofs(claim: Statement, cone: Cone) -> tuple[Proof, ...]:
    goals = [claim.slack]
    if claim.is_equation:
        goals.append(Statement(claim.left, "<=", claim.right).slack)
    proofs = []
    for goal in goals:
        if (proof := cone.prove(goal)) is None:
            return ()
        proofs.append(proof)
    return tuple(proofs)


def _proof_lines(proof: Proof, given: tuple[Statement, ...]) -> Iterator[str]:
    steps = [("+", str(term), "is at least 0") for term in proof.inequalities]
    for number, (factor, constraint) in enumerate(zip(proof.multipliers, given, strict=True), 1):
        if factor:
            text = text_of(constraint.slack)
            text = f"[{text}]" if " " in text or text.startswith("-") else text
            size = "" if abs(factor) == 1 else f"{abs(factor)} "
            reason = f"is {'' if constraint.is_equation else 'at least '}0 by ({number})"
            steps.append(("-" if factor < 0 else "+", size + text, reason))
    sign, text, reason = steps[0] if steps else ("+", "0", "by the definitions of H and I")
    steps[:1] = [("=", text if sign == "+" else f"-{text}", reason)]
    width = min(60, max(len(text) for _, text, _ in steps))
    yield f"  {text_of(proof.goal)}"
    yield from (f"    {sign} {text:{width}}    {reason}" for sign, text, reason in steps)


def _counterexample_lines(joint: Joint, statement: Statement) -> Iterator[str]:
    counts = joint.counts(joint.variables)
    yield "  " + "  ".join((*joint.variables, "probability"))
    for outcome, count in counts.items():
        cells = (f"{x!s:{len(name)}}" for name, x in zip(joint.variables, outcome, strict=True))
        yield "  " + "  ".join((*cells, str(Fraction(count, sum(counts.values())))))
    yield ""
    for side, terms in (("left", statement.left), ("right", statement.right)):
        value = value_of(terms, joint)
        bits = value / BIT
        amount = f"{bits} bits" if isinstance(bits, Fraction) else f"{value} ≈ {bits:.6g} bits"
        yield f"  the {side} side is {amount.removesuffix('s') if bits == 1 else amount}"
