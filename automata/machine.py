"""The one machine type: a weighted visibly pushdown automaton, stored sparsely."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.errors import InputError, LimitError
from onps.automata.naming import name_all
from onps.automata.weights import Semiring, Weight, semiring
from onps.automata.weights.conversion import conversion
from onps.automata.words import Alphabet, Kind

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

    `==` compares the parts. Whether two machines compute one function is `equivalent`.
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
        intake = _Intake(alphabet, ring, states)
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
        as_text = self.semiring.name not in ("rational", "float", "boolean", "tropical")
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


class _Intake:
    """Checks the parts given to `Machine`, reads their weights and collects their states."""

    def __init__(self, alphabet: Alphabet, ring: Semiring, states: Iterable[Hashable] | None):
        self.alphabet = alphabet
        self.ring = ring
        self.declared = states is not None
        self.states: dict[Hashable, None] = {}
        self.read: dict[str, Weight] = {}
        for state in () if states is None else states:
            if state in self.states:
                raise InputError(f"states: {state!r} is listed twice")
            self.states[state] = None

    def vector(self, part: str, given: Mapping[Any, object]) -> dict[Hashable, Weight]:
        weights = {}
        for state, weight in given.items():
            try:
                self._meet(state)
                weights[state] = self._weight(weight)
            except (InputError, LimitError) as error:
                raise type(error)(f"{part}[{state!r}]: {error}") from None
        return self._non_zero(weights)

    def arcs(self, transitions: Iterable[Sequence[Any]]) -> dict[Any, Weight]:
        arcs: dict[Any, Weight] = {}
        # The iterable is read outside the `try`: a generator's own errors keep their words.
        for position, given in enumerate(transitions):
            try:
                key, weight = self._arc(given)
                arcs[key] = self.ring(self.ring.add(arcs[key], weight)) if key in arcs else weight
            except (InputError, LimitError) as error:
                raise type(error)(f"transitions[{position}]: {error}") from None
        return self._non_zero(arcs)

    def _arc(self, given: Sequence[Any]) -> tuple[Any, Weight]:
        if not 3 <= len(given) <= 5:
            raise InputError("a transition is (source, symbol, target[, weight[, stack]])")
        source, symbol, target = given[:3]
        weight, stack = (*given[3:], None, None)[:2]
        kind = self.alphabet.kind(symbol)
        if kind is None:
            raise InputError(f"the symbol {symbol!r} is not among the calls, returns or internals")
        if kind is Kind.INTERNAL and stack is not None:
            raise InputError(f"the internal symbol {symbol!r} cannot push or pop")
        if kind is not Kind.INTERNAL and stack is None:
            verb = "push" if kind is Kind.CALL else "pop"
            raise InputError(f"the {kind.name.lower()} {symbol!r} needs a stack symbol to {verb}")
        self._meet(source)
        self._meet(target)
        return (source, symbol, target, stack), self._weight(weight)

    def _meet(self, state: Hashable) -> None:
        if state not in self.states:
            if self.declared:
                raise InputError(f"unknown state {state!r}")
            self.states[state] = None

    def _weight(self, given: object) -> Weight:
        if not isinstance(given, str):
            return self.ring.one if given is None else self.ring(given)
        if given not in self.read:
            self.read[given] = self.ring(given)
        return self.read[given]

    def _non_zero(self, weights: dict[Any, Weight]) -> dict[Any, Weight]:
        return {key: weight for key, weight in weights.items() if not self.ring.is_zero(weight)}
