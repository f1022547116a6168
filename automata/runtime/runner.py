"""What every compiled machine offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sized
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from onps.automata.errors import InputError
from onps.automata.runtime.batch import Batch, Encoder, Floats, Signs
from onps.automata.words import Alphabet, Text

if TYPE_CHECKING:
    from onps.automata.runtime.stream import Stream


class Runner(ABC):
    """A machine, ready to run. Threads may share it, and it pickles.

    A log weight is within 1e-9 of the exact one, relatively once it is past 1. Signs and zeros
    are exact. A subclass gives `stream` and `_evaluate`, and may override `unknown_code`.

    >>> from onps.automata import dyck
    >>> runner = dyck(1, symbol_weights={"c1": "1/2"}).compile()
    >>> batch = runner.encode([["c1", "r1"], ["r1", "c1"], []])
    >>> runner.log_weights(batch).round(3).tolist()
    [-0.693, -inf, 0.0]
    """

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet

    def encode(self, words: Iterable[Text]) -> Batch:
        """Words as a batch. A word is a sequence of symbols, or a `str` or `bytes` of them."""
        if isinstance(words, str | bytes):
            raise InputError("expected a list of words, not one string; put the word in a list")
        listed: list[Any] = list(words)
        kinds = set(map(type, listed))
        if not kinds <= ({list, tuple, str, bytes} if self.encoder.by_character else {list, tuple}):
            words = map(self.encoder.split, listed)
            listed = [word if isinstance(word, Sized) else tuple(word) for word in words]
        offsets = np.cumsum(np.fromiter(map(len, [(), *listed]), np.int64))
        return Batch(self.alphabet, self.encoder.encode(listed), offsets)

    def log_weights(self, batch: Batch | Iterable[Text]) -> Floats:
        """The natural log of each word's absolute weight: -inf for weight 0."""
        return self.signed_log_weights(batch)[1]

    def signed_log_weights(self, batch: Batch | Iterable[Text]) -> tuple[Signs, Floats]:
        """The sign of each word's weight, as -1, 0 or 1, and its log weight."""
        if not isinstance(batch, Batch):
            batch = self.encode(batch)
        if batch.alphabet is not self.alphabet and _coding(batch.alphabet) != _coding(
            self.alphabet
        ):
            raise InputError("this batch was encoded for another alphabet; encode the words again")
        return self._evaluate(batch)

    @abstractmethod
    def stream(self) -> "Stream":
        """A stream at the start of a word."""

    @abstractmethod
    def _evaluate(self, batch: Batch) -> tuple[Signs, Floats]:
        """`signed_log_weights`, for a batch whose codes are known to be in range."""

    def unknown_code(self, symbol: str) -> int:
        """The code for a symbol outside the alphabet. Unless the machine reads it as an unknown
        symbol, it is one that no transition reads."""
        return self.alphabet.index.get(self.alphabet.known(symbol), len(self.alphabet.symbols))

    @cached_property
    def encoder(self) -> Encoder:
        """The code of each symbol."""
        return Encoder(self.alphabet, self.unknown_code)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "encoder"}


def _coding(alphabet: Alphabet) -> object:
    reading = alphabet.reading
    return alphabet.symbols, reading.unknown, reading.plain, reading.normalised
