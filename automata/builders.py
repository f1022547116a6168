"""Standard machines: the Dyck languages, and any machine cut at a depth."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.errors import InputError
from onps.automata.machine import Machine
from onps.automata.operations.summaries import Explicit, Move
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


def cut(machine: Machine, depth: int, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """The WFA that agrees with a machine on words of at most this depth, and is zero elsewhere.

    Its states are the reachable pairs of a state and a stack, at most n Σ_{j≤d} |Γ|^j of them,
    and all its symbols are internal.

    >>> shallow = cut(dyck(1), 1)
    >>> [int(shallow.weight(word.split())) for word in ("c1 r1 c1 r1", "c1 c1 r1 r1")]
    [1, 0]
    """
    if depth < 0:
        raise InputError(f"a depth is at least 0, not {depth}")
    spent = Budget(budget, f"cutting at depth {depth}")
    leaving = Explicit(machine).moves
    stacks = _Stacks()
    initial = {(state, 0): weight for state, weight in machine.initial.items()}
    seen = set(initial)

    def successors(state: str, stack: int) -> Iterator[tuple[Move, int]]:
        below, top, height = stacks.cells[stack]
        for move in leaving(state):
            if (pushed := move[4]) is None:
                yield move, stack
            elif height < depth:
                yield move, stacks.push(stack, pushed)
        if height:
            yield from ((move, below) for move in leaving(state, top))

    transitions: list[tuple[Any, ...]] = []
    pending = deque(initial)
    while pending:
        source = pending.popleft()
        for (_, symbol, state, weight, _), stack in successors(*source):
            target = state, stack
            spent.spend(1 + (target not in seen))
            transitions.append((source, symbol, target, weight))
            if target not in seen:
                seen.add(target)
                pending.append(target)
    final = {(state, 0): weight for state, weight in machine.final.items() if (state, 0) in seen}
    flat = Alphabet(internals=machine.alphabet.symbols)
    return Machine(flat, initial, final, transitions, weights=machine.semiring)


class _Stacks:
    """Numbers the stacks as they are met, so that a deep one takes no more room than a shallow."""

    def __init__(self) -> None:
        self.cells: list[tuple[int, Hashable, int]] = [(0, None, 0)]
        """For each stack: the one below it, its top symbol and its height. 0 is the empty stack."""
        self._numbers: dict[tuple[int, Hashable], int] = {}

    def push(self, stack: int, symbol: Hashable) -> int:
        number = self._numbers.setdefault((stack, symbol), len(self.cells))
        if number == len(self.cells):
            self.cells.append((stack, symbol, self.cells[stack][2] + 1))
        return number
