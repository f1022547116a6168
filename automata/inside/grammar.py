"""A machine's rules, with what their variables stand for. `prediction.grammar` describes them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from onps.automata.core.machine import Machine
from onps.automata.inside.rules import Rules
from onps.automata.weights import Weight

Return = tuple[str, str, Weight]
"""A return's symbol, its target, and its share of the exit's weight."""


@dataclass
class Grammar:
    """The rules, with `rule_weight`s, and what the variables stand for in the machine."""

    machine: Machine
    rules: Rules
    rests: dict[str, dict[int, int]] = field(default_factory=dict)
    """`rests[p][e]` is the variable Rest(p, e)."""
    bodies: dict[tuple[str, str | None], dict[str, int]] = field(default_factory=dict)
    """`bodies[p, γ][u]` is the variable Body(p, γ, u)."""
    exits: list[dict[str | None, list[Return]]] = field(default_factory=list)
    is_proper: bool = False
    """Whether every variable's inside weight is known to be 1. Then `rules` and `rests` are made on
    demand, and can only be looked up."""

    def returns(self, exit: int, top: str) -> Sequence[Return]:
        """The ways to leave a frame by this exit, with this symbol on top of the stack."""
        return self.exits[exit].get(top, ())
