"""What the commands that decide things exactly have in common."""

from typing import TYPE_CHECKING, Annotated

import onps
from onps.automata.errors import InputError
from onps.cli.declaring import Option
from onps.cli.loading import Loading
from onps.cli.output import warn

if TYPE_CHECKING:
    from onps.automata.algebra import Equivalence, Inclusion, Rank

FieldOption = Annotated[
    str | None,
    Option("--field", help="Read the weights in this field: rational, gf(P) or gf(P^K)."),
]


def load_over(path: str, loading: Loading, field: str | None) -> "onps.Machine":
    """A MACHINE argument with every transition written out, and its weights read in `field`."""
    return load_together([path], loading, field)[0][0]


def load_together(
    paths: list[str], loading: Loading, field: str | None
) -> tuple[list["onps.Machine"], bool]:
    """The same for several, and whether they had log costs, which become powers of a parameter."""
    machines = [_load(path, loading, field) for path in paths]
    if had_costs := _have_costs(machines):
        from onps.automata.algebra.exponentials import over_powers

        machines, unit = over_powers(*machines)
        warn(f"onps: the log costs are kept exactly, as powers of t = e^-({unit})")
    return machines, had_costs


def compare(
    paths: list[str], loading: Loading, field: str | None, shortest: bool
) -> tuple["Equivalence", list["onps.Machine"]]:
    """Whether two MACHINE arguments are equivalent, and the machines."""
    from onps.automata.algebra.exponentials import equivalent_costs

    machines = [_load(path, loading, field) for path in paths]
    if _have_costs(machines):
        return equivalent_costs(*machines, budget=loading.budget), machines
    return onps.equivalent(*machines, shortest=shortest, budget=loading.budget), machines


def _load(path: str, loading: Loading, field: str | None) -> "onps.Machine":
    from onps.automata.algebra.exponentials import exact_costs

    exact = field != "boolean"
    machine = loading.expanded(path, exact=exact)
    if exact and _have_costs([machine := exact_costs(machine)]):
        if field not in (None, "rational"):
            raise InputError(f"{path}: its weights are e^-cost, which have no value in {field}")
        return machine
    return machine if field in (None, machine.semiring.name) else machine.over(field or "")


def _have_costs(machines: list["onps.Machine"]) -> bool:
    from onps.automata.weights.exponential import EXPONENTIALS

    return any(machine.semiring == EXPONENTIALS for machine in machines)


def write_certificate(path: str | None, answer: "Rank | Equivalence | Inclusion") -> None:
    from onps.automata.files import write_atomically
    from onps.automata.formats.documents import format_document

    if path is not None:
        write_atomically(path, format_document(answer.certificate()))
