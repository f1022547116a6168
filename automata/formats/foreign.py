"""What the readers of other tools' machines share: labels and sides."""

from collections.abc import Iterable
from urllib.parse import quote

from onps.automata.errors import InputError
from onps.automata.words import EMPTY_WORD, escape


def as_symbols(labels: Iterable[str]) -> dict[str, str]:
    """The symbol for each label: itself, if it survives a line of the `words` format.

    >>> list(as_symbols(["50%", "New York", "ε"]).values())
    ['50%', 'New%20York', '%CE%B5']
    """
    owners: dict[str, str] = {}
    for label in labels:
        if not label:
            raise InputError("a label is empty")
        symbol = label if label.split() == [label] else escape(label)
        if symbol == EMPTY_WORD:
            symbol = quote(symbol)
        if (owner := owners.setdefault(symbol, label)) != label:
            raise InputError(f"the labels {owner!r} and {label!r} are both spelled {symbol}")
    return {label: symbol for symbol, label in owners.items()}


def pick_side(labels: Iterable[tuple[object, object]], project: str | None) -> int:
    """Which of the two labels of each arc is read. They must agree, unless a side is named."""
    if project not in (None, "input", "output"):
        raise InputError(f"project is input or output, not {project!r}")
    if project is None and (odd := next((x for x in labels if x[0] != x[1]), None)):
        raise InputError(
            f"an arc reads {odd[0]!r} and writes {odd[1]!r}, so this is a transducer; keep one "
            "side with FILE#project=input or FILE#project=output"
        )
    return int(project == "output")
