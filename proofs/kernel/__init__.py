"""Lean's kernel checks the claims for all sizes. The proofs are in `proofs/lean`."""

from onps.proofs.kernel.audit import AXIOMS, stated_claims
from onps.proofs.kernel.printer import print_step
from onps.proofs.kernel.proving import prove
from onps.proofs.kernel.verdicts import kernel_summary, with_kernel
from onps.proofs.runner import KernelProof

__all__ = [
    "AXIOMS",
    "KernelProof",
    "kernel_summary",
    "print_step",
    "prove",
    "stated_claims",
    "with_kernel",
]
