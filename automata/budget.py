"""A cap on constructions that can grow exponentially, enforced while they build."""

from onps.automata.errors import InputError, LimitError

DEFAULT_BUDGET = 2_000_000

STEPS_PER_UNIT = 16
"""So many steps that store nothing cost one unit of a budget, which therefore bounds time too."""


class Budget:
    """Counts what a construction creates, and stops it at the limit.

    >>> budget = Budget(2, "determinising", "states")
    >>> budget.spend(3)
    Traceback (most recent call last):
    onps.automata.errors.LimitError: determinising needs more than the budget of 2 states
    """

    def __init__(self, limit: int, task: str, unit: str = "states and transitions") -> None:
        if limit < 0:
            raise InputError(f"a budget cannot be negative, and this one is {limit}")
        self.limit = limit
        self.task = task
        self.unit = unit
        self.spent = 0
        self._steps = 0

    def spend(self, amount: int = 1) -> None:
        """Call this before creating the things that it pays for."""
        self.spent += amount
        if self.spent > self.limit:
            raise LimitError(
                f"{self.task} needs more than the budget of {self.limit:,} {self.unit}"
            )

    def work(self, steps: int) -> None:
        """Pay for steps that store nothing."""
        units, self._steps = divmod(self._steps + steps, STEPS_PER_UNIT)
        self.spend(units)
