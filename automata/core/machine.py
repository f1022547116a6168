"""The one machine type: a weighted visibly pushdown automaton, stored sparsely."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, wraps
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar, cast, overload

from onps import automata
from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.core.automaton import Automaton
from onps.automata.core.forward import only_run, product_of_powers, sum_of_runs
from onps.automata.core.naming import name_all
from onps.automata.core.transitions import States, Transition, Transitions, read_rows
from onps.automata.errors import InputError, LimitError, OnpsError
from onps.automata.reading import DocumentReading
from onps.automata.weights import Semiring, Weight, semiring
from onps.automata.weights.conversion import conversion
from onps.automata.words import Alphabet, Text

# The methods that hand a machine on to a higher package reach it through `automata`, which loads
# it on use.
if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from onps.automata.formats.matrices import Matrices
    from onps.automata.prediction.grammar import Grammar
    from onps.automata.runtime import Runner

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Given = ParamSpec("_Given")
_Result_co = TypeVar("_Result_co", covariant=True)


class Machine(Automaton):
    """An immutable weighted VPA. With no calls and returns it is a weighted finite automaton.

    A well-matched word weighs f(w) = α M(w) η, where M(uv) = M(u) M(v) and
    M(c w r) = Σ_γ C_cγ M(w) R_rγ. Every other word weighs zero. The model is that of Alur and
    Madhusudan (2004), with weights.

    A transition is given as `(source, symbol, target[, weight[, stack]])`. A weight that is left
    out or None is the semiring's one, parallel transitions add, and zeros are dropped. States and
    stack symbols may be any hashable values, and are stored as distinct strings. `states`
    fixes their order and makes any other state an error. `initial` and `final` map states to
    weights, or are sets of states that weigh one.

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

    `a + b` is the sum, `a - b` the difference, `k * a` and `a / k` multiples, `a * b` the
    pointwise product and `a @ b` the concatenation. For Boolean machines `a | b`, `a & b`, `a - b`
    and `~a` are the operations on languages. `==` compares the parts; whether two machines compute
    one function is `onps.equivalent`.
    """

    states: tuple[str, ...]
    stack_symbols: tuple[str, ...]
    initial: Mapping[str, Weight]
    final: Mapping[str, Weight]
    transitions: Transitions
    grammar_text: str | None = None
    """The grammar that it was compiled from, whose rules `train` fits. Files do not keep it."""

    def __init__(
        self,
        alphabet: Alphabet,
        initial: Mapping[Any, object] | Iterable[Hashable],
        final: Mapping[Any, object] | Iterable[Hashable],
        transitions: Iterable[Sequence[Any]],
        *,
        weights: str | Semiring = "rational",
        states: Iterable[Hashable] | None = None,
    ) -> None:
        if not isinstance(alphabet, Alphabet):
            raise InputError(
                f"alphabet: pass an Alphabet, such as Alphabet(internals={alphabet!r})"
            )
        ring, numbers = semiring(weights), States(states)
        starts = _vector("initial", initial, ring, numbers)
        if isinstance(transitions, Transitions) and transitions.serve(alphabet, ring, states):
            table, ends = transitions, _vector("final", final, ring, numbers)
        else:
            rows = read_rows(transitions, alphabet, ring, numbers)
            ends = _vector("final", final, ring, numbers)
            table = Transitions.of(rows, alphabet, ring, name_all(numbers))
        names = table.states
        vars(self).update(
            alphabet=alphabet,
            semiring=ring,
            states=names,
            initial=MappingProxyType({names[state]: w for state, w in starts.items()}),
            final=MappingProxyType({names[state]: w for state, w in ends.items()}),
            transitions=table,
            stack_symbols=table.stack_symbols,
        )

    @staticmethod
    def from_matrices(
        initial: "ArrayLike",
        final: "ArrayLike",
        internals: Mapping[str, "ArrayLike"] | None = None,
        calls: Mapping[str, "ArrayLike"] | None = None,
        returns: Mapping[str, "ArrayLike"] | None = None,
        *,
        weights: str | Semiring = "rational",
    ) -> "Machine":
        """The machine with the vectors α and η and an n × n matrix for each internal symbol.

        A call or a return has an array of shape (k, n, n): a matrix for each of k stack symbols.

        >>> Machine.from_matrices([1, 0], [0, 1], {"a": [[1, 1], [1, 0]]}).weight("a" * 10)
        Fraction(55, 1)
        """
        from onps.automata.formats.matrices import Matrices, to_machine

        parts = initial, final, *({} if x is None else x for x in (internals, calls, returns))
        return to_machine(Matrices._make(parts), weights)

    def to_matrices(self, dtype: "DTypeLike | None" = None) -> "Matrices":
        """The arguments of `from_matrices` as NumPy arrays: of floats where weights are numbers.

        With `dtype=object` they hold the exact weights. They have no place for the `reading`.
        """
        from onps.automata.formats.matrices import from_machine

        return from_machine(self, dtype)

    @property
    def reading(self) -> DocumentReading:
        """How the machine reads documents and unknown symbols. Operations and files keep it."""
        return self.alphabet.reading

    def with_reading(self, **changes: Any) -> "Machine":
        """The same machine with these fields of its `reading` changed."""
        parts = self.alphabet.calls, self.alphabet.returns, self.alphabet.internals
        alphabet = Alphabet(*parts, reading=replace(self.reading, **changes))
        return self.replace(alphabet=alphabet).written_as(self.grammar_text)

    def written_as(self, grammar_text: str | None) -> "Machine":
        """A copy that has this `grammar_text`."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), grammar_text=grammar_text)
        return twin

    def replace(self, **changes: Any) -> "Machine":
        """The machine that is built from these arguments, and this one's parts for the others."""
        names = "alphabet", "initial", "final", "transitions", "states"
        kept = {name: getattr(self, name) for name in names if name not in changes}
        return Machine(**{"weights": self.semiring, **kept, **changes})

    @property
    def is_wfa(self) -> bool:
        """Whether the alphabet has no calls and no returns."""
        return not (self.alphabet.calls or self.alphabet.returns)

    @cached_property
    def is_deterministic(self) -> bool:
        """Whether every word has at most one run."""
        return len(self.initial) <= 1 and not self.transitions.branch

    @cached_property
    def is_positive(self) -> bool:
        """Whether the semiring is positive or every weight is, so that runs never cancel."""
        ring = self.semiring
        weights = *self.initial.values(), *self.final.values(), *self.transitions.weights
        return ring.is_positive or (ring.is_real and all(ring.number(w) > 0 for w in weights))

    @property
    def index(self) -> Mapping[str, int]:
        """The position of each state in `states`: its row and column in matrices."""
        return MappingProxyType(self.transitions.numbers[0])

    def starts(self) -> Iterable[tuple[str, Weight]]:
        return self.initial.items()

    def ending(self, state: str) -> Weight | None:
        return self.final.get(state)

    def leaving(self, state: str, top: str | None = None) -> Sequence[Transition]:
        return self.transitions.select(state, None, top)

    def moves(self, state: str, symbol: str, top: str | None = None) -> Sequence[Transition]:
        """The transitions from a state on a symbol. A return also needs the `top` of the stack."""
        return self.transitions.select(state, symbol, top)

    def weight(self, word: Text) -> Weight:
        """The exact weight of a word. With float weights it is the exact sum, rounded once."""
        return self.semiring.lower(self._working_weight(word))

    def signed_log_weight(self, word: Text) -> tuple[int, float]:
        """The sign of the exact weight, and the natural log of its absolute value."""
        return self.semiring.working.signed_log(self._working_weight(word))

    def _working_weight(self, word: Text) -> Weight:
        symbols = map(self.alphabet.known, self.alphabet.split(word))
        if not self.is_deterministic:
            return sum_of_runs(self, symbols)
        uses = only_run(self, symbols)
        return product_of_powers(self.semiring, uses or {self.semiring.zero: 1})

    def compile(self) -> "Runner":
        """The same machine in native code."""
        return automata.runtime.compile_machine(self)

    def expand(self, budget: int = DEFAULT_BUDGET) -> "Machine":
        """The machine with every transition written out: this one. Compact models override it."""
        return self

    def inside_grammar(self, budget: int, *, on_demand: bool = False) -> "Grammar":
        """A grammar whose derivations of a word add up to its weight. It has one for each
        run. With `on_demand`, a machine whose mass is known to be 1 may give a proper grammar."""
        from onps.automata.prediction.grammar import grammar_of

        return grammar_of(self, budget)

    def over(self, weights: str | Semiring, at: Mapping[str, object] | None = None) -> "Machine":
        """The same transitions with their weights read in another semiring.

        `at` gives values to the parameters of symbolic weights.
        """
        target = semiring(weights)
        if target == self.semiring and not at:
            return self
        convert, table = cache(conversion(self.semiring, target, at)), self.transitions
        return self.replace(
            initial={state: convert(weight) for state, weight in self.initial.items()},
            final={state: convert(weight) for state, weight in self.final.items()},
            transitions=table.over(target, convert),
            states=table.states,
            weights=target,
        )

    def map_weights(
        self, function: Callable[[Weight], object], weights: str | Semiring
    ) -> "Machine":
        """The same transitions with `function` applied to every non-zero weight."""
        return _restore(weights, *self._parts(function))

    def __add__(self, other: "Machine") -> "Machine":
        return automata.operations.add(self, other)

    def __radd__(self, other: object) -> "Machine":
        return self if other == 0 else self + cast(Machine, other)  # `sum` starts from 0

    def __sub__(self, other: "Machine") -> "Machine":
        if self.semiring.is_boolean:
            return automata.operations.difference(self, other)
        return self + -other

    def __neg__(self) -> "Machine":
        ring = self.semiring
        if ring.is_positive or ring.is_idempotent or not ring.is_zero(ring.add(ring.one, ring(-1))):
            raise InputError(
                f"{ring.name} weights cannot be subtracted: 1 + (−1) is not their zero"
            )
        return self * -1

    def __mul__(self, other: object) -> "Machine":
        if isinstance(other, Machine):
            return automata.operations.product(self, other)
        return automata.operations.scale(self, other)

    __rmul__ = __mul__

    def __truediv__(self, divisor: object) -> "Machine":
        ring = self.semiring
        ring.require("these weights cannot be divided", "is_field", "is_real")
        if ring.is_zero(value := ring(divisor)):
            raise InputError("a machine cannot be divided by zero")
        if ring.is_field:
            return automata.operations.scale(self, ring.one / value)
        return automata.operations.scale(self, ring.from_number(1 / Fraction(ring.number(value))))

    def __or__(self, other: "Machine") -> "Machine":
        self.semiring.require("`|` is for languages; `a + b` adds weights", "is_idempotent")
        return self + other

    def __and__(self, other: "Machine") -> "Machine":
        if isinstance(other, Machine) and not other.semiring.is_boolean:
            self.semiring.require("`&` needs a language; `a * b` multiplies weights", "is_boolean")
        return automata.operations.product(self, other)

    def __matmul__(self, other: "Machine") -> "Machine":
        return automata.operations.concatenate(self, other)

    def __invert__(self) -> "Machine":
        return automata.operations.complement(self)

    def _repr_svg_(self) -> str | None:
        """A picture in notebooks. With none to give, they show the `repr`."""
        try:
            return automata.drawing.machine_svg(self)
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
        ring = self.semiring
        return _restore, (ring, *self._parts((lambda w: w) if ring.pickles else ring.format))

    @property
    def _identity(self) -> Hashable:
        vectors = frozenset(self.initial.items()), frozenset(self.final.items())
        return self.semiring, self.alphabet, self.states, vectors, frozenset(self.transitions)

    @cached_property
    def _hash(self) -> int:
        return hash(self._identity)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Machine) and self._identity == other._identity)

    def __hash__(self) -> int:
        return self._hash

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


def _restore(weights: str | Semiring, alphabet: Alphabet, states: Any, *parts: Any) -> Machine:
    return Machine(alphabet, *parts, weights=weights, states=states)


def _vector(part: str, given: Any, ring: Semiring, states: States) -> dict[int, Weight]:
    if not isinstance(given, Mapping):
        # A list could also be meant as a vector of weights, so it is taken only for a language.
        if not (isinstance(given, Set) or (isinstance(given, list | tuple) and ring.is_boolean)):
            raise InputError(f"{part}: pass a dict from states to weights, or a set of states")
        given = dict.fromkeys(sorted(given, key=repr) if isinstance(given, Set) else given)
    weights = {}
    for state, weight in given.items():
        try:
            weights[states[state]] = ring.one if weight is None else ring(weight)
        except (InputError, LimitError) as error:
            raise type(error)(f"{part}[{state!r}]: {error}") from None
    return {state: weight for state, weight in weights.items() if not ring.is_zero(weight)}


class Declaration(ABC):
    """What compiles to a machine and means more than it, as an ONPS does on raw names."""

    @abstractmethod
    def answer(self, function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        """What a public function on machines gives for it, or `NotImplemented`."""


def takes_machines(function: _Function) -> _Function:
    """Makes a public function say what to pass, when a machine argument is something else.

    A `Declaration` is first asked to answer for itself.
    """
    signature = inspect.signature(function)
    parameters = signature.parameters

    @wraps(function)
    def checked(*arguments: Any, **options: Any) -> Any:
        for name, given in (*zip(parameters, arguments, strict=False), *options.items()):
            if name in ("machine", "left", "right") and not isinstance(given, Machine):
                if isinstance(given, Declaration):
                    named = signature.bind(*arguments, **options).arguments
                    if (result := given.answer(function, named)) is not NotImplemented:
                        return result
                raise InputError(
                    f"{function.__name__} takes a Machine as `{name}`, not {type(given).__name__}; "
                    "`load` reads one from a file, a result holds its own as `.machine`, and an "
                    "ONPS gives one by `.compile().machine`"
                )
        return function(*arguments, **options)

    return cast(_Function, checked)


class _OnEither(Protocol[_Given, _Result_co]):
    @overload
    def __call__(self, *arguments: _Given.args, **options: _Given.kwargs) -> _Result_co: ...
    @overload
    def __call__(self, declaration: Declaration, /, *others: Any, **options: Any) -> Any: ...


def takes_declarations(function: Callable[_Given, _Result_co]) -> _OnEither[_Given, _Result_co]:
    """`takes_machines`, for a function that declarations answer. It tells type checkers so."""
    return cast("_OnEither[_Given, _Result_co]", takes_machines(function))
