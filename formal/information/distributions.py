"""Finite joint distributions with rational probabilities, and their exact entropies."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.errors import InputError
from onps.formal.information.logarithms import LogNumber, Number, rational

Variables = str | Sequence[str]
"""One name, several separated by commas, or a sequence of names."""

Outcome = tuple[Hashable, ...]


def names_of(variables: Variables) -> tuple[str, ...]:
    if isinstance(variables, str):
        return tuple(name.strip() for name in variables.split(",")) if variables.strip() else ()
    return tuple(variables)


def probability_of(value: Number, what: str = "a probability") -> Fraction:
    exact = rational(value, what)
    if not 0 <= exact <= 1:
        raise InputError(f"{what} must lie between 0 and 1, and is {value}")
    return exact


def distribution_of(table: Mapping[Any, Number]) -> dict[Any, Fraction]:
    """The table with exact probabilities, which must sum to 1."""
    exact = {key: probability_of(p, f"the probability of {key!r}") for key, p in table.items()}
    if (total := sum(exact.values())) != 1:
        raise InputError(
            f"the probabilities sum to {total}, not 1; write thirds and the like as '1/3'"
        )
    return exact


class Joint:
    """An immutable joint distribution of named variables with finitely many outcomes.

    An outcome is a tuple with one value for each variable, or the bare value if there is one
    variable. Every measure costs one pass over the outcomes for each entropy in it.

    >>> bits = Joint.uniform("X", [0, 1]) * Joint.uniform("Y", [0, 1])
    >>> xor = bits.derive("Z", lambda x, y: x ^ y, "X,Y")
    >>> xor.mutual_information("X", "Y"), xor.mutual_information("X", "Y", given="Z")
    (0, log 2)
    >>> xor.condition({"Z": 1}).distribution("X,Y")
    {(0, 1): Fraction(1, 2), (1, 0): Fraction(1, 2)}
    """

    __slots__ = ("_counts", "_total", "_variables")

    def __init__(self, variables: Variables, probabilities: Mapping[Any, Number]) -> None:
        self._variables = names = names_of(variables)
        for name, count in Counter(names).items():
            if not isinstance(name, str) or not name or name != name.strip() or "," in name:
                raise InputError(f"a variable needs a name without commas, and has {name!r}")
            if count > 1:
                raise InputError(f"the variable {name!r} is named twice")
        exact = distribution_of(probabilities)
        self._total = math.lcm(*(p.denominator for p in exact.values()))
        self._counts: dict[Outcome, int] = {}
        for key, p in exact.items():
            outcome = (key,) if len(names) == 1 else key
            if not isinstance(outcome, tuple) or len(outcome) != len(names):
                raise InputError(f"the outcome {key!r} needs one value for each of {names}")
            if p:
                self._counts[outcome] = p.numerator * (self._total // p.denominator)

    @classmethod
    def from_weights(cls, variables: Variables, weights: Mapping[Any, Number]) -> "Joint":
        """The distribution in proportion to counts or other non-negative weights."""
        exact = {key: rational(w, f"the weight of {key!r}") for key, w in weights.items()}
        total = sum(exact.values())
        if not total or min(exact.values()) < 0:
            raise InputError("weights cannot be negative, and one must be positive")
        return cls(variables, {key: weight / total for key, weight in exact.items()})

    @classmethod
    def uniform(cls, variables: Variables, outcomes: Iterable[Hashable]) -> "Joint":
        """A uniform draw from a list. With repeats, this is a sample's empirical distribution."""
        return cls.from_weights(variables, Counter(iter(outcomes)))  # a mapping gives its keys

    @property
    def variables(self) -> tuple[str, ...]:
        return self._variables

    def distribution(self, variables: Variables | None = None) -> dict[Any, Fraction]:
        """The outcomes of positive probability of some variables, by default of all."""
        names = self._variables if variables is None else names_of(variables)
        return {
            (outcome[0] if len(names) == 1 else outcome): Fraction(count, self._total)
            for outcome, count in self.counts(names).items()
        }

    def counts(self, variables: Variables) -> dict[Outcome, int]:
        """Integers in proportion to a marginal's probabilities. Here every key is a tuple."""
        columns = self._columns(variables)
        counts: Counter[Outcome] = Counter()
        for outcome, count in self._counts.items():
            counts[tuple([outcome[column] for column in columns])] += count
        return dict(counts)

    def marginal(self, variables: Variables) -> "Joint":
        return Joint(variables, self.distribution(variables))

    def probability(self, event: Mapping[str, Hashable]) -> Fraction:
        """The probability that the variables named take these values."""
        return Fraction(sum(self._matching(event).values()), self._total)

    def condition(self, event: Mapping[str, Hashable]) -> "Joint":
        """The distribution given that the variables named take these values."""
        counts = self._matching(event)
        if not counts:
            raise InputError(f"cannot condition on {dict(event)!r}, which has probability 0")
        return _from_outcomes(self._variables, counts)

    def derive(self, name: str, function: Callable[..., Hashable], of: Variables) -> "Joint":
        """Add a variable that is a function of others."""
        return self.extend(name, lambda *values: {function(*values): 1}, of)

    def extend(
        self, name: str, kernel: Callable[..., Mapping[Any, Number]], given: Variables = ()
    ) -> "Joint":
        """Add a variable whose distribution is `kernel(*values of given)`."""
        columns = self._columns(given)
        rows = {values: distribution_of(kernel(*values)) for values in self.counts(given)}
        budget = Budget(DEFAULT_BUDGET, "extending a distribution", "outcomes")
        weights: dict[Outcome, Fraction] = {}
        for outcome, count in self._counts.items():
            row = rows[tuple(outcome[column] for column in columns)]
            budget.spend(len(row))
            weights.update(((*outcome, value), count * p) for value, p in row.items())
        return _from_outcomes((*self._variables, name), weights)

    def __mul__(self, other: "Joint") -> "Joint":
        """The two side by side, independent."""
        if not isinstance(other, Joint):
            return NotImplemented
        Budget(DEFAULT_BUDGET, "a product of distributions", "outcomes").spend(
            len(self._counts) * len(other._counts)
        )
        counts = {a + b: m * n for a, m in self._counts.items() for b, n in other._counts.items()}
        return _from_outcomes(self._variables + other._variables, counts)

    def entropy(self, variables: Variables, given: Variables = ()) -> LogNumber:
        """H(A|C) = H(A,C) - H(C), where H = -Σ p log p."""
        both = names_of(variables) + names_of(given)
        return self._mean_log_count(given) - self._mean_log_count(both)

    def mutual_information(
        self, first: Variables, second: Variables, given: Variables = ()
    ) -> LogNumber:
        """I(A;B|C) = H(A|C) - H(A|B,C). It is 0 exactly when A and B are independent given C."""
        return self.entropy(first, given) - self.entropy(first, names_of(second) + names_of(given))

    def _mean_log_count(self, variables: Variables) -> LogNumber:
        """Σ p log(count). The entropy is the logarithm of the total, less this."""
        repeats = Counter(self.counts(variables).values())
        logs = [(count, Fraction(count * times, self._total)) for count, times in repeats.items()]
        return LogNumber(logs=logs)

    def _columns(self, variables: Variables) -> list[int]:
        names = names_of(variables)
        for name in names:
            if name not in self._variables:
                known = ", ".join(self._variables)
                raise InputError(f"unknown variable {name!r} (the distribution has {known})")
        return [self._variables.index(name) for name in names]

    def _matching(self, event: Mapping[str, Hashable]) -> dict[Outcome, int]:
        wanted = list(zip(self._columns(list(event)), event.values(), strict=True))
        return {
            outcome: count
            for outcome, count in self._counts.items()
            if all(outcome[column] == value for column, value in wanted)
        }

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Joint):
            return NotImplemented
        return (self._variables, self._counts) == (other._variables, other._counts)

    def __hash__(self) -> int:
        return hash((self._variables, frozenset(self._counts.items())))

    def __repr__(self) -> str:
        return f"<Joint of {', '.join(self._variables)}: {len(self._counts):,} outcomes>"


def _from_outcomes(names: tuple[str, ...], weights: Mapping[Outcome, Number]) -> Joint:
    bare = len(names) == 1
    return Joint.from_weights(names, {key[0] if bare else key: w for key, w in weights.items()})
