"""The step of expectation–maximisation that turns counts into weights.

It raises Q = Σ count · log weight − log mass, for the counts of an average word. The likelihood
gains at least as much as Q does (Dempster, Laird and Rubin, 1977). Relative frequencies maximise Q
for a WFA or a grammar, but not where weights are tied, nor for a VPA, whose internal moves are
shared by all stacks. There Fisher scoring goes on from them, with a line search that takes only
gains. Where each weight is a product of parameters, Q is concave and this is Newton's method.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from onps.automata.linear.resolvent import Floats, NotFound
from onps.automata.training.families import Family
from onps.automata.training.normaliser import LogMass, PartitionFunction

_STEPS = 40
_HALVINGS = 30
_LONGEST = 4.0  # the most by which a step changes a logarithm
_REFINED = 1e-12  # less gain than this may be rounding
_LONG = 4  # about the length of the words from which steps are bent
_ENOUGH = 1e-2  # a step that gains this share of what the round has gained is the last


class Reestimate(NamedTuple):
    point: Floats
    weights: Floats
    log_mass: float
    moments: LogMass | None = None
    is_refined: bool = False
    """Whether it has gained on a guess, so that the next guess is not worth its cost."""

    def fit(self, counts: Floats) -> float:
        """Q."""
        used = counts > 0
        return float(counts[used] @ self.weights[used]) - self.log_mass


def estimate_at(family: Family, normaliser: PartitionFunction, point: Floats) -> Reestimate | None:
    """None unless the weights at this point are a distribution, once normalised."""
    weights = family.weights(point)
    if weights is None or (moments := normaliser.at(weights)) is None:
        return None
    return Reestimate(point, weights, moments.value, moments)


def maximise(
    family: Family, normaliser: PartitionFunction, start: Reestimate, counts: Floats
) -> Reestimate:
    """An estimate whose Q is at least that of `start`, to within rounding."""
    rounding = 1e-15 * (1 + counts.sum())
    least = start.fit(counts) - 10 * rounding
    best, guess = start, family.guess(start.point, counts)
    drops_nothing = np.array_equal(np.isinf(guess), np.isinf(start.point))
    is_futile = guess is start.point or (start.is_refined and drops_nothing)
    guessed = None if is_futile else estimate_at(family, normaliser, guess)
    if guessed and guessed.fit(counts) >= least:
        best = guessed
    if best.moments is None:  # it is critical, so step from somewhere just inside
        points = (family.normalised(start.point + change) for change in (-1e-6, 1e-6))
        inside = (estimate_at(family, normaliser, point) for point in points)
        best = guessed or next(filter(None, inside), start)
    for _ in range(_STEPS):
        before = best.fit(counts)
        best = _step(family, normaliser, best, counts, rounding)
        if best.fit(counts) - before <= max(_ENOUGH * (before - least), rounding):
            break
    return best if best.fit(counts) >= least else start


def _step(
    family: Family, normaliser: PartitionFunction, here: Reestimate, counts: Floats, rounding: float
) -> Reestimate:
    if (moments := here.moments) is None:
        return here
    slopes = family.slopes(here.point)
    gradient = slopes.backward(counts - moments.counts)
    scales = slopes.squares(np.maximum(counts, moments.counts))
    units = np.divide(1, np.sqrt(scales), out=np.zeros(len(scales)), where=scales > 0)
    gradient = gradient * units
    if gradient @ gradient < 1e-6 * rounding:
        return here
    # Many points give one distribution, so the Hessian is singular without the constant. The other
    # term keeps a parameter whose count is far too low from taking the whole step for itself.
    damping = 1e-9 + np.minimum(np.abs(gradient) * units, 1)

    def curvature(step: Floats) -> Floats:
        change = slopes.backward(moments.covariance(slopes.forward(step * units)))
        return np.asarray(change * units + damping * step)

    hessian = LinearOperator((len(units),) * 2, curvature, dtype=np.float64)
    try:
        direction = cg(hessian, gradient, rtol=1e-2, maxiter=200)[0]
    except NotFound:
        return here
    by_mass = slopes.backward(moments.counts)
    normal = by_mass * units**2

    def trials(step: Floats) -> Iterator[Floats]:
        """Long words put the best weights just inside the curved edge where the mass diverges,
        which a straight step soon crosses. So the step is bent to follow the edge, by giving the
        mass the value that the slope predicts."""
        point = family.normalised(here.point + step)
        if by_mass @ normal > _LONG and (weights := family.weights(point)) is not None:
            goal = moments.value + float(by_mass @ step)
            back = normaliser.level(moments, weights, slopes.forward(normal), goal)
            if back is not None:
                yield family.normalised(point + back * normal)
        yield point

    promise, direction = float(gradient @ direction), direction * units
    size = _LONGEST / max(np.abs(direction).max(), _LONGEST)
    for _ in range(_HALVINGS):
        if not size * promise > rounding:
            break
        for point in trials(size * direction):
            there = estimate_at(family, normaliser, point)
            if there and there.fit(counts) - here.fit(counts) >= size * promise / 10:
                return there._replace(is_refined=promise > _REFINED)
        size /= 2
    return here
