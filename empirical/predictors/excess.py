"""The loss that a predictor adds by keeping to a budget, beside the envelopes of claim 7.1."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from onps.empirical.predictors.base import AnyFloats, surprisals
from onps.empirical.predictors.streams import Stream
from onps.formal.information import envelopes

ALPHA = 1e-4
"""The floor of the clipped loss."""

Bounded = tuple[AnyFloats, NDArray[np.bool_]]
"""The predictions within a budget, and at which events it overflows."""


def excess_loss(cases: Iterable[tuple[Stream, AnyFloats, Bounded]]) -> dict[str, float]:
    """The clipped losses of p and q over documents, P(Ω), η, and the bounds on their difference.

    `unchanged` is the share of the events outside Ω at which q equals p. The bound L·P(Ω) alone
    assumes that it is 1.
    """
    sums: Counter[str] = Counter()
    cap = -np.log(ALPHA)
    for stream, oracle, (bounded, overflow) in cases:
        distance = np.maximum(oracle - bounded, 0)[:-1].sum(1, dtype=float)[~overflow]
        sums.update(
            {
                "events": len(stream),
                "oracle": np.minimum(surprisals(oracle, stream), cap).sum(),
                "loss": np.minimum(surprisals(bounded, stream), cap).sum(),
                "overflow": overflow.sum(),
                "eta": distance.sum(),
                "unchanged": np.count_nonzero(distance == 0),
            }
        )
    events = sums.pop("events")
    means = {key: float(total / events) for key, total in sums.items()}
    means["unchanged"] = float(sums["unchanged"] / max(events - sums["overflow"], 1))
    overflow_share, eta = (round(means[key], 6) for key in ("overflow", "eta"))
    bounds = envelopes(ALPHA, overflow=overflow_share, eta=eta)._asdict()
    bounds["overflow_only"] = envelopes(ALPHA, overflow=overflow_share).lipschitz
    excess = means["loss"] - means["oracle"]
    return {**means, "excess": excess, **{name: float(bound) for name, bound in bounds.items()}}
