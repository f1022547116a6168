"""Claim 5.d: when the nested rank is the fewest states of a weighted VPA."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from onps.automata import Machine, dyck
from onps.automata.algebra import equivalent, rank
from onps.automata.words import Word, show
from onps.proofs.claim import Check, Claim, Mutant, Status, require
from onps.proofs.machines.witnesses import dense_machines, frame_reader, shift

_LENGTH = 4
"""Words up to this length span the rows, the columns and the actions of the machines below."""


def _from_action(source: Machine, *, pushes_source: bool = True) -> Machine:
    """The machine of the proof, made from the source's weights alone."""
    from sympy import Matrix

    alphabet = source.alphabet
    words = list(alphabet.well_matched_words(_LENGTH))

    def block(rows: list[Word], middle: Word, columns: list[Word]) -> Any:
        return Matrix([[source.weight((*u, *middle, *v)) for v in columns] for u in rows])

    nested = block(words, (), words)
    rows, columns = ([words[i] for i in matrix.rref()[1]] for matrix in (nested.T, nested))
    inverse, states = block(rows, (), columns).inv(), range(len(rows))
    entries = list(product(states, states))

    def action(word: Word) -> Any:
        return block(rows, word, columns) * inverse

    def flattened(words: list[Word]) -> Any:
        return Matrix([list(action(word)) for word in words])

    moves: list[tuple[Any, ...]] = []
    for a in alphabet.internals:
        matrix = action((a,))
        moves += [(p, a, q, str(matrix[p, q])) for p, q in entries]
    solver = flattened(words).pinv()
    for call in alphabet.calls:
        pushed = {(p, i): f"{call},{p if pushes_source else 0},{i}" for p, i in entries}
        moves += [(p, call, i, 1, pushed[p, i]) for p, i in entries]
        for close in alphabet.returns:
            # Entry (p, q) of the action of c w r, as a combination of the entries (i, j) of w's.
            linear = solver * flattened([(call, *word, close) for word in words])
            for (x, (i, j)), (y, (p, q)) in product(enumerate(entries), repeat=2):
                moves.append((j, close, q, str(linear[x, y]), pushed[p, i]))
    initial, final = block([()], (), columns) * inverse, block(rows, (), [()])
    starts, ends = ({p: str(vector[p]) for p in states} for vector in (initial, final))
    return Machine(alphabet, starts, ends, moves)


def _faithful_machines() -> Iterator[Machine]:
    """Their actions are faithful, since each has context rank n² and generates every matrix."""
    yield from (dyck(2), shift(2))
    yield from dense_machines(2, 2)
    yield from dense_machines(3, 1)


def _realised() -> str:
    sizes = []
    for source in _faithful_machines():
        built, fewest = _from_action(source), rank(source, "nested").value
        require(len(built.states) == fewest, f"{built!r} for nested rank {fewest}")
        require(equivalent(source, built), f"{built!r} differs from {source!r}")
        sizes.append(fewest)
    return f"machines of nested ranks {sizes}, each equal to its source on every word"


def _unfaithful() -> str | None:
    machine = frame_reader(1).compile().machine
    nested, context = (rank(machine, kind).value for kind in ("nested", "context"))
    if context <= nested**2:
        return None
    return f"a symbol allowed only inside a frame has nested rank {nested}, context rank {context}"


def _forgetful_call() -> str | None:
    for source in _faithful_machines():
        word = equivalent(source, _from_action(source, pushes_source=False)).witness
        if word is not None:
            return f"it then differs on {show(word)}"
    return None


CLAIMS = [
    Claim(
        id="5.d",
        title="When the nested rank is the fewest states",
        statement="Let V be the row space of the nested Hankel matrix of f, of dimension n. The "
        "context algebra acts on V from the right. If it acts faithfully, f has a weighted VPA "
        "with n states, and none has fewer.",
        status=Status.CHECKED,
        method="the construction from weights alone, then exact equivalence",
        scope="5 machines, n ≤ 3",
        proof="Let ρ(w) be the matrix that takes the row of u to that of uw. If the action is "
        "faithful, a combination of words with ρ = 0 weighs zero in every context, so ρ(c w r) is "
        "a linear function of ρ(w). Extend it to all n × n matrices. A call from p to i pushes "
        "(c, p, i), and a return from j to q has the coefficient of ρ(w)_ij in ρ(c w r)_pq. Then "
        "M(w) = ρ(w) for every well-matched w. By 5.b no machine has fewer states.",
        dependencies=["5.b"],
        checks=[Check("the machine built from the action is equivalent", _realised)],
        mutants=[
            Mutant("the action need not be faithful", _unfaithful),
            Mutant("a call need not push its source", _forgetful_call),
        ],
    ),
]
