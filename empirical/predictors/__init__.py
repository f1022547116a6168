"""Online predictors of the next event, all scored on the same targets."""

from onps.empirical.predictors.base import Predictor, cross_entropy, surprisals
from onps.empirical.predictors.hybrid import Hybrid
from onps.empirical.predictors.neural import Gru, Transformer
from onps.empirical.predictors.ngram import Decoder, NGram
from onps.empirical.predictors.pushdown import Vpa
from onps.empirical.predictors.spectral import Spectral, fit_spectral
from onps.empirical.predictors.streams import Stream, Targets
from onps.empirical.predictors.structured import Onps, Structured, title_of

__all__ = [
    "Decoder",
    "Gru",
    "Hybrid",
    "NGram",
    "Onps",
    "Predictor",
    "Spectral",
    "Stream",
    "Structured",
    "Targets",
    "Transformer",
    "Vpa",
    "cross_entropy",
    "fit_spectral",
    "surprisals",
    "title_of",
]
