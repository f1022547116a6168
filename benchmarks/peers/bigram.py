"""The version-1 model: the next symbol, given the open frame and the previous symbol."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from onps import read
from onps.automata.fitted import FittedModel
from onps.empirical.spelling import Speller


def plain_words(paths: Iterable[Path]) -> list[list[str]]:
    """Each document as the reader gives it: keys in their order, and no values."""
    speller = Speller()
    return [list(speller.word(document)) for document in read(paths)]


def fit(words: Iterable[Sequence[str]]) -> FittedModel:
    counts: Counter[tuple[str, str, str]] = Counter()
    for word in words:
        frames, previous = [""], ""
        for symbol in word:
            counts[frames[-1], previous, "" if symbol[0] == ">" else symbol] += 1
            previous = symbol
            if symbol[0] == "<":
                frames.append(symbol)
                previous = ""
            elif symbol[0] == ">":
                frames.pop()
        counts["", previous, ""] += 1
    return FittedModel(counts)
