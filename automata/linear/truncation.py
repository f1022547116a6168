"""The truncated singular value decomposition, on which every spectral method here rests."""

from typing import NamedTuple

import numpy as np

from onps.automata.linear.resolvent import Floats


class Truncation(NamedTuple):
    """H = U S Vᵀ, cut at some rank. A shifted block H_a has the operator `left`ᵀ H_a `right`."""

    left: Floats
    """U S⁻¹."""
    right: Floats
    """V."""
    values: Floats
    """All the singular values, the greatest first."""

    @property
    def rank(self) -> int:
        return int(self.right.shape[1])


def truncate(block: Floats, most: int, tolerance: float) -> Truncation:
    """Keep at `most` so many singular values, and none up to `tolerance` times the greatest."""
    left, values, right = np.linalg.svd(block, full_matrices=False)
    rank = min(most, int(np.count_nonzero(values > tolerance * values[0])))
    return Truncation(left[:, :rank] / values[:rank], right[:rank].T, values)
