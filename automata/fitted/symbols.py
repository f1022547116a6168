"""How a fitted model reads a symbol: `<L` is a call, `>L` its return, and the rest are internal."""

import re

from onps.automata.words import Kind

# `spell` encodes every %, so these are the symbols of no label.
UNKNOWN = {Kind.CALL: "<%?", Kind.RETURN: ">%?", Kind.INTERNAL: ".%?"}

EDGE = ""
"""As a frame, the root. As the previous symbol, the start of a frame. As the next, its end."""

_KINDS = {"<": Kind.CALL, ">": Kind.RETURN}
_MARKER = re.compile(r".(/?\w+>)?")


def kind_of(symbol: str) -> Kind:
    """A lone `<` or `>` is internal, and so is a marker such as `<unk>` or `</s>`."""
    if symbol[:1] not in _KINDS or _MARKER.fullmatch(symbol):
        return Kind.INTERNAL
    return _KINDS[symbol[0]]


def return_of(call: str) -> str:
    return ">" + call[1:]


def last_of(symbol: str) -> str:
    """The previous symbol once this call has returned, or once this internal has been read."""
    return return_of(symbol) if kind_of(symbol) is Kind.CALL else symbol
