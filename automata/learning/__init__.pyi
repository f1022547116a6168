from .queries import Learned as Learned, learn as learn
from .spectral import Approximation as Approximation, learn_spectral as learn_spectral
