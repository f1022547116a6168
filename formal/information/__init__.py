"""Exact information measures, risks and risk envelopes of finite distributions.

Every quantity is a `LogNumber` in nats, with exact sign and equality; `.bits` converts it.
"""

from onps.formal.information.distributions import Joint
from onps.formal.information.envelopes import Envelopes, envelopes, overflow_bound
from onps.formal.information.formulas import Formulas
from onps.formal.information.logarithms import BIT, LogNumber, log
from onps.formal.information.losses import clipped_loss, log_loss, loss_range, total_variation
from onps.formal.information.risks import (
    Candidate,
    Realization,
    bayes_predictor,
    bayes_risk,
    capture_ratio,
    layer_gains,
    pointwise_gains,
    realization_cost,
    residual_gain,
    risk,
)

__all__ = [
    "BIT",
    "Candidate",
    "Envelopes",
    "Formulas",
    "Joint",
    "LogNumber",
    "Realization",
    "bayes_predictor",
    "bayes_risk",
    "capture_ratio",
    "clipped_loss",
    "envelopes",
    "layer_gains",
    "log",
    "log_loss",
    "loss_range",
    "overflow_bound",
    "pointwise_gains",
    "realization_cost",
    "residual_gain",
    "risk",
    "total_variation",
]
