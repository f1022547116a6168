"""The kernel that turns events into the steps of a fitted model.

A model reads the members of a JSON object in the order of their keys. What it gives to a member's
value depends on the path alone, and not on the other members. So the values are passed on in the
file's order, each after an `ENTER` of its key, and the sorted keys follow just before the object's
return. Only the keys of the open objects are held.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.bytewise import Bytes, Spellings, end_of_plain, look_up
from onps.automata.runtime.hashing import FREE, find
from onps.automata.runtime.jit import Kernel, helper

# A step is 8 times the number of a symbol, plus one of these moves.
READ = 0
"""Read an internal symbol."""
CALL = 1
"""Read a call, and open its frame."""
SORTED = 2
"""Read the call of a member whose frame has already been passed on."""
ENTER = 3
"""Open a member's frame, but do not yet read its call."""
RETURN, STOP = 4, 5
"""End a frame, or the document."""

# The symbols that every shaper numbers first.
MAP_KEY, REPEATED, UNMATCHED = range(1, 4)

# The columns of the table of events, and their roles.
ROLE, SYMBOL, NAME, DIGEST = range(4)
LEAF, ATTRIBUTE, KEY, ELEMENT, OBJECT, ARRAY, CLOSE = range(7)

# Names are the labels that the layout mentions. Any other is `UNNAMED`.
UNNAMED, ROOT_NAME, MAP_NAME = range(3)

# The columns of the stack. `BASE` is where an object's members start, or else `ORDERED`.
_OPENER, _NAME, _FIELD, _BASE = range(4)
ORDERED = -1

# The columns of the members.
MEMBER_SYMBOL, ORIGIN, _DIGEST = range(3)

DEPTH, MEMBERS = range(2)  # the registers


class FieldTable(NamedTuple):
    """A layout as one hash table.

    Its first pairs are the fields, as (outer name, inner name). Then come a map's kept keys, as
    (`kept` + field, name), and the categories, as (`values` + field, number in `literals`).
    """

    buckets: NDArray[np.int32]
    keys: NDArray[np.int64]
    kept: int
    values: int
    is_map: NDArray[np.bool_]
    has_values: NDArray[np.bool_]
    """By field, with a last False for `FREE`."""
    symbol: NDArray[np.int64]
    """By place in `keys`, a category's symbol."""
    literals: Spellings


class OpenFrames(NamedTuple):
    """What is open, from one block to the next."""

    registers: NDArray[np.int64]
    stack: NDArray[np.int64]
    members: NDArray[np.int64]


class StepBuffers(NamedTuple):
    steps: NDArray[np.uint32]
    origins: NDArray[np.int32]
    """The event of each step. For a key of an earlier block, -1 less its place in `members`."""
    doubts: NDArray[np.int32]
    """The steps of values that may be categories in another spelling, each with its field."""
    is_valued: NDArray[np.bool_]
    """By event that is a symbol, whether it is in a field with categories."""
    order: NDArray[np.int64]
    """Room for sorting: pairs of a key to sort by and a place in `members`."""


@Kernel
def shape(
    codes: Any,
    values: tuple[Bytes, Any],
    events: Any,
    ranks: Any,
    fields: FieldTable,
    frames: OpenFrames,
    out: StepBuffers,
) -> tuple[int, int, int]:
    """Gives the numbers of steps and of doubts, and the fewest members that were held."""
    (data, spans), (registers, stack, members) = values, frames
    steps, origins, doubts, is_valued, order = out
    depth, held = int(registers[DEPTH]), int(registers[MEMBERS])
    count, doubted, fewest = 0, 0, held
    for event in range(len(codes)):
        code = codes[event]
        if code < 0:
            if depth:  # only a word can end so
                steps[count], origins[count] = 8 * UNMATCHED + READ, event
                count += 1
            steps[count], origins[count] = STOP, event
            count, depth, held, fewest = count + 1, 0, 0, 0
            continue
        role, symbol, name = events[code, ROLE], events[code, SYMBOL], events[code, NAME]
        field, move = stack[depth, _FIELD], READ
        if role == CLOSE:
            if stack[depth, _OPENER] != symbol:
                symbol = UNMATCHED
            else:
                base = stack[depth, _BASE]
                if base != ORDERED:
                    count = _sorted_keys(members, base, held, ranks, order, steps, origins, count)
                    held, fewest = base, min(fewest, base)
                depth, symbol, move = depth - 1, 0, RETURN
        elif role <= ATTRIBUTE:
            if role == ATTRIBUTE:
                field = _field(fields, stack[depth, _NAME], name)
            is_valued[event] = fields.has_values[field]
            if is_valued[event]:
                start, stop = int(spans[event, 0]), int(spans[event, 1])
                category = _category(fields, field, data, start, stop)
                if category != FREE:
                    symbol = fields.symbol[category]
                elif _has_other_spellings(data, start, stop):
                    doubts[doubted, 0], doubts[doubted, 1] = count, field
                    doubted += 1
        else:
            stack[depth + 1, _OPENER], move = symbol, CALL
            stack[depth + 1, _BASE] = held if role == OBJECT else ORDERED
            if role == KEY and stack[depth, _BASE] != ORDERED:
                if fields.is_map[field] and not _is_kept(fields, field, name):
                    symbol, name = MAP_KEY, MAP_NAME
                members[held, MEMBER_SYMBOL], members[held, ORIGIN] = symbol, event
                members[held, _DIGEST] = events[code, DIGEST]
                held, move = held + 1, ENTER
            if role >= OBJECT:
                name = stack[depth, _NAME]
            else:
                field = _field(fields, stack[depth, _NAME], name)
            depth += 1
            stack[depth, _NAME], stack[depth, _FIELD] = name, field
        steps[count], origins[count] = 8 * symbol + move, event
        count += 1
    registers[DEPTH], registers[MEMBERS] = depth, held
    return count, doubted, fewest


@helper
def _field(fields: FieldTable, outer: int, inner: int) -> int:
    if outer == UNNAMED or inner == UNNAMED:
        return FREE
    return find(fields.buckets, fields.keys, outer, inner)


@helper
def _is_kept(fields: FieldTable, field: int, name: int) -> bool:
    return find(fields.buckets, fields.keys, fields.kept + field, name) != FREE


@helper
def _category(fields: FieldTable, field: int, data: Bytes, start: int, stop: int) -> int:
    literal = look_up(fields.literals, data, start, stop)
    if literal < 0:
        return FREE
    return find(fields.buckets, fields.keys, fields.values + field, literal)


@helper
def _has_other_spellings(data: Bytes, start: int, stop: int) -> bool:
    """Whether a JSON string has an escape or an accent, or a number is written as 2.0 is."""
    if data[start] == ord('"'):
        return end_of_plain(data, start + 1) < stop - 1
    return bool(stop - start > 2 and data[stop - 2] == ord(".") and data[stop - 1] == ord("0"))


@helper
def _sorted_keys(
    members: Any, base: int, held: int, ranks: Any, order: Any, steps: Any, origins: Any, count: int
) -> int:
    """Write the steps of an object's keys. Those of a map are in the order of their digests."""
    size = held - base
    for index in range(size):
        rank = ranks[members[base + index, MEMBER_SYMBOL]]
        order[index, 0] = rank << 40 | members[base + index, _DIGEST] >> 23
        order[index, 1] = base + index
    gap = 1  # Shell's sort, which for a narrow object is insertion sort
    while gap < size // 16:
        gap = 3 * gap + 1
    while gap:
        for index in range(gap, size):
            key, member, place = order[index, 0], order[index, 1], index
            while place >= gap and order[place - gap, 0] > key:
                order[place, 0], order[place, 1] = order[place - gap, 0], order[place - gap, 1]
                place -= gap
            order[place, 0], order[place, 1] = key, member
        gap //= 3
    before = -1
    for index in range(size):
        member = order[index, 1]
        steps[count] = 8 * members[member, MEMBER_SYMBOL] + SORTED
        origins[count] = members[member, ORIGIN]
        count += 1
        if members[member, _DIGEST] == before:
            steps[count], origins[count] = 8 * REPEATED + READ, members[member, ORIGIN]
            count += 1
        before = members[member, _DIGEST]
    return count


def root_frames(field: int) -> OpenFrames:
    """Nothing is open. The root has this field."""
    stack = np.array([[-1, ROOT_NAME, field, ORDERED]], np.int64)
    return OpenFrames(np.zeros(2, np.int64), stack, np.zeros((0, 3), np.int64))


def live_symbols(frames: OpenFrames) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The columns that hold the numbers of symbols, as views."""
    depth, held = frames.registers.tolist()
    return frames.stack[1 : depth + 1, _OPENER], frames.members[:held, MEMBER_SYMBOL]
