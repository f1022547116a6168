"""The compiled canonicalizer, against the rules that claims 6.2 and 6.2a are about.

Numba is imported only when one of these checks runs.
"""

from functools import partial
from itertools import pairwise, product
from unittest.mock import patch

from onps.automata.errors import LimitError
from onps.formal.events import Event, call, name, return_, symbol
from onps.formal.registers import POLICIES
from onps.proofs.ties import agree, refuses
from onps.proofs.ties.rules import PlainRegisters, stress

_SIZES = 0, 1, 2, 15, 16, 40
"""The eviction order is packed up to 15 slots, and is a list beyond."""


def _hidden(slots: int) -> list[Event]:
    """Names that two frames evict or move to other slots, each read again after each return."""
    outer, inner, last = ([name(f"{who}{n}", "t") for n in range(slots)] for who in "abc")
    down = [*outer, call("f"), *inner, call("f"), *last, name("d", "t"), *outer]
    return [*down, return_("f"), *inner, *last, name("e", "t"), *outer[:1], return_("f"), *outer]


def arrays() -> str:
    total = 0
    for slots, policy in [*product(_SIZES, POLICIES), (300, "lru")]:
        events = stress(slots, 200)
        if slots == 2:  # deeper than its first stack, with a pin on the way down
            deep = [call("fF"[depth % 3 == 0]) for depth in range(140)]
            closing = [return_(event.label) for event in reversed(deep)]
            middle = [*deep[:60], name("x", "t", pin=True), *deep[60:], *closing[:80]]
            events = [*middle, name("y", "t"), name("z", "t"), *closing[80:], *events]
        _feed(slots, policy, events)
        total += len(events)
    for slots in (2, 3, 16):
        _feed(slots, "scoped", events := _hidden(slots))
        total += len(events)
    # A return goes over an empty slot, while the last name that the first table has is held.
    last = [name("a", "t"), call("f"), return_("f"), name("a", "t")]
    _feed(2, "scoped", last * 2, first=1023)
    return f"{total:,} events for B up to 300, fed in pieces"


def _feed(slots: int, policy: str, events: list[Event], first: int = 0) -> None:
    from onps.formal.registers import compiled

    kinds = {"call": compiled.CALL, "return": compiled.RETURN, "symbol": compiled.SYMBOL}
    things = dict.fromkeys((event.type, event.label) for event in events)
    spacing = 512 if slots % 2 else 1  # so that the table of names must grow, or need not
    numbers = {thing: first + spacing * number for number, thing in enumerate(things)}
    machine, rules = compiled.CompiledCanonicalizer(slots, policy), PlainRegisters(slots, policy)
    for start, end in pairwise([0, 0, 1, 2, *range(5, len(events), 23), len(events)]):
        piece, where = events[start:end], f"at B = {slots} under {policy}, up to event {end}, the"
        codes, places = machine.feed(
            [kinds.get(e.kind, compiled.PINNED_NAME if e.pin else compiled.NAME) for e in piece],
            [numbers[event.type, event.label] for event in piece],
        )
        found = [(compiled.CODES[code], slot) for code, slot in zip(codes, places, strict=True)]
        agree(found, [rules.read(event)[:2] for event in piece], f"{where} trace")
        names = tuple(-1 if held is None else numbers[held] for held in rules.names)
        state = names, rules.pinned, len(rules.pointers) - 1
        agree((machine.names, machine.pinned, machine.depth), state, f"{where} state")
        saved = [held for caller in rules.callers for held in caller[0] if policy == "scoped"]
        alive = {numbers[held] for held in (*rules.names, *saved) if held}
        agree(machine.recoverable, alive, f"{where} set of names that can come back")
    refuses(partial(machine.feed, [compiled.RETURN], [0]), "a return with no open frame")
    refuses(partial(machine.feed, [compiled.CALL, compiled.RETURN], [0, 1]), "a wrong return")
    refuses(partial(machine.feed, [compiled.PINNED_NAME + 1], [0]), "an unknown kind of event")
    refuses(partial(machine.feed, [compiled.NAME], [-1]), "a negative name")
    agree(machine.depth, 1, "the depth after those")


def large_arrays() -> str:
    """The trace is right however far the tables grow, up to their limits and no further."""
    from onps.formal.registers import compiled

    def follows(slots: int, policy: str, depth: int, names: range) -> bool:
        """Reads a name before and after `depth` frames that hold `names`. False at a limit."""
        kinds = [compiled.NAME, *[compiled.CALL] * depth, *[compiled.NAME] * len(names)]
        kinds += [*[compiled.RETURN] * depth, compiled.NAME]
        labels = [0] * (1 + depth) + [*names] + [0] * (depth + 1)
        try:
            codes, _ = compiled.CompiledCanonicalizer(slots, policy).feed(kinds, labels)
        except LimitError:
            return False
        is_held = slots > len(names) or (slots and policy == "scoped")
        expected = "eq" if is_held else "new" if slots else "overflow"
        agree(compiled.CODES[codes[-1]], expected, f"the last code under {policy}")
        return True

    agree(follows(15, "scoped", 1_000, range(1, 20)), True, "that a deep history is read")
    agree(follows(2, "lru", 0, range(1, 1 << 20, 4096)), True, "that many names are read")
    with patch.multiple(compiled, MAX_SAVED_SLOTS=300, MAX_NAME_NUMBER=1500):
        for slots, policy, depth in product((0, 2, 3), ("lru", "scoped"), (100, 101, 150, 151)):
            fits = policy != "scoped" or slots * depth <= 300
            agree(follows(slots, policy, depth, range(1, 5)), fits, f"that {depth} frames fit")
        for end in (1500, 1501):
            agree(follows(2, "lru", 1, range(1400, end)), end <= 1500, f"that {end} names fit")
    return "1,000 frames deep, names up to 2^20, and both sides of each limit once it is lowered"


def streams() -> str:
    from onps.formal.registers import compiled
    from onps.formal.registers.chunks import pack

    for slots, policy in product((2, 17), POLICIES):
        events, rules = stress(slots, 100), PlainRegisters(slots, policy)
        expected, where = list(map(rules.read, events)), f"at B = {slots} under {policy}, the trace"
        agree(list(compiled.canonicalize(events, slots, policy)), expected, where)
        # It joins inside a frame, and each piece has a vocabulary of its own.
        driver, found = compiled.ChunkCanonicalizer(slots, policy, depth=1), list[object]()
        events.append(return_("outer"))
        for start in range(0, len(events), 25):
            for chunk in pack(iter(events[start : start + 25])):
                codes, places = driver.feed(chunk)
                found += zip(map(compiled.CODES.__getitem__, codes), places, strict=True)
        agree(found[:-1], [each[:2] for each in expected], f"{where} by chunks")
    for slots in (1, 3):  # a name that only the stack holds outlives its vocabulary
        driver, rules = (
            compiled.ChunkCanonicalizer(slots, "scoped"),
            PlainRegisters(slots, "scoped"),
        )
        for event in _hidden(slots):
            (chunk,) = pack(iter([event]))
            (code,), (slot,) = driver.feed(chunk)
            agree((compiled.CODES[code], slot), rules.read(event)[:2], "a saved name's symbol")
    for bad in ([return_("f")], [call("f"), call("g"), return_("f")]):
        refuses(partial(list, compiled.canonicalize(bad, 1)), "a return that closes no frame")
    many = [call("f"), call("g"), return_("g"), return_("f")] * 100  # these are matched in bulk
    agree(len([*compiled.canonicalize(many, 1)]), len(many), "the length of a trace of brackets")
    for bad in ([call("f"), return_("g")], [return_("f")]):
        refuses(partial(list, compiled.canonicalize(many + bad, 1)), "a late wrong return")
    return "for B = 2 and 17, with names that differ in case or form, across vocabularies"


def long_stream() -> str:
    from onps.formal.registers import compiled
    from onps.formal.registers.chunks import CHUNK_EVENTS, pack

    # The first chunk evicts v, and the second must not take y for it.
    v, w, x, y = (name(spelling, "t") for spelling in "vwxy")
    trace = list(compiled.canonicalize([v, w, x, *[symbol("s")] * CHUNK_EVENTS, x, y, v], 2))
    agree([*map(str, trace[-3:])], ["eq0:t", "new1:t", "new0:t"], "the end of a long trace")
    trace = list(compiled.canonicalize([v, w, x, *[symbol("s")] * CHUNK_EVENTS, y, v], 1))
    agree([*map(str, trace[-2:])], ["new0:t"] * 2, "the end of a long trace with one slot")
    (chunk,) = pack(iter([return_("f")]))
    refuses(partial(compiled.ChunkCanonicalizer(1, "lru").feed, chunk), "a return at the root")
    return f"a name is still held after {CHUNK_EVENTS:,} other events"
