"""The entry point: gathers the commands, and turns errors into messages and exit statuses."""

import importlib
import pkgutil
import sys

import typer

from onps.cli import commands
from onps.cli.options import BAD_INPUT, UNDECIDED
from onps.cli.output import warn

app = typer.Typer(
    help="Weighted automata over nested words, with machine-checked proofs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{_module.name}").app)


def main(arguments: list[str] | None = None) -> None:
    """Run one command and exit."""
    try:
        app(arguments, prog_name="onps")
    except MemoryError:
        warn("onps: out of memory")
        sys.exit(UNDECIDED)
    except Exception as error:
        from onps.automata.errors import InputError, OnpsError

        if not isinstance(error, OnpsError | OSError):
            raise
        warn(f"onps: {error}")
        sys.exit(BAD_INPUT if isinstance(error, InputError | OSError) else UNDECIDED)
