"""JSON as a visibly pushdown automaton over bytes, compiled.

The grammar is that of RFC 8259, with the numbers NaN, Infinity and -Infinity that Python writes.

A document's events need no string and no number to be converted, and they need the line of each
token, which the streaming parsers do not give. So this scanner only validates and marks the
structure, and where each scalar stands. It holds no value, whatever its size, and its state
carries from block to block.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.bytewise import Bytes, Spellings, end_of_plain, number_of
from onps.automata.runtime.jit import Kernel, helper

# The marks of events. The key numbered k opens with KEYS + 2k and closes with the next mark.
# OLD_KEY stands for a key from before the keys were last numbered anew.
STRING, NUMBER, BOOLEAN, NULL, OBJECT, OBJECT_END, ARRAY, ARRAY_END = range(8)
DOCUMENT_END, OLD_KEY, OLD_KEY_END, KEYS = range(8, 12)

# The states. Those inside a scalar start at MINUS, and those inside a key come last.
VALUE, FIRST_VALUE, FIRST_KEY, KEY, COLON, AFTER = range(6)
MINUS, ZERO, DIGITS, POINT, FRACTION, E, E_SIGN, EXPONENT = range(6, 14)
IN_LITERAL, IN_STRING, IN_KEY, _STATES = 14, 33, 46, 59
COMPLETE = (AFTER, ZERO, DIGITS, FRACTION, EXPONENT)
_IS_COMPLETE = sum(1 << state for state in COMPLETE)
# A string or a key has 6 states for its text and its escapes, and then 7 for the rest of UTF-8.
IN_CHARACTER = (*range(IN_STRING + 6, IN_KEY), *range(IN_KEY + 6, _STATES))

STATE, DEPTH, LINE = range(3)  # the registers

# An entry of the table is a next state, plus 256 times one of these if there is more to do.
_NEWLINE, _OPEN, _CLOSE, _COMMA, _KEY_START, _REFUSE, _FILE_END, _SCALAR = range(1, 9)


def _table() -> NDArray[np.uint16]:
    table = np.full((_STATES, 256), _REFUSE << 8, np.uint16)
    digits = b"0123456789"

    def on(state: int, characters: bytes, target: int, action: int = 0) -> None:
        table[state, list(characters)] = action << 8 | target

    for state in (VALUE, FIRST_VALUE, FIRST_KEY, KEY, COLON, *COMPLETE):
        target = AFTER if state in COMPLETE else state
        on(state, b" \t\r", target)
        on(state, b"\n", target, _NEWLINE)
    for state in COMPLETE:
        on(state, b",", VALUE, _COMMA)
        on(state, b"]}", AFTER, _CLOSE)
    on(VALUE, b"{", FIRST_KEY, _OPEN)
    on(VALUE, b"[", FIRST_VALUE, _OPEN)
    on(VALUE, b'"', IN_STRING, _SCALAR + STRING)
    on(VALUE, b"-", MINUS, _SCALAR + NUMBER)
    for state, action in ((VALUE, _SCALAR + NUMBER), (MINUS, 0)):
        on(state, b"0", ZERO, action)
        on(state, digits[1:], DIGITS, action)
    state = IN_LITERAL
    literals = {b"true": BOOLEAN, b"false": BOOLEAN, b"null": NULL}
    for word, mark in (literals | {b"NaN": NUMBER, b"Infinity": NUMBER}).items():
        on(VALUE, word[:1], state, _SCALAR + mark)
        if word == b"Infinity":
            on(MINUS, word[:1], state)
        for position in range(1, len(word)):
            on(state, word[position : position + 1], state + 1 if word[position + 1 :] else AFTER)
            state += 1
    starts = table[VALUE] >> 8 > _NEWLINE
    table[FIRST_VALUE, starts] = table[VALUE, starts]
    on(FIRST_VALUE, b"]", AFTER, _CLOSE)
    on(FIRST_KEY, b"}", AFTER, _CLOSE)
    on(FIRST_KEY, b'"', IN_KEY, _KEY_START)
    on(KEY, b'"', IN_KEY, _KEY_START)
    on(COLON, b":", VALUE)
    for states, characters, target in (
        ((DIGITS,), digits, DIGITS),
        ((ZERO, DIGITS), b".", POINT),
        ((POINT, FRACTION), digits, FRACTION),
        ((ZERO, DIGITS, FRACTION), b"eE", E),
        ((E,), b"+-", E_SIGN),
        ((E, E_SIGN, EXPONENT), digits, EXPONENT),
    ):
        for state in states:
            on(state, characters, target)
    for inside, target in ((IN_STRING, AFTER), (IN_KEY, COLON)):
        on(inside, bytes(range(0x20, 0x80)), inside)
        on(inside, b'"', target)
        on(inside, b"\\", inside + 1)
        on(inside + 1, b'"\\/bfnrt', inside)
        on(inside + 1, b"u", inside + 2)
        for digit in range(2, 6):
            on(inside + digit, digits + b"abcdefABCDEF", inside + (digit + 1) % 6)
        # UTF-8, by the table in RFC 3629. `one` is the state with one byte still to come.
        one, two, three, after_e0, after_ed, after_f0, after_f4 = range(inside + 6, inside + 13)
        for state, low, high, target in (
            *((inside, 0xC2, 0xDF, one), (inside, 0xE1, 0xEF, two), (inside, 0xF1, 0xF3, three)),
            *((inside, 0xE0, 0xE0, after_e0), (after_e0, 0xA0, 0xBF, one)),
            *((inside, 0xED, 0xED, after_ed), (after_ed, 0x80, 0x9F, one)),
            *((inside, 0xF0, 0xF0, after_f0), (after_f0, 0x90, 0xBF, two)),
            *((inside, 0xF4, 0xF4, after_f4), (after_f4, 0x80, 0x8F, two)),
            *((one, 0x80, 0xBF, inside), (two, 0x80, 0xBF, one), (three, 0x80, 0xBF, two)),
        ):
            table[state, low : high + 1] = target
    return table


TABLE = _table().ravel()

SEPARATOR = b"\x1e"
"""ASCII's record separator, which no JSON text can hold."""
TABLE_OF_FILES = TABLE.copy()
"""For several files at once, each followed by `SEPARATOR`. Each one's lines count from 1."""
TABLE_OF_FILES[[state << 8 | ord(SEPARATOR) for state in COMPLETE]] = _FILE_END << 8 | VALUE


def opens(state: int, byte: int) -> bool:
    """Whether this byte, in this state, opens a frame."""
    return TABLE[state << 8 | byte] >> 8 in (_OPEN, _KEY_START)


class ScanState(NamedTuple):
    """What the scanner keeps from one block to the next."""

    registers: NDArray[np.int64]
    stack: NDArray[np.uint32]
    """The marks that opened the frames."""
    keys: Spellings
    code_of: NDArray[np.int32]
    """What to write for each mark."""


class Events(NamedTuple):
    """What the scanner writes."""

    codes: NDArray[np.int32]
    lines: NDArray[np.int64]
    spans: NDArray[np.int32]
    """Of the scalars. That of a document's end starts at its line feed."""


@helper
def _rest_of_token(table: Any, data: Bytes, state: int, position: int) -> tuple[int, int]:
    """Reads on in a scalar or a key, up to its end or a byte that it cannot hold."""
    while True:
        if state == IN_STRING or state == IN_KEY:  # noqa: SIM109
            position = end_of_plain(data, position)
            if data[position] == ord('"'):
                return AFTER if state == IN_STRING else COLON, position + 1
        entry = int(table[state << 8 | data[position]])
        if entry > 255 or (entry == AFTER and state < IN_LITERAL):  # the byte after a number
            return state, position
        state, position = entry, position + 1
        if state == AFTER:
            return state, position


@helper
def scalar_kind(table: Any, byte: int) -> int:
    """The mark of the scalar that starts with this byte. It is below -1 if none does."""
    action = table[VALUE << 8 | byte] >> 8
    return int(action - _SCALAR) if action >= _SCALAR else -2


@helper
def end_of_scalar(table: Any, data: Bytes, position: int) -> int:
    """Where the scalar that starts here ends, or -1 if it is not valid."""
    first = int(table[VALUE << 8 | data[position]] & 255)
    state, position = _rest_of_token(table, data, first, position + 1)
    return position if _IS_COMPLETE >> state & 1 else -1


@Kernel
def scan(
    table: Any, data: Bytes, size: int, by_line: bool, memory: ScanState, out: Events
) -> tuple[int, int, int]:
    """Scan `size` bytes, or up to the first bad one, and update the registers.

    Gives where it stopped, the number of events, and where the last scalar or key began.
    """
    registers, stack, keys, code_of = memory
    codes, lines, spans = out
    state, depth, line = int(registers[STATE]), int(registers[DEPTH]), int(registers[LINE])
    count = position = 0
    start = -1
    if state >= MINUS:
        state, position = _rest_of_token(table, data, state, position)
    while position < size:
        byte = data[position]
        entry = int(table[state << 8 | byte])
        action, target = entry >> 8, entry & 255
        if action == _KEY_START:
            if depth == len(stack):
                break
            start = position
            state, position = _rest_of_token(table, data, IN_KEY, position + 1)
            if state != COLON:
                break
            mark = KEYS + 2 * number_of(keys, data, start, position)
            stack[depth], depth = mark, depth + 1
            if data[position] == ord(":"):
                state, position = VALUE, position + 1
        elif action >= _SCALAR:
            start, mark = position, action - _SCALAR
            state, position = _rest_of_token(table, data, target, position + 1)
            spans[count, 0], spans[count, 1] = start, position
        elif action == 0:
            state, position = target, position + 1
            while data[position] == ord(" "):
                position += 1
            continue
        elif action == _NEWLINE:
            if by_line and depth:
                break
            if by_line and target == AFTER:
                codes[count], lines[count], target = code_of[DOCUMENT_END], line, VALUE
                spans[count, 0] = position
                count += 1
            state, position, line = target, position + 1, line + 1
            continue
        elif action == _OPEN:
            if depth == len(stack):
                break
            mark = OBJECT if target == FIRST_KEY else ARRAY
            stack[depth], depth = mark, depth + 1
            state, position = target, position + 1
        elif action == _FILE_END and depth == 0:
            codes[count], lines[count] = code_of[DOCUMENT_END], lines[count - 1]
            state, position, line, count = target, position + 1, 1, count + 1
            continue
        elif action >= _REFUSE or depth == 0:
            break
        else:
            top = int(stack[depth - 1])
            if action == _CLOSE and (top == ARRAY) != (byte == ord("]")):
                break
            if top >= OLD_KEY:
                codes[count], lines[count] = code_of[top + 1], line
                count, depth, target = count + 1, depth - 1, KEY
            state, position = target, position + 1
            if action == _COMMA:
                continue
            depth -= 1
            mark, state = int(stack[depth]) + 1, AFTER
        codes[count], lines[count] = code_of[mark], line
        count += 1
    registers[STATE], registers[DEPTH], registers[LINE] = state, depth, line
    return position, count, start
