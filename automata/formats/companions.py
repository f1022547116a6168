"""OpenFst's files on disk: the arcs in one, and the symbol table and parentheses beside it.

OpenFst has no place for a machine's reading. That goes in `FILE.alphabet`, as a machine file of
our own with no states.
"""

import os
from pathlib import Path

from onps.automata.core.machine import Machine
from onps.automata.errors import InputError, errors_in
from onps.automata.formats import att, native, openfst, packing
from onps.automata.formats.documents import format_document, parse_document


def parse_options(file: str, fragment: str) -> dict[str, str]:
    """The options that follow a file's name, as in `FILE#symbols=PATH#project=input`."""
    options: dict[str, str] = {}
    for part in fragment.split("#") if fragment else ():
        key, _, value = part.partition("=")
        if key not in ("symbols", "pairs", "project") or not value or key in options:
            raise InputError(
                f"{file}: cannot follow #{part}; give each of #symbols=PATH, #pairs=PATH and "
                "#project=SIDE at most once"
            )
        options[key] = value
    return options


def load(file: str, kind: str, semiring: str | None, options: dict[str, str]) -> Machine:
    """Read a file of the format att, att-acceptor or fst."""
    # A binary file carries its own table, so none is looked for.
    symbols = options.get("symbols") or (_beside(file, ".syms") if kind != "fst" else None)
    brackets = options.get("pairs") or _beside(file, ".pairs")
    table = packing.parse(symbols, att.read_symbols) if symbols else None
    pairs = packing.parse(brackets, att.read_pairs) if brackets else []
    how = table, pairs, semiring, options.get("project")
    if kind != "fst":
        machine = packing.parse(file, lambda text: att.read_att(text, *how, short=kind != "att"))
    else:
        data = packing.read(file)
        with errors_in(file):
            machine = openfst.read_binary(data, *how)
    if not os.path.isfile(recorded := file + ".alphabet"):  # noqa: PTH113
        return machine
    alphabet = packing.parse(
        recorded, lambda text: native.from_document(parse_document(text))
    ).alphabet
    with errors_in(recorded):
        return machine.replace(alphabet=alphabet)


def save(machine: Machine, file: str, kind: str) -> None:
    """Write a file of the format att or fst."""
    if file == "-":
        raise InputError(f"the format {kind} has companion files, so it needs a file name")
    if kind == "att":
        arcs, symbols, pairs = att.write_att(machine)
        content, companions = arcs.encode(), {".syms": symbols}
    else:
        fst, parentheses = openfst.to_pynini(machine)
        content, companions = fst.write_to_string(), {}
        pairs = att.write_pairs(parentheses)
    if pairs or _beside(file, ".pairs"):  # an empty list hides one that is not this machine's
        companions[".pairs"] = pairs
    recorded = format_document(native.to_document(Machine(machine.alphabet, {}, {}, ())))
    alphabet = {".alphabet": recorded if machine.reading.to_json() else None}
    packing.write(file, content, {**companions, **alphabet})


def _beside(file: str, extension: str) -> str | None:
    """`model.att.syms` or else `model.syms`, whichever is there."""
    unpacked = file.removesuffix(".gz")
    names = (file, unpacked, unpacked.removesuffix(Path(unpacked).suffix))
    found = (name + extension for name in names if os.path.isfile(name + extension))  # noqa: PTH113
    return None if file == "-" else next(found, None)
