"""Nested words: sequences over an alphabet that is split into calls, returns and internals."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import product
from urllib.parse import quote

from onps.automata.errors import InputError

Word = tuple[str, ...]

EMPTY_WORD = "ε"


class Kind(IntEnum):
    """What a symbol does to the stack. The value is the change in depth."""

    CALL = 1
    RETURN = -1
    INTERNAL = 0


@dataclass(frozen=True, init=False)
class Alphabet:
    """Three disjoint lists of symbols.

    >>> brackets = Alphabet(calls="(", returns=")", internals="x")
    >>> brackets.is_well_matched("(x)"), brackets.is_well_matched(")(")
    (True, False)
    >>> [show(word) for word in brackets.well_matched_words(2)]
    ['ε', 'x', '( )', 'x x']
    """

    calls: Word
    returns: Word
    internals: Word

    def __init__(
        self, calls: Iterable[str] = (), returns: Iterable[str] = (), internals: Iterable[str] = ()
    ) -> None:
        seen: dict[str, str] = {}
        for part, given in (("calls", calls), ("returns", returns), ("internals", internals)):
            symbols = tuple(given)
            for symbol in symbols:
                if not isinstance(symbol, str) or not symbol:
                    raise InputError(f"{part}: a symbol is a non-empty string, not {symbol!r}")
                if symbol in seen:
                    raise InputError(f"{part}: {symbol!r} is already among the {seen[symbol]}")
                seen[symbol] = part
            object.__setattr__(self, part, symbols)

    @cached_property
    def symbols(self) -> Word:
        """Calls, then returns, then internals."""
        return self.calls + self.returns + self.internals

    @cached_property
    def _kinds(self) -> dict[str, Kind]:
        return (
            dict.fromkeys(self.calls, Kind.CALL)
            | dict.fromkeys(self.returns, Kind.RETURN)
            | dict.fromkeys(self.internals, Kind.INTERNAL)
        )

    def kind(self, symbol: str) -> Kind | None:
        """The kind of a symbol, or None for one outside the alphabet."""
        return self._kinds.get(symbol)

    def __or__(self, other: "Alphabet") -> "Alphabet":
        """The union. A symbol that both have must be of the same kind in each."""
        for symbol, kind in self._kinds.items():
            if (rival := other.kind(symbol)) not in (None, kind):
                raise InputError(
                    f"the symbol {symbol!r} is of kind {kind.name.lower()} in one alphabet "
                    f"and {Kind(rival).name.lower()} in the other"
                )
        return Alphabet(
            dict.fromkeys(self.calls + other.calls),
            dict.fromkeys(self.returns + other.returns),
            dict.fromkeys(self.internals + other.internals),
        )

    def is_well_matched(self, word: Iterable[str]) -> bool:
        """Whether every call has a return and every return a call, whatever their labels."""
        depth = 0
        for symbol in word:
            kind = self.kind(symbol)
            if kind is None or (depth := depth + kind) < 0:
                return False
        return depth == 0

    def words(self, length: int) -> Iterator[Word]:
        """Every word of at most this length, shortest first."""
        for size in range(length + 1 if self.symbols else 1):
            yield from product(self.symbols, repeat=size)

    def well_matched_words(self, length: int) -> Iterator[Word]:
        """Every well-matched word of at most this length, shortest first.

        No prefix is visited that cannot be completed, so the cost follows the output.
        """
        nests = bool(self.calls and self.returns)
        symbols = self.symbols if nests else self.internals
        for size in range(0, length + 1 if symbols else 1, 1 if self.internals else 2):
            pending: list[tuple[Word, int]] = [((), 0)]
            while pending:
                word, depth = pending.pop()
                room = size - len(word)
                if not room:
                    yield word
                for symbol in reversed(symbols):
                    if 0 <= (after := depth + self._kinds[symbol]) < room:
                        pending.append(((*word, symbol), after))


def show(word: Sequence[str]) -> str:
    """A word as a line of the `words` format."""
    return " ".join(word) or EMPTY_WORD


PREFIXES = {Kind.CALL: "<", Kind.RETURN: ">", Kind.INTERNAL: "."}

_RESERVED = re.compile(r"[\s%]")


def escape(label: str) -> str:
    """Percent-encode white space and `%`, so that the label stays one symbol in a line of text."""
    return _RESERVED.sub(lambda match: quote(match[0]), label)


def spell(kind: Kind, label: str) -> str:
    """The symbol for a call, return or internal event with this label.

    >>> spell(Kind.CALL, "first name")
    '<first%20name'
    """
    return PREFIXES[kind] + escape(label)
