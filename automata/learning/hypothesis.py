"""The machine that an observation table describes, with as few states as is cheap to find.

A dense n-state VPA has a table of rank r = n², and the machine of claim 5.c would have n⁶
transitions. So the table's algebra is first made to act on the least space that shows all of it,
as in claim 5.d, and the machine has a state for each dimension of that space.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from onps.automata.algebra.engine import Cell, Matrix
from onps.automata.algebra.sparse import Sparse, SparseEchelon
from onps.automata.core.machine import Machine
from onps.automata.learning.table import ObservationTable, Vector
from onps.automata.words import Word


@dataclass(frozen=True)
class _Action:
    """α, η and a matrix for each basis word."""

    initial: Vector
    final: Vector
    matrices: list[Matrix]
    readout: dict[Cell, Vector]
    """A word's coordinates are these vectors, each times that entry of the word's matrix."""


def hypothesis(table: ObservationTable) -> Machine:
    """A machine that weighs every word as the table does."""
    engine, size = table.engine, len(table)
    final = _column(table, ((), ()))
    initial = {0: engine.one} if size else {}
    generators = {
        g: {p: table.rows[word + g] for p, word in enumerate(table.basis)} for g in table.generators
    }
    if not (table.brackets and size):
        moves = [move for (a,), matrix in generators.items() for move in _moves(engine, a, matrix)]
    else:
        action = _small_action(table, generators) or _Action(
            initial,
            final,
            _basis_matrices(table, generators, size),
            {(0, k): {k: engine.one} for k in range(size)},
        )
        initial, final, size = action.initial, action.final, len(action.matrices[0])
        moves = list(_transitions(table, action))
    starts, ends = ({p: engine.scalars.lower(x) for p, x in v.items()} for v in (initial, final))
    ring = engine.scalars.field
    return Machine(table.alphabet, starts, ends, moves, weights=ring, states=range(size))


def _column(table: ObservationTable, context: tuple[Word, Word]) -> Vector:
    values = (table.value(word, context) for word in table.basis)
    return {p: x for p, x in enumerate(values) if x != table.engine.zero}


def _basis_matrices(
    table: ObservationTable, generators: dict[Word, Matrix], size: int
) -> list[Matrix]:
    matrices = [{i: {i: table.engine.one} for i in range(size)}]
    for word in table.basis[1:]:
        parent, generator = table.parents[word]
        matrices.append(table.engine.times(matrices[parent], generators[generator]))
    return matrices


def _combination(engine: Sparse, matrices: list[Matrix], shares: Vector) -> Matrix:
    total: dict[int, Vector] = {}
    for k, share in shares.items():
        for i, row in matrices[k].items():
            engine.charge(len(row))
            engine.add_multiple(total.setdefault(i, {}), share, row)
    return {i: row for i, row in total.items() if row}


def _small_action(table: ObservationTable, generators: dict[Word, Matrix]) -> _Action | None:
    """The action on the columns of as few contexts as tell the basis words apart.

    It is None if that takes all r dimensions, or if the table's products do not fit together.
    """
    engine, space = table.engine, SparseEchelon(table.engine)
    transposes = {g: engine.transpose(matrix) for g, matrix in generators.items()}
    columns: list[Matrix] = []
    images: dict[Word, dict[int, Vector]] = {g: {} for g in generators}
    for context in [((), ()), *table.contexts]:
        if not space.choose(seed := {0: _column(table, context)}):
            continue
        done = len(columns)
        columns.append(seed)
        while done < len(columns):
            for g, transpose in transposes.items():
                if space.choose(image := engine.times(columns[done], transpose)):
                    columns.append(image)
                images[g][done] = space.coordinates(image)
            done += 1
        if len(columns) == len(table):
            return None
        small = {g: engine.transpose(image) for g, image in images.items()}
        matrices, span = _basis_matrices(table, small, len(columns)), SparseEchelon(engine)
        if not all(map(span.choose, matrices)):
            continue
        for g, matrix in generators.items():
            for p, shares in matrix.items():
                if engine.times(matrices[p], small[g]) != _combination(engine, matrices, shares):
                    return None
        readout = {
            (i, j): {k: x for (tag, k), x in span.reduce({i: {j: engine.one}}).items() if tag < 0}
            for i, j in span.tails
        }
        initial = {i: column[0][0] for i, column in enumerate(columns) if 0 in column[0]}
        return _Action(initial, space.coordinates({0: _column(table, ((), ()))}), matrices, readout)
    return None


def _moves(
    engine: Sparse, symbol: str, matrix: Matrix, top: object = None
) -> Iterator[tuple[Any, ...]]:
    for (p, q), x in engine.entries(matrix).items():
        engine.budget.spend()
        yield p, symbol, q, engine.scalars.lower(x), top


def _transitions(table: ObservationTable, action: _Action) -> Iterator[tuple[Any, ...]]:
    engine, alphabet, size = table.engine, table.alphabet, len(action.matrices[0])
    for symbol in alphabet.internals:
        yield from _moves(
            engine, symbol, _combination(engine, action.matrices, table.rows[symbol,])
        )
    for call in alphabet.calls:
        # For a call from p to i: the weight of each return from j to q, in row (return, j).
        ways: dict[Cell, dict[int, Vector]] = {}
        for number, close in enumerate(alphabet.returns):
            nests = {k: table.rows[(call, *word, close)] for k, word in enumerate(table.basis)}
            for (i, j), inner in action.readout.items():
                shares = engine.times({0: inner}, nests).get(0, {})
                for p, row in _combination(engine, action.matrices, shares).items():
                    ways.setdefault((p, i), {})[number * size + j] = row
        # One stack symbol for each independent way to return.
        span = SparseEchelon(engine)
        for top, way in enumerate([way for way in ways.values() if span.choose(way)]):
            for place, row in way.items():
                number, j = divmod(place, size)
                yield from _moves(engine, alphabet.returns[number], {j: row}, (call, top))
        for (p, i), way in ways.items():
            for top, share in span.coordinates(way).items():
                yield from _moves(engine, call, {p: {i: share}}, (call, top))
