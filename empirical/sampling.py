"""Drawing whole JSON and XML documents from a machine."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError, LimitError
from onps.automata.layout import MAP_KEY
from onps.automata.prediction import sample
from onps.automata.prediction.grammar import MAX_LENGTH
from onps.automata.words import UNKNOWN, Word
from onps.empirical.blocks.gathering import SYNTAXES
from onps.empirical.writing import to_document

__all__ = ["sample_documents"]

MAX_REDRAWS = 1_000
"""The most words in a row that may turn out to hold no document."""


def sample_documents(
    machine: Machine,
    count: int = 1,
    *,
    seed: int | None = None,
    length: int | None = None,
    max_length: int = MAX_LENGTH,
    budget: int = DEFAULT_BUDGET,
) -> Iterator[str]:
    """Words as `sample` draws them, each written as a JSON or XML document of one line.

    A smoothed model gives a little weight to what no document holds, such as an unknown label or a
    key with two values. Those parts are left out. A value that is no category is a placeholder.

    >>> from onps.empirical.fitting import fit
    >>> model = fit([{"level": "info", "took": n / 2} for n in range(999)])
    >>> next(sample_documents(model, seed=0))
    '{"level": "info", "took": 0}'
    """
    syntaxes = {SYNTAXES.get(format, "") for format in machine.reading.formats}
    if len(syntaxes) != 1 or "" in syntaxes:
        raise InputError("documents are drawn from a machine that reads just JSON, or just XML")
    if count < 0:
        raise InputError(f"the count cannot be negative, and it is {count}")
    (syntax,), layout = syntaxes, machine.reading.layout
    draws = (count + 1) * MAX_REDRAWS
    words = sample(machine, draws, seed=seed, length=length, max_length=max_length, budget=budget)

    def document() -> str:
        for word in islice(words, MAX_REDRAWS):
            if whole := _well_formed(word, syntax):
                references = layout.references if layout else ()
                return to_document(whole, syntax, references=references).removesuffix("\n")
        raise LimitError(f"{MAX_REDRAWS:,} words in a row held no {syntax.upper()} document")

    return (document() for _ in range(count))


@dataclass
class _Open:
    call: str
    start: int
    """Where its call stands among the symbols that are kept."""
    is_kept: bool = True
    children: set[str] = field(default_factory=set)
    last: str = ""


def _well_formed(word: Word, syntax: str) -> Word:
    """The word less each symbol or frame that cannot stand where it does."""
    kept, frames = list[str](), [_Open("", 0)]
    for symbol in word:
        frame, name = frames[-1], symbol.partition("=")[0] if symbol[0] == "." else symbol
        if symbol[0] == ">":
            frames.pop()
            kept.append(symbol)
            if not frame.is_kept or (syntax == "json" and _is_key(frame.call) and not frame.last):
                del kept[frame.start :]
                continue
            frame, name = frames[-1], frame.call
        else:
            fits = _fits_json if syntax == "json" else _fits_xml
            is_kept = symbol not in UNKNOWN.values() and symbol[:2] != ".#" and fits(frame, name)
            if symbol[0] == "<":
                frames.append(_Open(symbol, len(kept), is_kept))
            if symbol[0] == "<" or is_kept:
                kept.append(symbol)
            if symbol[0] == "<" or not is_kept:
                continue
        frame.children.add(name)
        frame.last = name
    return tuple(kept)


def _is_key(symbol: str) -> bool:
    return symbol == MAP_KEY or (symbol[0] == "<" and symbol[-1] == ":")


def _fits_json(frame: _Open, name: str) -> bool:
    if frame.call == "<object":
        return _is_key(name) and (name == MAP_KEY or name not in frame.children)
    return not _is_key(name) and (frame.call == "<array" or not frame.last)


def _fits_xml(frame: _Open, name: str) -> bool:
    if not frame.call:
        return name[0] == "<" and not frame.last
    if name[:2] == ".@":  # attributes come first, and are sorted
        return not frame.last or (frame.last[:2] == ".@" and frame.last < name)
    return not name == frame.last == ".text"
