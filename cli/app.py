"""The entry point: gathers the commands, and turns errors into messages and exit statuses."""

import atexit
import gc
import io
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import glob
from typing import Any

INTERRUPTED = 130
CLOSED_PIPE = 141
"""What a shell reports for a program that SIGINT or SIGPIPE ended."""


def main(arguments: list[str] | None = None) -> None:
    """Run one command and exit."""
    # Imports make many objects that all stay alive, and collecting them is wasted time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it was closed, as by `>&-`
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if arguments is None:
        arguments = _expanded(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:]
    try:
        status = _run(list(arguments))
        sys.stdout.flush()
    except KeyboardInterrupt:
        with suppress(OSError):
            sys.stdout.flush()
        if any(thread.name == "solver" for thread in threading.enumerate()):
            os._exit(INTERRUPTED)  # Ctrl-C left a query behind, which Python would wait for
        status = INTERRUPTED
    except Exception as error:
        status = _report(error)
    sys.exit(status)


def _expanded(arguments: list[str]) -> list[str]:
    """Windows' shells leave globs to the program. That of `--exclude` is meant as a pattern."""
    expanded = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        found = [] if before == "--exclude" else glob(argument, recursive=True)  # noqa: PTH207
        expanded += sorted(found) or [argument]
    return expanded


def _run(arguments: list[str]) -> int | str | None:
    """The command's status. The imports wait until here, where Ctrl-C is caught.

    Click's own `main` is passed over, since it gives Ctrl-C and a closed pipe the status of "no".
    """
    import click

    import onps
    from onps.cli.overview import AllCommands, GroupedCommands

    @click.group(
        cls=GroupedCommands,
        commands=AllCommands(),
        help="Weighted automata over nested words, with machine-checked proofs.",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    @click.version_option(onps.__version__, message="onps %(version)s", help="Show the version.")
    @click.pass_context
    def app(context: click.Context) -> None:
        from onps.automata.files import protecting_inputs

        context.with_resource(protecting_inputs())
        context.with_resource(_plain_warnings())

    try:
        with app.make_context("onps", arguments) as context:
            app.invoke(context)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except SystemExit as stop:
        return stop.code
    return 0


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """Print our own warnings as every other message is printed."""
    from onps.automata.errors import AmbiguityWarning
    from onps.cli.output import warn

    usual = warnings.showwarning

    def show(message: Warning | str, *rest: Any, **options: Any) -> None:
        if isinstance(message, AmbiguityWarning):
            warn(f"onps: {message}")
        else:
            usual(message, *rest, **options)

    with warnings.catch_warnings(action="always", category=AmbiguityWarning):
        warnings.showwarning = show
        yield


def _report(error: Exception) -> int:
    """Say what went wrong, and give the exit status."""
    from onps.automata.errors import InputError, OnpsError
    from onps.cli.options import BAD_INPUT, UNDECIDED
    from onps.cli.output import warn

    try:
        sys.stdout.flush()
    except OSError:
        sys.stdout = io.StringIO()  # or the interpreter tries again as it exits
    if isinstance(error, BrokenPipeError):
        return CLOSED_PIPE
    if isinstance(error, OnpsError | OSError):
        warn(f"onps: {error}")
    elif isinstance(error, MemoryError):
        warn("onps: out of memory")
    elif sys.flags.dev_mode:
        raise error
    else:
        warn(f"onps: internal error: {error!r}; run with PYTHONDEVMODE=1 to see where")
    return BAD_INPUT if isinstance(error, InputError | OSError) else UNDECIDED
