"""The symbols of a fitted model, in which `<L` is a call and `>L` its return."""

from onps.automata.words import Kind, kind_of

EDGE = ""
"""As a frame, the root. As the previous symbol, the start of a frame. As the next, its end."""


def return_of(call: str) -> str:
    return ">" + call[1:]


def last_of(symbol: str, plain: bool) -> str:
    """The previous symbol once this call has returned, or once this internal has been read."""
    return return_of(symbol) if kind_of(symbol, plain) is Kind.CALL else symbol
