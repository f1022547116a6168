"""Canonical symbols: what is left of an event once its name is replaced by a register code."""

import re
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import unquote

from onps.automata.errors import InputError
from onps.automata.words import PREFIXES, Kind, escape, spell

NO_SLOT = -1


class Code(StrEnum):
    CALL = "call"
    RETURN = "return"
    SYMBOL = "symbol"
    NEW = "new"
    """A name that no slot held. One does now."""
    EQ = "eq"
    """The name that the slot holds."""
    OVERFLOW = "overflow"
    """A name that no slot holds, met while every slot is pinned."""


_KINDS = {Code.CALL: Kind.CALL, Code.RETURN: Kind.RETURN, Code.SYMBOL: Kind.INTERNAL}
_PREFIXED = {PREFIXES[kind]: code for code, kind in _KINDS.items()}
_NAME = re.compile(r"(?:(new|eq)([0-9]{1,9})|overflow)(\+pin)?:(.*)")


class CanonicalSymbol(NamedTuple):
    """One step of a canonical trace. `str` spells it as a machine's symbol, and `read` undoes that.

    A call, a return and a symbol are `<L`, `>L` and `.L`. A name is an internal symbol of the form
    `CODE[SLOT][+pin]:TYPE[:ATTRIBUTE...]`, which starts with a letter and so is none of those.

    >>> str(CanonicalSymbol(Code.EQ, 2, "person", ("subject",), pin=True))
    'eq2+pin:person:subject'
    >>> CanonicalSymbol.read("new0:place").slot, CanonicalSymbol.read("<a%20b").label
    (0, 'a b')
    """

    code: Code
    slot: int = NO_SLOT
    """From 0, for `new` and `eq`."""
    type: str = ""
    attributes: tuple[str, ...] = ()
    pin: bool = False
    label: str = ""
    """That of a call, a return or a symbol."""

    @property
    def kind(self) -> Kind:
        """What the symbol does to a machine's stack."""
        return _KINDS.get(self.code, Kind.INTERNAL)

    def __str__(self) -> str:
        if self.code in _KINDS:
            return spell(self.kind, self.label)
        head = f"{self.code}{'' if self.slot == NO_SLOT else int(self.slot)}{'+pin' * self.pin}"
        parts = (escape(part).replace(":", "%3A") for part in (self.type, *self.attributes))
        return ":".join((head, *parts))

    @classmethod
    def read(cls, text: str) -> "CanonicalSymbol":
        """The symbol with this spelling."""
        symbol = None
        if text[:1] in _PREFIXED:
            symbol = cls(_PREFIXED[text[0]], label=unquote(text[1:]))
        elif match := _NAME.fullmatch(text):
            code, slot, pin, rest = match.groups()
            type, *attributes = map(unquote, rest.split(":"))
            where = int(slot or NO_SLOT)
            symbol = cls(Code(code or "overflow"), where, type, tuple(attributes), bool(pin))
        if symbol is None or str(symbol) != text:
            raise InputError(
                f"{text!r} is not a canonical symbol, such as <L, >L, .L, new0:TYPE, eq0+pin:TYPE "
                "or overflow:TYPE"
            )
        return symbol
