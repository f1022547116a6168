"""A machine whose words have non-negative weights, as a distribution over words."""

from onps.automata.prediction.best import BestRun, best_run, best_runs
from onps.automata.prediction.online import Allowed, Mask, Prediction, Predictor
from onps.automata.prediction.sampling import sample
from onps.automata.prediction.total import Mass, mass

__all__ = [
    "Allowed",
    "BestRun",
    "Mask",
    "Mass",
    "Prediction",
    "Predictor",
    "best_run",
    "best_runs",
    "mass",
    "sample",
]
