"""Exact linear algebra of machines: Hankel blocks and ranks, equivalence and reduction."""

from onps.automata.algebra.blocks import HankelBlock, hankel_block

__all__ = ["HankelBlock", "hankel_block"]
