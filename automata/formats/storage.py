"""Loading and saving machines, whatever their format. Other tools' readers load on use."""

import os
from typing import Any

from onps.automata.collector import uncollected
from onps.automata.core.machine import Machine, takes_declarations
from onps.automata.errors import InputError, errors_in
from onps.automata.files import PathLike
from onps.automata.formats import native, packing
from onps.automata.formats.documents import format_document, parse_document
from onps.automata.packing import plain_name

FORMATS = {
    "onps": (".json",),
    "att": (".att", ".txt", ".lm"),
    "att-acceptor": (),
    "foma": (),
    "k2": (),
    "fst": (".fst",),
    "ats": (".ats",),
    "aalpy": (".dot",),
    "grammar": (".grammar", ".pcfg", ".cfg"),
    "dtd": (".dtd",),
    "mata": (".mata",),
    "timbuk": (".timbuk",),
}
"""Each format with its extensions. A file with any other extension is taken to be our own."""


@uncollected()
def load(
    path: PathLike,
    format: str | None = None,
    semiring: str | None = None,
    *,
    symbols: PathLike | None = None,
    pairs: PathLike | None = None,
    project: str | None = None,
    labels: str | None = None,
    exact: bool = False,
) -> Machine:
    """Read a machine, a fitted model or another tool's automaton. A packed file is unpacked.

    `format` is one of `FORMATS`, and by default follows the extension. `FILE.ats#NAME` picks one
    automaton of an Ultimate file, `FILE.dtd#NAME` names the root element, and `FILE.cfg#trees`
    reads a grammar as a machine over its trees.

    The rest is for OpenFst's files. `semiring` says how costs are read: "log", "tropical" or
    "boolean". `symbols` and `pairs` name the symbol table and the parentheses; by default those
    beside the file are used, as in `model.att.syms` or `model.syms`. `project` keeps the "input"
    or "output" side of a transducer. `labels="literal"` reads escapes, wildcards and flag
    diacritics as ordinary symbols. These four may also follow the path, as in
    `model.att#symbols=words.syms#project=input`. With `exact`, log costs are kept as they are
    written, for `onps.automata.algebra.exponentials`.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"load takes the path of a file, not {type(path).__name__}")
    file, fragment = split_fragment(os.fspath(path))
    kind = format_of(file, format)
    if semiring not in (None, "log", "tropical", "boolean"):
        raise InputError(f"costs are read as log, tropical or boolean, not as {semiring!r}")
    given = {"symbols": symbols, "pairs": pairs, "project": project, "labels": labels}
    options = {key: os.fspath(value) for key, value in given.items() if value is not None}
    if kind in ("att", "att-acceptor", "foma", "k2", "fst"):
        from onps.automata.formats import companions

        options = companions.parse_options(file, fragment) | options
        return companions.load(file, kind, semiring, options, exact, is_guessed=not format)
    takes_fragment = kind in ("ats", "dtd") or (kind, fragment) == ("grammar", "trees")
    if options or (fragment and not takes_fragment):
        raise InputError(f"{file}: a file of format {kind} takes no {fragment or min(options)!r}")
    if kind == "ats":
        from onps.automata.formats import ultimate

        # Ultimate's own examples have Latin-1 in comments. The reader refuses it anywhere else.
        script = packing.read(file).decode("utf-8-sig", errors="replace")
        with errors_in(file):
            return ultimate.read_ats(script, fragment or None)
    if kind == "aalpy":
        from onps.automata.formats import aalpy

        return packing.parse(file, aalpy.read_dot)
    if kind == "grammar":
        from onps.automata.grammars import grammar

        return packing.parse(file, lambda text: grammar(text, trees=bool(fragment)))
    if kind == "dtd":
        from onps.automata.formats.dtd import Schema

        return Schema(file, fragment).machine()
    if kind == "mata":
        from onps.automata.formats import mata

        return packing.parse(file, mata.read_mata)
    if kind == "timbuk":
        from onps.automata.formats import timbuk

        return packing.parse(file, timbuk.read_timbuk)
    return packing.parse(file, _from_json)


@takes_declarations
@uncollected()
def save(machine: Machine, path: PathLike, format: str | None = None) -> None:
    """Write a machine, atomically, in the `format` that its extension names: onps, att or fst.

    AT&T text comes with `FILE.syms`, a VPA in either OpenFst format with `FILE.pairs`, and a
    machine that records a reading with `FILE.alphabet`.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"save takes the path of a file, not {type(path).__name__}")
    file = os.fspath(path)
    kind = format_of(file, format)
    if kind == "onps":
        document = _to_document(machine)
        packing.write(file, format_document(document).encode())
    elif kind in ("att", "fst"):
        from onps.automata.formats import companions

        companions.save(machine.expand(), file, kind)
    else:
        hint = "; `onps draw` writes pictures" if kind == "aalpy" else ""
        raise InputError(f"{file}: machines are written as onps, att or fst, not as {kind}{hint}")


def split_fragment(path: str) -> tuple[str, str]:
    """A path and what follows its `#`. A file's own name may hold that character."""
    cuts = [position for position, character in enumerate(path) if character == "#"]
    existing = (cut for cut in (len(path), *cuts) if os.path.isfile(path[:cut]))  # noqa: PTH113
    cut = next(existing, cuts[0] if cuts else len(path))
    return path[:cut], path[cut + 1 :]


def format_of(file: str, format: str | None) -> str:
    if format is None:
        extension = plain_name(file).suffix.lower()
        return next((name for name, known in FORMATS.items() if extension in known), "onps")
    if format not in FORMATS:
        raise InputError(f"unknown machine format {format!r}; choose {', '.join(FORMATS)}")
    return format


def _from_json(text: str) -> Machine:
    if text.lstrip()[:1].isdecimal():
        raise InputError("not a JSON object; for AT&T text, give --machine-format att")
    document = parse_document(text)
    if document.get("format") != "onps-model":
        return native.from_document(document)
    from onps.automata.formats import model

    return model.from_document(document)


def _to_document(machine: Machine) -> dict[str, Any]:
    if type(machine) is not Machine:
        from onps.automata.fitted import FittedModel
        from onps.automata.formats import model

        if isinstance(machine, FittedModel):
            return model.to_document(machine)
    return native.to_document(machine)
