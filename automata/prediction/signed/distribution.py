"""A signed machine as a distribution: its mass, its cursors and its samples.

Whether a signed machine has a negative word is undecidable (Paz, 1971). So the shortest words are
searched before any answer, and every prediction is checked as it is made.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from random import Random

from flint import fmpq, fmpq_mat

from onps.automata import algebra
from onps.automata.budget import Budget
from onps.automata.constructions.trimming import trim
from onps.automata.core.forward import Forward, Position
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError, LimitError
from onps.automata.prediction.signed.approximate import float_total
from onps.automata.prediction.signed.cursor import SignedPrefixes, negative_word
from onps.automata.prediction.signed.exact import (
    ContextBasis,
    MatrixSum,
    context_basis,
    vpa_total,
    wfa_total,
)
from onps.automata.prediction.signed.matrices import ExactMatrices, charge, identity
from onps.automata.prediction.wide import wide_arithmetic
from onps.automata.weights import RATIONAL
from onps.automata.weights.real import FLINT, to_flint
from onps.automata.words import Word

MAX_SEARCHED_PREFIXES = 1_000
"""The most prefixes that are searched for a negative word before an answer."""

MAX_NEGATIVE_PERCENT = 25
"""An approximate machine is refused if more of the searched words' absolute weight is negative."""

_SEARCH_BUDGET = 10_000
_DIVERGES = (
    "the mass diverges, so there is no distribution over all words; "
    "samples of a given length are defined"
)


class SignedDistribution:
    def __init__(self, machine: Machine, budget: int) -> None:
        self.approximate = not machine.semiring.is_field
        self.budget = Budget(budget, "solving for a signed machine's mass", "steps")
        if not self.approximate:
            machine = machine.over(RATIONAL)
        if machine.is_wfa and not self.approximate:
            self.machine = algebra.reduce(machine, budget=budget).machine
        else:
            self.machine = trim(machine, budget=budget)
        self.matrices = ExactMatrices(self.machine, self.budget)
        weights = dict(_short_words(self.machine))
        negative = {word: weight for word, weight in weights.items() if weight < 0}
        self.negative_word = next(iter(negative), None)
        self._seen = sum(weights.values(), fmpq(0))
        if negative:
            share = -sum(negative.values()) / sum(map(abs, weights.values()))
            if self.approximate:
                self.negative_word = min(negative, key=negative.__getitem__)
            if not self.approximate or 100 * share > MAX_NEGATIVE_PERCENT:
                raise negative_word(self.machine, self.negative_word or ())

    @cached_property
    def basis(self) -> ContextBasis:
        return context_basis(self.machine, self.matrices, self.budget)

    @property
    def _is_zero(self) -> bool:
        if not self.machine.states:
            return True
        return not (self.approximate or self.machine.is_wfa or self.basis.words)

    @cached_property
    def _total(self) -> MatrixSum | None:
        if self.approximate:
            if (total := float_total(self.machine, self.budget)) is None:
                return None
            return MatrixSum(fmpq_mat([[*map(to_flint, row)] for row in total.tolist()]), False)
        if self.machine.is_wfa:
            return wfa_total(self.matrices, self.budget)
        return vpa_total(self.matrices, self.basis, self.budget)

    def mass(self) -> tuple[fmpq, bool] | None:
        """The mass and whether that is its exact value, or None if it diverges."""
        if self._is_zero:
            return fmpq(0), not self.approximate
        if self._total is None:
            return None
        value = self.matrices.weight(self._total.matrix)
        if value <= 0 or (not self.approximate and value < self._seen * (1 - fmpq(1, 2**64))):
            with wide_arithmetic():  # from a negative total, a cursor finds a word
                SignedPrefixes(self.machine, self.matrices, [self._total.matrix]).start()
            raise InputError(
                "the machine is no distribution: all its words together weigh no more than its "
                "shortest do, so some longer word has a negative weight"
            )
        return value, self._total.is_exact

    def finite_total(self) -> MatrixSum:
        """X = Σ M(w), of a machine whose mass must be finite and positive."""
        if self._is_zero:
            raise InputError("every word weighs 0, so there is no distribution over words")
        if self.mass() is None or self._total is None:
            raise InputError(_DIVERGES)
        return self._total

    def prefixes(self) -> SignedPrefixes:
        """Cursors whose totals are the weights of all the words that begin with a prefix."""
        return SignedPrefixes(self.machine, self.matrices, [self.finite_total().matrix])

    def support(self) -> SignedPrefixes | None:
        """Cursors whose totals are right only in being zero or not, or None if all are zero.

        Enough words to span all others stand in for X, so the mass may diverge.
        """
        if self._is_zero:
            return None
        size = self.matrices.size
        if self.machine.is_wfa:
            total = (identity(size) + self.matrices.internal) ** size
        else:
            total = sum(self.basis.words, fmpq_mat(size, size))
        return SignedPrefixes(self.machine, self.matrices, [total])

    def of_length(self, length: int) -> SignedPrefixes:
        """Cursors that count the words of one length. A word is a symbol or a nest, and a rest."""
        matrices, size = self.matrices, self.matrices.size
        if not size:
            raise InputError(f"every word of length {length} weighs 0")
        splits = length // 2 if matrices.brackets else 0
        # The numbers grow with the length, so each product costs more than one of short ones.
        charge(self.budget, length * (1 + splits) * (size**3 + 100) * (1 + length // 64))
        totals = [identity(size)]
        nests: list[fmpq_mat] = []
        for _ in range(length):
            terms = (nest * rest for nest, rest in zip(nests, totals[-2::-1], strict=False))
            totals.append(sum(terms, matrices.internal * totals[-1]))
            if splits:
                nests.append(matrices.nest(totals[-2]))
        if not matrices.weight(totals[-1]):
            raise InputError(f"every word of length {length} weighs 0")
        return SignedPrefixes(self.machine, matrices, totals, length)


def _short_words(machine: Machine) -> Iterator[tuple[Word, fmpq]]:
    """The shortest words with their exact weights, as many as a fixed amount of work reaches."""

    def lift(weight: Fraction | float) -> fmpq:
        return to_flint(machine.semiring.number(weight))

    budget = Budget(_SEARCH_BUDGET, "searching for a negative word")
    forward = Forward(machine, FLINT, lambda move: lift(move[3]), budget)
    pending: deque[tuple[Word, Position[fmpq]]] = deque([((), forward.start(lift))])
    with suppress(LimitError):
        for _ in range(MAX_SEARCHED_PREFIXES):
            if not pending:
                break
            word, position = pending.popleft()
            yield word, forward.total(position, lift)
            budget.work(sum(x.height_bits() for x in position.cells.values()) // 64)
            for symbol, after in (forward.onward(position) | forward.back(position)).items():
                if any(after.cells.values()):
                    pending.append(((*word, symbol), after))


def draw(prefixes: SignedPrefixes, generator: Random, max_length: int) -> Word:
    """A word, symbol by symbol."""
    with wide_arithmetic():
        cursor = prefixes.start()
        while cursor and cursor.length <= max_length:
            weights, cursors = prefixes.choices(cursor)
            *sums, total = accumulate(weights.values())
            thresholds = [*(float(partial / total) for partial in sums), 1.0]
            (symbol,) = generator.choices(list(weights), cum_weights=thresholds)
            if symbol is None:
                return cursor.prefix
            cursor = cursors[symbol]
    raise LimitError(f"the word is longer than the limit of {max_length:,} symbols")
