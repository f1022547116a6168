"""The search's containers: a hash table, a heap, and sets that are each stored once.

A set is a sorted run of `members`, with a bit set of their hashes that refutes most inclusions at
once. Everything here runs both in the interpreter and inside the kernel.
"""

from onps.automata.antichains.tables import SET_WORDS, IntegerArray, SearchMemory
from onps.automata.runtime.jit import helper

# The entries of `counts`. FULL is set when something did not fit, which ends the search.
ITEMS, SETS, ROWS, QUEUED, WAITING, WORK, CLOCK, FULL = range(8)
# The columns of `sets`, and of `table` after its two keys.
BEGIN, END, BITS = range(3)  # BITS is the first of the bit set's words
HEAD, EXTRA = 2, 3
# What a row of `table` is for. It is the remainder of the first key by 8.
STORED_SET, CONTEXT, GATE, AT_STATE, AT_EXIT, BY_MEMBER = range(1, 7)


@helper
def mix(first: int, second: int) -> int:
    """A hash of 62 bits, which is the same whether or not the products overflow."""
    value = ((first * 0x2545F4914F6CDD1D + second) * 0x1B03738712FAD5C9) & ((1 << 62) - 1)
    return value ^ (value >> 31)


@helper
def row_of(memory: SearchMemory, purpose: int, first: int, second: int, create: bool) -> int:
    """The row of the table with these keys, or 0 if there is none and none is to be made."""
    table, key = memory.table, 8 * first + purpose
    mask = len(table) - 1
    row = mix(key, second) & mask
    while row == 0 or table[row, 0] != 0:
        if table[row, 0] == key and table[row, 1] == second:
            return row
        row = (row + 1) & mask
    if not create:
        return 0
    table[row, 0], table[row, 1] = key, second
    memory.counts[ROWS] += 1
    if 4 * memory.counts[ROWS] > 3 * mask:
        memory.counts[FULL] = 1
    return row


@helper
def lower_bound(values: IntegerArray, low: int, high: int, value: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def append(memory: SearchMemory, end: int, member: int) -> int:
    """Add to the set that is being made after the stored ones, and give its new end."""
    if end == len(memory.members):
        memory.counts[FULL] = 1
        return end
    memory.members[end] = member
    return end + 1


@helper
def _sort(values: IntegerArray, begin: int, end: int) -> None:
    """Shell's sort, which needs no memory and is quick on runs that are short or nearly sorted."""
    ordered = begin + 1
    while ordered < end and values[ordered - 1] <= values[ordered]:
        ordered += 1
    gap = end - begin if ordered < end else 0
    while gap > 1:
        gap = 1 if gap < 16 else (3 * gap >> 3) | 1
        for position in range(begin + gap, end):
            value, hole = values[position], position
            while hole - gap >= begin and values[hole - gap] > value:
                values[hole] = values[hole - gap]
                hole -= gap
            values[hole] = value


@helper
def is_subset(memory: SearchMemory, small: int, large: int) -> bool:
    sets, members = memory.sets, memory.members
    if small == large:
        return True
    outside = 0
    for word in range(BITS, BITS + SET_WORDS):
        outside |= sets[small, word] & ~sets[large, word]
    if outside:
        return False
    i, i_end, j, j_end = sets[small, BEGIN], sets[small, END], sets[large, BEGIN], sets[large, END]
    while i < i_end and i_end - i <= j_end - j and members[i] >= members[j]:
        if members[i] == members[j]:
            i += 1
        j += 1
    memory.counts[WORK] += (j - sets[large, BEGIN]) >> 1
    return bool(i == i_end)


@helper
def store(memory: SearchMemory, end: int) -> int:
    """The number of the set that was being made. It is kept only if it is new."""
    sets, members, counts = memory.sets, memory.members, memory.counts
    begin = last = sets[counts[SETS], END]
    _sort(members, begin, end)
    digest, new = 0, counts[SETS] + 1
    if new == len(sets):
        counts[FULL] = 1
        return 0
    for word in range(BITS, BITS + SET_WORDS):
        sets[new, word] = 0
    for position in range(begin, end):
        member = members[position]
        if last == begin or members[last - 1] != member:
            members[last] = member
            last += 1
            scrambled = mix(1, member)
            digest ^= scrambled
            sets[new, BITS + (scrambled >> 32) % SET_WORDS] |= 1 << (scrambled & 0xFFFF) % 63
    counts[WORK] += 8 * (end - begin)
    sets[new, BEGIN], sets[new, END] = begin, last
    while True:  # sets of one size whose digests collide take the following digests
        row = row_of(memory, STORED_SET, last - begin, digest, True)
        if memory.table[row, HEAD] == 0:
            memory.table[row, HEAD] = counts[SETS] = new
            return int(new)
        if is_subset(memory, new, memory.table[row, HEAD]):
            return int(memory.table[row, HEAD])
        digest += 1


@helper
def _before(memory: SearchMemory, one: int, other: int) -> bool:
    rank = memory.rank
    return bool(rank[one] < rank[other] or (rank[one] == rank[other] and one < other))


@helper
def push(memory: SearchMemory, item: int) -> None:
    queue, hole = memory.queue, memory.counts[QUEUED]
    memory.counts[QUEUED] += 1
    while hole and _before(memory, item, queue[(hole - 1) >> 1]):
        queue[hole] = queue[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    queue[hole] = item


@helper
def pop(memory: SearchMemory) -> int:
    memory.counts[QUEUED] -= 1
    queue, size = memory.queue, memory.counts[QUEUED]
    first, last, hole = queue[0], queue[size], 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        if child + 1 < size and _before(memory, queue[child + 1], queue[child]):
            child += 1
        if not _before(memory, queue[child], last):
            break
        queue[hole], hole = queue[child], child
    queue[hole] = last
    return int(first)
