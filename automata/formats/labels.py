"""Labels that mean more than themselves to foma, HFST, OpenFst's matchers, or our own PDTs."""

import re

from onps.automata.errors import InputError

SILENT = re.compile(r"<(push|pop):(.*)>", re.DOTALL)
"""A parenthesis that only moves the stack, after the arc that reads a call or a return."""

_ESCAPES = {"@_SPACE_@": " ", "@_TAB_@": "\t", "@_COLON_@": ":"}
_ESCAPE = re.compile("|".join(_ESCAPES))
_UNINTERPRETED = {
    "a wildcard of foma and HFST": re.compile(r"@_(IDENTITY|UNKNOWN|DEFAULT)_SYMBOL_@"),
    "a flag diacritic": re.compile(r"@[PNRDCUE]\.[^@]+@"),
    "a reserved symbol of foma or HFST": re.compile(r"@_[A-Z_]+_@|@#@|@0@|@(PMATCH_|I\.)[^@]+@"),
    "a failure or wildcard label of OpenFst's matchers": re.compile(r"<(phi|rho|sigma)>", re.I),
}


def is_special(label: str) -> bool:
    """Whether the label is read as anything but itself, or refused."""
    patterns = SILENT, *_UNINTERPRETED.values()
    return bool(_ESCAPE.search(label)) or any(pattern.fullmatch(label) for pattern in patterns)


def interpret(label: str) -> str:
    """The text that a label stands for. One whose meaning is not text is refused.

    >>> interpret("New@_SPACE_@York")
    'New York'
    """
    if "@" not in label and not label.startswith("<"):
        return label
    text = _ESCAPE.sub(lambda match: _ESCAPES[match[0]], label)
    for what, pattern in _UNINTERPRETED.items():
        if pattern.fullmatch(text):
            raise InputError(
                f"the label {label} is {what}, which onps does not interpret; remove it with the "
                "tool that wrote it, or read it as an ordinary symbol with FILE#labels=literal"
            )
    return text
