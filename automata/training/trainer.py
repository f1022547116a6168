"""The rounds of training, apart from where the words come from."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.constructions.numbering import with_arc_weights
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.errors import InputError, LimitError, UndecidedError
from onps.automata.grammars.parameters import RuleParameters
from onps.automata.prediction.total import mass
from onps.automata.runtime.batch import Batch, Floats
from onps.automata.runtime.counting.passes import Passes
from onps.automata.training.counts import ExpectedCounts, count_batch
from onps.automata.training.families import Family, FreeWeights, NamedParameters
from onps.automata.training.maximisation import Reestimate, estimate_at, maximise
from onps.automata.training.normaliser import PartitionFunction
from onps.automata.weights import FLOAT, LOG, RationalFunctions
from onps.automata.weights.conversion import require_sums
from onps.automata.weights.polynomial import Polynomials
from onps.automata.weights.real import FLOAT_COST

DEFAULT_ROUNDS = 100
DEFAULT_TOLERANCE = 1e-7

_UNUSED = 1e-30  # an arc whose expected count in the whole corpus is below this is dropped


@dataclass(frozen=True, repr=False)
class Training:
    """What training found."""

    machine: Machine
    """With float weights. Those that were fitted as 0 are gone. If a grammar's rules were fitted,
    its `grammar_text` has them with their new weights."""
    log_likelihoods: list[float]
    """Σ log(f(w) / mass) in each round. The first is of the start, and the last of `machine`."""
    converged: bool
    """Whether the gains fell below the tolerance before the rounds ran out."""
    words: int
    parameters: dict[str, float]
    """The value of each named parameter, or the weight of each rule of a grammar."""
    warnings: list[str]

    def __repr__(self) -> str:
        logs = self.log_likelihoods
        return (
            f"<Training on {self.words:,} words: log-likelihood {logs[0]:.6g} to {logs[-1]:.6g} "
            f"in {len(logs):,} rounds{'' if self.converged else ', not converged'}>"
        )


class Trainer:
    """The state of expectation–maximisation. The options are those of `onps.train`.

    >>> from onps.automata import dyck
    >>> machine = dyck(1, symbol_weights={"c1": "1/8"})
    >>> trainer, batch = Trainer(machine), machine.compile().encode(["c1 r1", ""])
    >>> trainer.update(trainer.count(batch))
    >>> round(math.exp(trainer.log_likelihood(trainer.count(batch))), 6)  # 3/4 · 9/64
    0.105469
    """

    @takes_machines
    def __init__(
        self,
        machine: Machine,
        *,
        start: Mapping[str, object] | None = None,
        distributions: Iterable[Iterable[str]] = (),
        seed: int | None = None,
        budget: int = DEFAULT_BUDGET,
    ) -> None:
        self.machine, self.budget = machine.expand(budget), budget
        self._has_weights = not isinstance(machine.semiring, RationalFunctions | Polynomials)
        self._rules: RuleParameters | None = None
        if self._has_weights and (start or [*distributions]):
            raise InputError(f"{machine.semiring.name} weights have no named parameters")
        if self._has_weights and machine.grammar_text is not None:
            require_sums(machine.semiring, "training")
            self._rules = RuleParameters(machine.grammar_text, machine.semiring, budget)
            self.machine = self._rules.machine.replace(alphabet=machine.alphabet)
        self.passes = Passes(self.machine)
        self.warnings: list[str] = []
        self.family: Family
        if not (self.machine.initial and self.machine.final):
            raise InputError("every word weighs 0, so there is nothing to train")
        if self._rules:
            first, choices = self._rules.start, self._rules.choices
            self.family = NamedParameters(self.machine, first, choices, is_constrained=False)
        elif not self._has_weights:
            self.family = NamedParameters(self.machine, start or {}, distributions)
        else:
            self.family = FreeWeights(self.machine, self.passes.arcs)
        self._normaliser = PartitionFunction(self.machine, budget)
        point = self.family.start
        if seed is not None:
            noise = np.random.default_rng(abs(seed)).uniform(-1, 0, len(point))
            point = self.family.normalised(point + noise)
        self.estimate = self._first(point, is_given=bool(start) and seed is None)

    def _first(self, point: Floats, is_given: bool) -> Reestimate:
        if found := estimate_at(self.family, self._normaliser, point):
            return found
        cause = "a weight is negative or undefined"
        if (weights := self.family.weights(point)) is not None:
            try:
                total = mass(self._weighted(weights), budget=self.budget)
            except (LimitError, UndecidedError):
                cause = "the mass diverges or nearly does"
            else:
                if total.value and not total.diverges:
                    return Reestimate(point, weights, total.log)
                cause = "the mass diverges" if total.diverges else "every word weighs 0"
        if is_given:
            raise InputError(f"{cause} at the given start")
        for other in self.family.other_starts(point):
            if found := estimate_at(self.family, self._normaliser, other):
                if self._has_weights:
                    self.warnings.append(f"{cause} at the given weights, so they were scaled down")
                return found
        raise InputError(f"{cause} at every start that was tried, so there is no distribution")

    def _weighted(self, weights: Floats) -> Machine:
        if np.abs(weights[weights > -np.inf]).max(initial=0) > FLOAT_COST:
            return with_arc_weights(self.machine, (-weights).tolist(), LOG)
        return with_arc_weights(self.machine, np.exp(weights).tolist(), FLOAT)

    def count(self, batch: Batch) -> ExpectedCounts:
        """The expected counts of some words under the present weights."""
        if batch.alphabet.symbols != self.machine.alphabet.symbols:
            raise InputError("this batch was encoded for another alphabet; encode the words again")
        return count_batch(self.passes, self.estimate.weights, batch)

    def log_likelihood(self, counts: ExpectedCounts) -> float:
        """Σ log(f(w) / mass) of the words that were counted under the present weights."""
        return counts.log_weight - counts.words * self.estimate.log_mass

    @property
    def parameters(self) -> dict[str, float]:
        """The present value of each named parameter, or the weight of each rule of a grammar."""
        values = self._values()
        return (
            {rule: values[x] for x, rule in self._rules.labels.items()} if self._rules else values
        )

    def _values(self) -> dict[str, float]:
        return dict(zip(self.family.names, np.exp(self.estimate.point).tolist(), strict=False))

    def update(self, counts: ExpectedCounts) -> None:
        """Moves to weights under which the words that were counted are no less likely."""
        if not counts.words:
            raise InputError("there are no words to train on")
        means = np.where(counts.arcs > _UNUSED, counts.arcs / counts.words, 0)
        if self.family.guess_is_best:
            point = self.family.guess(self.estimate.point, means)
            self.estimate = Reestimate(point, point, 0.0)
        else:
            self.estimate = maximise(self.family, self._normaliser, self.estimate, means)

    def run(
        self,
        count: Callable[[], ExpectedCounts],
        rounds: int = DEFAULT_ROUNDS,
        tolerance: float = DEFAULT_TOLERANCE,
        report: Callable[[int, float], None] | None = None,
    ) -> Training:
        """Trains on the corpus whose counts `count` gives, until a round gains no more than
        `tolerance` a word. Each round but the first begins with an `update`."""
        check_schedule(rounds, tolerance)
        history: list[float] = []
        previous = self.estimate
        while True:
            counts = count()
            if not counts.words:
                raise InputError("there are no words to train on")
            now = self.log_likelihood(counts)
            gain = now - history[-1] if history else math.inf
            if gain < 0:
                if gain < -1e-9 * (abs(now) + counts.words + counts.symbols):
                    raise UndecidedError(f"rounding made the log-likelihood fall by {-gain:.3g}")
                self.estimate, now = previous, history[-1]  # the two differ by rounding alone
            history.append(now)
            if report:
                report(len(history), now)
            if (converged := gain <= tolerance * counts.words) or len(history) == rounds:
                break
            previous = self.estimate
            self.update(counts)
        weights, log_mass = self.estimate.weights, self.estimate.log_mass
        if isinstance(self.family, FreeWeights):
            weights = weights - log_mass * (self.passes.arcs.code == self.passes.arcs.start)
        text = self._rules.text(self._values()) if self._rules else None
        fitted = self._weighted(weights).written_as(text)
        return Training(fitted, history, converged, counts.words, self.parameters, self.warnings)


def check_schedule(rounds: int, tolerance: float) -> None:
    if rounds < 1:
        raise InputError(f"the number of rounds is at least 1, not {rounds}")
    if not tolerance >= 0:
        raise InputError(f"the tolerance is at least 0, not {tolerance}")
