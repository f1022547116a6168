"""How a fitted model reads a symbol: `<L` is a call, `>L` its return, and the rest are internal."""

from onps.automata.words import Kind

# `spell` encodes every %, so these are the symbols of no label.
UNKNOWN = {Kind.CALL: "<%?", Kind.RETURN: ">%?", Kind.INTERNAL: ".%?"}

EDGE = ""
"""As a frame, the root. As the previous symbol, the start of a frame. As the next, its end."""

_KINDS = {"<": Kind.CALL, ">": Kind.RETURN}


def kind_of(symbol: str) -> Kind:
    """A lone `<` or `>` has no label, and is internal."""
    return _KINDS.get(symbol[0], Kind.INTERNAL) if len(symbol) > 1 else Kind.INTERNAL


def return_of(call: str) -> str:
    return ">" + call[1:]


def last_of(symbol: str) -> str:
    """The previous symbol once this call has returned, or once this internal has been read."""
    return return_of(symbol) if kind_of(symbol) is Kind.CALL else symbol
