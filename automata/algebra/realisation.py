"""From a Hankel block back to a machine."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from onps.automata.algebra.blocks import HankelBlock, hankel_block
from onps.automata.algebra.engine import Matrix
from onps.automata.algebra.scalars import scalars_of
from onps.automata.algebra.sparse import Sparse, SparseEchelon
from onps.automata.algebra.views import work
from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError, UndecidedError
from onps.automata.weights import Weight
from onps.automata.words import Alphabet, Word, show


@dataclass(frozen=True)
class RowTable:
    """Things that stand for well-matched words, with what a machine needs to know about them."""

    things: Iterable[Any]
    """The empty word first, and then enough to span all rows."""
    row: Callable[[Any], Matrix]
    weight: Callable[[Any], Weight]
    then_symbol: Callable[[Any, str], Any]
    then_nest: Callable[[Any, str, Any, str], Any]


def machine_of(
    table: RowTable, alphabet: Alphabet, brackets: Sequence[tuple[str, str]], engine: Sparse
) -> Machine:
    """The machine whose states are a basis b_0 = ε, b_1, … of the rows.

    A symbol a takes b_p to b_p a. A call c pushes (c, p) and moves to ε, and a return r that pops
    it in b_q goes to b_p c b_q r. With no calls this is Carlyle and Paz's machine (1971).
    """
    echelon = SparseEchelon(engine)
    basis = [thing for thing in table.things if echelon.choose(table.row(thing))]

    def moves(source: int, symbol: str, thing: Any, top: object) -> Iterator[tuple[Any, ...]]:
        coordinates = echelon.coordinates(table.row(thing))
        engine.budget.spend(1 + len(coordinates))
        for target, x in coordinates.items():
            yield source, symbol, target, engine.scalars.lower(x), top

    transitions: list[tuple[Any, ...]] = []
    for p, outer in enumerate(basis):
        for symbol in alphabet.internals:
            transitions += moves(p, symbol, table.then_symbol(outer, symbol), None)
        for call in dict.fromkeys(call for call, _ in brackets):
            transitions.append((p, call, 0, None, (call, p)))
        for (call, close), (q, inner) in product(brackets, enumerate(basis)):
            transitions += moves(q, close, table.then_nest(outer, call, inner, close), (call, p))
    return Machine(
        alphabet,
        {0: None} if basis else {},
        {p: table.weight(thing) for p, thing in enumerate(basis)},
        transitions,
        weights=engine.scalars.field,
        states=range(len(basis)),
    )


def realise(block: HankelBlock, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """A machine that has this block, with as many states as its rank.

    A flat block gives a WFA, the only one of that size up to a change of basis. A context block
    gives a VPA. Whether the function goes on like the machine outside the block, no block can tell.
    `UndecidedError` says that the block is too small to determine a machine: it lacks the row of a
    basis word and one more step, or the machine that those rows force does not fit the others.

    >>> def fibonacci(word):
    ...     return 1 if len(word) < 2 else fibonacci(word[1:]) + fibonacci(word[2:])
    >>> unary = Alphabet(internals="a")
    >>> machine = realise(hankel_block(fibonacci, "flat", 2, alphabet=unary))
    >>> len(machine.states), int(machine.weight("a" * 30))
    (2, 1346269)
    >>> realise(hankel_block(fibonacci, "flat", 1, alphabet=unary))
    Traceback (most recent call last):
    onps.automata.errors.UndecidedError: the block is too small ... no row for 'a a'
    """
    if not isinstance(block, HankelBlock):
        raise InputError(f"realise takes what `hankel_block` gives, not {type(block).__name__}")
    if block.kind == "nested":
        raise InputError("a nested block does not determine a machine; use a context block")
    alphabet, field = block.alphabet, block.field("a machine")
    if block.kind == "flat":
        symbols = (symbol for word in block.rows + block.columns for symbol in word)
        alphabet = alphabet.flat() if alphabet else Alphabet(internals=dict.fromkeys(symbols))
    if alphabet is None:
        raise InputError("to realise a context block, make it with an alphabet")
    empty = () if block.kind == "flat" else ((), ())
    if () not in block.rows or empty not in block.columns:
        raise _too_small("it needs the empty word among its rows and its columns")
    engine = Sparse(scalars_of(field), work(budget, "realising the block"))
    entries, first = dict(zip(block.rows, block.entries, strict=True)), block.columns.index(empty)

    def row(word: Word) -> Matrix:
        if word not in entries:
            raise _too_small(f"it has no row for {show(word)!r}")
        cells = {(0, j): engine.convert(x) for j, x in enumerate(entries[word])}
        return engine.matrix(cells, (1, len(cells)))

    table = RowTable(
        sorted(entries, key=len),
        row,
        lambda word: entries[word][first],
        lambda word, symbol: (*word, symbol),
        lambda outer, call, inner, close: (*outer, call, *inner, close),
    )
    machine = machine_of(table, alphabet, list(product(alphabet.calls, alphabet.returns)), engine)
    again = hankel_block(machine, block.kind, rows=block.rows, columns=block.columns)
    if again.entries != block.entries:
        raise _too_small(f"no machine of its rank, {len(machine.states)}, has all of its entries")
    return machine


def _too_small(reason: str) -> UndecidedError:
    return UndecidedError(f"the block is too small to determine a machine: {reason}")
