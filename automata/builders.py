"""Standard machines, and the pieces from which others are put together."""

from collections.abc import Iterable, Mapping

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.constructions.alignment import aligned
from onps.automata.constructions.rational import add, concatenate, star
from onps.automata.constructions.trimming import trim
from onps.automata.constructions.unfolding import cut
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.errors import InputError
from onps.automata.weights import Semiring
from onps.automata.words import Alphabet


def dyck(
    pairs: int,
    depth: int | None = None,
    *,
    fillers: Iterable[str] = (),
    symbol_weights: Mapping[str, object] | None = None,
    weights: str | Semiring = "rational",
    budget: int = DEFAULT_BUDGET,
) -> Machine:
    """The Dyck language D_m over `c1..cm` and `r1..rm`, as a VPA with one state.

    `fillers` are internal symbols that may stand anywhere. A word of the language weighs the
    product of its `symbol_weights`, which default to one. With a `depth`, the result is the WFA
    for the words that nest no deeper; it has Σ_{j≤d} m^j states.

    >>> dyck(2).weight("c1 c2 r2 r1".split()), dyck(2).weight("c1 r2".split())
    (Fraction(1, 1), Fraction(0, 1))
    >>> dyck(1, fillers=["x"], symbol_weights={"x": "1/3"}).weight("c1 x x r1".split())
    Fraction(1, 9)
    >>> dyck(2, depth=3)
    <WFA, rational: 15 states, 4 symbols, 28 transitions>
    """
    if pairs < 1:
        raise InputError(f"a Dyck language has at least 1 pair of brackets, not {pairs}")
    Budget(budget, "the Dyck machine").spend(2 * pairs)
    types = range(1, pairs + 1)
    alphabet = Alphabet((f"c{i}" for i in types), (f"r{i}" for i in types), fillers)
    given = symbol_weights or {}
    if unknown := [symbol for symbol in given if alphabet.kind(symbol) is None]:
        raise InputError(f"symbol_weights: {unknown[0]!r} is neither a bracket nor a filler")
    transitions = [
        ("q", symbol, "q", given.get(symbol), symbol[1:] if alphabet.kind(symbol) else None)
        for symbol in alphabet.symbols
    ]
    machine = Machine(alphabet, {"q": None}, {"q": None}, transitions, weights=weights)
    return machine if depth is None else cut(machine, depth, budget=budget)


def word(symbols: Iterable[str], *, weights: str | Semiring = "rational") -> Machine:
    """The machine that gives one word of internal symbols the weight one. Text is its characters.

    >>> (word("ab") @ word(["end"])).weight(["a", "b", "end"])
    Fraction(1, 1)
    """
    moves = [(position, symbol, position + 1) for position, symbol in enumerate(symbols)]
    alphabet = Alphabet(internals=dict.fromkeys(move[1] for move in moves))
    return Machine(alphabet, {0}, {len(moves)}, moves, weights=weights)


def one_of(
    symbols: Iterable[str] | Mapping[str, object], *, weights: str | Semiring = "rational"
) -> Machine:
    """The machine for any one of these internal symbols. A mapping gives their weights.

    >>> one_of({"a": "1/4", "b": "3/4"}).weight("b")
    Fraction(3, 4)
    """
    given = symbols if isinstance(symbols, Mapping) else dict.fromkeys(symbols)
    moves = [(0, symbol, 1, weight) for symbol, weight in given.items()]
    return Machine(Alphabet(internals=given), {0}, {1}, moves, weights=weights)


@takes_machines
def nest(call: str, machine: Machine, return_: str) -> Machine:
    """The machine that weighs `call w return_` as this one weighs w.

    >>> nest("(", nest("(", word("x"), ")"), ")").weight("((x))")
    Fraction(1, 1)
    """
    brackets = Machine(Alphabet([call], [return_]), {}, {}, (), weights=machine.semiring)
    inner, _, alphabet = aligned(machine.expand(), brackets)
    states, tops = inner.transitions.numbers
    moves = [
        *(("before", call, states[state], weight, "nest") for state, weight in inner.starts()),
        *((states[p], a, states[q], w, tops[top] or None) for p, a, q, w, top in inner.transitions),
        *((states[state], return_, "after", w, "nest") for state, w in inner.final.items()),
    ]
    return Machine(alphabet, {"before"}, {"after"}, moves, weights=machine.semiring)


@takes_machines
def option(machine: Machine) -> Machine:
    """The machine's words, or the empty word with the weight one: `?` in a grammar."""
    return add(word((), weights=machine.semiring), machine)


@takes_machines
def repeat(
    machine: Machine, least: int = 0, most: int | None = None, *, budget: int = DEFAULT_BUDGET
) -> Machine:
    """The sum of the machine's powers from `least` to `most`: `*` by default, and `+` from 1.

    >>> [int(repeat(word("a"), 2, 3).weight("a" * count)) for count in range(5)]
    [0, 0, 1, 1, 0]
    """
    if least < 0 or (most is not None and most < least):
        raise InputError(f"repeat needs 0 <= least <= most, not {least} and {most}")
    machine = machine.expand(budget)
    size = 1 + len(machine.states) + len(machine.transitions)
    Budget(budget, "the repetition").spend(size * (least + 1 if most is None else most))
    rest = star(machine) if most is None else _powers(machine, most - least + 1)[1]
    return concatenate(_powers(machine, least)[0], rest) if least else rest


def _powers(machine: Machine, count: int) -> tuple[Machine, Machine]:
    """The machine to the power `count`, and the sum of its lower powers, by doubling."""
    power, lower = machine, word((), weights=machine.semiring)
    for bit in f"{count:b}"[1:]:
        power, lower = _then(power, power), _then(lower, option(power))
        if bit == "1":
            power, lower = _then(machine, power), option(_then(machine, lower))
    return power, lower


def _then(left: Machine, right: Machine) -> Machine:
    return trim(concatenate(left, right))
