"""Machines that are written as grammars."""

from onps.automata.grammars.compiler import grammar

__all__ = ["grammar"]
