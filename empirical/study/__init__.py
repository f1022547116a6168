"""The study of H1, H2 and H3: split a corpus, fit every predictor, measure, and judge."""

from onps.empirical.study.protocol import QUICK, Bench, Protocol
from onps.empirical.study.running import Results, load_results, run_study
from onps.empirical.study.splits import add_corpus, load_splits

__all__ = [
    "QUICK",
    "Bench",
    "Protocol",
    "Results",
    "add_corpus",
    "load_results",
    "load_splits",
    "run_study",
]
