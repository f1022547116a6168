"""Where a token of Python ends, by the rules of Python 3.14, on whichever version runs this.

`tokenize` would give each version's own answer: they differ on f-strings, t-strings, backslashes
in the margin, combining marks, and how deep brackets may nest.

These functions are compiled into the scanner. They read UTF-8 that ends in a line feed, and no
token goes past one, so they need not look for the end of the data.
"""

import string

import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.jit import helper

Bytes = NDArray[np.uint8]

# The kinds of token. That of a string is only its prefix and its opening quotes.
NAME, OPERATOR, NUMBER, STRING, OPEN, CLOSE, NEWLINE, BACKSLASH, STRAY = range(9)

# An open part of a string is the byte of its quote, plus flags, plus one of four kinds: its text,
# a `{field}` in that, a bracket in a field, or a field's `:format`.
_QUOTE, _TRIPLE, _RAW, _HAS_FIELDS = 255, 1 << 8, 1 << 9, 1 << 10
TEXT, FORMAT, FIELD, BRACKET = (kind << 11 for kind in range(4))
KIND = BRACKET

# What can end a run of a string's text.
PART_ENDS, FIELD_STARTS, LINE_ENDS, CUT_OFF = range(4)

_MEMBERS = (
    b" \t\f",
    f"{string.ascii_letters}{string.digits}_".encode() + bytes(range(0x80, 0x100)),
    b"0",
    b"01",
    string.octdigits.encode(),
    string.digits.encode(),
    string.hexdigits.encode(),
    b"'\"",
    b"([{",
    b")]}",
    b"*/<>",
    b"-+*/%&|^@<>=!:",
    bytes(range(256)).translate(None, b"\\'\"{}\n"),
)
BLANK, _WORD, _ZERO, _BINARY, _OCTAL, _DIGIT, _HEX = (1 << bit for bit in range(7))
_QUOTES, _OPENING, _CLOSING, _DOUBLES, _TAKES_EQUALS, _PLAIN = (1 << bit for bit in range(7, 13))
_CLASSES = np.array(
    [sum(1 << bit for bit, each in enumerate(_MEMBERS) if byte in each) for byte in range(256)]
)
"""For each byte, a bit for each of the classes above that holds it."""

_LOWER = 0x20  # the bit that makes an ASCII letter lower case


@helper
def _is(byte: int, wanted: int) -> bool:
    return bool(_CLASSES[byte] & wanted)


@helper
def skip(data: Bytes, at: int, wanted: int) -> int:
    """Past the bytes of this class."""
    while _is(data[at], wanted):
        at += 1
    return at


@helper
def margin(data: Bytes, at: int) -> int:
    """The column in which the white space that starts a line ends."""
    column = 0
    for byte in data[at : skip(data, at, BLANK)]:
        if byte == ord("\t"):
            column += 8 - column % 8
        else:
            column = 0 if byte == ord("\f") else column + 1
    return column


@helper
def token(data: Bytes, at: int) -> tuple[int, int, int]:
    """The kind of the token that starts here, its end, and the part that it opens if a string."""
    byte = data[at]
    if _is(byte, _DIGIT) or (byte == ord(".") and _is(data[at + 1], _DIGIT)):
        return NUMBER, _number_end(data, at), 0
    if _is(byte, _WORD | _QUOTES):
        end = skip(data, at, _WORD)
        quote = data[end]
        flags = _prefix_flags(data, at, end) if _is(quote, _QUOTES) else -1
        if flags < 0:
            return NAME, end, 0
        if data[end + 1] == quote and data[end + 2] == quote:
            return STRING, end + 3, quote | flags | _TRIPLE
        return STRING, end + 1, quote | flags
    if _is(byte, _OPENING | _CLOSING):
        return OPEN if _is(byte, _OPENING) else CLOSE, at + 1, 0
    if byte == ord("#") or byte == ord("\n"):
        while data[at] != ord("\n"):
            at += 1
        return NEWLINE, at + 1, 0
    if byte == ord("\\") and data[at + 1] == ord("\n"):
        return BACKSLASH, at + 2, 0
    if byte == ord("\\") or not ord("!") <= byte <= ord("~"):
        return STRAY, at, 0
    return OPERATOR, _operator_end(data, at), 0


@helper
def _prefix_flags(data: Bytes, at: int, end: int) -> int:
    """What the letters before a quote say of the string, or -1 if they are a name."""
    flags = 0
    if end - at > 2:
        return -1
    for byte in data[at:end]:
        letter = byte | _LOWER
        if letter == ord("r") and not flags & _RAW:
            flags |= _RAW
        elif letter == ord("f") or letter == ord("t"):
            flags |= _HAS_FIELDS
        elif letter != ord("b") and not (letter == ord("u") and end - at == 1):
            return -1
    return flags if end - at < 2 or flags & _RAW else -1


@helper
def _operator_end(data: Bytes, at: int) -> int:
    first, second = data[at], data[at + 1]
    if first == ord("-") and second == ord(">"):
        return at + 2
    if first == second == ord(".") and data[at + 2] == first:
        return at + 3
    end = at + 2 if first == second and _is(first, _DOUBLES) else at + 1
    return end + 1 if _is(first, _TAKES_EQUALS) and data[end] == ord("=") else end


@helper
def _digits_end(data: Bytes, at: int, digits: int) -> int:
    """Past these digits, each of which may have an underscore before it."""
    while _is(data[at], digits) or (data[at] == ord("_") and _is(data[at + 1], digits)):
        at += 1
    return at


@helper
def _number_end(data: Bytes, at: int) -> int:
    end = whole = _digits_end(data, at, _DIGIT)
    if data[end] == ord("."):
        end = _digits_end(data, end + 1, _DIGIT) if _is(data[end + 1], _DIGIT) else end + 1
    if data[end] | _LOWER == ord("e"):
        power = end + 2 if data[end + 1] == ord("+") or data[end + 1] == ord("-") else end + 1
        if _is(data[power], _DIGIT):
            end = _digits_end(data, power, _DIGIT)
    if data[end] | _LOWER == ord("j"):
        end += 1
    if end == whole and data[at] == ord("0"):
        letter = data[at + 1] | _LOWER
        base = _HEX if letter == ord("x") else _OCTAL if letter == ord("o") else _BINARY
        has_base = base != _BINARY or letter == ord("b")
        end = _digits_end(data, at + 2, base) if has_base else at
        if end <= at + 2:
            end = _digits_end(data, at, _ZERO)
    longer = skip(data, end, _DIGIT)  # Python 2's 0777 and 10L
    if data[longer] | _LOWER == ord("l"):
        longer += 1
    return end if _is(data[longer], _WORD) else longer


@helper
def skip_text(data: Bytes, at: int, part: int) -> tuple[int, int]:
    """What ends this run of a string's text or format, and the position after that."""
    quote, is_text = part & _QUOTE, part & KIND == TEXT
    while True:
        at = skip(data, at, _PLAIN) + 1
        byte = data[at - 1]
        if byte == ord("\n"):
            return LINE_ENDS if part & _TRIPLE else CUT_OFF, at
        if byte == ord("\\"):
            if data[at] == ord("\n"):
                return LINE_ENDS, at + 1
            at = _escape_end(data, at, part)
        elif byte == quote:
            if not part & _TRIPLE:
                return PART_ENDS if is_text else CUT_OFF, at
            if data[at] == quote and data[at + 1] == quote:
                return PART_ENDS if is_text else CUT_OFF, at + 2
        elif byte == ord("{") and part & _HAS_FIELDS:
            if not (is_text and data[at] == byte):
                return FIELD_STARTS, at
            at += 1
        elif byte == ord("}") and not is_text:
            return PART_ENDS, at


@helper
def _escape_end(data: Bytes, at: int, part: int) -> int:
    """Past what follows a backslash. It escapes no brace, but those of `\\N{NAME}` are no field."""
    if data[at] == ord("N") and data[at + 1] == ord("{") and not part & _RAW:
        end = at + 2
        while _is(data[end], _WORD) or data[end] == ord(" ") or data[end] == ord("-"):
            end += 1
        if data[end] == ord("}"):
            return end + 1
    return at if data[at] == ord("{") or data[at] == ord("}") else at + 1
