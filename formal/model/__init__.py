"""The ontology-conditioned nested predictive state: declared, run online, and compiled."""

from onps.formal.model.compiler import Compilation, StateBounds, compile_onps, state_bounds
from onps.formal.model.declaration import ONPS, Step
from onps.formal.model.lazy import LazyONPS
from onps.formal.model.online import ForbiddenEventError, Reading, Run
from onps.formal.model.views import FrameType, Slot, View

__all__ = [
    "ONPS",
    "Compilation",
    "ForbiddenEventError",
    "FrameType",
    "LazyONPS",
    "Reading",
    "Run",
    "Slot",
    "StateBounds",
    "Step",
    "View",
    "compile_onps",
    "state_bounds",
]
