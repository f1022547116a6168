"""A machine as numbered states and sparse matrices of weights, and the engines that suit it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from onps.automata.algebra.engine import Engine, Entries, Matrix
from onps.automata.algebra.scalars import PRIME_BITS, Image, Scalars, Unlucky
from onps.automata.algebra.sparse import Sparse
from onps.automata.budget import Budget
from onps.automata.machine import Machine
from onps.automata.weights import RATIONAL, PrimeField, Weight
from onps.automata.words import Alphabet, Kind

MAX_DENSE_ENTRIES = 20_000_000
"""Past this many entries in all its matrices, a machine is treated as sparse."""

_ZEROS_AN_ENTRY = 64

Letter = tuple[str, str | None]
"""A symbol, and the stack symbol that it pushes or pops."""

Configuration = tuple[int, tuple[str, ...]]

_Answer = TypeVar("_Answer")


@dataclass(frozen=True, eq=False)
class System:
    """α, η and the matrices M(a), C_cγ and R_rγ. The two vectors are rows."""

    alphabet: Alphabet
    size: int
    initial: Entries
    final: Entries
    letters: dict[Letter, Entries]
    dense_limit: int = MAX_DENSE_ENTRIES

    @classmethod
    def of(cls, machine: Machine, minus: Machine | None = None) -> "System":
        """The system of a machine, or the direct sum that computes the difference of two."""
        initial: Entries = {}
        final: Entries = {}
        letters: dict[Letter, Entries] = defaultdict(dict)
        size = 0
        for position, part in enumerate((machine,) if minus is None else (machine, minus)):
            index = {state: size + i for i, state in enumerate(part.states)}
            initial |= {(0, index[state]): w for state, w in part.initial.items()}
            final |= {(0, index[state]): -w if position else w for state, w in part.final.items()}
            for source, symbol, target, weight, stack in part.transitions:
                letters[symbol, stack][index[source], index[target]] = weight
            size += len(index)
        alphabet = machine.alphabet if minus is None else machine.alphabet | minus.alphabet
        return cls(alphabet, max(size, 1), initial, final, dict(letters))

    @cached_property
    def entered(self) -> list[int]:
        """The states that a call can lead to."""
        calls = (m for (c, _), m in self.letters.items() if self.alphabet.kind(c) is Kind.CALL)
        return sorted({target for entries in calls for _, target in entries})

    @cached_property
    def is_dense(self) -> bool:
        """Whether runs branch, so that vectors will fill in, and full matrices are affordable."""
        rows = sum(len({i for i, _ in entries}) for entries in self.letters.values())
        branches = 4 * sum(map(len, self.letters.values())) > 5 * rows
        return branches and len(self.letters) * self.size**2 <= self.dense_limit

    def unfolded(
        self, depth: int, length: int | None, budget: Budget
    ) -> tuple["System", list[Configuration]]:
        """The WFA on pairs of a state and a stack of at most this depth, and the list of those.

        It has every move that is within `length` symbols of the start or of the end.
        """
        numbers: dict[Configuration, int] = {}
        letters: dict[Letter, Entries] = defaultdict(dict)

        def number(configuration: Configuration) -> int:
            return numbers.setdefault(configuration, len(numbers))

        ends = []
        for vector, way in ((self.initial, 1), (self.final, -1)):
            ends.append({(0, number((state, ()))): w for (_, state), w in vector.items()})
            for here, symbol, there, weight in self._walk(vector, way, depth, length):
                budget.spend(4 + len(there[1]) // 8)
                source, target = (number(here), number(there))[::way]
                letters[symbol, None][source, target] = weight
        flat = Alphabet(internals=self.alphabet.symbols)
        # A symbol changes only the top of the stack, so full matrices would be nearly all zeros.
        limit = min(MAX_DENSE_ENTRIES, _ZEROS_AN_ENTRY * sum(map(len, letters.values())))
        system = System(flat, max(len(numbers), 1), ends[0], ends[1], dict(letters), limit)
        return system, list(numbers)

    def _walk(
        self, start: Entries, way: int, depth: int, length: int | None
    ) -> Iterator[tuple[Configuration, str, Configuration, Weight]]:
        """Breadth-first search. Backwards, a return pushes and a call pops."""
        moves = defaultdict(list)
        for (symbol, top), entries in self.letters.items():
            pops = self.alphabet.kind(symbol) == -way
            for cell, weight in entries.items():
                here, there = cell[::way]
                pushed = () if pops or top is None else (top,)
                moves[here, top if pops else None].append((symbol, there, pushed, weight))
        frontier: list[Configuration] = [(state, ()) for _, state in start]
        seen, distance = set(frontier), 0
        while frontier and distance != length:
            current, frontier, distance = frontier, [], distance + 1
            for state, stack in current:
                options = [(None, stack)] + [(top, stack[:-1]) for top in stack[-1:]]
                for top, below in options:
                    for symbol, there, pushed, weight in moves.get((state, top), ()):
                        if len(below) + len(pushed) <= depth:
                            target = there, below + pushed
                            yield (state, stack), symbol, target, weight
                            if target not in seen:
                                seen.add(target)
                                frontier.append(target)


class View:
    """A system in the matrices of one engine."""

    def __init__(self, system: System, engine: Engine) -> None:
        self.system, self.engine, self.size = system, engine, system.size

        def matrices(group: list[Entries], height: int) -> list[Matrix]:
            converted = [dict(zip(e, map(engine.convert, e.values()), strict=True)) for e in group]
            return engine.matrices(converted, (height, self.size))

        (self.initial,), (self.final,) = matrices([system.initial], 1), matrices([system.final], 1)
        groups: dict[str, dict[str | None, Entries]] = defaultdict(dict)
        for (symbol, stack), entries in system.letters.items():
            groups[symbol][stack] = entries
        self.symbols = {
            symbol: dict(zip(group, matrices(list(group.values()), self.size), strict=True))
            for symbol, group in groups.items()
        }
        self.internals = {a: group[None] for a, group in self.symbols.items() if None in group}

    @cached_property
    def brackets(self) -> dict[tuple[str, str], list[tuple[Matrix, Matrix]]]:
        """For a call and a return, the pairs (C_cγ, R_rγ) of the stack symbols γ they share."""
        popping = defaultdict(list)
        for symbol in self.system.alphabet.returns:
            for stack, matrix in self.symbols.get(symbol, {}).items():
                popping[stack].append((symbol, matrix))
        brackets = defaultdict(list)
        for call in self.system.alphabet.calls:
            for stack, left in self.symbols.get(call, {}).items():
                self.engine.budget.spend(len(popping[stack]))
                for symbol, right in popping[stack]:
                    brackets[call, symbol].append((left, right))
        return dict(brackets)

    def sandwich(self, pairs: list[tuple[Matrix, Matrix]]) -> Callable[[Matrix], Matrix]:
        """X ↦ Σ Aᵀ X B over the pairs (A, B)."""
        engine = self.engine
        return lambda x: engine.total([engine.under(a, engine.times(x, b)) for a, b in pairs])


def work(limit: int, task: str) -> Budget:
    return Budget(limit, task, "steps of linear algebra")


def engine_for(
    system: System, scalars: Scalars, budget: Budget, image: Image | None = None, exact: bool = True
) -> Engine:
    """The engine that searches in an image, or with no image the one for the field itself."""
    field = scalars.field
    small = isinstance(field, PrimeField) and field.characteristic < 1 << PRIME_BITS
    if (small or field == RATIONAL) and system.is_dense:
        from onps.automata.algebra.dense import Integers, Residues

        if small:
            return Residues(field.characteristic, int, budget, exact)
        return Integers(budget) if image is None else Residues(image.prime, image, budget)
    if image is None:
        return Sparse(scalars, budget, exact)
    residues = PrimeField(image.prime)
    return Sparse(Scalars(residues), budget, convert=lambda w: residues.from_integer(image(w)))


Attempt = Callable[[View, Callable[[], View], Image | None], _Answer]


def until_lucky(
    system: System, scalars: Scalars, budget: Budget, attempt: Attempt[_Answer]
) -> _Answer:
    """Call `attempt` with the system in one image after another, until it raises no `Unlucky`.

    Its second argument makes the exact view, which many answers never need.
    """
    images = scalars.images()
    while True:
        image = next(images)
        try:
            search = View(system, engine_for(system, scalars, budget, image, exact=False))
            return attempt(search, lambda: View(system, engine_for(system, scalars, budget)), image)
        except Unlucky:
            continue
