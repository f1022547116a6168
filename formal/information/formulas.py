"""The losses and bounds, each written once, over any numbers that have `log` and `maximum`.

The package evaluates them exactly, the proofs evaluate the same functions on solver terms, and
`Formulas(sympy.log, sympy.Max)` gives their closed forms. Arguments are not checked here.

>>> import sympy
>>> alpha, eta = sympy.symbols("alpha eta", positive=True)
>>> Formulas(sympy.log, sympy.Max).any_law(alpha, eta)
log(1 + eta/alpha)
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from onps.formal.information import logarithms


@dataclass(frozen=True)
class Formulas:
    log: Callable[[Any], Any]
    maximum: Callable[[Any, Any], Any]

    def log_loss(self, probability: Any) -> Any:
        return -self.log(probability)

    def clipped_loss(self, probability: Any, alpha: Any) -> Any:
        return self.log_loss(self.maximum(probability, alpha))

    def loss_range(self, alpha: Any) -> Any:
        return self.log_loss(alpha)

    def gain(self, before: Any, after: Any) -> Any:
        """What a layer of context adds for an outcome whose probability it moves."""
        return self.log(after / before)

    def shortfall(self, p: Any, q: Any) -> Any:
        """One outcome's share of the total variation between p and q."""
        return self.maximum(p - q, 0)

    def union(self, *tails: Any) -> Any:
        return sum(tails)

    def overflow(self, alpha: Any, probability: Any) -> Any:
        return self.loss_range(alpha) * probability

    def lipschitz(self, alpha: Any, eta: Any) -> Any:
        return 2 * eta / alpha

    def any_law(self, alpha: Any, eta: Any) -> Any:
        return self.log(1 + eta / alpha)

    def oracle_law(self, alpha: Any, eta: Any) -> Any:
        return self.loss_range(alpha) * eta / (1 - alpha)


EXACT = Formulas(logarithms.log, max)
"""On fractions, giving `LogNumber`s."""
