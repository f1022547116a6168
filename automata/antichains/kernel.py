"""The search for a word that the left machine accepts and the right one does not.

An item stands for a well-matched word. It holds a state that the left machine reaches on the word,
and the set of all the right machine's summaries: pairs of the state in which the open frame was
entered and the current state. A smaller set is nearer to rejecting, so only the minimal sets are
kept for each left state. They form an antichain (De Wulf, Doyen, Henzinger and Raskin 2006; for
VPAs, Bruyère, Ducobu and Gauwin 2013).

The contents of a frame are searched once for each *context*: a left state and a set of right
states that a call enters. Context 0 is outside every frame, and is all that a WFA has. A *gate* is
a context with a left stack symbol. There the callers that push the symbol meet the *exits*: the
context's words followed by a return that pops it. Exits form antichains too, so the many words
that a frame may hold are thinned out before they are paired with each caller.

With n right states, a summary (e, q) is the member e n + q, where e is 0 outside every frame. In
an exit's set, the frame f that a return leaves for q is the member f n + q.
"""

from onps.automata.antichains.sets import (
    AT_EXIT,
    AT_STATE,
    BEGIN,
    BY_MEMBER,
    CLOCK,
    CONTEXT,
    END,
    EXTRA,
    FULL,
    GATE,
    HEAD,
    ITEMS,
    QUEUED,
    SETS,
    WAITING,
    WORK,
    append,
    is_subset,
    lower_bound,
    mix,
    pop,
    push,
    row_of,
    store,
)
from onps.automata.antichains.tables import IntegerArray, Problem, SearchMemory
from onps.automata.runtime.jit import Kernel, helper

# How an item is derived from a SOURCE item and a left MOVE. A JOIN has a caller's move, and an exit
# as its OTHER. A CALL is a caller at a gate, and is never queued.
INITIAL, ENTER, INTERNAL, CALL, EXIT, JOIN = range(6)
# The columns of `items`. HOME is the context, or an exit's gate. PEER links an antichain, and NEXT
# the settled items of a context, or the callers or exits of a gate.
RULE, SOURCE, OTHER, MOVE, HOME, STATE, SET, PEER, NEXT, DROPPED = range(10)
# What the search returns, unless it is an item whose word is a witness.
CLOSED, OUT_OF_ROOM, TOO_LONG = 0, -1, -2

_SCANNED = 48
"""An antichain is one list up to this size. Further sets are filed under one of their members."""
_STEP_WORK = 16
_SORTING = 64


@helper
def _wait(memory: SearchMemory, rule: int, source: int, other: int, move: int) -> None:
    steps, row = memory.steps, memory.counts[WAITING]
    if row == len(steps):
        memory.counts[FULL] = 1
    else:
        steps[row, RULE], steps[row, SOURCE] = rule, source
        steps[row, OTHER], steps[row, MOVE] = other, move
        memory.counts[WAITING] += 1


@helper
def _derive(
    problem: Problem, memory: SearchMemory, rule: int, given: int, symbol: int, out: int
) -> int:
    """The right machine's set after a symbol. A JOIN reads a call, and then the exit set `out`."""
    right, sets, members, counts = problem.right, memory.sets, memory.members, memory.counts
    cache, size = memory.cache, len(right.first)
    key, detail = given << 31 | symbol, 8 * out + rule + 1
    line = mix(key, detail) & (len(cache) - 1)
    if cache[line, 0] == key and cache[line, 1] == detail:
        return int(cache[line, 2])
    end, entry, work = sets[counts[SETS], END], -1, 0
    if rule == INITIAL:
        for position in range(len(right.initial)):
            end = append(memory, end, right.initial[position])
    for position in range(sets[given, BEGIN], sets[given, END]):
        if members[position] >= (entry + 1) * size:
            entry = members[position] // size
            counts[CLOCK] += 1
        state = members[position] - entry * size
        now, stop = counts[CLOCK], right.first[state + 1]
        move = lower_bound(right.key, right.first[state], stop, symbol)
        work += 4
        while move < stop and right.key[move] == symbol:
            target, top = right.target[move], right.top[move]
            move += 1
            work += 1 if rule == INTERNAL else 6
            if rule == EXIT:
                frames, pushed = problem.frames, entry * problem.tops + top
                frame = lower_bound(frames, 0, len(frames), pushed)
                if frame < len(frames) and frames[frame] == pushed:
                    end = append(memory, end, frame * size + target)
            elif rule == JOIN:
                at = lower_bound(members, sets[out, BEGIN], sets[out, END], top * size)
                while at < sets[out, END] and members[at] < (top + 1) * size:
                    after = members[at] - top * size
                    at += 1
                    work += 1
                    if memory.seen[after] != now:
                        memory.seen[after] = now
                        end = append(memory, end, entry * size + after)
            elif memory.seen[target] != now:
                memory.seen[target] = now
                end = append(memory, end, (target if rule == CALL else entry) * size + target)
    begin = sets[counts[SETS], END]
    if rule == INTERNAL and entry == 0 and _SORTING * (end - begin) > size:
        end = begin  # reading a set this full off the marks is quicker than sorting it
        for state in range(size):
            if memory.seen[state] == counts[CLOCK]:
                end = append(memory, end, state)
    counts[WORK] += work
    found = store(memory, end)
    cache[line, 0], cache[line, 1], cache[line, 2] = key, detail, found
    return found


@helper
def _admit(memory: SearchMemory, item: int, antichain: int) -> bool:
    """Put an item in its antichain, unless one there has no larger set and no longer word."""
    items, table, length, own = memory.items, memory.table, memory.length, memory.items[item, SET]
    begin, end = memory.sets[own, BEGIN], memory.sets[own, END]
    is_split, listed = table[antichain, EXTRA], 0
    for position in range(begin - 1, end if is_split else begin):
        row = antichain
        if position >= begin:
            row = row_of(memory, BY_MEMBER, antichain, memory.members[position], False)
            memory.counts[WORK] += 4
        previous, peer = 0, table[row, HEAD]
        while peer:
            memory.counts[WORK] += 2
            if length[peer] <= length[item] and is_subset(memory, items[peer, SET], own):
                return False
            if length[item] <= length[peer] and is_subset(memory, own, items[peer, SET]):
                items[peer, DROPPED] = 1
                if previous:
                    items[previous, PEER] = items[peer, PEER]
                else:
                    table[row, HEAD] = items[peer, PEER]
            else:
                previous = peer
                listed += position < begin
            peer = items[peer, PEER]
    row = antichain
    if listed >= _SCANNED and begin < end:
        table[antichain, EXTRA] = 1
        member = memory.members[begin + mix(2, item) % (end - begin)]
        row = row_of(memory, BY_MEMBER, antichain, member, True)
    items[item, PEER], table[row, HEAD] = table[row, HEAD], item
    return True


@helper
def _context(memory: SearchMemory, caller: int) -> int:
    """The context that a caller enters. One that enters more right states serves as well, since a
    join reads only the summaries that it needs. A context is named by the caller that opened it."""
    items, table = memory.items, memory.table
    state, entered = items[caller, STATE], items[caller, SET]
    row = row_of(memory, CONTEXT, entered, state, True)
    if table[row, HEAD] == 0:
        latest = row_of(memory, CONTEXT, 0, state, True)
        known, tries = table[latest, HEAD], _SCANNED
        while known and not is_subset(memory, entered, items[known, SET]):
            tries -= 1
            known = items[known, PEER] if tries else 0
        if known == 0:
            known = caller
            items[caller, PEER], table[latest, HEAD] = table[latest, HEAD], caller
            _wait(memory, ENTER, caller, 0, 0)
        table[row, HEAD] = known
    return int(table[row, HEAD])


@helper
def _call(problem: Problem, memory: SearchMemory, caller: int) -> None:
    """Put a caller at its gate, where it meets the exits. A new gate has yet to find them."""
    items, table, left = memory.items, memory.table, problem.left
    context, top = _context(memory, caller), left.top[items[caller, MOVE]]
    gate = row_of(memory, GATE, context, top, True)
    # A context's settled items are listed from the OTHER of the caller that names it.
    inner = 0 if table[gate, HEAD] else items[context, OTHER]
    while inner:
        memory.counts[WORK] += 4
        stop = left.first[items[inner, STATE] + 1]
        move = lower_bound(left.key, left.first[items[inner, STATE]], stop, top)
        while move < stop and left.key[move] == top and not items[inner, DROPPED]:
            _wait(memory, EXIT, inner, gate, move)
            move += 1
        inner = items[inner, NEXT]
    items[caller, NEXT], table[gate, HEAD] = table[gate, HEAD], caller
    out = table[gate, EXTRA]
    while out:
        memory.counts[WORK] += 1
        if not items[out, DROPPED]:
            _wait(memory, JOIN, items[caller, SOURCE], out, items[caller, MOVE])
        out = items[out, NEXT]


@helper
def _settle(problem: Problem, memory: SearchMemory, item: int) -> None:
    """List the derivations that an item allows, alone or with those settled before it."""
    items, table, left, home = memory.items, memory.table, problem.left, memory.items[item, HOME]
    if items[item, RULE] == EXIT:
        items[item, NEXT], table[home, EXTRA] = table[home, EXTRA], item
        caller = table[home, HEAD]
        while caller:
            memory.counts[WORK] += 1
            if not items[items[caller, SOURCE], DROPPED]:
                _wait(memory, JOIN, items[caller, SOURCE], item, items[caller, MOVE])
            caller = items[caller, NEXT]
        return
    items[item, NEXT], items[home, OTHER] = items[home, OTHER], item
    for move in range(left.first[items[item, STATE]], left.first[items[item, STATE] + 1]):
        if left.key[move] == 0:
            _wait(memory, CALL if left.top[move] else INTERNAL, item, 0, move)
        elif home == 0:
            break
        else:
            memory.counts[WORK] += 2
            gate = row_of(memory, GATE, home, left.key[move], False)
            if gate:
                _wait(memory, EXIT, item, gate, move)


@helper
def _try(problem: Problem, memory: SearchMemory, step: int, ahead: IntegerArray) -> None:
    """Make the item that a waiting derivation gives, and queue it if it adds something."""
    items, steps, left = memory.items, memory.steps, problem.left
    length, rank, item = memory.length, memory.rank, memory.counts[ITEMS] + 1
    rule, source, other = steps[step, RULE], steps[step, SOURCE], steps[step, OTHER]
    move, found = steps[step, MOVE], items[source, SET]
    home, state, symbol, out, added = items[source, HOME], move, 0, 0, 1
    if rule == ENTER:
        home, state = source, items[source, STATE]
    elif rule != INITIAL:
        state, symbol = left.target[move], left.symbol[move]
    if rule == EXIT:
        home = other
    elif rule == JOIN:
        state, out, added = items[other, STATE], items[other, SET], length[other] + 1
    if len(ahead) and ahead[state] < 0:
        return
    if rule != ENTER:
        found = _derive(problem, memory, rule, found, symbol, out)
    items[item, RULE], items[item, SOURCE], items[item, OTHER] = rule, source, other
    items[item, MOVE], items[item, HOME], items[item, STATE] = move, home, state
    items[item, SET] = found
    if len(ahead) == 0:
        length[item], rank[item] = 0, memory.sets[found, END] - memory.sets[found, BEGIN]
    elif rule <= ENTER:
        length[item], rank[item] = 0, rank[source] + ahead[state]
    else:
        length[item] = length[source] + added
        rank[item] = rank[source] + added + ahead[state] - ahead[items[source, STATE]]
    if rule == CALL:
        _call(problem, memory, item)
    elif _admit(
        memory, item, row_of(memory, AT_EXIT if rule == EXIT else AT_STATE, home, state, True)
    ):
        push(memory, item)
    else:
        return
    memory.counts[ITEMS] = item
    if item + 1 == len(items):
        memory.counts[FULL] = 1


@helper
def _is_witness(problem: Problem, memory: SearchMemory, item: int) -> bool:
    items, own = memory.items, memory.items[item, SET]
    if items[item, HOME] or not problem.left.is_final[items[item, STATE]]:
        return False
    position, end = memory.sets[own, BEGIN], memory.sets[own, END]
    while position < end and not problem.right.is_final[memory.members[position]]:
        position += 1
    return bool(position == end)


@Kernel
def search(
    problem: Problem, memory: SearchMemory, ahead: IntegerArray, most_work: int, longest: int
) -> int:
    """The item of a witness, or why there is none. No prefix is tried that is `longest` or longer.

    If `ahead` is empty, lengths are ignored and small sets go first, which closes the antichains
    soonest. Otherwise the witness is a shortest one: items are settled in order of the shortest
    prefix that ends in them, as in `core.search`, plus what lies `ahead` of their state, as in A*.
    """
    counts = memory.counts
    memory.length[0] = memory.rank[0] = 0
    for position in range(len(problem.left.initial)):
        _wait(memory, INITIAL, 0, 0, problem.left.initial[position])
    while True:
        step = 0
        while step < counts[WAITING]:
            counts[WORK] += _STEP_WORK
            if counts[FULL] or counts[WORK] > most_work:
                return OUT_OF_ROOM
            _try(problem, memory, step, ahead)
            step += 1
        counts[WAITING] = 0
        if counts[FULL]:
            return OUT_OF_ROOM
        if counts[QUEUED] == 0:
            return CLOSED
        item = pop(memory)
        if not memory.items[item, DROPPED]:
            if memory.rank[item] >= longest:
                return TOO_LONG
            if _is_witness(problem, memory, item):
                return item
            _settle(problem, memory, item)


@Kernel
def measure(
    first: IntegerArray,
    sources: IntegerArray,
    is_final: IntegerArray,
    distances: IntegerArray,
    queue: IntegerArray,
) -> None:
    """Each state's distance to a final one, or −1. `sources` lists the moves by their target."""
    done = size = 0
    for state in range(len(is_final)):
        distances[state] = 0 if is_final[state] else -1
        if is_final[state]:
            queue[size] = state
            size += 1
    while done < size:
        state = queue[done]
        done += 1
        for move in range(first[state], first[state + 1]):
            if distances[sources[move]] < 0:
                distances[sources[move]], queue[size] = distances[state] + 1, sources[move]
                size += 1
