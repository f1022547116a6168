from .base import Predictor as Predictor, cross_entropy as cross_entropy, surprisals as surprisals
from .hybrid import Hybrid as Hybrid
from .neural import Gru as Gru, Transformer as Transformer
from .ngram import Decoder as Decoder, NGram as NGram
from .pushdown import Vpa as Vpa
from .spectral import Spectral as Spectral, fit_spectral as fit_spectral
from .streams import Stream as Stream, Targets as Targets
from .structured import Onps as Onps, Structured as Structured, title_of as title_of
