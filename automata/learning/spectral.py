"""An approximate machine for a function in floats, from the SVD of a Hankel block."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from onps.automata.algebra.blocks import MAX_BLOCK_ENTRIES, Context, contexts, hankel_block
from onps.automata.black_box import Function, answers, as_weight
from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError, UndecidedError
from onps.automata.linear.resolvent import Floats
from onps.automata.linear.truncation import Truncation, truncate
from onps.automata.weights import FLOAT
from onps.automata.words import Alphabet, Word

_DEFAULT_ENTRIES = 20_000
_LONGEST_DEFAULT = 16
_NOISE = 1e-12  # below this share of the greatest, a singular value is the SVD's own rounding
_COMPARED = 200


@dataclass(frozen=True, repr=False)
class Approximation:
    """A machine with float weights. It comes with measured errors and no proof."""

    machine: Machine
    singular_values: tuple[float, ...]
    """All those of the block, the greatest first. The machine has a state for each that is kept."""
    truncation_error: float
    """The Frobenius norm of what was cut from the block, as a share of the block's."""
    error: float
    """The greatest |machine(w) − f(w)| on 200 words spread over all that were asked about."""
    length: int
    """That of the block's longest rows and columns."""
    queries: int
    approximate = True

    def __repr__(self) -> str:
        return f"<Approximate, truncation error {self.truncation_error:.2g}: {self.machine!r}>"


class _Blocks:
    """Blocks of one function's weights. No word is asked about twice."""

    def __init__(self, function: Function, batched: bool) -> None:
        self.function, self.batched = function, batched
        self.known: dict[Word, float] = {}

    def weigh(self, words: Sequence[Word]) -> list[float]:
        new = [word for word in dict.fromkeys(words) if word not in self.known]
        for word, value in zip(new, answers(self.function, new, self.batched), strict=True):
            self.known[word] = as_weight(value, word, FLOAT)
        return [self.known[word] for word in words]

    def __call__(self, rows: Sequence[Word], columns: Sequence[Context]) -> Floats:
        Budget(MAX_BLOCK_ENTRIES, "the spectral fit", "entries").spend(len(rows) * len(columns))
        weights = self.weigh([u + w + v for w in rows for u, v in columns])
        return np.array(weights).reshape(len(rows), len(columns))


def learn_spectral(
    function: Function,
    alphabet: Alphabet,
    *,
    states: int | None = None,
    tolerance: float | None = None,
    length: int | None = None,
    batched: bool = False,
    budget: int = DEFAULT_BUDGET,
) -> Approximation:
    """A WFA, or a VPA if the alphabet has brackets, near a function whose weights are floats.

    The flat block, or for a VPA the context block, holds the words of up to `length` symbols: by
    default as many as make 20,000 entries. The machine has at most `states` states, and one for
    each singular value above `tolerance` times the greatest. With neither, the tolerance is 10⁻⁶.
    A `batched` function takes a list of words and returns their weights.

    >>> from math import sin
    >>> found = learn_spectral(lambda word: sin(len(word)), Alphabet(internals="a"))
    >>> len(found.machine.states), round(found.machine.weight("a" * 100) - sin(100), 9) == 0
    (2, True)
    """
    if not (callable(function) and isinstance(alphabet, Alphabet)):
        raise InputError("learn_spectral takes a function on words, and then an Alphabet")
    if states is not None and states < 1:
        raise InputError(f"a machine needs at least 1 state, not {states}")
    if tolerance is None:
        tolerance = 1e-6 if states is None else _NOISE
    if not 0 <= tolerance < 1:
        raise InputError(
            f"the tolerance is a share of the greatest singular value, not {tolerance}"
        )
    nests, blocks = bool(alphabet.calls or alphabet.returns), _Blocks(function, batched)
    length = _default_length(alphabet, nests) if length is None else length
    kind = "context" if nests else "flat"
    block = hankel_block(blocks.weigh, kind, length, alphabet=alphabet, weights=FLOAT, batched=True)
    entries = block.array()
    cut = truncate(entries, states or len(entries), max(tolerance, _NOISE))
    if not cut.rank:
        raise UndecidedError(
            f"the function is 0 on the whole block of length {length}; try a greater length"
        )
    size = len(alphabet.internals) + cut.rank * len(alphabet.calls) * len(alphabet.returns)
    Budget(budget, "the spectral machine", "transitions").spend(size * cut.rank**2)
    columns = block.columns if nests else [((), v) for v in block.columns]
    machine = (_vpa if nests else _wfa)(blocks, alphabet, block.rows, columns, entries, cut)
    spread = list(blocks.known.items())[:: -(-len(blocks.known) // _COMPARED)]
    shares = cut.values / cut.values[0]
    return Approximation(
        machine,
        tuple(cut.values.tolist()),
        float(np.linalg.norm(shares[cut.rank :]) / np.linalg.norm(shares)),
        max(abs(machine.weight(word) - weight) for word, weight in spread),
        length,
        len(blocks.known),
    )


def _default_length(alphabet: Alphabet, nests: bool) -> int:
    for length in range(2 + nests, _LONGEST_DEFAULT + 1):
        rows = sum(1 for _ in islice(alphabet.well_matched_words(length), _DEFAULT_ENTRIES))
        columns = sum(1 for _ in islice(contexts(alphabet, length), _DEFAULT_ENTRIES))
        if rows * (columns if nests else rows) > _DEFAULT_ENTRIES:
            return length - 1
    return _LONGEST_DEFAULT


def _wfa(
    blocks: _Blocks,
    alphabet: Alphabet,
    rows: Sequence[Word],
    columns: Sequence[Context],
    entries: Floats,
    cut: Truncation,
) -> Machine:
    """M(a) = S⁻¹ Uᵀ H_a V (Balle, Carreras, Luque and Quattoni, 2014)."""
    operators = {
        symbol: cut.left.T @ blocks([(*row, symbol) for row in rows], columns) @ cut.right
        for symbol in alphabet.internals
    }
    initial, final = entries[0] @ cut.right, cut.left.T @ entries[:, 0]
    machine = Machine.from_matrices(initial, final, operators, weights=FLOAT)
    return machine.replace(alphabet=alphabet)


def _vpa(
    blocks: _Blocks,
    alphabet: Alphabet,
    rows: Sequence[Word],
    columns: Sequence[Context],
    entries: Floats,
    cut: Truncation,
) -> Machine:
    """The machine of claim 5.c on the truncated block, with coordinates by least squares.

    Products are asked about word by word, so the states are r of the rows: ε, and those that
    pivoting finds furthest from dependent. Likewise 4r columns at most stand for all.
    """
    size, points = cut.rank, entries @ cut.right
    if not (norm := np.linalg.norm(points[0])) > _NOISE * cut.values[0]:
        raise UndecidedError("the truncated block has lost the empty word; keep more states")
    across = points - np.outer(points @ points[0], points[0]) / norm**2
    chosen = [0, *_pivots(across, size - 1)]
    kept = sorted({*_pivots(cut.right, size), *range(3 * size)})
    kept = [j for j in kept if j < len(columns)]
    basis, smoothed = [rows[i] for i in chosen], points[chosen] @ cut.right.T
    inverse, tests = np.linalg.pinv(smoothed[:, kept]), [columns[j] for j in kept]
    moves: list[tuple[object, ...]] = []
    for symbol in alphabet.internals:
        shares = blocks([(*outer, symbol) for outer in basis], tests) @ inverse
        moves += [(p, symbol, q, float(x)) for (p, q), x in np.ndenumerate(shares)]
    for call, (p, outer) in product(alphabet.calls, enumerate(basis)):
        moves.append((p, call, 0, 1, (call, p)))
        for close in alphabet.returns:
            shares = blocks([(*outer, call, *inner, close) for inner in basis], tests) @ inverse
            moves += [(q, close, s, float(x), (call, p)) for (q, s), x in np.ndenumerate(shares)]
    final = dict(enumerate(smoothed[:, 0].tolist()))
    return Machine(alphabet, {0: 1}, final, moves, weights=FLOAT, states=range(size))


def _pivots(rows: Floats, count: int) -> Iterator[int]:
    """Each time, the row that is furthest from the span of those before it."""
    for _ in range(count):
        yield (best := int(np.linalg.norm(rows, axis=1).argmax()))
        if square := rows[best] @ rows[best]:
            rows = rows - np.outer(rows @ rows[best], rows[best] / square)
