"""Finite blocks of the three Hankel matrices, of a machine or of any function on words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, islice
from typing import Any

from onps.automata.algebra import matrices
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError, LimitError
from onps.automata.weights import Field, Semiring, Weight, semiring
from onps.automata.words import Alphabet, Word, show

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
    semiring: Field
    alphabet: Alphabet | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def rank(self) -> int:
        """The exact rank, in cubic time. With symbolic entries it is the generic rank."""
        return matrices.matrix_rank(self.entries, self.semiring)

    def determinant(self) -> Weight:
        """The exact determinant, in cubic time."""
        height, width = self.shape
        if height != width:
            raise InputError(f"a block of {height} rows and {width} columns has no determinant")
        return matrices.determinant(self.entries, self.semiring)

    def __repr__(self) -> str:
        height, width = self.shape
        return f"<{self.kind} Hankel block, {self.semiring.name}: {height:,} × {width:,}>"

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
    source: Machine | Callable[[Word], object],
    kind: str = "flat",
    length: int | None = None,
    *,
    rows: Iterable[Sequence[str]] | None = None,
    columns: Iterable[Any] | None = None,
    alphabet: Alphabet | None = None,
    weights: str | Semiring | None = None,
) -> HankelBlock:
    """A block of the flat, nested or context Hankel matrix of a machine or a function.

    | kind    | rows           | columns                      | entry    |
    |---------|----------------|------------------------------|----------|
    | flat    | words u        | words v                      | f(u v)   |
    | nested  | well-matched u | well-matched v               | f(u v)   |
    | context | well-matched w | (u, v) with u v well matched | f(u w v) |

    A side that is not given holds all that are no longer than `length`, shortest first; a
    context (u, v) is as long as u v. A function takes a tuple of symbols and is called once for
    each distinct word. It needs an `alphabet` unless both sides are given. `weights` names the
    field: by default the machine's, or the rationals.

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
    field = matrices.exact_field(semiring(weights or "rational"), "a rank")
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
    entries = _entries(source, field, inner, right)
    return HankelBlock(kind, inner, labels, entries, field, alphabet)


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


def _entries(
    source: Machine | Callable[[Word], object],
    field: Field,
    rows: Sequence[Word],
    columns: Sequence[Context],
) -> tuple[tuple[Weight, ...], ...]:
    if not isinstance(source, Machine):
        function = cache(lambda word: field(source(word)))
        return tuple(tuple(function(u + w + v) for u, v in columns) for w in rows)
    # A machine weighs only well-matched words, so most of a flat block is zero by depth alone.
    weight, alphabet = cache(source.weight), source.alphabet

    def rises(word: Word) -> Iterator[int]:
        return (alphabet.kind(alphabet.known(symbol)) or 0 for symbol in word)

    by_depth: dict[int, list[int]] = {}
    for position, (u, v) in enumerate(columns):
        by_depth.setdefault(-sum(rises(u + v)), []).append(position)
    entries = []
    for word in rows:
        row = [field.zero] * len(columns)
        depths = list(accumulate(rises(word), initial=0))
        for position in by_depth.get(depths[-1], ()) if min(depths) >= 0 else ():
            u, v = columns[position]
            row[position] = weight(u + word + v)
        entries.append(tuple(row))
    return tuple(entries)
