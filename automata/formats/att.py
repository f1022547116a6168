"""AT&T text, as `fstprint` writes it and `fstcompile` reads it, with its two companion files.

An arc is `source target input output [cost]`, or `source target label [cost]` in the short form
for acceptors. A final state is `state [cost]`. The first line's state is the start state. A symbol
table has `name number` on each line, and a file of parentheses has `opening closing`.
"""

import io
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from onps.automata.core.machine import Machine
from onps.automata.errors import InputError
from onps.automata.formats import acceptors
from onps.automata.formats.acceptors import Acceptor, Arc
from onps.automata.formats.foreign import as_symbols, pick_side

EPSILON_NAMES = frozenset({"<eps>", "<epsilon>", "ε", "@0@", "@_EPSILON_SYMBOL_@"})
"""What stands for epsilon in text that has names for labels and no symbol table."""

_FIELD = re.compile(r"[^ \t\n]+")
_NUMERAL = re.compile(r"[0-9]{1,18}")
_COST = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|inf(inity)?", re.IGNORECASE)

_Lines = list[tuple[int, list[str]]]


class Texts(NamedTuple):
    """What the three files hold. A WFA has no `pairs`."""

    arcs: str
    symbols: str
    pairs: str


def _lines(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if fields := _FIELD.findall(line):
            yield number, fields


def read_symbols(text: str) -> dict[int, str]:
    """The name of each number in a symbol table."""
    names: dict[int, str] = {}
    seen: set[str] = set()
    for line, fields in _lines(text):
        if len(fields) != 2 or not _NUMERAL.fullmatch(fields[1]):
            raise InputError(f"line {line}: expected a symbol and its number")
        name, number = fields[0], int(fields[1])
        if names.get(number) != name and (name in seen or number in names):
            raise InputError(f"line {line}: {name!r} or its number {number} is listed twice")
        names[number] = name
        seen.add(name)
    return names


def read_pairs(text: str) -> list[tuple[int, int]]:
    """The numbers of each opening parenthesis and of the one that closes it."""
    pairs = []
    for line, fields in _lines(text):
        if len(fields) != 2 or not all(map(_NUMERAL.fullmatch, fields)):
            raise InputError(f"line {line}: expected the numbers of two labels")
        pairs.append((int(fields[0]), int(fields[1])))
    return pairs


def read_att(
    text: str,
    table: Mapping[int, str] | None = None,
    pairs: Collection[tuple[int, int]] = (),
    semiring: str | None = None,
    project: str | None = None,
    *,
    short: bool = False,
) -> Machine:
    """The machine in AT&T text. `short` insists on the form with one label for each arc.

    >>> read_att("0 1 a a 0.5\\n1 1 b b 2\\n1 0.25", semiring="tropical").weight("abb")
    Fraction(19, 4)
    """
    lines = list(_lines(text))
    rows = [(line, fields) for line, fields in lines if len(fields) > 2]
    short = short or (project is None and _is_short(rows))
    width = 3 if short else 4
    for line, fields in rows:
        if len(fields) - width not in (0, 1):
            form = "label" if short else "input output"
            raise InputError(f"line {line}: expected `source target {form} [cost]`")
    column = 2 if short else 2 + pick_side(((row[2], row[3]) for _, row in rows), project)
    labels = _labels({fields[column]: line for line, fields in reversed(rows)}, table, pairs)
    acceptor = Acceptor(pairs=acceptors.name_pairs(pairs, table))
    for line, fields in lines:
        try:
            state = _state(fields[0])
            if len(fields) > 2:
                label, cost = labels(fields[column]), _cost(fields[width:])
                acceptor.arcs.append(Arc(state, _state(fields[1]), label, cost))
            else:
                acceptor.final[state] = _cost(fields[1:])
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        if acceptor.start is None:
            acceptor.start = state
    return acceptors.to_machine(acceptor, semiring)


def _is_short(rows: _Lines) -> bool:
    """Whether arcs have one label. The count of columns leaves that open only when it is four."""
    if widths := [len(fields) for _, fields in rows if len(fields) != 4]:
        return widths[0] == 3
    unequal = [(line, fields[3]) for line, fields in rows if fields[2] != fields[3]]
    if not unequal or not all(_COST.fullmatch(fields[3]) for _, fields in rows):
        return False
    if all(_NUMERAL.fullmatch(last) for _, last in unequal):
        line, last = unequal[0]
        raise InputError(
            f"line {line}: {last} may be a cost or an output label; give --machine-format "
            "att-acceptor for a cost, or FILE#project=input or FILE#project=output for a label"
        )
    return True


def _labels(
    lines: Mapping[str, int], table: Mapping[int, str] | None, pairs: Collection[tuple[int, int]]
) -> Callable[[str], str | None]:
    """How the labels are read: as names if the table has them all, else as numbers if they are."""
    numeric = all(map(_NUMERAL.fullmatch, lines))
    numbers = {name: number for number, name in (table or {}).items()}
    if numeric and not all(label in numbers for label in lines):
        name = acceptors.namer(table, pairs)
        return lambda label: name(int(label))
    if table is None:
        if pairs and lines:
            raise InputError("parentheses are numbers, so labels that are names need a table")
        if "0" in lines and EPSILON_NAMES.isdisjoint(lines):
            raise InputError(
                f"line {lines['0']}: among names, the label 0 may be epsilon or a symbol; "
                "name the symbol table with FILE#symbols=PATH"
            )
        return lambda label: None if label in EPSILON_NAMES else label

    def named(label: str) -> str | None:
        if label not in numbers:
            raise InputError(f"the label {label!r} is not in the symbol table")
        return label if numbers[label] else None

    return named


def _state(text: str) -> int:
    if not _NUMERAL.fullmatch(text):
        raise InputError(f"a state is a number, not {text[:40]!r}")
    return int(text)


def _cost(fields: list[str]) -> float:
    if not fields:
        return 0.0
    if not _COST.fullmatch(text := fields[0]):
        raise InputError(f"a cost is a number or Infinity, not {text[:40]!r}")
    if math.isinf(cost := float(text)) and not text.isalpha():
        raise InputError(f"the cost {text[:40]} is too large")
    return cost


def write_att(machine: Machine) -> Texts:
    """The machine as `fstcompile --isymbols=S --osymbols=S` takes it, in the form of `to_pynini`.

    >>> from onps.automata import dyck
    >>> write_att(dyck(1, depth=1)).arcs.splitlines()
    ['0\\t1\\tc1\\tc1', '1\\t0\\tr1\\tr1', '0']
    """
    acceptor = acceptors.from_machine(machine)
    numbers = acceptors.number_labels(machine.alphabet, acceptor)
    names: dict[str | None, str] = {None: acceptors.epsilon_name(numbers)}
    names.update(as_symbols(numbers).items())

    def line(*fields: object, cost: float) -> str:
        return "\t".join(map(str, (*fields, repr(cost)) if cost else fields)) + "\n"

    arcs = [line(p, q, names[x], names[x], cost=cost) for p, q, x, cost in acceptor.arcs]
    final = [line(state, cost=cost) for state, cost in acceptor.final.items()]
    if not acceptor.arcs or acceptor.arcs[0].source != acceptor.start:
        arcs.insert(0, f"{acceptor.start}\tInfinity\n")  # the first line names the start state
    table = [f"{name}\t{0 if x is None else numbers[x]}\n" for x, name in names.items()]
    pairs = write_pairs((numbers[opening], numbers[closing]) for opening, closing in acceptor.pairs)
    return Texts("".join(arcs + final), "".join(table), pairs)


def write_pairs(pairs: Iterable[tuple[int, int]]) -> str:
    """The inverse of `read_pairs`."""
    return "".join(f"{opening}\t{closing}\n" for opening, closing in pairs)
