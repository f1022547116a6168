"""One word, read a chunk at a time."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from onps.automata.errors import InputError
from onps.automata.runtime.batch import Codes, Floats, checked_codes
from onps.automata.runtime.runner import Runner
from onps.automata.words import Kind, Text


class Cause(StrEnum):
    """Why a word weighs zero."""

    UNKNOWN_SYMBOL = "the symbol is not in the alphabet"
    STRAY_RETURN = "a return has no call"
    NO_TRANSITION = "no transition reads the symbol"
    OPEN_FRAMES = "frames are left open"
    NOT_FINAL = "no run ends in a final state"
    CANCELLATION = "the weights of the runs cancel"


class Death(NamedTuple):
    """Where a word's weight became zero, counting from 0. At its end there is no `symbol`."""

    position: int
    cause: Cause
    symbol: str | None = None


class Stream(ABC):
    """A word in progress. Asking for its weight does not end it.

    Let the prefix weight W(u) be the sum, over all runs on u from an initial state to any state
    and stack, of their absolute weights; for Boolean and tropical weights, the best run's.
    Before the first symbol W is 1. In nats, the surprisal of a after u is log W(u) − log W(ua),
    and that of the end is log W(w) − log |f(w)|, so together they sum to −log |f(w)|. If the
    weights leaving each configuration sum to 1, these are the conditional surprisals
    −log P(a | u). Where a word dies the surprisal is infinite, and after that it is 0.

    A subclass gives `depth`, `state`, `log_prefix_weight`, `_advance` and `_ending`.

    >>> from onps.automata import dyck
    >>> stream = dyck(2, symbol_weights={"c1": "1/2"}).compile().stream()
    >>> stream.feed(["c1", "c2", "r2"]).round(3).tolist(), stream.depth
    ([0.693, 0.0, 0.0], 1)
    >>> wrong = stream.fork()
    >>> wrong.feed(["r2"]).tolist(), wrong.death.position, str(wrong.death.cause)
    ([inf], 3, 'no transition reads the symbol')
    >>> stream.feed(["r1"]).tolist(), round(stream.log_weight, 3), stream.death
    ([0.0], -0.693, None)
    """

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.position = 0
        """How many symbols have been fed."""
        self._stopped: Death | None = None
        self._interrupted = False

    def feed(self, chunk: Text | NDArray[np.integer]) -> Floats:
        """Reads symbols, or an array of their codes, and gives the surprisal of each."""
        symbols: Sequence[str] | None = None
        given: Any = chunk
        if not (isinstance(chunk, np.ndarray) and chunk.dtype.kind in "iu"):
            given = self.runner.encoder.split(given)
            given = given.decode("latin-1") if isinstance(given, bytes) else given
            symbols = given if isinstance(given, Sequence) else list(given)
            given = self.runner.encoder.encode([symbols])
        codes = checked_codes(self.runner.alphabet, given)
        surprisals = np.zeros(len(codes))
        if self.alive:
            self._interrupted = True
            read = self._advance(codes, surprisals)
            self._interrupted = False
            if read < len(codes):
                surprisals[read] = math.inf
                self._stop(read, int(codes[read]), symbols[read] if symbols else None)
        self.position += len(codes)
        return surprisals

    def _stop(self, read: int, code: int, symbol: str | None) -> None:
        alphabet = self.runner.alphabet
        cause = Cause.UNKNOWN_SYMBOL
        if code < len(alphabet.symbols):
            stray = alphabet.kind(alphabet.symbols[code]) is Kind.RETURN and not self.depth
            cause = Cause.STRAY_RETURN if stray else Cause.NO_TRANSITION
            symbol = symbol or alphabet.symbols[code]
        self._stopped = Death(self.position + read, cause, symbol)

    @property
    def alive(self) -> bool:
        """Whether every symbol so far has been read by some run."""
        if self._interrupted:
            raise InputError("this stream stopped part way through a chunk, and cannot go on")
        return self._stopped is None

    @property
    def signed_log_weight(self) -> tuple[int, float]:
        """The sign and the log weight of the word, were it to end here."""
        return (self.alive and not self.depth and self._ending()) or (0, -math.inf)

    @property
    def log_weight(self) -> float:
        """The log weight of the word, were it to end here."""
        return self.signed_log_weight[1]

    @property
    def end_surprisal(self) -> float:
        """The surprisal of ending here."""
        if not self.alive:
            return 0.0
        return (self.log_prefix_weight if self.position else 0.0) - self.log_weight

    @property
    def death(self) -> Death | None:
        """Why the word would weigh zero, were it to end here; None if it would not."""
        if not self.alive:
            return self._stopped
        if self.depth:
            return Death(self.position, Cause.OPEN_FRAMES)
        if (ending := self._ending()) is None:
            return Death(self.position, Cause.NOT_FINAL)
        return None if ending[0] else Death(self.position, Cause.CANCELLATION)

    def fork(self) -> Self:
        """An independent copy that shares the runner. It costs as much as the stack is deep."""
        return copy.deepcopy(self, {id(self.runner): self.runner})

    def __copy__(self) -> Self:
        return self.fork()

    @property
    @abstractmethod
    def depth(self) -> int:
        """The number of open frames. Once the word has died, the number just before."""

    @property
    @abstractmethod
    def state(self) -> Mapping[str, float]:
        """Each state that some run is in, with the log of its part of the prefix weight."""

    @property
    @abstractmethod
    def log_prefix_weight(self) -> float:
        """log W of what has been fed: minus the sum of its surprisals."""

    @abstractmethod
    def _advance(self, codes: Codes, surprisals: Floats) -> int:
        """Reads codes until one has no run, writes their surprisals, and counts those read."""

    @abstractmethod
    def _ending(self) -> tuple[int, float] | None:
        """The sign and log weight of a live word with no open frame; None if no run is final."""

    def __repr__(self) -> str:
        status = f"depth {self.depth:,}" if self._stopped is None else "dead"
        return f"<Stream: {self.position:,} symbols, {status}>"
