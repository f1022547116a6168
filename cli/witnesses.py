"""`--document`, which writes the witness of a decision as XML or JSON."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import onps
from onps.automata.programs import Program
from onps.cli.declaring import Option
from onps.cli.output import warn

DocumentPath = Annotated[
    str | None,
    Option(
        "--document", metavar="FILE", help="Write the witness, if there is one, as XML or JSON."
    ),
]


def write_document(
    path: str | None,
    witness: Program | None,
    machines: Mapping[str, "onps.Machine"],
    machine_format: str | None,
) -> None:
    """`machines` are those of the question, by their paths."""
    if path is None or witness is None:
        return
    from onps.automata.files import write_atomically
    from onps.automata.formats.storage import format_of, split_fragment

    word = witness.word()
    dtd = rejecting = None
    for name, machine in machines.items():
        if machine.semiring.is_zero(machine.weight(word)):
            rejecting = machine
        elif format_of(split_fragment(name)[0], machine_format) == "dtd":
            dtd = name
    format = {".xml": "xml", ".json": "json", ".jsonl": "json"}.get(Path(path).suffix.lower())
    with warnings.catch_warnings(record=True) as faults:
        warnings.simplefilter("always", UserWarning)
        write_atomically(path, onps.to_document(word, format, dtd=dtd, rejected_by=rejecting))
    for fault in faults:
        warn(f"onps: {fault.message}")
