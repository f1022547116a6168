"""Nested words: sequences over an alphabet that is split into calls, returns and internals."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from enum import IntEnum
from functools import cached_property
from itertools import product
from unicodedata import normalize
from urllib.parse import quote

from onps.automata.errors import InputError
from onps.automata.reading import UNRECORDED, DocumentReading

Word = tuple[str, ...]
Text = Iterable[str] | bytes
"""A word as users give it: its symbols, or text that `Alphabet.split` cuts into them."""

EMPTY_WORD = "ε"


class Kind(IntEnum):
    """What a symbol does to the stack. The value is the change in depth."""

    CALL = 1
    RETURN = -1
    INTERNAL = 0


@dataclass(frozen=True, init=False)
class Alphabet:
    """Three disjoint lists of symbols, and the `reading` by which documents become those symbols.

    >>> brackets = Alphabet(calls="(", returns=")", internals="x")
    >>> brackets.is_well_matched("(x)"), brackets.is_well_matched(")(")
    (True, False)
    >>> [show(word) for word in brackets.well_matched_words(2)]
    ['ε', 'x', '( )', 'x x']
    """

    calls: Word
    returns: Word
    internals: Word
    reading: DocumentReading = field(repr=False)

    def __init__(
        self,
        calls: Iterable[str] = (),
        returns: Iterable[str] = (),
        internals: Iterable[str] = (),
        *,
        reading: DocumentReading = UNRECORDED,
    ) -> None:
        seen: dict[str, str] = {}
        for part, given in (("calls", calls), ("returns", returns), ("internals", internals)):
            if part != "internals" and _is_word(given, returns if given is calls else calls):
                raise InputError(
                    f"{part}: {given!r} may be one symbol or one for each character; "
                    f"pass {str(given).split()!r} or list({given!r})"
                )
            symbols = tuple(given)
            for symbol in symbols:
                if not isinstance(symbol, str) or not symbol:
                    raise InputError(f"{part}: a symbol is a non-empty string, not {symbol!r}")
                if symbol in seen:
                    raise InputError(f"{part}: {symbol!r} is already among the {seen[symbol]}")
                seen[symbol] = part
            object.__setattr__(self, part, symbols)
        if reading.unknown and not all(symbol in seen for symbol in UNKNOWN.values()):
            raise InputError(f"to read unknown symbols, it needs {', '.join(UNKNOWN.values())}")
        object.__setattr__(self, "reading", reading)

    def __getstate__(self) -> dict[str, object]:
        return {part.name: getattr(self, part.name) for part in fields(self)}  # not the indexes

    @cached_property
    def symbols(self) -> Word:
        """Calls, then returns, then internals."""
        return self.calls + self.returns + self.internals

    @cached_property
    def index(self) -> dict[str, int]:
        """The position of each symbol in `symbols`."""
        return {symbol: position for position, symbol in enumerate(self.symbols)}

    @cached_property
    def _kinds(self) -> dict[str, Kind]:
        parts = zip(Kind, (self.calls, self.returns, self.internals), strict=True)
        return {symbol: kind for kind, symbols in parts for symbol in symbols}

    def kind(self, symbol: str) -> Kind | None:
        """The kind of a symbol, or None for one outside the alphabet."""
        return self._kinds.get(symbol)

    def known(self, symbol: str) -> str:
        """What is read for this symbol: itself or, as the reading says, its NFC or an unknown."""
        if not isinstance(symbol, str):
            raise InputError(f"a symbol is a string, not {symbol!r}")
        if symbol in self._kinds:
            return symbol
        if self.reading.normalised and (composed := normal_form(symbol)) in self._kinds:
            return composed
        return UNKNOWN[kind_of(symbol, self.reading.plain)] if self.reading.unknown else symbol

    def split(self, word: Text) -> Iterable[str]:
        """A word's symbols. Text is cut into characters, or at spaces if its symbols are longer.

        >>> Alphabet(["if"], ["end"]).split("if end"), [*Alphabet("(", ")").split(b"()")]
        (['if', 'end'], ['(', ')'])
        """
        word = word.decode("latin-1") if isinstance(word, bytes) else word
        if not isinstance(word, Iterable):
            raise InputError(f"a word is a sequence of symbols, not of type {type(word).__name__}")
        if isinstance(word, str) and self.reading.normalised and self.reading.chars:
            word = normalize("NFC", word)
        if not isinstance(word, str):
            return word
        if self.reading.chars is not None:
            return characters(word) if self.reading.chars else word.split()
        if self._kinds.keys() >= set(word):
            return word
        parts = word.split()
        if any(len(part) > 1 and part in self._kinds for part in parts):
            return parts
        is_spaced = len(parts) > 1 and self._kinds.keys() >= set(parts)
        is_run_on = any(len(symbol) > 1 and symbol in word for symbol in self._kinds)
        if is_spaced or is_run_on or (len(word) > 1 and min(map(len, self._kinds), default=1) > 1):
            raise InputError(
                f"in the text {word[:40]!r} each character would be a symbol, and some are not in "
                "the alphabet; pass a list of symbols, such as text.split()"
            )
        return word

    def flat(self) -> "Alphabet":
        """The same symbols, all internal."""
        return Alphabet(internals=self.symbols, reading=self.reading)

    def __or__(self, other: "Alphabet") -> "Alphabet":
        """The union. The two must read documents alike, and give each symbol one kind."""
        for one, two in ((self, other), (other, self)):
            for symbol, kind in one._kinds.items():
                if (theirs := two.kind(two.known(symbol))) not in (None, kind):
                    raise InputError(
                        f"the symbol {symbol!r} is of kind {kind.name.lower()} in one alphabet "
                        f"and {Kind(theirs).name.lower()} in the other"
                    )
        return Alphabet(
            dict.fromkeys(self.calls + other.calls),
            dict.fromkeys(self.returns + other.returns),
            dict.fromkeys(self.internals + other.internals),
            reading=self.reading | other.reading,
        )

    def is_well_matched(self, word: Text) -> bool:
        """Whether every call has a return and every return a call, whatever their labels."""
        depth = 0
        for symbol in self.split(word):
            kind = self.kind(self.known(symbol))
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


def _is_word(given: object, partner: object) -> bool:
    """Whether brackets look like one word, as "if" does, unlike "([", or "ab" beside "AB"."""
    if not (isinstance(given, str) and re.search(r"[^\W\d]\w|\w[^\W\d]", given)):
        return False
    return not (isinstance(partner, str) and partner == given.swapcase())


def characters(text: str) -> list[str]:
    """Each character but white space. A lone unknown symbol, as samples have, stays whole."""
    if "%?" not in text:
        return list("".join(text.split()))
    return [s for part in text.split() for s in ([part] if part in UNKNOWN.values() else part)]


def show(word: Sequence[str]) -> str:
    """A word as a line of the `words` format."""
    return " ".join(word) or EMPTY_WORD


PREFIXES = {Kind.CALL: "<", Kind.RETURN: ">", Kind.INTERNAL: "."}

UNKNOWN = {kind: prefix + "%?" for kind, prefix in PREFIXES.items()}
"""What stands for a label that was never seen. `spell` encodes every %, so no label has these."""
_RESERVED = re.compile(r"[\s%]")
_BRACKETS = {"<": Kind.CALL, ">": Kind.RETURN}
_MARKER = re.compile(r".(/?\w+>)?")


def escape(label: str) -> str:
    """Percent-encode white space and `%`, so that the label stays one symbol in a line of text."""
    return _RESERVED.sub(lambda match: quote(match[0]), label)


def spell(kind: Kind, label: str) -> str:
    """The symbol for a call, return or internal event with this label.

    >>> spell(Kind.CALL, "first name")
    '<first%20name'
    """
    return PREFIXES[kind] + escape(label)


def normal_form(symbol: str) -> str:
    """The symbol with its label in NFC. The `<` or `>` before a label never joins it."""
    cut = symbol[:1] in _BRACKETS
    return symbol[:cut] + normalize("NFC", symbol[cut:])


def kind_of(symbol: str, plain: bool = False) -> Kind:
    """The kind that a spelling shows. A lone `<` or `>` is internal, as is a marker like `</s>`.

    In `plain` text so is everything but the unknown call and return.
    """
    if symbol[:1] not in _BRACKETS or _MARKER.fullmatch(symbol) or (plain and symbol[1:] != "%?"):
        return Kind.INTERNAL
    return _BRACKETS[symbol[0]]
