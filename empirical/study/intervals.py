"""Percentile bootstrap intervals over groups (Efron, 1979): authors, packages or documents."""

from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 2000
LEVEL = 0.95

FEW_GROUPS = 10
"""Fewer groups get no interval: it would cover less than 90% of the time, and with two, 52%."""


class Estimate(TypedDict):
    value: float
    interval: list[float] | None
    """None where there are too few groups."""


def resampled(totals: ArrayLike, counts: ArrayLike) -> NDArray[Any]:
    """Σ totals / Σ counts over the groups, and then over each resample of them.

    The resamples depend only on the number of groups, so that differences are paired.
    """
    totals, counts = np.asarray(totals), np.asarray(counts)
    draws = np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)))
    draws = np.vstack([np.arange(len(counts)), draws[: RESAMPLES * (len(counts) >= FEW_GROUPS)]])
    means: NDArray[Any] = totals[draws].sum(1) / np.maximum(counts[draws].sum(1), 1)
    return means


def estimate(values: ArrayLike) -> Estimate:
    """The first value, with the central interval of the others.

    >>> estimate(resampled([2, 4, 6] * 4, [1, 2, 3] * 4))
    {'value': 2.0, 'interval': [2.0, 2.0]}
    >>> estimate(resampled([2, 4, 6], [1, 2, 3]))
    {'value': 2.0, 'interval': None}
    """
    value, *others = np.asarray(values, float).tolist()
    tail = (1 - LEVEL) / 2
    interval = np.quantile(others, [tail, 1 - tail]).tolist() if others else None
    return {"value": value, "interval": interval}
