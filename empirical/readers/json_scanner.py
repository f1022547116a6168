"""JSON as a visibly pushdown automaton over bytes, compiled.

The grammar is that of RFC 8259, with the numbers NaN, Infinity and -Infinity that Python writes.

A document's events need no string and no number to be converted, and they need the line of each
token, which the streaming parsers do not give. So this scanner only validates and marks the
structure. It holds no value, whatever its size, and its state carries from block to block.
"""

import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.jit import Kernel, helper

# What the scanner writes. The key numbered k in a block opens with KEYS + 2k and closes with the
# next mark, and OLD_KEY_END closes a key that an earlier block opened.
STRING, NUMBER, BOOLEAN, NULL, OBJECT, OBJECT_END, ARRAY, ARRAY_END = range(8)
DOCUMENT_END, OLD_KEY_END, KEYS = range(8, 11)

# The states. Those of a key's inside come last.
VALUE, FIRST_VALUE, FIRST_KEY, KEY, COLON, AFTER = range(6)
MINUS, ZERO, DIGITS, POINT, FRACTION, E, E_SIGN, EXPONENT = range(6, 14)
IN_LITERAL, IN_STRING, IN_KEY = 14, 33, 39
COMPLETE = (AFTER, ZERO, DIGITS, FRACTION, EXPONENT)

# An entry of the table is a next state, plus 256 times one of these if there is more to do.
_NEWLINE, _OPEN, _CLOSE, _COMMA, _KEY_START, _KEY_END, _REFUSE, _SCALAR = range(1, 9)


def _table() -> NDArray[np.int16]:
    table = np.full((IN_KEY + 6, 256), _REFUSE << 8, np.int16)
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
    for inside, target, action in ((IN_STRING, AFTER, 0), (IN_KEY, COLON, _KEY_END)):
        on(inside, bytes(range(0x20, 0x100)), inside)
        on(inside, b'"', target, action)
        on(inside, b"\\", inside + 1)
        on(inside + 1, b'"\\/bfnrt', inside)
        on(inside + 1, b"u", inside + 2)
        for digit in range(2, 6):
            on(inside + digit, digits + b"abcdefABCDEF", inside + (digit + 1) % 6)
    return table


TABLE = _table()


def opens(state: int, character: str) -> bool:
    """Whether this character, in this state, opens a frame."""
    return any(TABLE[state, byte] >> 8 in (_OPEN, _KEY_END) for byte in character.encode())


@Kernel
def scan(
    table: NDArray[np.int16],
    data: NDArray[np.uint8],
    by_line: bool,
    registers: NDArray[np.int64],
    stack: NDArray[np.int32],
    marks: NDArray[np.int32],
    lines: NDArray[np.int64],
    spans: NDArray[np.int64],
    buckets: NDArray[np.int32],
) -> tuple[int, int, int, int, int]:
    """Scan a block up to its end or its first bad byte, and update (state, depth, line).

    `stack` holds the marks that opened the frames, `spans` gets where each distinct key stands, and
    `buckets` is a hash table of zeros. Returns where it stopped, the numbers of marks and of keys,
    where the last key began, and the least depth reached.
    """
    state, depth, line = registers[0], registers[1], registers[2]
    count = keys = key_start = position = 0
    floor = depth
    while position < len(data):
        byte = data[position]
        entry = table[state, byte]
        if entry == state:  # a branch that predicts well, so the look-ups of a run overlap
            position += 1
            while position < len(data) and table[state, data[position]] == state:
                position += 1
            continue
        action, target, mark = entry >> 8, entry & 255, -1
        if action == 0:
            pass
        elif action >= _SCALAR:
            mark = action - _SCALAR
        elif action == _NEWLINE:
            if by_line and depth:
                break
            if by_line and target == AFTER:
                mark, target = DOCUMENT_END, VALUE
        elif action == _KEY_START:
            key_start = position
        elif action in (_OPEN, _KEY_END):
            if depth == len(stack):
                break
            mark = OBJECT if target == FIRST_KEY else ARRAY
            if action == _KEY_END:
                key = _number(data, key_start, position + 1, spans, buckets, keys)
                keys, mark = max(keys, key + 1), KEYS + 2 * key
            stack[depth] = mark
            depth += 1
        elif action == _REFUSE or depth == 0:
            break
        else:
            if action == _CLOSE and (stack[depth - 1] == ARRAY) != (byte == ord("]")):
                break
            if stack[depth - 1] >= KEYS:
                depth -= 1
                marks[count] = stack[depth] + 1 if depth >= floor else OLD_KEY_END
                lines[count] = line
                count += 1
                target = KEY
            if action == _CLOSE:
                depth -= 1
                mark, target = stack[depth] + 1, AFTER
            floor = min(floor, depth)
        if mark >= 0:
            marks[count], lines[count] = mark, line
            count += 1
        state, position, line = target, position + 1, line + (action == _NEWLINE)
    registers[0], registers[1], registers[2] = state, depth, line
    return position, count, keys, key_start, floor


@helper
def _number(
    data: NDArray[np.uint8],
    start: int,
    stop: int,
    spans: NDArray[np.int64],
    buckets: NDArray[np.int32],
    keys: int,
) -> int:
    """The number of the key with these bytes, which is `keys` if it is new. The hash is FNV-1a."""
    digest = 0x811C9DC5
    for position in range(start, stop):
        digest = (digest ^ data[position]) * 0x01000193 & 0xFFFFFFFF
    bucket = (digest ^ digest >> 15) & (len(buckets) - 1)
    while buckets[bucket]:
        key = buckets[bucket] - 1
        shift, position = spans[key, 0] - start, start
        while position < stop and data[position] == data[position + shift]:
            position += 1
        if position == stop:
            return int(key)
        bucket = (bucket + 1) & (len(buckets) - 1)
    buckets[bucket] = keys + 1
    spans[keys, 0], spans[keys, 1] = start, stop
    return keys
