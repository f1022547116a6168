"""Readers of annotated corpora and traces, and a causal encoder of raw English."""

from onps.empirical.readers.corpora.conllu import read_conllu
from onps.empirical.readers.corpora.english import encode_english, read_english
from onps.empirical.readers.corpora.litbank import read_litbank
from onps.empirical.readers.corpora.spans import SENTENCE_END
from onps.empirical.readers.corpora.traces import read_trace
from onps.empirical.readers.corpora.trees import read_discourse, read_trees
from onps.empirical.readers.document import Format

FORMATS = {
    "conllu": Format((".conllu",), read_conllu),
    "litbank": Format((".ann",), read_litbank),
    "trees": Format((".ptb", ".mrg"), read_trees),
    "discourse": Format((".dis",), read_discourse),
    "trace": Format((), read_trace, borrows=(".json",)),
    "english": Format((), read_english, borrows=(".txt",)),
}

__all__ = ["FORMATS", "SENTENCE_END", "encode_english"]
