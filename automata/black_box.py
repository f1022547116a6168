"""A user's function on words, asked so that whatever goes wrong names the word."""

import math
import numbers
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from onps.automata.errors import InputError, LimitError, OnpsError
from onps.automata.weights import Semiring, Weight
from onps.automata.words import Word, show

Function = Callable[[Any], object]
"""Weighs a tuple of symbols or, if it is batched, gives the weights of a list of them."""

FOR_FLOATS = (
    "return integers or Fractions for an exact answer, or use a block's `singular_values` and "
    "`learn_spectral` for an approximate one"
)

_SHOWN = 60
_SHORT_MANTISSA = 2**10
_BATCH = 4_096


def quoted(word: Word) -> str:
    """A word for a message, cut short if it is long."""
    if len(word) <= _SHOWN:
        return repr(show(word))
    return f"{show(word[:_SHOWN]) + ' …'!r} ({len(word):,} symbols)"


def is_rounded(value: object) -> bool:
    """Whether a value is a float that shows signs of rounding, as all but the plainest do.

    >>> [is_rounded(x) for x in (3.0, 0.125, 0.5**70, Fraction(1, 3), 0.1, 1 / 3, 3.0**40)]
    [False, False, False, False, True, True, True]
    """
    if not isinstance(value, numbers.Real) or isinstance(value, numbers.Rational):
        return False
    if not math.isfinite(number := float(value)):
        return False  # no semiring of numbers takes it, and says so
    if (math.frexp(number)[0] * _SHORT_MANTISSA).is_integer():
        return False
    return abs(number) >= 2**53 or Fraction(repr(number)) != Fraction(number)


def answer(function: Function, word: Word) -> object:
    """What the function returns for a word."""
    try:
        return _plain(function(word))
    except Exception as error:
        kind = type(error) if isinstance(error, OnpsError) else InputError
        raise kind(f"on the word {quoted(word)} the function raised {error!r}") from error


def answers(function: Function, words: Sequence[Word], batched: bool) -> list[object]:
    """The same for many words. A `batched` function takes them some thousands at a time."""
    if not batched:
        return [answer(function, word) for word in words]
    values: list[object] = []
    for start in range(0, len(words), _BATCH):
        batch = list(words[start : start + _BATCH])
        try:
            values += map(_plain, function(batch))  # type: ignore[call-overload]
        except Exception as error:
            for word in batch:
                answer(lambda one: function([one]), word)  # names the word, if one is at fault
            raise InputError(
                f"the batch that begins with {quoted(batch[0])} failed with {error!r}"
            ) from error
        if (count := len(values) - start) != len(batch):
            raise InputError(f"the function gave {count:,} weights for {len(batch):,} words")
    return values


def _plain(value: object) -> object:
    """A scalar of NumPy or torch as Python's own."""
    return value.item() if getattr(value, "shape", None) == () else value  # type: ignore[attr-defined]


def as_weight(value: object, word: Word, ring: Semiring) -> Weight:
    """An answer as a weight. An exact field takes no rounded float."""
    if ring.is_field and is_rounded(value):
        raise InputError(
            f"the function gives {quoted(word)} the rounded float {value!r}, and rounding makes "
            f"every rank full; {FOR_FLOATS}"
        )
    if ring.is_field and isinstance(value, float) and math.isfinite(value):
        value = Fraction(value)
    try:
        return ring(value)
    except InputError as error:
        hint = '; for numbers, pass weights="rational"' * ring.is_boolean
        raise InputError(f"the function's answer for {quoted(word)}: {error}{hint}") from None


class BlackBox:
    """Asks each word once, apart from a few second askings that catch a function which varies."""

    def __init__(self, function: Function, ring: Semiring, max_queries: int) -> None:
        self.function, self.ring, self.max_queries = function, ring, max_queries
        self.known: dict[Word, Weight] = {}

    def __call__(self, word: Word) -> Weight:
        if word not in self.known:
            if (count := len(self.known)) >= self.max_queries:
                raise LimitError(f"learning needs more than max_queries={count:,} weight queries")
            self.known[word] = as_weight(answer(self.function, word), word, self.ring)
            if count >= 8 and count.bit_count() == 1:  # so the cost is logarithmic
                self.ask_again(word)
        return self.known[word]

    def ask_again(self, word: Word) -> None:
        first, second = self(word), as_weight(answer(self.function, word), word, self.ring)
        if first != second:
            raise InputError(
                f"the function is inconsistent: it gave {quoted(word)} the weight "
                f"{self.ring.format(first)} and then {self.ring.format(second)}"
            )
