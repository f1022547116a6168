"""The options of every command that loads a machine, declared once."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import NamedTuple

import onps
from onps.automata.budget import DEFAULT_BUDGET
from onps.cli.options import BudgetOption, CostSemiring, MachineFormat


class Loading(NamedTuple):
    """How to read a MACHINE argument, and how much to build from it."""

    machine_format: MachineFormat = None
    semiring: CostSemiring = None
    budget: BudgetOption = DEFAULT_BUDGET

    def load(self, path: str, *, exact: bool = False) -> "onps.Machine":
        return onps.load(path, self.machine_format, self.semiring, exact=exact)

    def expanded(self, path: str, *, exact: bool = False) -> "onps.Machine":
        """The machine with every transition written out."""
        return self.load(path, exact=exact).expand(self.budget)


DEFAULTS = Loading()
_OPTIONS = signature(Loading).parameters


def loads_machines(command: Callable[..., None]) -> Callable[..., None]:
    """Declares the fields of `Loading` in place of the command's parameter `loading`."""

    @wraps(command)
    def gathering(**given: object) -> None:
        loading = Loading._make(given.pop(name) for name in Loading._fields)
        command(**given, loading=loading)

    declared = signature(command)
    parameters = [
        shown
        for name, parameter in declared.parameters.items()
        for shown in (_OPTIONS.values() if name == "loading" else [parameter])
    ]
    gathering.__signature__ = declared.replace(parameters=parameters)  # type: ignore[attr-defined]
    return gathering
