"""A machine as matrices: modulo a prime to search, and over its own field to confirm."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Literal, TypeVar

from onps.automata.algebra.engine import Engine, Entries, FilledIn, Matrix
from onps.automata.algebra.scalars import PRIME_BITS, Image, Scalars, Unlucky
from onps.automata.algebra.sparse import Sparse
from onps.automata.budget import Budget
from onps.automata.core.machine import Machine
from onps.automata.weights import PrimeField

MAX_DENSE_ENTRIES = 20_000_000
"""Past this many entries in all its matrices, a machine is treated as sparse."""

ZEROS_AN_ENTRY = 64
"""Matrices with more zeros than this for each transition are not worth storing in full."""

_FEW_STATES = 400  # up to here exact dense elimination is affordable, however sparse the machine

_Found = TypeVar("_Found")


class MatrixView:
    """α, η and the matrices M(a), C_cγ and R_rγ in one engine. The two vectors are rows."""

    def __init__(self, machine: Machine, engine: Engine) -> None:
        self.machine, self.engine, self.size = machine, engine, max(len(machine.states), 1)
        self.alpha, eta = (
            {(0, machine.index[state]): engine.convert(w) for state, w in vector.items()}
            for vector in (machine.initial, machine.final)
        )
        self.initial, self.final = (engine.matrix(v, (1, self.size)) for v in (self.alpha, eta))
        groups: dict[str, dict[str | None, Entries]] = machine.transitions.matrices(engine.convert)
        shape = self.size, self.size
        self.symbols = {
            symbol: dict(zip(group, engine.matrices([*group.values()], shape), strict=True))
            for symbol, group in groups.items()
        }
        self.internals = {a: group[None] for a, group in self.symbols.items() if None in group}
        calls = (m for call in machine.alphabet.calls for m in groups.get(call, {}).values())
        self.entered = sorted({target for entries in calls for _, target in entries})
        """The states that a call can lead to."""

    @cached_property
    def brackets(self) -> dict[tuple[str, str], list[tuple[Matrix, Matrix]]]:
        """For a call and a return, the pairs (C_cγ, R_rγ) of the stack symbols γ they share."""
        popping = defaultdict(list)
        for symbol in self.machine.alphabet.returns:
            for stack, matrix in self.symbols.get(symbol, {}).items():
                popping[stack].append((symbol, matrix))
        brackets = defaultdict(list)
        for call in self.machine.alphabet.calls:
            for stack, left in self.symbols.get(call, {}).items():
                self.engine.budget.spend(len(popping[stack]))
                for symbol, right in popping[stack]:
                    brackets[call, symbol].append((left, right))
        return dict(brackets)

    def sandwich(self, pairs: list[tuple[Matrix, Matrix]]) -> Callable[[Matrix], Matrix]:
        """X ↦ Σ Aᵀ X B over the pairs (A, B)."""
        engine = self.engine
        return lambda x: engine.total([engine.under(a, engine.times(x, b)) for a, b in pairs])


Storage = Literal["sparse", "dense", "sparse until filled", "filled"]
"""How a search stores matrices. When "filled", vectors are dense and the machine is sparse."""


class SearchView(MatrixView):
    """The machine in an `image` modulo a prime. A finite field is its own image, which is None."""

    def __init__(
        self,
        machine: Machine,
        scalars: Scalars,
        budget: Budget,
        image: Image | None,
        layout: Storage,
    ) -> None:
        self.scalars, self.image, self.layout = scalars, image, layout
        super().__init__(machine, self._engine(budget, image, exact=False))

    def exact(self) -> MatrixView:
        """The same machine over its own field, which many answers never need."""
        return MatrixView(self.machine, self._engine(self.engine.budget, None, exact=True))

    def _engine(self, budget: Budget, image: Image | None, exact: bool) -> Engine:
        field, layout = self.scalars.field, self.layout
        small = isinstance(field, PrimeField) and field.characteristic < 1 << PRIME_BITS
        has_dense = small or self.scalars.are_fractions
        if has_dense and layout in ("dense", "filled"):
            from onps.automata.algebra.dense import IntegerMatrices, Residues, SparseOperators

            arrays = Residues if layout == "dense" else SparseOperators
            if small:
                return arrays(field.characteristic, int, budget, exact)
            if image is not None:
                return arrays(image.prime, image, budget)
            if layout == "dense":
                return IntegerMatrices(budget)
        if image is None:
            engine = Sparse(self.scalars, budget, exact)
        else:
            ring = PrimeField(image.prime)
            engine = Sparse(Scalars(ring), budget, convert=lambda w: ring.from_integer(image(w)))
        engine.may_fill_in = has_dense and not exact and layout == "sparse until filled"
        return engine


def is_dense(machine: Machine, most_entries: int) -> bool:
    """Whether runs branch, so that vectors will fill in, and full matrices are affordable."""
    sources, symbols, _, _, tops = machine.transitions.columns
    rows = set(zip(sources, symbols, tops, strict=True))
    entries = len({row[1:] for row in rows}) * len(machine.states) ** 2
    return 4 * len(sources) > 5 * len(rows) and entries <= min(most_entries, MAX_DENSE_ENTRIES)


def work(limit: int, task: str) -> Budget:
    return Budget(limit, task, "steps of linear algebra")


def until_lucky(
    machine: Machine,
    scalars: Scalars,
    budget: Budget,
    attempt: Callable[[SearchView], _Found],
    most_entries: int = MAX_DENSE_ENTRIES,
    *,
    of_vectors: bool = False,
) -> _Found:
    """Call `attempt` with the machine in one image after another, until it raises no `Unlucky`.

    If its spans are all `of_vectors`, a sparse attempt that fills in is made again with arrays.
    """
    size = len(machine.states)
    if is_large := of_vectors and size > _FEW_STATES:
        most_entries = min(most_entries, ZEROS_AN_ENTRY * len(machine.transitions))
    layout: Storage = "dense" if is_dense(machine, most_entries) else "sparse"
    if layout == "sparse" and of_vectors and size**2 <= MAX_DENSE_ENTRIES:
        layout = "sparse until filled"
    images = scalars.images()
    while True:
        try:
            return attempt(SearchView(machine, scalars, budget, next(images), layout))
        except FilledIn:
            matrices = len(machine.alphabet.symbols) * (1 + len(machine.stack_symbols))
            layout = "filled" if is_large or matrices * size**2 > MAX_DENSE_ENTRIES else "dense"
        except Unlucky:
            continue
