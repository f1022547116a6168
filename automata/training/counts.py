"""Expected counts: how often the runs of some words use each weight."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from onps.automata.constructions.numbering import arc_weights
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.errors import InputError
from onps.automata.prediction.admission import require_positive
from onps.automata.runtime.batch import Batch, Floats, encoder_of
from onps.automata.runtime.counting.passes import Passes
from onps.automata.weights.conversion import require_sums
from onps.automata.words import Alphabet, Text, show

BATCH_SYMBOLS = 1 << 18
"""Words are counted in batches of about this size."""

_SHOWN = 40


@dataclass(frozen=True, repr=False, eq=False)
class ExpectedCounts:
    """Sums over some words. Those of two sets of words are merged with `+`."""

    arcs: Floats
    """For each transition, then each initial weight, then each final weight, in the machine's
    order: its expected number of uses, which is ∂ `log_weight` / ∂ log of that weight."""
    log_weight: float = 0.0
    """Σ log f(w)."""
    words: int = 0
    symbols: int = 0

    def __add__(self, other: "ExpectedCounts") -> "ExpectedCounts":
        if self.arcs.shape != other.arcs.shape:
            raise InputError("these counts are of different machines")
        sizes = self.words + other.words, self.symbols + other.symbols
        return ExpectedCounts(self.arcs + other.arcs, self.log_weight + other.log_weight, *sizes)

    def __repr__(self) -> str:
        return f"<ExpectedCounts of {self.words:,} words: log weight {self.log_weight:.6g}>"


@takes_machines
def expected_counts(machine: Machine, words: Iterable[Text]) -> ExpectedCounts:
    """The expected uses of each weight, where a word's runs are as likely as they are heavy.

    >>> from onps.automata import Alphabet
    >>> moves = [("p", "a", "p", 1), ("p", "a", "q", 3)]
    >>> machine = Machine(Alphabet(internals="a"), {"p": 1}, {"p": 1, "q": 1}, moves)
    >>> expected_counts(machine, ["aa"]).arcs.round(9).tolist()
    [1.25, 0.75, 1.0, 0.25, 0.75]
    """
    weights, passes = log_arc_weights(machine), Passes(machine)
    total = ExpectedCounts(np.zeros(len(weights)))
    for batch in batches(machine.alphabet, words):
        names = [f"word {total.words + i + 1:,}" for i in range(len(batch))]
        total += count_batch(passes, weights, batch, names)
    return total


def log_arc_weights(machine: Machine) -> Floats:
    """The natural log of each arc's weight. A Boolean machine's runs weigh 1 each."""
    ring = machine.semiring
    require_sums(ring, "counting")
    require_positive(machine)
    return np.array([ring.signed_log(weight)[1] for weight in arc_weights(machine)], np.float64)


def batches(alphabet: Alphabet, words: Iterable[Text]) -> Iterator[Batch]:
    """The words, a few at a time."""
    if isinstance(words, str | bytes):
        raise InputError("expected a list of words, not one string; put the word in a list")
    encoder = encoder_of(alphabet)
    held: list[tuple[str, ...]] = []
    offsets = [0]
    for word in chain((tuple(alphabet.split(word)) for word in words), [None]):
        if word is not None:
            held.append(word)
            offsets.append(offsets[-1] + len(word))
        if held and (word is None or offsets[-1] + len(held) > BATCH_SYMBOLS):
            yield Batch(alphabet, encoder.encode(held), offsets)
            held, offsets = [], [0]


def count_batch(
    passes: Passes, weights: Floats, batch: Batch, names: Sequence[str] = ()
) -> ExpectedCounts:
    """The counts under these log weights. A word that weighs 0 is refused, by its name."""
    logs, counts, read = passes.run(weights, batch)
    for index in np.flatnonzero(logs == -math.inf)[:1].tolist():
        name = names[index] if names else f"word {index + 1:,}"
        raise InputError(f"{name}: {_impossible(batch, index, int(read[index]))}")
    return ExpectedCounts(counts, math.fsum(logs.tolist()), len(batch), len(batch.codes))


def _impossible(batch: Batch, index: int, read: int) -> str:
    codes, symbols = batch.word(index), (*batch.alphabet.symbols, "(unknown)")
    word = show([symbols[code] for code in codes[:_SHOWN]]) + " …" * (len(codes) > _SHOWN)
    if read == len(codes):
        cause = "no run can stop at its end"
    elif codes[read] == len(symbols) - 1:
        cause = f"its symbol {read + 1:,} is not in the alphabet"
    else:
        cause = f"no run reads its symbol {read + 1:,}, {symbols[codes[read]]!r}"
    return f"the word {word} is impossible, with weight 0: {cause}"
