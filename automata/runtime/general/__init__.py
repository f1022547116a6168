"""The engine that runs any machine on any word. The others are faster on the words they accept."""

from onps.automata.runtime.general.engine import GeneralEngine, OpenWord

__all__ = ["GeneralEngine", "OpenWord"]
