"""OpenFst's files on disk: the arcs in one, and the symbol table and parentheses beside it.

OpenFst has no place for a machine's reading. That goes in `FILE.alphabet`, as a machine file of
our own with no states. Its symbols stand for themselves, whatever other tools mean by them.
"""

import os
import warnings

from onps.automata.core.machine import Machine
from onps.automata.errors import AmbiguityWarning, InputError, errors_in
from onps.automata.formats import att, native, openfst, packing
from onps.automata.formats.acceptors import Interpretation
from onps.automata.formats.documents import format_document, parse_document
from onps.automata.formats.labels import is_special
from onps.automata.packing import plain_name


def parse_options(file: str, fragment: str) -> dict[str, str]:
    """The options that follow a file's name, as in `FILE#symbols=PATH#project=input`."""
    options: dict[str, str] = {}
    for part in fragment.split("#") if fragment else ():
        key, _, value = part.partition("=")
        if key not in ("symbols", "pairs", "project", "labels") or not value or key in options:
            raise InputError(
                f"{file}: cannot follow #{part}; give each of #symbols=PATH, #pairs=PATH, "
                "#project=SIDE and #labels=literal at most once"
            )
        options[key] = value
    return options


def load(
    file: str,
    kind: str,
    semiring: str | None,
    options: dict[str, str],
    exact: bool = False,
    *,
    is_guessed: bool = False,
) -> Machine:
    """Read a binary FST, or AT&T text in one of its dialects."""
    # A binary file carries its own table and foma's has names, so none is looked for.
    has_table = kind not in ("fst", "foma")
    symbols = options.get("symbols") or (_beside(file, ".syms") if has_table else None)
    brackets = options.get("pairs") or _beside(file, ".pairs")
    table = packing.parse(symbols, att.read_symbols) if symbols else None
    pairs = packing.parse(brackets, att.read_pairs) if brackets else []
    alphabet = None
    if os.path.isfile(recorded := file + ".alphabet"):  # noqa: PTH113
        alphabet = packing.parse(
            recorded, lambda t: native.from_document(parse_document(t))
        ).alphabet
    if options.get("labels") not in (None, "literal"):
        raise InputError(f"{file}: labels can only be literal, not {options['labels']!r}")
    own = alphabet.index if alphabet else {}
    how = Interpretation(exact, lambda label: "labels" in options or label in own)
    given = table, pairs, semiring, options.get("project")

    def doubt(message: str) -> None:
        if is_guessed:
            warnings.warn(f"{file}: {message}", AmbiguityWarning, stacklevel=1)

    if kind == "fst":
        with packing.reading(file) as data, errors_in(file):
            machine = openfst.read_binary(data, *given, how)
    else:
        machine = packing.parse(
            file, lambda text: att.read_att(text, *given, how, dialect=kind, doubt=doubt)
        )
    with errors_in(recorded):
        return machine.replace(alphabet=alphabet) if alphabet else machine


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
    is_needed = machine.reading.to_json() or any(map(is_special, machine.alphabet.symbols))
    alphabet = {".alphabet": recorded if is_needed else None}
    packing.write(file, content, {**companions, **alphabet})


def _beside(file: str, extension: str) -> str | None:
    """`model.att.syms` or else `model.syms`, whichever is there."""
    if file == "-":
        return None
    unpacked = plain_name(file)
    names = (file, str(unpacked), str(unpacked).removesuffix(unpacked.suffix))
    found = (name + extension for name in names if os.path.isfile(name + extension))  # noqa: PTH113
    return next(found, None)
