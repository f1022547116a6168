"""What the commands that decide things exactly have in common."""

from typing import TYPE_CHECKING, Annotated

import typer

import onps

if TYPE_CHECKING:
    from onps.automata.algebra import Equivalence, Inclusion, Rank

FieldOption = Annotated[
    str | None,
    typer.Option("--field", help="Read the weights in this field: rational, gf(P) or gf(P^K)."),
]


def load_over(
    path: str, machine_format: str | None, semiring: str | None, field: str | None, budget: int
) -> "onps.Machine":
    """A MACHINE argument with every transition written out, and its weights read in `field`."""
    machine = onps.load(path, machine_format, semiring).expand(budget)
    return machine if field in (None, machine.semiring.name) else machine.over(field or "")


def write_certificate(path: str | None, answer: "Rank | Equivalence | Inclusion") -> None:
    from onps.automata.files import write_atomically
    from onps.automata.formats.documents import format_document

    if path is not None:
        write_atomically(path, format_document(answer.certificate()))
