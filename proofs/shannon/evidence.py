"""Shannon statements as the checks and mutants of claims."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from onps.proofs.claim import CounterexampleError, Mutant, counterexample, require
from onps.proofs.shannon.decision import Decision, decide


@dataclass(frozen=True)
class ShannonLemma:
    """A check that passes when the certificate checker accepts a proof of the statement.

    >>> ShannonLemma("conditioning helps", "H(X|Y) <= H(X)").run()
    'H(X|Y) <= H(X), by an exact certificate'
    """

    name: str
    statement: str
    given: Sequence[str] = ()

    def decision(self) -> Decision:
        decision = decide(self.statement, self.given)
        if (joint := decision.counterexample) is not None:
            outcomes = ", ".join(f"{row} with {p}" for row, p in joint.distribution().items())
            values = f"{self.statement} fails at ({', '.join(joint.variables)}) = {outcomes}"
            raise CounterexampleError(f"refuted: {values}", values)
        require(decision.status == "proved", f"{self.statement} is {decision.status}")
        return decision

    def mutant(
        self, name: str, statement: str | None = None, given: Sequence[str] | None = None
    ) -> Mutant:
        """The false lemma that this one becomes with another statement, or other constraints."""
        constraints = self.given if given is None else given
        altered = ShannonLemma(name, statement or self.statement, constraints)
        return Mutant(name, partial(counterexample, altered), of=self)

    def certificate(self) -> dict[str, Any]:
        return self.decision().certificate()

    def run(self) -> str:
        decision = self.decision()
        text = str(decision.statement)
        if self.given:  # constraints that force every variable to be constant would prove too much
            constant = f"H({','.join(decision.statement.variables)}) = 0"
            require(decide(constant, self.given).status == "refuted", "vacuous constraints")
            text += f" given {' and '.join(map(str, decision.given))}"
        return f"{text}, by an exact certificate"


def false_statement(name: str, statement: str, given: Sequence[str] = ()) -> Mutant:
    """The mutant that the prover refutes with a distribution.

    >>> false_statement("conditioning is useless", "H(X|Y) = H(X)").refute()
    'H(X|Y) = H(X) fails at (X, Y) = (0, 0) with 1/2, (1, 1) with 1/2'
    """
    return Mutant(name, partial(counterexample, ShannonLemma(name, statement, given)))
