"""Loading and saving machines, whatever their format. Other tools' readers load on use."""

import gzip
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from onps.automata.errors import InputError, LimitError
from onps.automata.files import MAX_FILE_BYTES, PathLike, open_input, read_text, write_atomically
from onps.automata.formats import native
from onps.automata.formats.documents import format_document, parse_document
from onps.automata.machine import Machine

FORMATS = {
    "onps": (".json",),
    "att": (".att", ".txt", ".lm"),
    "att-acceptor": (),
    "fst": (".fst",),
    "ats": (".ats",),
    "aalpy": (".dot",),
}
"""Each format with its extensions. A file with any other extension is taken to be our own."""

_OTHER_NAMES = {"json": "onps", "dot": "aalpy", "ultimate": "ats"}

_Content = TypeVar("_Content")


def load(
    path: PathLike,
    format: str | None = None,
    semiring: str | None = None,
    *,
    symbols: PathLike | None = None,
    pairs: PathLike | None = None,
    project: str | None = None,
) -> Machine:
    """Read a machine, a fitted model or another tool's automaton. A `.gz` file is unpacked.

    `format` is one of `FORMATS`, and by default follows the extension. `FILE.ats#NAME` picks one
    automaton of an Ultimate file.

    The rest is for OpenFst's files. `semiring` says how costs are read: "log", "tropical" or
    "boolean". `symbols` and `pairs` name the symbol table and the parentheses; by default those
    beside the file are used, as in `model.att.syms` or `model.syms`. `project` keeps the "input"
    or "output" side of a transducer. These three may also follow the path, as in
    `model.att#symbols=words.syms#project=input`.
    """
    file, fragment = _split(os.fspath(path))
    kind = _format_of(file, format)
    if semiring not in (None, "log", "tropical", "boolean"):
        raise InputError(f"costs are read as log, tropical or boolean, not as {semiring!r}")
    given = {"symbols": symbols, "pairs": pairs, "project": project}
    options = {key: os.fspath(value) for key, value in given.items() if value is not None}
    if kind in ("att", "att-acceptor", "fst"):
        return _load_openfst(file, kind, semiring, _options(file, fragment) | options)
    if options or (fragment and kind != "ats"):
        raise InputError(f"{file}: a file of format {kind} takes no {fragment or min(options)!r}")
    if kind == "ats":
        from onps.automata.formats import ultimate

        # Scripts have comments in other encodings. The reader refuses such bytes in a name.
        script = _read(file).decode("utf-8-sig", errors="replace")
        with _errors_in(file):
            return ultimate.read_ats(script, fragment or None)
    if kind == "aalpy":
        from onps.automata.formats import aalpy

        return _parse(file, aalpy.read_dot)
    return _parse(file, _from_json)


def save(machine: Machine, path: PathLike, format: str | None = None) -> None:
    """Write a machine, atomically, in the `format` that its extension names: onps, att or fst.

    AT&T text comes with `FILE.syms`, and a VPA in either OpenFst format with `FILE.pairs`.
    """
    file = os.fspath(path)
    kind = _format_of(file, format)
    if kind == "onps":
        _write(file, _to_json(machine).encode())
    elif kind in ("att", "fst"):
        _save_openfst(machine.expand(), file, kind)
    else:
        hint = "; `onps draw` writes pictures" if kind == "aalpy" else ""
        raise InputError(f"{file}: machines are written as onps, att or fst, not as {kind}{hint}")


def _split(path: str) -> tuple[str, str]:
    """A path and what follows its `#`. A file's own name may hold that character."""
    cuts = [position for position, character in enumerate(path) if character == "#"]
    existing = (cut for cut in (len(path), *cuts) if os.path.isfile(path[:cut]))  # noqa: PTH113
    cut = next(existing, cuts[0] if cuts else len(path))
    return path[:cut], path[cut + 1 :]


def _options(file: str, fragment: str) -> dict[str, str]:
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


def _format_of(file: str, format: str | None) -> str:
    if format is None:
        extension = Path(file.lower().removesuffix(".gz")).suffix
        return next((name for name, known in FORMATS.items() if extension in known), "onps")
    if (name := _OTHER_NAMES.get(format, format)) not in FORMATS:
        raise InputError(f"unknown machine format {format!r}; choose {', '.join(FORMATS)}")
    return name


def _from_json(text: str) -> Machine:
    if text.lstrip()[:1].isdecimal():
        raise InputError("not a JSON object; for AT&T text, give --machine-format att")
    document = parse_document(text)
    if document.get("format", native.FORMAT) != native.FORMAT:
        from onps.automata.fitted import storage as fitted

        if document["format"] == fitted.FORMAT:
            return fitted.from_document(document)
    return native.from_document(document)


def _to_json(machine: Machine) -> str:
    if type(machine) is not Machine:
        from onps.automata.fitted import FittedModel
        from onps.automata.fitted import storage as fitted

        if isinstance(machine, FittedModel):
            return format_document(fitted.to_document(machine))
    return format_document(native.to_document(machine))


def _load_openfst(file: str, kind: str, semiring: str | None, options: dict[str, str]) -> Machine:
    from onps.automata.formats import att, openfst

    # A binary file carries its own table, so none is looked for.
    symbols = options.get("symbols") or (_companion(file, ".syms") if kind != "fst" else None)
    brackets = options.get("pairs") or _companion(file, ".pairs")
    table = _parse(symbols, att.read_symbols) if symbols else None
    pairs = _parse(brackets, att.read_pairs) if brackets else []
    reading = table, pairs, semiring, options.get("project")
    if kind != "fst":
        return _parse(file, lambda text: att.read_att(text, *reading, short=kind != "att"))
    data = _read(file)
    with _errors_in(file):
        return openfst.read_binary(data, *reading)


def _save_openfst(machine: Machine, file: str, kind: str) -> None:
    from onps.automata.formats import att, openfst

    if file == "-":
        raise InputError(f"the format {kind} has companion files, so it needs a file name")
    if kind == "att":
        arcs, symbols, pairs = att.write_att(machine)
        content, companions = arcs.encode(), {".syms": symbols}
    else:
        fst, parentheses = openfst.to_pynini(machine)
        content, companions = fst.write_to_string(), {}
        pairs = att.write_pairs(parentheses)
    if pairs or _companion(file, ".pairs"):  # an empty list hides one that is not this machine's
        companions[".pairs"] = pairs
    _write(file, content)
    for extension, text in companions.items():
        write_atomically(file + extension, text)


def _companion(file: str, extension: str) -> str | None:
    """`model.att.syms` or else `model.syms`, whichever is there."""
    unpacked = file.removesuffix(".gz")
    names = (file, unpacked, unpacked.removesuffix(Path(unpacked).suffix))
    found = (name + extension for name in names if os.path.isfile(name + extension))  # noqa: PTH113
    return None if file == "-" else next(found, None)


@contextmanager
def _errors_in(file: str) -> Iterator[None]:
    try:
        yield
    except (InputError, LimitError) as error:
        raise type(error)(f"{file}: {error}") from None


def _parse(file: str, parser: Callable[[str], _Content]) -> _Content:
    try:
        text = _read(file).decode("utf-8-sig") if _is_packed(file) else read_text(file)
    except UnicodeDecodeError:
        raise InputError(f"{file}: not UTF-8 text; save the file as UTF-8") from None
    with _errors_in(file):
        return parser(text)


def _is_packed(file: str) -> bool:
    return file.lower().endswith(".gz")


def _read(file: str) -> bytes:
    with open_input(file) as stream:
        source = gzip.GzipFile(fileobj=stream) if _is_packed(file) else stream
        data = bytearray()
        try:
            while len(data) <= MAX_FILE_BYTES and (chunk := source.read(1 << 20)):
                data += chunk
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{file}: cannot unpack it: {error}") from None
    if len(data) > MAX_FILE_BYTES:
        raise LimitError(f"{file}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
    return bytes(data)


def _write(file: str, content: bytes) -> None:
    write_atomically(file, gzip.compress(content, mtime=0) if _is_packed(file) else content)
