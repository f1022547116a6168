"""The study's hand-built predictor, with its ablations and its controls.

It has the parts of an ONPS, and is no `onps.formal.model.ONPS`: its readout is a neural network.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from onps.automata.errors import InputError
from onps.empirical.predictors import readout, state
from onps.empirical.predictors.base import AnyFloats, Predictor, surprisals
from onps.empirical.predictors.ngram import hashes
from onps.empirical.predictors.readout import QUERY
from onps.empirical.predictors.state import Trace
from onps.empirical.predictors.streams import Stream

_RANDOM_VALUES = 64
_MASKS = 4096
_LEAST_WIDTH = 16


@dataclass
class Structured(Predictor):
    """Predicts from a window, a stack of frames and the attributes of the registers.

    With `depth=0` there is no stack, and with `attributes=False` a register has only its recency.
    With `recency=False` too, the held names cannot be told apart, except by their `spellings`.

    The controls keep the size and the window. `shuffled` reads the stack of a random earlier step,
    and the attributes of a random slot. `random` reads hashes of the window in their place.

    >>> from onps.empirical.predictors import Targets
    >>> from onps.formal.events import call, return_, symbol
    >>> words = [[call(c), *[symbol("x")] * 9, return_(c)] for c in "ab"]
    >>> targets = Targets.of(words)
    >>> streams = [targets.encode(word) for word in words]
    >>> model = Structured(targets, size=5000, rate=0.05)
    >>> model.fit(streams * 100)
    >>> following = dict(zip(targets.symbols, model.predict(streams[1][:-1])[-1]))
    >>> bool(following[">b"] > 5 * following[">a"])
    True
    """

    size: int = 100_000
    """The number of parameters to stay within."""
    rate: float = 0.01
    dropout: float = 0.1
    epochs: int = 6
    least_count: int = 3
    rarest: float = 0.0006
    """A value of a field that is met fewer times, or in a smaller share of the steps, has no
    parameters of its own. The last word and a name's spelling may be ten times rarer. Both bounds
    are doubled until the hidden layer has room."""
    depth: int = 64
    recency: bool = True
    attributes: bool = True
    spellings: bool = False
    control: Literal["shuffled", "random"] | None = None
    seed: int = 0

    def fit(self, streams: Sequence[Stream]) -> None:
        controls, slots, helds = [], [], []
        for stream in streams:
            trace = self._trace(stream, _before_names(stream))
            controls.append(trace.control[:-1])
            slots.append(trace.slots)
            helds.append(trace.held[:-1])
        trace = Trace(*map(np.concatenate, (controls, slots, helds)))
        symbols = np.concatenate([stream.symbols for stream in streams])
        is_name = symbols >= self.targets.first_name
        filled = np.arange(self.targets.slots) < trace.held[is_name, None]
        random = np.random.default_rng(self.seed)
        self._initialise(trace.control, trace.slots[filled], random)
        arguments = self._arguments(trace)
        draws = random.random((_MASKS, len(self.weights["output"]) + trace.control.shape[1]))
        masks = ((draws >= self.dropout) / (1 - self.dropout)).astype(np.float32)
        # As under AdaGrad, a row that is seldom used takes longer steps.
        uses = np.bincount(arguments[0].ravel(), minlength=len(self.weights["fields"]))
        boosts = np.minimum(0.3 * np.sqrt(len(symbols) / (uses + 1)), 30).astype(np.float32)
        steps = np.array([np.arange(len(symbols)), symbols, np.cumsum(is_name) - 1]).T
        schedule = np.linspace(self.rate, 0, self.epochs * len(steps), dtype=np.float32)
        for rates in schedule.reshape(self.epochs, -1):
            chosen = random.integers(_MASKS, size=len(steps))
            shuffled = np.column_stack([random.permutation(steps), chosen])
            readout.descend(*arguments, shuffled, rates, masks, boosts)

    def _initialise(
        self, control: NDArray[Any], slots: NDArray[Any], random: np.random.Generator
    ) -> None:
        values = max(2 * len(self.targets), len(self.targets.lexicon), _RANDOM_VALUES) + 2
        outputs = self.targets.first_repeat + 1 + QUERY
        for doublings in range(32):
            least = max(self.rarest * len(control), self.least_count) * 2**doublings
            field_rows = _rows(control, values, least, state.LAST_WORD)
            attribute_rows = _rows(slots, values, least * self.targets.slots, state.SPELLING)
            fields, attributes = field_rows.max() + 1, attribute_rows.max() + 1
            if (width := (self.size - attributes * QUERY) // (fields + outputs)) >= _LEAST_WIDTH:
                break
        else:
            raise InputError(
                f"{self.size:,} parameters are too few for a structured model on these targets"
            )
        shapes = {
            "fields": (fields, width),
            "attributes": (attributes, QUERY),
            "output": (width, outputs),
        }
        self.weights = {"field_rows": field_rows, "attribute_rows": attribute_rows}
        for name, shape in shapes.items():
            self.weights[name] = random.normal(0, 0.05, shape).astype(np.float32)

    def predict(self, stream: Stream) -> AnyFloats:
        return self._predict(stream, np.ones(len(stream) + 1, bool))

    def structural_losses(self, stream: Stream) -> AnyFloats:
        """The slots are scored only once a name is known to come, as they are in sampling."""
        return surprisals(self._predict(stream, _before_names(stream)), stream)

    def _predict(self, stream: Stream, wanted: NDArray[np.bool_]) -> AnyFloats:
        result = np.zeros((len(stream) + 1, len(self.targets)), np.float32)
        readout.predict(*self._arguments(self._trace(stream, wanted)), wanted, result)
        return result

    def _arguments(self, trace: Trace) -> tuple[Any, ...]:
        weights = self.weights
        return (
            readout.look_up(trace.control, weights["field_rows"]),
            readout.look_up(trace.slots, weights["attribute_rows"]),
            trace.held,
            *(weights[name] for name in ("fields", "attributes", "output")),
            self.targets.first_name,
        )

    def _trace(self, stream: Stream, wanted: NDArray[np.bool_]) -> Trace:
        control, slots, held = state.trace(self.targets, stream, self.depth, wanted)
        window = state.window(stream, self.spellings)
        if self.control == "shuffled":
            draws = np.random.default_rng(self.seed).random((len(held), 1 + self.targets.slots))
            control = control[(draws[:, 0] * np.arange(len(held))).astype(int)]
            others = (draws[wanted, 1:] * held[wanted, None]).astype(int)[..., None]
            slots[..., state.ATTRIBUTES] = np.take_along_axis(slots, others, 1)[
                ..., state.ATTRIBUTES
            ]
        elif self.control == "random":
            keys = np.array(list(hashes(list(window.T)))[1:]).T
            shifts = np.arange(control.shape[1])
            keys = keys[:, shifts % keys.shape[1]] >> (2 * shifts).astype(np.uint64)
            control = (keys % _RANDOM_VALUES).astype(np.int16)
            slots[..., state.ATTRIBUTES] = 0
        if not self.attributes:
            control[:, state.REGISTER_COLUMNS] = slots[..., state.ATTRIBUTES] = 0
        if not self.recency:
            slots[..., state.RECENCY] = 0
        if not self.spellings:
            slots[..., state.SPELLING] = 0
        return Trace(np.hstack([window, control]), slots, held)

    def state_bits(self, stream: Stream) -> float:
        """Each field counts as a 16-bit integer. The names themselves are the encoder's."""
        depth = min(self.depth, np.cumsum(self.targets.moves[stream.symbols]).max(initial=0))
        slots = stream.slots.max(initial=-1) + 1
        fields = 7 + (depth + 1) * (state.OPENED + 1) + slots * state.SPELLED * self.attributes
        return float(16 * fields)


def _before_names(stream: Stream) -> NDArray[np.bool_]:
    return np.append(stream.slots >= 0, False)


def _rows(cases: NDArray[Any], values: int, least: float, word: slice) -> NDArray[np.int32]:
    """For each column and value, its row of parameters. A column's rare values share one."""
    counts = np.array([np.bincount(column, minlength=values) for column in cases.T])
    counts[word] *= 10
    common = counts >= least
    rows = np.where(common, np.cumsum(common).reshape(common.shape) + len(common) - 1, 0)
    return np.where(common, rows, np.arange(len(common))[:, None]).astype(np.int32)


Onps = Structured
"""Its name in 0.1.0."""


def title_of(key: str) -> str:
    """What tables and plots call the model that results store under this key.

    >>> title_of("onps half"), title_of("gru")
    ('structured half', 'gru')
    """
    return key.replace("onps", "structured")
