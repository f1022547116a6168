"""Printing. Users' text is never read as markup, and its control characters are shown escaped."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, redirect_stdout, suppress
from os.path import sameopenfile
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onps.automata import Machine

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_JSON = json.JSONEncoder(allow_nan=False)


def _printable(text: str) -> str:
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def say(text: str = "") -> None:
    """A line for people, on standard output."""
    sys.stdout.write(_printable(text) + "\n")


def warn(text: str) -> None:
    """A line of progress or an error, on standard error."""
    print(_printable(text), file=sys.stderr)


def emit(record: object) -> None:
    """One JSON value on one line."""
    sys.stdout.write(_JSON.encode(record) + "\n")


def emit_lines(records: Sequence[object]) -> None:
    """Many JSON values, a line each. msgspec writes them ten times as fast as `json` does."""
    import msgspec

    with suppress(UnicodeEncodeError):  # the name of a file need not be Unicode
        if (lines := msgspec.json.Encoder().encode_lines(records)).isascii():
            sys.stdout.write(lines.decode())
            return
    for record in records:  # this escapes what a terminal might take for a control
        emit(msgspec.to_builtins(record))


def beside(path: str | None) -> AbstractContextManager[object]:
    """While reporting on a file that took standard output, print to standard error instead."""
    from onps.automata.files import descriptor

    number = descriptor(path) if path else None
    is_taken = number is not None and (number == 1 or (number > 2 and sameopenfile(number, 1)))
    return redirect_stdout(sys.stderr) if is_taken else nullcontext()


def report_written(machine: "Machine", path: str, json: bool) -> None:
    """Say how large a machine is, once it has been written."""
    if json:
        with beside(path):
            emit({"states": len(machine.states), "transitions": len(machine.transitions)})
    else:
        warn(f"wrote {machine!r} to {path}")


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table that wraps to the terminal, and is not wrapped when piped."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        grid.add_column(Text(column), overflow="fold")
    for row in rows:
        grid.add_row(*(Text(_printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 160).print(grid)
