"""The small language in which a register step is written, and its meaning on plain values.

A step uses Python's `==`, `!=`, `<`, `<=`, `>`, `>=`, `+`, `-`, `*`, `%` by a positive constant,
`&` and `|` on truth values, `table[slot]`, and the methods of `Operations`. It never branches on
a value and never loops over the slots. So the same code runs on values here, and on solver terms
in `onps.proofs`, for one number of slots or for all.
"""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

Value = Any
"""A truth value, an integer, a text or a tuple of attributes; or a term that stands for one."""

Table = Any
"""A value for each slot, read as `table[slot]`. On plain values it is a tuple."""

BySlot = Callable[[Value], Value]


class Choice(NamedTuple):
    """The answer to a search among the slots. `slot` is 0 when nothing was `found`."""

    found: Value
    slot: Value


class Operations(ABC):
    """What a step needs and Python cannot overload."""

    size: Value
    """The number of slots, B."""

    @abstractmethod
    def not_(self, condition: Value) -> Value:
        """Negation."""

    @abstractmethod
    def if_(self, condition: Value, then: Value, otherwise: Value) -> Value:
        """One of two values, tables, choices or registers of the same kind. Both are evaluated."""

    @abstractmethod
    def table(self, entry: BySlot) -> Table:
        """The table that has `entry(slot)` in each slot."""

    @abstractmethod
    def least(self, predicate: BySlot, key: BySlot | None = None) -> Choice:
        """Of the slots that meet the predicate, that with the least key, and then the lowest."""

    @abstractmethod
    def hash(self, text: Value) -> Value:
        """A fixed integer for each text. Proofs assume nothing else about it."""

    def store(self, table: Table, slot: Value, value: Value) -> Table:
        """The table with one entry replaced. A slot that does not exist changes nothing."""
        return self.table(lambda i: self.if_(i == slot, value, table[i]))


class Values(Operations):
    """The operations on plain values. Each that ranges over the slots costs O(B).

    >>> Values(3).least(lambda slot: slot > 0, key=(5, 9, 7).__getitem__)
    Choice(found=True, slot=2)
    """

    def __init__(self, size: int) -> None:
        self.size = size

    def not_(self, condition: Value) -> Value:
        return not condition

    def if_(self, condition: Value, then: Value, otherwise: Value) -> Value:
        return then if condition else otherwise

    def table(self, entry: BySlot) -> Table:
        return tuple(map(entry, range(self.size)))

    def least(self, predicate: BySlot, key: BySlot | None = None) -> Choice:
        slot = min(filter(predicate, range(self.size)), key=key, default=None)
        return Choice(slot is not None, slot or 0)

    def hash(self, text: Value) -> Value:
        # A code equals its text, so it must hash as that does.
        plain = tuple(map(str, text)) if isinstance(text, tuple) else str(text)
        return zlib.crc32(ascii(plain).encode())

    def store(self, table: Table, slot: Value, value: Value) -> Table:
        return (*table[:slot], value, *table[slot + 1 :]) if 0 <= slot < self.size else table

    # The compiler of an ONPS needs two more, which a step may not use.

    def where(self, table: Table) -> Iterable[Value]:
        """The slots at which a table of truth values is true."""
        return filter(table.__getitem__, range(self.size))

    def numeral(self, slot: Value) -> Value:
        """A text for each slot: its number in digits."""
        return str(slot)
