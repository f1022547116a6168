"""Reading a prefix symbol by symbol, and asking what can follow it."""

from decimal import Decimal
from typing import Any, NamedTuple, Self

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.errors import InputError
from onps.automata.prediction.admission import grammar_of_words, is_signed, require_positive
from onps.automata.prediction.cursor import Prefixes
from onps.automata.prediction.signed.cursor import SignedPrefixes
from onps.automata.prediction.signed.distribution import SignedDistribution
from onps.automata.prediction.total import finite_inside
from onps.automata.prediction.wide import ZERO, log, wide_arithmetic
from onps.automata.words import Text


class Prediction(NamedTuple):
    """What follows a prefix. The probabilities, or their natural logs; together they make 1."""

    next: dict[str, float]
    """Exactly the symbols whose probability is not 0, in the order of the alphabet."""
    end: float
    """The probability that the word stops here."""


class Allowed(NamedTuple):
    """What can follow a prefix in a word of non-zero weight."""

    next: tuple[str, ...]
    end: bool


class _PrefixReader:
    """The position that the two readers share."""

    def __init__(self, machine: Machine, prefixes: Prefixes | SignedPrefixes) -> None:
        self.machine = machine
        self.position = 0
        """The number of symbols read."""
        self._prefixes: Any = prefixes
        with wide_arithmetic():
            self._cursor: Any = prefixes.start()
        self.cause = "every word weighs 0"
        """Why the reader is not alive, if it is not."""

    @property
    def approximate(self) -> bool:
        """Whether the weights are signed floats, so that negative predictions are cut to zero."""
        return is_signed(self.machine) and not self.machine.semiring.is_field

    @property
    def is_alive(self) -> bool:
        """Whether some word of non-zero weight begins with what has been read."""
        return self._cursor is not None

    def feed(self, symbols: Text) -> Self:
        """Read more of the prefix, and return this object."""
        alphabet = self.machine.alphabet
        with wide_arithmetic():
            for symbol in map(alphabet.known, alphabet.split(symbols)):
                if self._cursor is not None:
                    self._cursor = self._prefixes.after(self._cursor, symbol)
                    if self._cursor is None:
                        self.cause = self._explain(symbol)
                self.position += 1
        return self

    def _explain(self, symbol: str) -> str:
        known = self.machine.alphabet.kind(symbol) is not None
        cause = "leads to no word of non-zero weight" if known else "is not in the alphabet"
        if known and self.approximate:
            cause = "has no positive weight in this approximate machine"
        return f"symbol {self.position + 1:,} of the prefix, {symbol!r}, {cause}"

    def fork(self) -> Self:
        """An independent copy, in constant time."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def allowed(self) -> Allowed:
        """The symbols after which the word can still be completed, and whether it can stop."""
        if self._cursor is None:
            return Allowed((), False)
        with wide_arithmetic():
            following, end = self._prefixes.continuations(self._cursor)
        return Allowed(tuple(following), bool(end))

    def __getstate__(self) -> tuple[list[Any], dict[str, Any]]:
        # With the frames listed from the bottom, pickle never recurses down the stack.
        frames: list[Any] = [part for part in self._cursor or () if hasattr(part, "below")]
        for frame in frames:
            frames += [frame.below] if frame.below else []
        return frames[::-1], vars(self)

    def __setstate__(self, state: tuple[list[Any], dict[str, Any]]) -> None:
        vars(self).update(state[1])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} after {self.position:,} symbols of {self.machine!r}>"


class Mask(_PrefixReader):
    """Tells exactly which symbols can still be completed, as for constrained decoding.

    No mass is needed, so it may diverge, and any positive semiring will do. So will signed rational
    weights, if no word is negative.

    >>> from onps.automata import dyck
    >>> Mask(dyck(2)).feed(["c1", "c2"]).allowed()
    Allowed(next=('c1', 'c2', 'r2'), end=False)
    """

    @takes_machines
    def __init__(self, machine: Machine, *, budget: int = DEFAULT_BUDGET) -> None:
        if is_signed(machine) and machine.semiring.is_field:
            if prefixes := SignedDistribution(machine, budget).support():
                super().__init__(machine, prefixes)
                return
            machine = machine.replace(initial={}, final={}, transitions=())  # every word weighs 0
        require_positive(machine)
        super().__init__(machine, Prefixes(machine.inside_grammar(budget, on_demand=True), None))


class Predictor(_PrefixReader):
    """The distribution f(w) / Z of a machine with finite mass Z, one symbol at a time.

    With F(u) = Σ_v f(uv), the prefix u has probability F(u) / Z, the next symbol is a with
    probability F(ua) / F(u), and the word stops with probability f(u) / F(u). These are the prefix
    probabilities of Jelinek and Lafferty (1991). The inside equations are solved once, here.
    After that the cost of a step depends on the states in use, not on the length or the depth,
    and nothing underflows. With signed rational weights the arithmetic is exact, so the numbers
    grow with the length. With signed floats the predictions are `approximate`.

    >>> from onps.automata import dyck
    >>> predictor = Predictor(dyck(1, symbol_weights={"c1": "2/9"}))
    >>> predictor.next()
    Prediction(next={'c1': 0.333...}, end=0.666...)
    >>> predictor.feed(["c1", "c1"]).probability
    0.111...
    >>> predictor.next()
    Prediction(next={'c1': 0.333..., 'r1': 0.666...}, end=0.0)
    """

    @takes_machines
    def __init__(self, machine: Machine, *, budget: int = DEFAULT_BUDGET) -> None:
        if is_signed(machine):
            super().__init__(machine, SignedDistribution(machine, budget).prefixes())
        else:
            grammar = grammar_of_words(machine, budget, on_demand=True)
            super().__init__(machine, Prefixes(grammar, finite_inside(grammar, budget)))
        self._mass: Decimal = self._cursor.total

    @property
    def clipped(self) -> float:
        """The negative weight that `next` cuts to zero here, as a share of what it keeps."""
        with wide_arithmetic():
            return (
                self._prefixes.clipped(self._cursor) if self.approximate and self._cursor else 0.0
            )

    @property
    def probability(self) -> float:
        """The probability that a word begins with what has been read. A float can underflow."""
        return float(self._share())

    @property
    def log_probability(self) -> float:
        """Its natural log, which is −∞ only if the probability is 0."""
        return log(self._share())

    def _share(self) -> Decimal:
        with wide_arithmetic():
            return self._cursor.total / self._mass if self._cursor else ZERO

    def next(self, *, logarithms: bool = False) -> Prediction:
        """The distribution of what comes next. A prefix of probability 0 has none: `InputError`."""
        if self._cursor is None:
            raise InputError(f"{self.cause}, so nothing comes next")
        convert = log if logarithms else float
        with wide_arithmetic():
            following, end = self._prefixes.continuations(self._cursor)
            total = sum(following.values(), end)
            shares = {symbol: convert(weight / total) for symbol, weight in following.items()}
            return Prediction(shares, convert(end / total))
