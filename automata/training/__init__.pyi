from .autograd import torch_log_weights as torch_log_weights
from .counts import ExpectedCounts as ExpectedCounts, expected_counts as expected_counts
from .trainer import Trainer as Trainer, Training as Training
