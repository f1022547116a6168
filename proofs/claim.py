"""A claim is data. The command's table, the notebooks and the paper are all made from it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol

from onps.automata.errors import OnpsError

__all__ = ["Check", "CheckFailedError", "CheckSkippedError", "Claim", "Mutant", "Status", "require"]


class Status(StrEnum):
    PROVED = "proved"
    """True for all values of the stated parameters, given the trusted steps."""
    CHECKED = "checked"
    """True in the finite range that the scope states."""
    REFUTED = "refuted"
    """False, by a counterexample that the checks confirm."""
    OPEN = "open"
    FAILED = "failed"
    """The run did not establish what the claim sets out to. No claim declares this."""


class CheckFailedError(OnpsError):
    """A check found something other than what its claim says."""


class CounterexampleError(CheckFailedError):
    """A statement is false. `values` says where, in words."""

    def __init__(self, message: str, values: str = "") -> None:
        super().__init__(message)
        self.values = values or message


class CheckSkippedError(OnpsError):
    """A second opinion cannot be had here, as when an optional library is absent."""


def require(condition: object, message: str) -> None:
    """Fail the running check unless the condition holds. Unlike `assert`, `-O` keeps it."""
    if not condition:
        raise CheckFailedError(message)


class Evidence(Protocol):
    """What supports a claim: a `Check`, or a `Lemma` of the solver layer."""

    @property
    def name(self) -> str: ...

    def run(self) -> str: ...


@dataclass(frozen=True)
class Check:
    """A named computation. `work` returns a line on what it saw, and fails by raising."""

    name: str
    work: Callable[[], str]

    def run(self) -> str:
        return self.work()


@dataclass(frozen=True)
class Mutant:
    """A false neighbour of a claim, which the claim's own machinery must reject.

    `refute` returns the counterexample in words. If it returns None the mutant has survived.
    """

    name: str
    refute: Callable[[], str | None]
    of: Evidence | None = None
    """The lemma that was altered to make it, which must be among the checks of its claim."""


def counterexample(evidence: Evidence) -> str | None:
    """Run a false statement just as a true one is run. None means that it was accepted."""
    try:
        evidence.run()
    except CounterexampleError as error:
        return error.values
    return None


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A statement with its evidence. Making one runs nothing.

    >>> def squares() -> str:
    ...     require(all(n * n >= n for n in range(100)), "a square is too small")
    ...     return "100 squares"
    >>> def strictly() -> str | None:
    ...     return next((f"n = {n}" for n in range(100) if not n * n > n), None)
    >>> claim = Claim(
    ...     id="0.1",
    ...     title="Squares",
    ...     statement="n² ≥ n for natural n.",
    ...     status=Status.CHECKED,
    ...     method="enumeration",
    ...     scope="n < 100",
    ...     checks=[Check("every square", squares)],
    ...     mutants=[Mutant("n² > n", strictly)],
    ... )
    >>> from onps.proofs.runner import verify_claims
    >>> (verdict,) = verify_claims([claim])
    >>> verdict.status.value, verdict.mutants[0].detail
    ('checked', 'n = 0')
    """

    id: str
    title: str
    statement: str
    status: Status
    """What the claim earns when every check passes and every mutant is refuted."""
    method: str = ""
    scope: str = ""
    """The parameters covered, short enough for a table: "all B", "m ≤ 3, k ≤ 4"."""
    proof: str = ""
    """The argument in a few sentences of plain text."""
    dependencies: Sequence[str] = ()
    """The ids of the claims that this one rests on, and whose lemmas it may use.

    It fails unless each is proved or, if it is only checked itself, checked.
    """
    trusted: Mapping[str, str] = field(default_factory=dict)
    """Each step that no program checks: a short name, and a sentence that states it."""
    checks: Sequence[Evidence] = ()
    mutants: Sequence[Mutant] = ()
    certificates: Callable[[], Iterable[Mapping[str, Any]]] | None = None
    """Makes JSON documents for `onps check`. The run fails unless the checker accepts each."""

    def __post_init__(self) -> None:
        if self.status is Status.FAILED:
            raise ValueError(f"{self.id}: only a run can give the status 'failed'")
        if (self.status is Status.OPEN) == bool(self.checks):
            raise ValueError(f"{self.id}: a claim has checks exactly when it is not open")
        if self.status in (Status.PROVED, Status.CHECKED) and not self.mutants:
            raise ValueError(f"{self.id}: a {self.status} claim needs a mutant")
