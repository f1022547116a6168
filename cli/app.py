"""The entry point: gathers the commands, and turns errors into messages and exit statuses."""

import atexit
import gc
import io
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from glob import glob
from typing import Any

INTERRUPTED = 130
CLOSED_PIPE = 141
"""What a shell reports for a program that SIGINT or SIGPIPE ended."""


def main(arguments: list[str] | None = None) -> None:
    """Run one command and exit."""
    # Typer checks values with Pydantic, whose search for plugins takes a tenth of a small job.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Imports make many objects that all stay alive, and collecting them is wasted time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it was closed, as by `>&-`
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            if arguments is None and sys.platform == "win32":
                arguments = _expanded(sys.argv[1:])
            _app()(arguments, prog_name="onps", windows_expand_args=False)
        except SystemExit as stop:
            if isinstance(stop.__context__, BrokenPipeError):  # Typer's status for it means "no"
                raise stop.__context__ from None
            sys.stdout.flush()
            if stop.code == INTERRUPTED and any(t.name == "solver" for t in threading.enumerate()):
                os._exit(INTERRUPTED)  # Ctrl-C left a query behind, which Python would wait for
            raise
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        sys.exit(_report(error))


def _expanded(arguments: list[str]) -> list[str]:
    """Windows' shells leave globs to the program. That of `--exclude` is meant as a pattern."""
    expanded = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        found = [] if before == "--exclude" else glob(argument, recursive=True)  # noqa: PTH207
        expanded += sorted(found) or [argument]
    return expanded


@cache
def _app() -> Callable[..., object]:
    """Every command. The imports wait until here, where Ctrl-C is caught."""
    import importlib
    import pkgutil

    import typer

    from onps.cli import commands
    from onps.cli.overview import GroupedCommands

    app = typer.Typer(
        cls=GroupedCommands,
        help="Weighted automata over nested words, with machine-checked proofs.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    def show_version(asked: bool) -> None:
        if asked:
            print("onps", importlib.import_module("onps").__version__)
            raise typer.Exit

    @app.callback()
    def before_any_command(
        context: typer.Context,
        _: bool = typer.Option(False, "--version", callback=show_version, help="Show the version."),
    ) -> None:
        from onps.automata.files import protecting_inputs

        context.with_resource(protecting_inputs())
        context.with_resource(_plain_warnings())

    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
    return app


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
