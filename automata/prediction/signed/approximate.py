"""X = Σ_w M(w) for signed floats, by Newton's method in floats. Nothing is proved."""

import numpy as np

from onps.automata.budget import Budget
from onps.automata.core.machine import Machine
from onps.automata.linear.resolvent import Floats
from onps.automata.prediction.signed.matrices import charge

_STEPS = 100
_SETTLED = 1e-15
_NEARLY = 1e-9  # rounding can push a critical machine this far past having a solution


def _radius(matrix: Floats) -> float:
    return float(abs(np.linalg.eigvals(matrix)).max(initial=0))


@np.errstate(all="ignore")
def float_total(machine: Machine, budget: Budget) -> Floats | None:
    """X = (I − A − Φ(X))⁻¹, or None if it seems to diverge. The unknowns are the rows of X at the
    states that calls enter, since Φ reads no others."""
    size = len(machine.states)
    charge(budget, size**3)
    given, zeros = machine.to_matrices(float), np.zeros((len(machine.stack_symbols), size, size))
    internal = sum(given.internals.values(), np.zeros((size, size)))
    calls, returns = (sum(part.values(), zeros) for part in (given.calls, given.returns))
    entered = np.flatnonzero(calls.any(axis=(0, 1)))
    calls, rows, unknowns = (
        calls[:, :, entered],
        np.zeros((len(entered), size)),
        len(entered) * size,
    )
    best, least = None, _NEARLY
    for _ in range(_STEPS):
        charge(budget, (unknowns**3 + len(calls) * (unknowns**2 + size**3)) // 8)
        letters = internal + (calls @ rows @ returns).sum(axis=0)
        if not (np.isfinite(letters).all() and _radius(letters) < 1):
            break
        try:
            total = np.linalg.inv(np.eye(size) - letters)
            residual = total[entered] - rows
            if (error := abs(residual).max(initial=0) / abs(total).max()) < least:
                best, least = total, error
            slope = np.einsum("gai,gjb->abij", total[entered] @ calls, returns @ total)
            slope = slope.reshape(unknowns, unknowns)
            if error < _SETTLED or _radius(slope) >= 1:
                break
            rows += np.linalg.solve(np.eye(unknowns) - slope, residual.ravel()).reshape(rows.shape)
        except np.linalg.LinAlgError:
            break
    return best
