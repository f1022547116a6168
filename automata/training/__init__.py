"""Fitting the weights of a machine by maximum likelihood. `onps.train` brings it documents."""

from onps.automata.training.autograd import torch_log_weights
from onps.automata.training.counts import ExpectedCounts, expected_counts
from onps.automata.training.trainer import Trainer, Training

__all__ = ["ExpectedCounts", "Trainer", "Training", "expected_counts", "torch_log_weights"]
