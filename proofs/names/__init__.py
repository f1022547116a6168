"""Proofs about register disciplines, made by running their own code on solver terms."""

from onps.proofs.names.prover import DisciplineVerdict, prove_discipline
from onps.proofs.names.search import Counterexample

__all__ = ["Counterexample", "DisciplineVerdict", "prove_discipline"]
