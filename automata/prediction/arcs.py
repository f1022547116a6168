"""The inside grammar for any weights on a machine's arcs."""

from onps.automata.constructions.numbering import arcs_in, numbered
from onps.automata.core.machine import Machine
from onps.automata.inside.rules import Rule
from onps.automata.prediction.grammar import Grammar, grammar_of


def arc_grammar(machine: Machine, budget: int) -> Grammar:
    """The machine's grammar, with the number of each rule's arc in place of its weight.

    A rule that has no arc gets the number after the last.
    """
    none = len(machine.transitions) + len(machine.initial) + len(machine.final)
    grammar = grammar_of(numbered(machine), budget)
    grammar.rules = [
        [Rule([*arcs_in(rule.weight), none][0], *rule[1:]) for rule in own] for own in grammar.rules
    ]
    return grammar
