"""Standard machines."""

from collections.abc import Iterable, Mapping

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.constructions.unfolding import cut
from onps.automata.core.machine import Machine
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
