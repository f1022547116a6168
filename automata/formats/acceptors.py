"""OpenFst's view of a machine: one start state, epsilon arcs, costs, and parentheses.

AT&T text, binary files and pynini objects all pass through the `Acceptor` of this module.
"""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from onps.automata.core.machine import Machine
from onps.automata.errors import InputError
from onps.automata.formats.epsilons import fold_costs, fold_epsilons
from onps.automata.formats.foreign import as_symbols
from onps.automata.formats.labels import SILENT, interpret
from onps.automata.weights import BOOLEAN, FLOAT, LOG, RATIONAL, TROPICAL, Semiring, Weight
from onps.automata.weights.base import exact_number
from onps.automata.weights.exponential import EXPONENTIALS
from onps.automata.weights.real import FLOAT_COST
from onps.automata.words import Alphabet, Kind

Cost = float | Fraction
"""A float stands for the decimal that it prints as."""


class Interpretation(NamedTuple):
    exact: bool = False
    """Whether log costs are kept as they are, with no e^−c computed."""
    is_literal: Callable[[str], bool] = lambda label: False
    """Whether a label is an ordinary symbol, even if some tool gives it a meaning."""


USUAL = Interpretation()


class Arc(NamedTuple):
    source: int
    target: int
    label: str | None
    """None is epsilon."""
    cost: Cost


@dataclass
class Acceptor:
    start: int | None = None
    arcs: list[Arc] = field(default_factory=list)
    final: dict[int, Cost] = field(default_factory=dict)
    pairs: list[tuple[str, str]] = field(default_factory=list)
    """The labels of each opening parenthesis and of the one that closes it."""


def namer(
    table: Mapping[int, str] | None, pairs: Collection[tuple[int, int]]
) -> Callable[[int], str | None]:
    """From a label's number to its name. A table need not list the parentheses."""
    brackets = {number for pair in pairs for number in pair}

    def name(number: int) -> str | None:
        if number and table is not None and number not in table and number not in brackets:
            raise InputError(f"the label {number} is not in the symbol table")
        return (table or {}).get(number, str(number)) if number else None

    return name


def name_pairs(
    pairs: Collection[tuple[int, int]], table: Mapping[int, str] | None
) -> list[tuple[str, str]]:
    """The parentheses by name."""
    if any(0 in pair for pair in pairs):
        raise InputError("label 0 is epsilon, and cannot be a parenthesis")
    names = table or {}
    return [(names.get(left, str(left)), names.get(right, str(right))) for left, right in pairs]


def to_machine(acceptor: Acceptor, semiring: str | None, how: Interpretation = USUAL) -> Machine:
    """The machine whose weights are the costs read as `log`, `tropical` or `boolean`."""
    arcs = [arc for arc in acceptor.arcs if arc.cost != math.inf]
    final = {state: cost for state, cost in acceptor.final.items() if cost != math.inf}
    costless = not any(arc.cost for arc in arcs) and not any(final.values())
    ring, read = _reading(semiring, costless, how.exact)
    alphabet, moves = _moves(replace(acceptor, arcs=arcs, final=final), read, how.is_literal)
    ends = {state: read(cost) for state, cost in final.items()}
    has_epsilons = any(move[1] is None for move in moves)
    if has_epsilons and semiring == "tropical":
        initial, moves = fold_costs(acceptor.start, moves, ends)
    else:
        initial, moves = fold_epsilons(acceptor.start, moves, ends, ring)
    machine = Machine(alphabet, initial, ends, moves, weights=ring)
    if ring is LOG:
        costs = *machine.initial.values(), *machine.final.values(), *machine.transitions.weights
        LOG.number(widest := max(costs, key=abs, default=0.0))  # refuses one past the limit
        machine = machine.over(FLOAT) if abs(widest) <= FLOAT_COST else machine
    if semiring is None and (
        has_epsilons or not machine.is_deterministic or len(machine.transitions) < len(moves)
    ):
        raise _unsaid()  # the readings agree only when no word has two paths
    return machine


def _reading(
    semiring: str | None, costless: bool, exact: bool
) -> tuple[Semiring, Callable[[Cost], Weight]]:
    if semiring is None and not costless:
        raise _unsaid()
    if semiring in (None, "boolean"):
        return BOOLEAN, lambda cost: True
    if semiring == "tropical":
        return TROPICAL, lru_cache(None, typed=True)(TROPICAL)
    if semiring == "log" and exact and not costless:
        return EXPONENTIALS, lru_cache(None, typed=True)(EXPONENTIALS)
    if semiring == "log":  # e^0 is exactly 1, so a file without costs can be ranked and compared
        return (RATIONAL, lambda cost: RATIONAL.one) if costless else (LOG, float)
    raise InputError(f"costs are read as log, tropical or boolean, not as {semiring!r}")


def _unsaid() -> InputError:
    return InputError(
        "AT&T text does not say how paths combine; give --semiring log (a word weighs the sum "
        "of e^-cost over its paths), tropical (its least cost) or boolean (costs are ignored)"
    )


def _moves(
    acceptor: Acceptor, read: Callable[[Cost], Weight], is_literal: Callable[[str], bool]
) -> tuple[Alphabet, list[tuple[Any, ...]]]:
    """Arcs as transitions. A parenthesis is a call or a return, unless `from_machine` made it."""
    roles: dict[str | None, tuple[Kind, str]] = {}
    for opening, closing in _with_own_pairs(acceptor, is_literal):
        for name, kind in ((opening, Kind.CALL), (closing, Kind.RETURN)):
            if name in roles:
                raise InputError(f"the label {name!r} is listed twice among the parentheses")
            roles[name] = (
                kind,
                opening[len("<push:") : -1] if SILENT.fullmatch(opening) else opening,
            )
    silent = {label for label in roles if SILENT.fullmatch(label or "")}
    kinds = {label: kind for label, (kind, _) in roles.items() if label not in silent}
    rows = []
    for (source, target, label, cost), bracket in _join(acceptor, silent):
        kind, top = roles.get(bracket, (Kind.INTERNAL, None))
        if label is not None and kinds.setdefault(label, kind) is not kind:
            raise InputError(f"the label {label!r} does not always move the stack in one way")
        rows.append((source, label, target, cost, top))
    texts = {x: x if is_literal(x) else interpret(x) for x in kinds if x is not None}
    spelled = as_symbols(texts.values())
    symbols = {label: spelled[text] for label, text in texts.items()}
    parts = ({s: None for label, s in symbols.items() if kinds[label] is kind} for kind in Kind)
    moves = [(p, label and symbols[label], q, read(cost), top) for p, label, q, cost, top in rows]
    return Alphabet(*parts), moves


def _with_own_pairs(acceptor: Acceptor, is_literal: Callable[[str], bool]) -> list[tuple[str, str]]:
    """The parentheses that `from_machine` makes are known by their names, even with no list."""
    listed = {label for pair in acceptor.pairs for label in pair}
    labels = dict.fromkeys(arc.label for arc in acceptor.arcs)
    others = (x for x in labels if x and x not in listed and not is_literal(x))
    tops = dict.fromkeys(match[2] for match in map(SILENT.fullmatch, others) if match)
    return acceptor.pairs + [(f"<push:{top}>", f"<pop:{top}>") for top in tops]


def _join(acceptor: Acceptor, silent: set[str | None]) -> Iterator[tuple[Arc, str | None]]:
    """Each arc with the label that moves the stack: its own, or the silent one that follows."""
    second = {arc.source: arc for arc in acceptor.arcs if arc.label in silent}
    for arc in acceptor.arcs:
        if (own := second.get(arc.source)) is None:
            if (after := second.get(arc.target)) is None:
                yield arc, arc.label
                continue
            if arc.label is not None:
                cost = exact_number(arc.cost) + exact_number(after.cost) if after.cost else arc.cost
                yield arc._replace(target=after.target, cost=cost), after.label
                continue
            own = after
        elif own is arc and not (
            arc.source == acceptor.start or arc.source in acceptor.final or arc.target in second
        ):
            continue
        raise InputError(f"state {own.source}: the parenthesis {own.label} must follow a symbol")


def from_machine(machine: Machine, *, erase_brackets: bool = False) -> Acceptor:
    """An acceptor whose strings, with the parentheses erased, have the machine's weights.

    A call or a return becomes an arc with its symbol, and then one with the parenthesis
    `<push:γ>` or `<pop:γ>`. With `erase_brackets` it becomes the parenthesis `(γ` or `γ)` alone.
    """
    cost = _cost_of(machine.semiring)
    single = [cost(weight) for weight in machine.initial.values()] == [0]
    order = [*machine.initial] if single else [None]
    number = {state: i for i, state in enumerate(dict.fromkeys([*order, *machine.states]))}
    starts = {} if single else machine.initial
    arcs = [Arc(0, number[state], None, cost(weight)) for state, weight in starts.items()]
    forms = ("({}", "{})") if erase_brackets else ("<push:{}>", "<pop:{}>")
    pairs = {top: (forms[0].format(top), forms[1].format(top)) for top in machine.stack_symbols}
    _refuse_clashes(machine.alphabet, pairs.values())
    middles: dict[tuple[int, str], int] = {}
    for source, symbol, target, weight, top in machine.transitions:
        label, end = symbol, number[target]
        if top is not None:
            bracket = pairs[top][machine.alphabet.kind(symbol) is Kind.RETURN]
            if erase_brackets:
                label = bracket
            else:
                end = middles.setdefault((end, bracket), len(number) + len(middles))
        arcs.append(Arc(number[source], end, label, cost(weight)))
    arcs += (Arc(middle, end, bracket, 0.0) for (end, bracket), middle in middles.items())
    final = {number[state]: cost(weight) for state, weight in machine.final.items()}
    return Acceptor(0, sorted(arcs, key=lambda arc: arc.source), final, list(pairs.values()))


def _refuse_clashes(alphabet: Alphabet, pairs: Iterable[tuple[str, str]]) -> None:
    for bracket in (bracket for pair in pairs for bracket in pair):
        if alphabet.kind(bracket) is not None:
            raise InputError(f"the symbol {bracket!r} has the name that a parenthesis needs")


def _cost_of(ring: Semiring) -> Callable[[Weight], Cost]:
    ring.require_floats(f"OpenFst has no semiring for {ring.name} weights")

    def cost(weight: Weight) -> Cost:
        sign, log = ring.signed_log(weight)
        if sign < 0:
            raise InputError(f"OpenFst has no negative weights, such as {ring.format(weight)}")
        return 0.0 - log if ring.is_real else ring.cost(weight)

    return cost


def number_labels(alphabet: Alphabet, acceptor: Acceptor) -> dict[str, int]:
    """A number above 0 for each symbol and parenthesis. Numerals keep their own, if all can."""
    symbols = alphabet.symbols
    if all(re.fullmatch("[1-9][0-9]{0,8}", symbol) for symbol in symbols):
        numbers = {symbol: int(symbol) for symbol in symbols}
    else:
        numbers = {symbol: number for number, symbol in enumerate(symbols, 1)}
    brackets = (bracket for pair in acceptor.pairs for bracket in pair)
    return numbers | {b: i for i, b in enumerate(brackets, max(numbers.values(), default=0) + 1)}


def epsilon_name(numbers: dict[str, int]) -> str:
    """The name of label 0 in a symbol table."""
    name = "<eps>"
    while name in numbers:
        name += "'"
    return name
