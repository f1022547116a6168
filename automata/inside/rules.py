"""A weighted grammar as numbered variables, each with its right-hand sides."""

from typing import Any, NamedTuple

START = 0
"""The variable that derives the machine's words."""
ABSENT = -1
"""In the place of a variable that a rule does not have. Tables of values end in a 1 for it."""


class Rule(NamedTuple):
    """A right-hand side: `before`, `left`, `right`, `after`. With one variable, it is `left`."""

    weight: Any
    left: int = ABSENT
    right: int = ABSENT
    before: str | None = None
    after: str | None = None


Rules = list[list[Rule]]
"""The right-hand sides of each variable."""
