"""The one machine type: a weighted visibly pushdown automaton, stored sparsely."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.errors import InputError, OnpsError
from onps.automata.intake import Intake
from onps.automata.naming import name_all
from onps.automata.weights import BOOLEAN, TROPICAL, Semiring, Weight, semiring
from onps.automata.weights.conversion import conversion
from onps.automata.words import Alphabet

if TYPE_CHECKING:
    from onps.automata.runtime import Runner


class Transition(NamedTuple):
    """A move on one symbol. A call pushes `stack`, a return pops it, and an internal has None."""

    source: str
    symbol: str
    target: str
    weight: Weight
    stack: str | None


class Machine:
    """An immutable weighted VPA. With no calls and returns it is a weighted finite automaton.

    A well-matched word weighs f(w) = α M(w) η, where M(uv) = M(u) M(v) and
    M(c w r) = Σ_γ C_cγ M(w) R_rγ. Every other word weighs zero. The model is that of Alur and
    Madhusudan (2004), with weights.

    A transition is given as `(source, symbol, target[, weight[, stack]])`. A weight that is left
    out or None is the semiring's one, parallel transitions add, and zeros are dropped. States and
    stack symbols may be any hashable values, and are stored as distinct strings. `states`
    fixes their order and makes any other state an error.

    >>> brackets = Machine(
    ...     Alphabet(calls=["("], returns=[")"], internals=["x"]),
    ...     initial={"q": 1},
    ...     final={"q": "1/2"},
    ...     transitions=[
    ...         ("q", "(", "q", "1/4", "round"),
    ...         ("q", ")", "q", 1, "round"),
    ...         ("q", "x", "q", 0.25),
    ...     ],
    ... )
    >>> brackets
    <VPA, rational: 1 state, 1 stack symbol, 3 symbols, 3 transitions>
    >>> brackets.weight(["(", "x", ")"])
    Fraction(1, 32)

    `a + b` is the sum, `a - b` the difference, `k * a` a multiple, `a * b` the pointwise product
    and `a @ b` the concatenation. For Boolean machines the first two are the union and the
    difference of languages, and `~a` is the complement. `==` compares the parts; whether two
    machines compute one function is `onps.automata.algebra.equivalent`.
    """

    alphabet: Alphabet
    semiring: Semiring
    states: tuple[str, ...]
    stack_symbols: tuple[str, ...]
    initial: Mapping[str, Weight]
    final: Mapping[str, Weight]
    transitions: tuple[Transition, ...]

    def __init__(
        self,
        alphabet: Alphabet,
        initial: Mapping[Any, object],
        final: Mapping[Any, object],
        transitions: Iterable[Sequence[Any]],
        *,
        weights: str | Semiring = "rational",
        states: Iterable[Hashable] | None = None,
    ) -> None:
        ring = semiring(weights)
        intake = Intake(alphabet, ring, states)
        starts = intake.vector("initial", initial)
        arcs = intake.arcs(transitions)
        ends = intake.vector("final", final)
        names = name_all(intake.states)
        stack = name_all(dict.fromkeys(key[3] for key in arcs if key[3] is not None))
        vars(self).update(
            alphabet=alphabet,
            semiring=ring,
            states=tuple(names.values()),
            stack_symbols=tuple(stack.values()),
            initial=MappingProxyType({names[state]: w for state, w in starts.items()}),
            final=MappingProxyType({names[state]: w for state, w in ends.items()}),
            transitions=tuple(
                Transition(names[source], symbol, names[target], weight, stack.get(top))
                for (source, symbol, target, top), weight in arcs.items()
            ),
        )

    @property
    def is_wfa(self) -> bool:
        """Whether the alphabet has no calls and no returns."""
        return not (self.alphabet.calls or self.alphabet.returns)

    @cached_property
    def is_deterministic(self) -> bool:
        """Whether every word has at most one run."""
        return len(self.initial) <= 1 and len(self._moves) == len(self.transitions)

    @cached_property
    def index(self) -> Mapping[str, int]:
        """The position of each state in `states`: its row and column in matrices."""
        return MappingProxyType({state: i for i, state in enumerate(self.states)})

    def moves(self, state: str, symbol: str, top: str | None = None) -> Sequence[Transition]:
        """The transitions from a state on a symbol. A return also needs the `top` of the stack."""
        return self._moves.get((state, symbol, top), ())

    @cached_property
    def _moves(self) -> dict[tuple[str, str, str | None], tuple[Transition, ...]]:
        returns = set(self.alphabet.returns)
        table: dict[tuple[str, str, str | None], list[Transition]] = {}
        for move in self.transitions:
            top = move.stack if move.symbol in returns else None
            table.setdefault((move.source, move.symbol, top), []).append(move)
        return {key: tuple(moves) for key, moves in table.items()}

    def weight(self, word: Iterable[str]) -> Weight:
        """The exact weight of a word. With float weights it is the exact sum, rounded once."""
        from onps.automata.evaluation import exact_weight

        return self.semiring(exact_weight(self, word))

    def signed_log_weight(self, word: Iterable[str]) -> tuple[int, float]:
        """The sign of the exact weight, and the natural log of its absolute value."""
        from onps.automata.evaluation import exact_weight

        return self.semiring.signed_log(exact_weight(self, word))

    def compile(self) -> "Runner":
        """The same machine in native code."""
        from onps.automata.runtime import compile_machine

        return compile_machine(self)

    def expand(self, budget: int = DEFAULT_BUDGET) -> "Machine":
        """The machine with every transition written out: this one. Compact models override it."""
        return self

    def over(self, weights: str | Semiring, at: Mapping[str, object] | None = None) -> "Machine":
        """The same transitions with their weights read in another semiring.

        `at` gives values to the parameters of symbolic weights.
        """
        target = semiring(weights)
        if target == self.semiring and not at:
            return self
        return self.map_weights(conversion(self.semiring, target, at), target)

    def map_weights(
        self, function: Callable[[Weight], object], weights: str | Semiring
    ) -> "Machine":
        """The same transitions with `function` applied to every non-zero weight."""
        return _restore(weights, *self._parts(function))

    def __add__(self, other: "Machine") -> "Machine":
        from onps.automata.operations import add

        return add(self, other) if isinstance(other, Machine) else NotImplemented

    def __sub__(self, other: "Machine") -> "Machine":
        from onps.automata.operations import difference

        if not isinstance(other, Machine):
            return NotImplemented
        return difference(self, other) if self.semiring == BOOLEAN else self + -other

    def __neg__(self) -> "Machine":
        if self.semiring in (BOOLEAN, TROPICAL):
            raise InputError(f"{self.semiring.name} weights cannot be subtracted")
        return self * -1

    def __mul__(self, other: object) -> "Machine":
        from onps.automata.operations import product, scale

        return product(self, other) if isinstance(other, Machine) else scale(self, other)

    __rmul__ = __mul__

    def __matmul__(self, other: "Machine") -> "Machine":
        from onps.automata.operations import concatenate

        return concatenate(self, other) if isinstance(other, Machine) else NotImplemented

    def __invert__(self) -> "Machine":
        from onps.automata.operations import complement

        return complement(self)

    def _repr_svg_(self) -> str | None:
        """A picture in notebooks. With none to give, they show the `repr`."""
        from onps.automata.drawing import machine_svg

        try:
            return machine_svg(self)
        except OnpsError:
            return None

    def _parts(self, function: Callable[[Weight], object]) -> tuple[Any, ...]:
        return (
            self.alphabet,
            self.states,
            {state: function(weight) for state, weight in self.initial.items()},
            {state: function(weight) for state, weight in self.final.items()},
            [(*move[:3], function(move.weight), move.stack) for move in self.transitions],
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # The elements of finite and symbolic fields do not pickle, so they travel as text.
        as_text = not self.semiring.has_logarithm
        parts = self._parts(self.semiring.format if as_text else lambda weight: weight)
        return _restore, (self.semiring, *parts)

    @cached_property
    def _identity(self) -> Hashable:
        vectors = frozenset(self.initial.items()), frozenset(self.final.items())
        return self.semiring, self.alphabet, self.states, vectors, frozenset(self.transitions)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Machine) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Machine is immutable")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("a Machine is immutable")

    def __repr__(self) -> str:
        sizes = {
            "state": self.states,
            "stack symbol": self.stack_symbols,
            "symbol": self.alphabet.symbols,
            "transition": self.transitions,
        }
        if self.is_wfa:
            del sizes["stack symbol"]
        counts = ", ".join(f"{len(v):,} {noun}{'s' * (len(v) != 1)}" for noun, v in sizes.items())
        return f"<{'WFA' if self.is_wfa else 'VPA'}, {self.semiring.name}: {counts}>"


def _restore(
    weights: str | Semiring,
    alphabet: Alphabet,
    states: Sequence[str],
    initial: Mapping[str, object],
    final: Mapping[str, object],
    transitions: Iterable[Sequence[Any]],
) -> Machine:
    return Machine(alphabet, initial, final, transitions, weights=weights, states=states)
