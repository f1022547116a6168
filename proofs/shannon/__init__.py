"""A prover for linear statements about entropies, with exact certificates."""

from onps.proofs.shannon.decision import Decision, decide
from onps.proofs.shannon.parsing import parse
from onps.proofs.shannon.programs import Proof
from onps.proofs.shannon.statements import Statement, Term

__all__ = ["Decision", "Proof", "Statement", "Term", "decide", "parse"]
