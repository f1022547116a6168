"""The optional libraries."""

import importlib
from typing import Any

from onps.automata.errors import InputError


def import_extra(module: str, extra: str) -> Any:
    """An optional library, or an error with the line that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        line = f"pip install '.[{extra}]'"
        raise InputError(f"this needs {extra}; in your clone of onps, run {line}") from None
