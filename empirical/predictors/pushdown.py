"""The fitted VPA of `onps fit` as a predictor."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log2

import numpy as np

from onps.automata.fitted import FittedModel, State
from onps.automata.fitted.counts import EDGE
from onps.empirical.predictors.base import Floats, Predictor
from onps.empirical.predictors.streams import Stream


@dataclass
class Vpa(Predictor):
    """The next symbol given the open frame and the previous symbol, by `FittedModel`."""

    def _contexts(self, stream: Stream) -> Iterator[tuple[int, int]]:
        """The open frame and the previous symbol at each step, with -1 for none."""
        frames, moves = [-1], self.targets.moves.tolist()
        yield -1, -1
        for symbol in stream.symbols.tolist():
            if moves[symbol] > 0:
                frames.append(symbol)
            elif moves[symbol] and len(frames) > 1:
                frames.pop()
            yield frames[-1], -1 if moves[symbol] > 0 else symbol

    def fit(self, streams: Sequence[Stream]) -> None:
        counts: Counter[tuple[int, int, int]] = Counter()
        for stream in streams:
            ends = np.where(self.targets.moves[stream.symbols] < 0, -1, stream.symbols).tolist()
            cases = zip(self._contexts(stream), ends, strict=False)
            counts.update((*context, symbol) for context, symbol in cases)
        self.weights = {
            "cases": np.array(list(counts)),
            "counts": np.array([*counts.values()], float),
        }
        vars(self).pop("_rows", None)

    @cached_property
    def _rows(self) -> "_Rows":
        names = (*self.targets.symbols, EDGE)
        cases = (tuple(names[i] for i in case) for case in self.weights["cases"].tolist())
        counts = zip(cases, map(int, self.weights["counts"]), strict=True)
        return _Rows(FittedModel({(a, b, c): count for (a, b, c), count in counts}), names)

    def predict(self, stream: Stream) -> Floats:
        return np.array([self._rows[context] for context in self._contexts(stream)])

    def state_bits(self, stream: Stream) -> float:
        depth = np.cumsum(self.targets.moves[stream.symbols]).max(initial=0)
        return float(depth + 1) * log2(len(self.targets))


class _Rows(dict[tuple[int, int], Floats]):
    """Each context's distribution, given that the document goes on.

    Targets that the model never saw share the probability of its unknown symbol of their kind.
    """

    def __init__(self, model: FittedModel, names: Sequence[str]) -> None:
        self.model, self.names = model, names
        self.known = [model.known(name) for name in names[:-1]]
        self.shares = Counter(self.known)

    def __missing__(self, context: tuple[int, int]) -> Floats:
        frame, previous = (self.names[i] and self.model.known(self.names[i]) for i in context)
        state: State = self.model.contexts.state(frame, previous)
        following, _ = self.model.distribution(state)
        row = np.array([float(following.get(s, 0)) / self.shares[s] for s in self.known])
        self[context] = row / row.sum()
        return self[context]
