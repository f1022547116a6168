"""A grammar with a parameter in the place of each weight, so that its rules can be trained."""

import math
from collections import Counter
from collections.abc import Mapping

from onps.automata.budget import Budget
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError
from onps.automata.grammars.compiler import machine_of
from onps.automata.grammars.notation import Alternative, Item, Lexeme, Repetition, parse
from onps.automata.weights import POLYNOMIAL, RationalFunctions, Semiring


class RuleParameters:
    """Each rule has a parameter. So has each alternative of a choice, and each repeated item."""

    def __init__(self, text: str, ring: Semiring, budget: int) -> None:
        self.rules, self._ring = parse(text), ring
        self.labels: dict[str, str] = {}
        """What each parameter is the weight of, as it is written."""
        self.start: dict[str, float] = {}
        self.choices: list[list[str]] = []
        """The parameters of each nonterminal, and of each choice that is made just once."""
        self._seen: Counter[str] = Counter()
        self._budget = Budget(16 * budget, "naming the rules", "characters")
        for name, choice in self.rules.alternatives.items():
            labels = [f"{name} -> {_written(rule.items)}".rstrip() for rule in choice]
            self.choices.append([*map(self._add, choice, labels)])
            for rule, label in zip(choice, labels, strict=True):
                self._add_inner(rule, label)
        self.machine: Machine
        try:
            self.machine = machine_of(self.rules, POLYNOMIAL, budget)
        except InputError:  # a cycle of empty or unit rules, whose sum is no polynomial
            self.machine = machine_of(self.rules, RationalFunctions(self.labels), budget)

    def _add(self, alternative: Alternative, label: str) -> str:
        self._budget.spend(len(label))
        name, ring, written = f"r{len(self.labels)}", self._ring, alternative.weight
        self._seen[label] += 1
        self.labels[name] = label if self._seen[label] == 1 else f"{label} #{self._seen[label]}"
        sign, log = ring.signed_log(ring(written.text.strip()) if written else ring.one)
        if sign < 0 or log > 700:
            raise InputError(f"the weight of {label} is {'negative' if sign < 0 else 'too large'}")
        self.start[name] = math.exp(log)
        alternative.weight = Lexeme("weight", name, 0)
        return name

    def _add_inner(self, rule: Alternative, label: str) -> None:
        pending = [rule]
        for alternative in pending:  # the list grows as groups are met
            for position, item in enumerate(alternative.items):
                if isinstance(item, Repetition) and not isinstance(item.item, list):
                    item = item._replace(item=[Alternative([item.item])])
                    alternative.items[position] = item
                if isinstance(group := item.item if isinstance(item, Repetition) else item, list):
                    pending += group
                    if group is not item or len(group) > 1 or group[0].weight:
                        names = [
                            self._add(a, f"{_written(a.items) or 'ε'} in {label}") for a in group
                        ]
                        self.choices += [names] * (group is item)

    def text(self, values: Mapping[str, float]) -> str:
        """The grammar with these values of the parameters as its weights."""
        rules = self.rules
        assert rules.start
        lines = ["%weights float", f"%start {rules.start.text}", *["%trees"] * rules.trees]
        lines += (f"%brackets {_quoted(call)} {_quoted(close)}" for call, close in rules.brackets)
        for name, choice in rules.alternatives.items():
            lines += (f"{name} -> {_written([rule], values)}" for rule in choice)
        return "\n".join(lines) + "\n"


def _quoted(terminal: str) -> str:
    return f'"{terminal}"' if "'" in terminal else f"'{terminal}'"


def _written(
    items: list[Item] | list[Alternative], values: Mapping[str, float] | None = None
) -> str:
    """Items in the grammar's notation. Weights are written only if they are given values."""
    parts: list[str] = []
    pending: list[Item | Alternative | str] = [*items[::-1]]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            if item in ("*", "+", "?", ")") or parts[-1:] == ["("]:
                item = parts.pop() + item
            parts.append(item)
        elif isinstance(item, Lexeme):
            pending.append(_quoted(item.text) if item.kind == "terminal" else item.text)
        elif isinstance(item, Repetition):
            pending += item.operator, item.item
        elif isinstance(item, Alternative):
            pending += [f"[{values[item.weight.text]!r}]"] if values and item.weight else []
            pending += reversed(item.items)
        else:
            options: list[Alternative | str] = [x for option in item for x in ("|", option)]
            pending += ")", *reversed(options[1:]), "("
    return " ".join(parts)
