"""AT&T text, as `fstprint` writes it and `fstcompile` reads it, with its two companion files.

An arc is `source target input output [cost]`, or `source target label [cost]` in the short form
for acceptors. A final state is `state [cost]`. The first line's state is the start state. A symbol
table has `name number` on each line, and a file of parentheses has `opening closing`.

Two dialects read the same bytes otherwise, and both start in state 0. That of foma and HFST has
names for labels, so `0` is a digit, and `@0@` is epsilon. That of k2 has scores, which are minus
costs, and the label −1 on the arcs into its final state.
"""

import io
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

from onps.automata.core.machine import Machine
from onps.automata.errors import InputError
from onps.automata.formats import acceptors
from onps.automata.formats.acceptors import USUAL, Acceptor, Arc, Cost, Interpretation
from onps.automata.formats.foreign import as_symbols, pick_side

_FOMA_EPSILONS = frozenset({"@0@", "@_EPSILON_SYMBOL_@"})
EPSILON_NAMES = _FOMA_EPSILONS | {"<eps>", "<epsilon>", "ε"}
"""What stands for epsilon in text that has names for labels and no symbol table."""

_FIELD = re.compile(r"[^ \t\n]+")
_NUMERAL = re.compile(r"[0-9]{1,18}")
_COST = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|inf(inity)?", re.IGNORECASE)
_TABBED_ARC = re.compile(r"([0-9]+)\t([0-9]+)\t(\t|[^\t]+)\t(\t|[^\t]+)(?:\t([^\t ]+))?\t?")
_BLANK_ARC = re.compile(r"([0-9]+)\t([0-9]+)\t( )")
_BROKEN_ARC = re.compile(r"^[0-9]+\t[0-9]+\t(?:\r\n?|\n)\t", re.MULTILINE)
_BLANK_SYMBOL = re.compile(r"^ (?=\t[0-9]+\r?$)", re.MULTILINE)
_FLOAT_DIGITS = 15
"""A decimal with so many digits prints as itself after it has been a float."""
_COST_CHARACTERS = 400

_Lines = list[tuple[int, list[str]]]


class Texts(NamedTuple):
    """What the three files hold. A WFA has no `pairs`."""

    arcs: str
    symbols: str
    pairs: str


def _lines(
    text: str, split: Callable[[str], list[str]] = _FIELD.findall
) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if fields := split(line):
            yield number, fields


def _arc_fields(dialect: str, line: str) -> list[str]:
    """Fields end at any white space, except where tabs show that a label is or holds some."""
    fields = _FIELD.findall(line)
    if "\t" not in line or (" " not in line and "\t\t" not in line):
        return fields
    line = line.removesuffix("\n").lstrip(" \t")
    if match := _TABBED_ARC.fullmatch(line) or _TABBED_ARC.fullmatch(line.rstrip(" ")):
        heard, said = match[3], match[4]
        is_blank = not (heard.strip(" \t") and said.strip(" \t"))
        is_phrase = " " in heard.strip(" ") and heard == said
        if is_blank or is_phrase or dialect == "foma":
            return [field for field in match.groups() if field]
    return list(match.groups()) if (match := _BLANK_ARC.fullmatch(line)) else fields


def _symbol_fields(line: str) -> list[str]:
    return [" "] * bool(_BLANK_SYMBOL.match(line)) + _FIELD.findall(line)


def read_symbols(text: str) -> dict[int, str]:
    """The name of each number in a symbol table."""
    names: dict[int, str] = {}
    seen: set[str] = set()
    for line, fields in _lines(text, _symbol_fields):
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
    how: Interpretation = USUAL,
    *,
    dialect: str = "att",
    doubt: Callable[[str], None] = lambda message: None,
) -> Machine:
    """The machine in AT&T text, in the dialect att, att-acceptor, foma or k2.

    `doubt` is told if the text could as well be of another dialect, with another meaning.

    >>> read_att("0 1 a a 0.5\\n1 1 b b 2\\n1 0.25", semiring="tropical").weight("abb")
    Fraction(19, 4)
    """
    lines = list(_lines(text, partial(_arc_fields, dialect)))
    rows = [(line, fields) for line, fields in lines if len(fields) > 2]
    _refuse_misfits(text, lines)
    if dialect == "k2":
        short = project is None and all(len(fields) < 5 for _, fields in rows)
    elif dialect == "foma":
        short = False
    else:
        _refuse_k2(rows, table)
        short = dialect == "att-acceptor" or (project is None and _is_short(rows))
    width = 3 if short else 4
    for line, fields in rows:
        if len(fields) - width not in (0, 1):
            form = "label" if short else "input output"
            raise InputError(f"line {line}: expected `source target {form} [cost]`")
    column = 2 if short else 2 + pick_side(((row[2], row[3]) for _, row in rows), project)
    used = {fields[column]: line for line, fields in reversed(rows)}
    labels = _labels(used, table, pairs, dialect)
    if dialect == "att" and not (short or table or pairs) and "\t" in text:
        _doubt_labels(used, doubt)
    start = 0 if dialect in ("foma", "k2") and lines else None
    acceptor = Acceptor(start, pairs=acceptors.name_pairs(pairs, table))
    read_cost = _score if dialect == "k2" else _cost
    read_state, labels = cache(_state), cache(labels)
    for line, fields in lines:
        try:
            state = read_state(fields[0])
            if len(fields) > 2:
                label, cost = labels(fields[column]), read_cost(fields[width:])
                acceptor.arcs.append(Arc(state, read_state(fields[1]), label, cost))
            else:
                acceptor.final[state] = read_cost(fields[1:])
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        if acceptor.start is None:
            acceptor.start = state
    return acceptors.to_machine(acceptor, semiring, how)


def _refuse_misfits(text: str, lines: _Lines) -> None:
    if line := next((line for line, fields in lines if fields == ["--"]), None):
        raise InputError(f"line {line}: HFST's `--` starts another machine; keep one in a file")
    if match := _BROKEN_ARC.search(text):
        line = text.count("\n", 0, match.start()) + 1
        raise InputError(f"line {line}: a label is a line end, which AT&T text cannot hold")


def _refuse_k2(rows: _Lines, table: Mapping[int, str] | None) -> None:
    line = next((line for line, fields in rows if fields[2] == "-1"), None)
    if line is None or "-1" in (table or {}).values():
        return
    if all(fields[2] == "-1" or _NUMERAL.fullmatch(fields[2]) for _, fields in rows):
        raise InputError(
            f"line {line}: the label -1 ends a word in k2, whose weights are scores and not costs; "
            "give --machine-format k2, or name a symbol table that has -1 with FILE#symbols=PATH"
        )


def _doubt_labels(used: Mapping[str, int], doubt: Callable[[str], None]) -> None:
    """foma and HFST write the very bytes of OpenFst's epsilons and numbers for mere names."""
    if not _FOMA_EPSILONS.isdisjoint(used):
        return
    taken = {"0"} if all(map(_NUMERAL.fullmatch, used)) else EPSILON_NAMES - {"<eps>", "<epsilon>"}
    padded = (label for label in used if label.startswith("0") and label != "0")
    if taken == {"0"} and (label := min(padded, key=used.__getitem__, default="")):
        doubt(
            f"line {used[label]}: the label {label} is read as the number {int(label)}; in a file "
            "of foma or HFST it is a name, so give --machine-format foma for that, or att for this "
            "reading"
        )
    for label in sorted(taken & used.keys()):
        doubt(
            f"line {used[label]}: the label {label} is read as epsilon; in a file of foma or HFST "
            "it is a symbol, so give --machine-format foma for that, or att for this reading"
        )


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
    lines: Mapping[str, int],
    table: Mapping[int, str] | None,
    pairs: Collection[tuple[int, int]],
    dialect: str,
) -> Callable[[str], str | None]:
    """How the labels are read: as names if the table has them all, else as numbers if they are."""
    if dialect == "k2":
        name = acceptors.namer(table, pairs)
        if odd := next((x for x in lines if x != "-1" and not _NUMERAL.fullmatch(x)), None):
            raise InputError(f"line {lines[odd]}: k2's labels are numbers, not {odd[:40]!r}")
        return lambda label: name(max(int(label), 0))
    if dialect == "foma" and (table or pairs):
        raise InputError("foma's and HFST's files have no symbol table and no parentheses")
    if dialect == "foma" or not (table or pairs or _FOMA_EPSILONS.isdisjoint(lines)):
        return lambda label: None if label in _FOMA_EPSILONS else label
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
                "name the symbol table with FILE#symbols=PATH, or give --machine-format foma"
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


def _cost(fields: list[str]) -> Cost:
    if not fields:
        return 0.0
    if not _COST.fullmatch(text := fields[0]):
        raise InputError(f"a cost is a number or Infinity, not {text[:40]!r}")
    if math.isinf(cost := float(text)) and not text.isalpha():
        raise InputError(f"the cost {text[:40]} is too large")
    if math.isinf(cost) or (len(text) <= _FLOAT_DIGITS and "e" not in text.lower()):
        return cost
    if len(text) > _COST_CHARACTERS or not re.search(r"^[^eE]*([eE][-+]?0*[0-9]{1,3})?$", text):
        raise InputError(f"the cost {text[:40]} has too many digits")
    return Fraction(Decimal(text))


def _score(fields: list[str]) -> Cost:
    """Minus a score of k2's."""
    texts = (x[1:] if x.startswith("-") else "-" + x.removeprefix("+") for x in fields)
    return _cost(list(texts))


def _decimal(cost: Cost) -> str:
    """All the digits of a cost that has a finite decimal. Any other is rounded to a float."""
    if isinstance(cost, Fraction) and Fraction(repr(float(cost))) != cost:
        places = cost.denominator.bit_length()
        if (scaled := cost * 10**places).denominator == 1:
            return f"{Decimal(f'{scaled.numerator}e-{places}'):f}".rstrip("0").rstrip(".")
    return repr(float(cost))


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

    def line(*fields: object, cost: Cost) -> str:
        return "\t".join(map(str, (*fields, _decimal(cost)) if cost else fields)) + "\n"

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
