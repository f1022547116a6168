"""A VPA whose states are a basis of a faithful module of the context algebra.

The context algebra is the span of the matrices M(w), less what no context tells from zero. Each
context φ gives it a module: the rows of the matrix φ(uv), over well-matched u and v. For the empty
context that is the nested Hankel matrix. If only zero acts as zero on a sum of such modules, then
the action ρ(w) determines ρ(c w r) linearly, and so the sum's basis serves as the states of a VPA.
When the first module suffices, no VPA has fewer states (claim 5.d).
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from onps.automata.algebra.engine import Entries, Matrix
from onps.automata.algebra.sparse import Sparse, SparseEchelon
from onps.automata.algebra.views import MatrixView
from onps.automata.core.machine import Machine

Nests = Mapping[tuple[str, str], Callable[[Matrix], Matrix]]


class Module:
    """The module of one context, which is given as the matrix whose inner product it takes."""

    def __init__(self, engine: Sparse, words: Sequence[Matrix], context: Matrix) -> None:
        pair, columns = engine.pairing(words), SparseEchelon(engine)
        shifted = (engine.times(context, engine.transpose(word)) for word in words)
        tests = [test for test in shifted if columns.insert(pair(test)) is not None]
        self.engine, self._rows, row = engine, SparseEchelon(engine), engine.pairing(tests)
        self.basis = [word for word in words if self._rows.choose(row(word))]
        self._products = engine.pairing([engine.under(u, v) for u in self.basis for v in tests])

    def action(self, word: Matrix) -> Entries:
        """ρ(w), whose row i gives u_i w in terms of the basis u_0, u_1, …"""
        rows: dict[int, dict[int, Any]] = {}
        for position, x in self._products(word).get(0, {}).items():
            i, j = divmod(position, len(self.basis))
            rows.setdefault(i, {})[j] = x
        coordinates = self._rows.coordinates
        return {(i, j): x for i, row in rows.items() for j, x in coordinates({0: row}).items()}


def _action(modules: Sequence[Module], word: Matrix) -> Matrix:
    """The action on the direct sum."""
    rows: dict[int, dict[int, Any]] = {}
    offset = 0
    for module in modules:
        for (i, j), x in module.action(word).items():
            rows.setdefault(offset + i, {})[offset + j] = x
        offset += len(module.basis)
    return rows


def _image(modules: Sequence[Module], words: Sequence[Matrix]) -> tuple[SparseEchelon, list[Any]]:
    """The span of the actions, and the words that were chosen to span it."""
    echelon = SparseEchelon(modules[0].engine)
    return echelon, [word for word in words if echelon.choose(_action(modules, word))]


def module_machine(
    view: MatrixView,
    engine: Sparse,
    words: Sequence[Matrix],
    contexts: Callable[[], Sequence[Matrix]],
    nests: Nests,
    rank: int,
) -> Machine | None:
    """The machine, if it has at most `rank` states, which is the algebra's dimension.

    The `words` span every M(w), and start with the identity. `contexts` gives matrices that span
    all contexts, which a faithful first module does not need.
    """
    output = engine.under(view.initial, view.final)
    modules = [Module(engine, words, output)]
    image, chosen = _image(modules, words)
    if len(chosen) < rank:
        further = (Module(engine, words, context) for context in contexts())
        for module in sorted(further, key=lambda each: len(each.basis)):
            wider, spanning = _image([*modules, module], words)
            if len(spanning) > len(chosen):
                modules, image, chosen = [*modules, module], wider, spanning
            if len(chosen) == rank:
                break
    if (size := sum(len(module.basis) for module in modules)) > rank:
        return None
    lower, weigh = engine.scalars.lower, engine.pairing([output])

    def moves() -> Iterator[tuple[Any, ...]]:
        for symbol, matrix in view.internals.items():
            for (p, q), x in engine.entries(_action(modules, matrix)).items():
                yield p, symbol, q, lower(x)
        # An action is fixed by its pivot cells (i, j). A call from p guesses i, and pushes both.
        calls = set()
        for (call, close), nest in nests.items():
            nested = [engine.entries(_action(modules, nest(word))) for word in chosen]
            for i, j in image.tails:
                total: Entries = {}
                for (row, position), factor in image.reduce({i: {j: engine.one}}).items():
                    if row < 0:  # a tag: how much of a chosen word the pivot's basis matrix has
                        engine.charge(len(nested[position]))
                        engine.add_multiple(total, factor, nested[position])
                engine.budget.spend(len(total))
                for (p, q), x in total.items():
                    calls.add((call, p, i))
                    yield j, close, q, lower(x), (call, p, i)
        yield from ((p, call, i, None, (call, p, i)) for call, p, i in sorted(calls))

    ends = (engine.entries(weigh(word)).get((0, 0), engine.zero) for word in modules[0].basis)
    final = dict(enumerate(map(lower, ends)))
    field, alphabet = engine.scalars.field, view.machine.alphabet
    return Machine(alphabet, {0: None}, final, moves(), weights=field, states=range(size))
