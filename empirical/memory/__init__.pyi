from .comparison import Comparison as Comparison, compare as compare
from .memory import VARIANTS as VARIANTS, Design as Design, Memory as Memory
from .predictor import Holographic as Holographic, dimension_curves as dimension_curves
