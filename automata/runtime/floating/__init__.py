"""Engines on plain floats with one shared scale. Each declines the words it cannot vouch for."""

from onps.automata.runtime.floating.dense import DenseEngine
from onps.automata.runtime.floating.nested import NestedEngine
from onps.automata.runtime.floating.signed import SignedEngine
from onps.automata.runtime.floating.sparse import SparseEngine

__all__ = ["DenseEngine", "NestedEngine", "SignedEngine", "SparseEngine"]
