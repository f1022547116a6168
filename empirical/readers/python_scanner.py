"""From the bytes of Python source to marks for its events, compiled.

The scanner follows brackets, blocks, statements and the nested parts of f-strings. It takes whole
lines, and its state carries from one call to the next.
"""

import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.jit import Kernel, helper
from onps.empirical.readers.python_tokens import (
    BACKSLASH,
    BLANK,
    BRACKET,
    CLOSE,
    CUT_OFF,
    FIELD,
    FIELD_STARTS,
    FORMAT,
    KIND,
    LINE_ENDS,
    NEWLINE,
    NUMBER,
    OPEN,
    STRAY,
    STRING,
    Bytes,
    margin,
    skip,
    skip_text,
    token,
)

Integers = NDArray[np.int64]

# What the scanner writes. A frame's return is the mark after its call, and the name, keyword or
# operator that is numbered k in this call is SPELLED + k.
ROUND, SQUARE, CURLY, BLOCK = range(0, 8, 2)
A_NUMBER, A_STRING, STATEMENT_END, SPELLED = range(8, 12)

# The registers. `TOKEN_LINE` is that of the last margin or token outside a string, `DEPTH` and
# `PARTS` count the open frames and parts of strings, and `COLUMN` is the next statement's.
REGISTERS = 9
POSITION, LINE, TOKEN_LINE, DEDENT_LINE = range(4)
DEPTH, PARTS, COLUMN, IN_STATEMENT, PAST_MARGIN = range(4, REGISTERS)

# The columns of an open frame. Row 0 is the file itself, as a block in column 0.
MARK, FIRST_LINE, INDENT = range(3)

# Why it stops. After the first, there may be more to scan, with more room.
PAUSED, TOO_DEEP, BAD_BYTE, BAD_STRING, BAD_BRACKET, BAD_INDENT = range(6)


@Kernel
def scan(
    data: Bytes,
    registers: Integers,
    frames: Integers,
    parts: Integers,
    marks: NDArray[np.int32],
    lines: Integers,
    spans: Integers,
    buckets: NDArray[np.int32],
) -> tuple[int, int, int]:
    """Scan to the end of the data, the first fault, or until `marks` or `parts` is full.

    `spans` gets where each distinct spelling stands, and `buckets` is a hash table of zeros.
    Returns why it stopped, and the numbers of marks and of spellings.
    """
    at, line, depth = registers[POSITION], registers[LINE], registers[DEPTH]
    stop, count, spellings = PAUSED, 0, 0
    while at < len(data) and count < len(marks) and registers[PARTS] < len(parts):
        if registers[PARTS]:
            stop, at, line = _in_string(data, at, line, registers, parts)
            if stop != PAUSED:
                break
            continue
        if not registers[PAST_MARGIN]:
            # Of lines that backslashes join, Python takes the first that is indented at all.
            registers[COLUMN] = registers[COLUMN] or margin(data, at)
            registers[PAST_MARGIN], registers[TOKEN_LINE] = 1, line
        at = skip(data, at, BLANK)
        kind, end, part = token(data, at)
        if kind == STRAY:
            stop = BAD_BYTE
            break
        mark = -1
        if kind == NEWLINE:
            if registers[IN_STATEMENT] and frames[depth, MARK] == BLOCK:
                mark, registers[IN_STATEMENT] = STATEMENT_END, 0
            registers[COLUMN] = 0
        elif kind == BACKSLASH:
            pass
        elif not registers[IN_STATEMENT]:
            # One block opens or closes in each round, and then the token is read again.
            column, end = registers[COLUMN], at
            if column < frames[depth, INDENT]:
                mark, registers[DEDENT_LINE] = BLOCK + 1, line
            elif column == frames[depth, INDENT]:
                registers[IN_STATEMENT] = 1
            elif registers[DEDENT_LINE] == line:
                stop = BAD_INDENT
                break
            else:
                mark = BLOCK
        elif kind in (OPEN, CLOSE):
            mark = bracket_mark(data[at])
        elif kind == NUMBER:
            mark = A_NUMBER
        elif kind == STRING:
            mark, parts[0], registers[PARTS] = A_STRING, part, 1
        else:
            number = _spelling_number(data, at, end, spans, buckets, spellings)
            mark, spellings = SPELLED + number, max(spellings, number + 1)

        if 0 <= mark < A_NUMBER and mark % 2:
            if frames[depth, MARK] != mark - 1:
                stop = BAD_BRACKET
                break
            depth -= 1
        elif 0 <= mark < A_NUMBER:
            if depth + 1 == len(frames):
                stop = TOO_DEEP
                break
            depth += 1
            frames[depth, MARK], frames[depth, FIRST_LINE] = mark, line
            frames[depth, INDENT] = registers[COLUMN]
        if mark >= 0:
            marks[count], lines[count] = mark, line
            count += 1
        if kind != BACKSLASH:
            registers[TOKEN_LINE] = line
        if kind in (NEWLINE, BACKSLASH):
            line, registers[PAST_MARGIN] = line + 1, 0
        at = end
    registers[POSITION], registers[LINE], registers[DEPTH] = at, line, depth
    return stop, count, spellings


@helper
def bracket_mark(byte: int) -> int:
    if byte == ord("(") or byte == ord(")"):
        return ROUND + (byte == ord(")"))
    if byte == ord("[") or byte == ord("]"):
        return SQUARE + (byte == ord("]"))
    return CURLY + (byte == ord("}"))


@helper
def _in_string(
    data: Bytes, at: int, line: int, registers: Integers, parts: Integers
) -> tuple[int, int, int]:
    """Take a run of text, or a token of a field. Returns any fault, the position and the line."""
    size = registers[PARTS]
    part = parts[size - 1]
    string = part & ~KIND
    if part & KIND < FIELD:
        found, end = skip_text(data, at, part)
        if found == CUT_OFF:
            return BAD_STRING, at, line
        if found == LINE_ENDS:
            line += 1
        elif found == FIELD_STARTS:
            parts[size], registers[PARTS] = string | FIELD, size + 1
        else:
            registers[PARTS] = size - 1
        return PAUSED, end, line
    at = skip(data, at, BLANK)
    kind, end, opened = token(data, at)
    if kind == STRAY:
        return BAD_BYTE, at, line
    if kind in (OPEN, STRING):
        parts[size], registers[PARTS] = opened if kind == STRING else string | BRACKET, size + 1
    elif kind == CLOSE:
        registers[PARTS] = size - 1
    elif kind in (NEWLINE, BACKSLASH):
        line += 1
    elif data[at] == ord(":") and part & KIND == FIELD:
        parts[size - 1], end = string | FORMAT, at + 1
    return PAUSED, end, line


@helper
def _spelling_number(
    data: Bytes, start: int, end: int, spans: Integers, buckets: NDArray[np.int32], known: int
) -> int:
    """The number of the token with these bytes, which is `known` if it is new. The hash is FNV."""
    digest, size, mask = 0x811C9DC5, end - start, len(buckets) - 1
    for byte in data[start:end]:
        digest = (digest ^ byte) * 0x01000193 & 0xFFFFFFFF
    bucket = (digest ^ digest >> 15) & mask
    while buckets[bucket]:
        number = buckets[bucket] - 1
        first, same = spans[number, 0], 0
        if spans[number, 1] - first == size:
            while same < size and data[first + same] == data[start + same]:
                same += 1
        if same == size:
            return int(number)
        bucket = (bucket + 1) & mask
    buckets[bucket], spans[known, 0], spans[known, 1] = known + 1, start, end
    return known
