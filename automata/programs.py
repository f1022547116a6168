"""Straight-line programs: well-matched words that may be exponentially longer than their text."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from onps.automata.errors import InputError, LimitError
from onps.automata.words import Alphabet, Kind, Word, show

__all__ = ["Program"]

MAX_WORD_LENGTH = 100_000
"""The longest word that `Program.word` writes out, unless it is given another limit."""

ProgramRule = tuple[()] | tuple[str] | tuple[int, int] | tuple[str, int, str]
"""The empty word, an internal symbol, two earlier rules in a row, or `(call, rule, return)`."""

_SHOWN = 40  # the longest word that a `repr` spells out
_SHAPES = {(), (str,), (int, int), (str, int, str)}

_Derived = TypeVar("_Derived", bound=Hashable)


@dataclass(frozen=True, init=False)
class Program:
    """A list of rules, each of which names one word. The program's word is that of the last.

    A rule is `()`, `(internal,)`, `(i, j)` or `(call, i, return)`, where i and j are the
    positions of earlier rules. n rules can name a word of about 2^n symbols.

    >>> program = Program([("x",), (0, 0), ("(", 1, ")"), (2, 2)])
    >>> program.length, " ".join(program.word())
    (8, '( x x ) ( x x )')
    >>> program.to_json()
    [['x'], [0, 0], ['(', 1, ')'], [2, 2]]
    """

    rules: tuple[ProgramRule, ...]

    def __init__(self, rules: Iterable[Sequence[str | int]]) -> None:
        checked = tuple(_check(position, rule) for position, rule in enumerate(rules))
        if not checked:
            raise InputError("a program has at least one rule")
        object.__setattr__(self, "rules", checked)

    @classmethod
    def from_word(cls, word: Iterable[str], alphabet: Alphabet) -> "Program":
        """The program that spells out a well-matched word."""
        symbols = tuple(word)
        if not alphabet.is_well_matched(symbols):
            raise InputError("only a well-matched word has a program")
        rules: list[ProgramRule] = [()]
        frames: list[tuple[int, str]] = []
        current = 0
        for symbol in symbols:
            kind = alphabet.kind(symbol)
            if kind is Kind.CALL:
                frames.append((current, symbol))
                current = 0
                continue
            if kind is Kind.RETURN:
                before, call = frames.pop()
                rules.append((call, current, symbol))
            else:
                before = current
                rules.append((symbol,))
            if before:
                rules.append((before, len(rules) - 1))
            current = len(rules) - 1
        return cls(rules)

    @classmethod
    def from_derivation(
        cls, root: _Derived, rule_of: Callable[[_Derived], Sequence[Any]]
    ) -> "Program":
        """The program of the nodes on which `root` depends, which must form no cycle.

        `rule_of(node)` is a rule with nodes in place of positions.

        >>> Program.from_derivation(40, lambda n: (n - 1, n - 1) if n else ("x",))
        <Program: 41 rules, 1,099,511,627,776 symbols>
        """
        positions: dict[_Derived, int] = {}
        rules: list[list[Any]] = []
        pending = [root]
        while pending:
            if (node := pending[-1]) in positions:
                pending.pop()
                continue
            rule = list(rule_of(node))
            slots = {2: (0, 1), 3: (1,)}.get(len(rule), ())
            if missing := [rule[slot] for slot in slots if rule[slot] not in positions]:
                pending += reversed(missing)
                continue
            for slot in slots:
                rule[slot] = positions[rule[slot]]
            positions[node] = len(rules)
            rules.append(rule)
        return cls(rules)

    @classmethod
    def from_json(cls, data: object) -> "Program":
        """The inverse of `to_json`."""
        if not isinstance(data, list):
            raise InputError("a program is a list of rules")
        return cls(data)

    def to_json(self) -> list[list[str | int]]:
        """The rules as plain lists."""
        return [list(rule) for rule in self.rules]

    @cached_property
    def _lengths(self) -> list[int]:
        lengths: list[int] = []
        for rule in self.rules:
            lengths.append(sum(1 if isinstance(part, str) else lengths[part] for part in rule))
        return lengths

    @property
    def length(self) -> int:
        """The number of symbols in the word, found without writing it out."""
        return self._lengths[-1]

    def symbols(self) -> Iterator[str]:
        """The word from left to right, however long it is."""
        pending: list[str | int] = [len(self.rules) - 1]
        while pending:
            if isinstance(part := pending.pop(), str):
                yield part
            elif self._lengths[part]:  # a rule may name exponentially many empty words
                pending += self.rules[part][::-1]

    def word(self, limit: int = MAX_WORD_LENGTH) -> Word:
        """The word written out, if it has at most `limit` symbols."""
        if self.length > limit:
            raise LimitError(f"the word is longer than the limit of {limit:,} symbols")
        return tuple(self.symbols())

    def __repr__(self) -> str:
        if self.length <= _SHOWN:
            return f"<Program: {show(self.word())}>"
        bits = self.length.bit_length()
        length = f"{self.length:,}" if bits <= 128 else f"at least 2^{bits - 1}"
        rules = f"{len(self.rules):,} rule{'s' * (len(self.rules) != 1)}"
        return f"<Program: {rules}, {length} symbol{'s' * (self.length != 1)}>"


def _check(position: int, rule: Any) -> Any:
    if not isinstance(rule, list | tuple) or tuple(map(type, rule)) not in _SHAPES:
        raise InputError(
            f"rule {position}: expected [], [symbol], [rule, rule] or [call, rule, return]"
        )
    if any(isinstance(part, int) and not 0 <= part < position for part in rule):
        raise InputError(f"rule {position}: a rule may use only the rules before it")
    return tuple(rule)
