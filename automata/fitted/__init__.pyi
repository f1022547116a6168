from .contexts import State as State
from .counts import Order as Order
from .model import FittedModel as FittedModel
