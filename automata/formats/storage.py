"""Loading and saving machines, whatever their format."""

from onps.automata.errors import InputError, LimitError
from onps.automata.files import PathLike, read_text, write_atomically
from onps.automata.formats import native
from onps.automata.formats.documents import format_document, parse_document
from onps.automata.machine import Machine


def load(path: PathLike) -> Machine:
    """Read a machine file."""
    text = read_text(path)
    try:
        return native.from_document(parse_document(text))
    except (InputError, LimitError) as error:
        raise type(error)(f"{path}: {error}") from None


def save(machine: Machine, path: PathLike) -> None:
    """Write a machine file, atomically."""
    write_atomically(path, format_document(native.to_document(machine)))
