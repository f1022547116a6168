"""Finite blocks of the three Hankel matrices, of a machine or of any function on words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, islice
from typing import TYPE_CHECKING, Any

from onps.automata.algebra import matrices
from onps.automata.black_box import FOR_FLOATS, Function, answers, as_weight, is_rounded
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError, LimitError
from onps.automata.weights import FLOAT, Field, Semiring, Weight, semiring
from onps.automata.words import Alphabet, Word, show

if TYPE_CHECKING:
    from onps.automata.linear.resolvent import Floats

KINDS = ("flat", "nested", "context")

MAX_BLOCK_ENTRIES = 5_000_000
"""The most entries in a block, and the most symbols in the words along either side of it."""

Context = tuple[Word, Word]


@dataclass(frozen=True, repr=False)
class HankelBlock:
    """`entries[i][j]` is f(u v) for row u and column v, or f(u w v) for row w and column (u, v)."""

    kind: str
    rows: tuple[Word, ...]
    columns: tuple[Any, ...]
    entries: tuple[tuple[Weight, ...], ...]
    semiring: Semiring
    alphabet: Alphabet | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def approximate(self) -> bool:
        """Whether the entries are floats, which have singular values and no exact rank."""
        return not self.semiring.is_field

    def field(self, question: str) -> Field:
        """The exact field of the entries, which this question needs."""
        if self.approximate:
            raise InputError(
                f"this block holds rounded floats, which cannot decide {question}: rounding makes "
                f"every rank full; {FOR_FLOATS}"
            )
        return matrices.exact_field(self.semiring, question)

    def array(self) -> "Floats":
        """The entries as a NumPy array of floats."""
        import numpy as np

        self.semiring.require("these entries are not real numbers", "is_real")
        rows = [[FLOAT(self.semiring.number(x)) for x in row] for row in self.entries]
        return np.array(rows, float).reshape(self.shape)

    def singular_values(self) -> "Floats":
        """In floats, the greatest first. Those past the k-th are the error of a fit of rank k."""
        import numpy as np

        return np.asarray(np.linalg.svd(self.array(), compute_uv=False), np.float64)

    def rank(self) -> int:
        """The exact rank, in cubic time. With symbolic entries it is the generic rank."""
        return matrices.matrix_rank(self.entries, self.field("a rank"))

    def determinant(self) -> Weight:
        """The exact determinant, in cubic time."""
        height, width = self.shape
        if height != width:
            raise InputError(f"a block of {height} rows and {width} columns has no determinant")
        return matrices.determinant(self.entries, self.field("a determinant"))

    def __repr__(self) -> str:
        height, width = self.shape
        weights = self.semiring.name + ", approximate" * self.approximate
        return f"<{self.kind} Hankel block, {weights}: {height:,} × {width:,}>"

    def _repr_svg_(self) -> str:
        from onps.automata.drawing import heat_map_svg

        label = _show_context if self.kind == "context" else show
        rows, columns = list(map(show, self.rows)), list(map(label, self.columns))
        return heat_map_svg(rows, columns, self.entries, self.semiring)


def _show_context(context: Context) -> str:
    return show((*context[0], "□", *context[1]))


def check_kind(kind: str, length: int | None) -> None:
    if kind not in KINDS:
        raise InputError(f"unknown kind {kind!r}; choose flat, nested or context")
    if length is not None and length < 0:
        raise InputError(f"a length is at least 0, not {length}")


def hankel_block(
    source: Machine | Function,
    kind: str = "flat",
    length: int | None = None,
    *,
    rows: Iterable[Sequence[str]] | None = None,
    columns: Iterable[Any] | None = None,
    alphabet: Alphabet | None = None,
    weights: str | Semiring | None = None,
    batched: bool = False,
) -> HankelBlock:
    """A block of the flat, nested or context Hankel matrix of a machine or a function.

    | kind    | rows           | columns                      | entry    |
    |---------|----------------|------------------------------|----------|
    | flat    | words u        | words v                      | f(u v)   |
    | nested  | well-matched u | well-matched v               | f(u v)   |
    | context | well-matched w | (u, v) with u v well matched | f(u w v) |

    A side that is not given holds all that are no longer than `length`, shortest first; a
    context (u, v) is as long as u v. A function takes a tuple of symbols and is called once for
    each distinct word; a `batched` one takes a list of them. It needs an `alphabet` unless both
    sides are given. `weights` names a field or "float": by default the machine's; for a function
    the rationals, or floats if it returns any that are rounded.

    >>> from onps.automata import dyck
    >>> block = hankel_block(dyck(2), "flat", 2)
    >>> block, block.rank()
    (<flat Hankel block, rational: 21 × 21>, 7)
    >>> hankel_block(lambda w: len(w) % 3 > 0, length=2, alphabet=Alphabet(internals="a")
    ...     ).determinant()
    Fraction(-2, 1)
    """
    check_kind(kind, length)
    if isinstance(source, Machine):
        source = source.over(weights or source.semiring)
        alphabet, weights = alphabet or source.alphabet, source.semiring
    elif not callable(source):
        raise InputError(f"a block is of a Machine or a function, not of {type(source).__name__}")
    ring = None if weights is None else semiring(weights)
    if ring is not None and not ring.is_field:
        if not ring.is_real or ring.is_idempotent:
            matrices.exact_field(ring, "a rank")
        ring = FLOAT
    if rows is None or columns is None:
        if length is None or alphabet is None:
            raise InputError("a block needs its rows and columns, or a length and an alphabet")
        words = alphabet.words if kind == "flat" else alphabet.well_matched_words
        rows = words(length) if rows is None else rows
        if columns is None:
            columns = contexts(alphabet, length) if kind == "context" else words(length)
    split: Callable[[Any], Iterable[str]] = alphabet.split if alphabet else tuple
    left = _side(((tuple(split(row)), ()) for row in rows), MAX_BLOCK_ENTRIES)
    given: Iterable[Any] = columns
    holes: Iterable[Context]
    holes = map(_context, given) if kind == "context" else (((), tuple(split(v))) for v in given)
    right = _side(holes, MAX_BLOCK_ENTRIES // max(len(left), 1))
    if kind != "flat" and alphabet is not None:
        for before, after in left + right:
            if not alphabet.is_well_matched(before + after):
                raise InputError(f"{show(before + after)!r} in a {kind} block is not well matched")
    inner = tuple(word for word, _ in left)
    labels = right if kind == "context" else tuple(after for _, after in right)
    if isinstance(source, Machine):
        source = source.over(ring or source.semiring)
        entries, ring = _machine_entries(source, inner, right), source.semiring
    else:
        entries, ring = _function_entries(source, batched, ring, inner, right)
    return HankelBlock(kind, inner, labels, entries, ring, alphabet)


def contexts(alphabet: Alphabet, length: int) -> Iterator[Context]:
    """Every pair (u, v) with u v well matched and of at most this length, shortest first."""
    for word in alphabet.well_matched_words(length):
        for hole in range(len(word) + 1):
            yield word[:hole], word[hole:]


def _context(column: Sequence[Sequence[str]]) -> Context:
    if len(column) != 2:
        raise InputError(f"a column of a context block is a pair of words, not {column!r}")
    return tuple(column[0]), tuple(column[1])


def _side(labels: Iterable[Context], most: int) -> tuple[Context, ...]:
    taken = []
    symbols = 0
    for label in islice(labels, most + 1):
        taken.append(label)
        symbols += len(label[0]) + len(label[1])
        if len(taken) > most or symbols > MAX_BLOCK_ENTRIES:
            raise LimitError(
                f"the block is larger than the limit of {MAX_BLOCK_ENTRIES:,} entries; "
                "`rank` gives a machine's rank without building one"
            )
    return tuple(taken)


def _function_entries(
    function: Function,
    batched: bool,
    ring: Semiring | None,
    rows: Sequence[Word],
    columns: Sequence[Context],
) -> tuple[tuple[tuple[Weight, ...], ...], Semiring]:
    words = list(dict.fromkeys(u + w + v for w in rows for u, v in columns))
    values = answers(function, words, batched)
    ring = ring or semiring("float" if any(map(is_rounded, values)) else "rational")
    weights = {word: as_weight(x, word, ring) for word, x in zip(words, values, strict=True)}
    return tuple(tuple(weights[u + w + v] for u, v in columns) for w in rows), ring


def _machine_entries(
    source: Machine, rows: Sequence[Word], columns: Sequence[Context]
) -> tuple[tuple[Weight, ...], ...]:
    # A machine weighs only well-matched words, so most of a flat block is zero by depth alone.
    weight, alphabet = cache(source.weight), source.alphabet

    def rises(word: Word) -> Iterator[int]:
        return (alphabet.kind(alphabet.known(symbol)) or 0 for symbol in word)

    by_depth: dict[int, list[int]] = {}
    for position, (u, v) in enumerate(columns):
        by_depth.setdefault(-sum(rises(u + v)), []).append(position)
    entries = []
    for word in rows:
        row = [source.semiring.zero] * len(columns)
        depths = list(accumulate(rises(word), initial=0))
        for position in by_depth.get(depths[-1], ()) if min(depths) >= 0 else ():
            u, v = columns[position]
            row[position] = weight(u + word + v)
        entries.append(tuple(row))
    return tuple(entries)
