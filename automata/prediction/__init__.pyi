from .best import BestRun as BestRun, best_run as best_run, best_runs as best_runs
from .online import (
    Allowed as Allowed,
    Mask as Mask,
    Prediction as Prediction,
    Predictor as Predictor,
)
from .sampling import sample as sample
from .total import Mass as Mass, mass as mass
