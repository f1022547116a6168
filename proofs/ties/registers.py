"""The canonicalizer on plain values, against the rules that claims 6.2 and 6.2a are about."""

from copy import deepcopy
from functools import partial
from itertools import product
from random import Random

from onps.automata.words import Kind
from onps.formal.events import Event, EventKind, call, name, return_, symbol
from onps.formal.registers import (
    POLICIES,
    Canonicalizer,
    CanonicalSymbol,
    Code,
    Registers,
    Values,
    canonicalize,
    name_moves,
)
from onps.proofs.ties import agree, refuses
from onps.proofs.ties.rules import LOOKALIKES, PlainRegisters, history, stress

_SIZES = 0, 1, 2, 3, 9, 17, 40


def operations() -> str:
    random = Random(0)
    for size in (*range(12), 70, 300, 4096):
        ops, slots = Values(size), range(size)
        table = tuple(random.randrange(4) for _ in slots)
        agree(ops.table(table.__getitem__), table, f"`table` at B = {size}")
        agree(list(ops.where(table)), [i for i in slots if table[i]], f"`where` at B = {size}")
        agree([*map(ops.numeral, slots)], [f"{i}" for i in slots], f"`numeral` at B = {size}")
        for slot in {-2, -1, 0, 1, size // 2, size - 1, size}:
            stored = tuple(9 if i == slot else table[i] for i in slots)
            agree(ops.store(table, slot, 9), stored, f"`store` at slot {slot} of {size}")
            fits = [i >= slot for i in slots]
            for keys in (None, table):
                ranked = sorted((keys[i] if keys else 0, i) for i in slots if fits[i])
                found = ops.least(fits.__getitem__, None if keys is None else keys.__getitem__)
                agree(
                    found, (True, ranked[0][1]) if ranked else (False, 0), f"`least` at B = {size}"
                )
    agree([ops.not_(True), ops.not_(False)], [False, True], "`not_`")
    agree([ops.if_(True, 1, 2), ops.if_(False, 1, 2)], [1, 2], "`if_`")
    hashes = [ops.hash(text) for text in (Code.EQ, "eq", (Code.EQ,), ("eq",))]
    agree(hashes[::2], hashes[1::2], "the hash of an equal text")
    return "for B ≤ 11, 70, 300 and 4,096"


def spellings() -> str:
    """A machine reads a trace as text, so the spelling must lose nothing."""
    texts = [*LOOKALIKES, ":", "%3A", "a:b", "+pin", "<f", "new0:t"]
    kinds = {Code.CALL: Kind.CALL, Code.RETURN: Kind.RETURN, Code.SYMBOL: Kind.INTERNAL}
    symbols = [CanonicalSymbol(code, label=text) for code in kinds for text in texts if text]
    places = (Code.OVERFLOW, -1), *product((Code.NEW, Code.EQ), (0, 1, 10, 4095))
    for (code, slot), text, pin in product(places, texts, (False, True)):
        symbols += [CanonicalSymbol(code, slot, text, more, pin) for more in ((), ("", text))]
    for each in symbols:
        agree(CanonicalSymbol.read(str(each)), each, "a symbol, spelled and read back,")
        agree(each.kind, kinds.get(each.code, Kind.INTERNAL), f"the kind of {each}")
    return f"{len(symbols):,} symbols are read back from their spellings"


def _same_state(registers: Registers, rules: PlainRegisters, where: str) -> None:
    slots = range(len(rules.names))
    held = zip(registers.occupied, registers.types, registers.spellings, strict=True)
    names = [(type, spelling) if full else None for full, type, spelling in held]
    order = sorted(slots, key=registers.ranks.__getitem__)
    found = names, list(registers.attributes), registers.pinned, order
    agree(found, (rules.names, rules.attributes, rules.pinned, rules.order), where)


def traces() -> str:
    total = 0
    for slots, policy in product(_SIZES, POLICIES):
        events, where = stress(slots, 150), f"at B = {slots} under {policy}, the"
        machine, rules = Canonicalizer(slots, policy), PlainRegisters(slots, policy)
        expected = []
        for time, event in enumerate(events):
            if time % 7 == 0:  # go on from a snapshot
                state, machine = machine.state, Canonicalizer(slots, POLICIES[policy])
                machine.state = state
            expected.append(rules.read(event))
            agree(machine.step(event), expected[-1], f"{where} symbol of event {time}")
            _same_state(machine.registers, rules, f"{where} state after event {time}")
        agree(list(canonicalize(events, slots, policy)), expected, f"{where} trace")
        total += len(events)
    for bad in ([return_("f")], [call("f"), call("g"), return_("f")]):
        refuses(partial(list, canonicalize(bad, 1)), "a return that closes no frame")
    made = [call("f"), symbol("s"), name("x", "t"), name("x", "t", pin=True, attributes=("a",))]
    agree(made[0], ("call", "f", "", False, (), 0), "a call")
    trace = " ".join(map(str, canonicalize([*made, return_("f")], 1)))
    agree(trace, "<f .s new0:t eq0+pin:t:a >f", "the trace of one event of each kind")
    return f"{total:,} events for B up to {_SIZES[-1]}, with names that differ in case or form"


def moves() -> str:
    """Up to renaming, `name_moves` lists each way to read a name once."""
    types, attributes = ("t", "T"), ((), ("a",))
    for slots, policy in product((0, 1, 3, 10), POLICIES):
        machine, rules = Canonicalizer(slots, policy), PlainRegisters(slots, policy)
        for event in history(Random(slots), slots, 40)[: 3 * slots]:
            machine.step(event)
            rules.read(event)
        names = [*filter(None, rules.names), *((type, "another") for type in types)]
        expected = {}
        for (type, spelling), values, pin in product(names, attributes, (False, True)):
            after = deepcopy(rules)
            code = after.read(Event(EventKind.NAME, spelling, type, pin, values))
            after.names = [held and (held[0], f"{i}") for i, held in enumerate(after.names)]
            expected[code] = after
        listed = list(name_moves(machine.registers, policy, types, attributes))
        agree(sorted(code for _, code, _ in listed), sorted(expected), f"at B = {slots}, the moves")
        for _, code, registers in listed:
            _same_state(registers, expected[code], f"at B = {slots}, the state after {code}")
            agree(registers.anonymous(), registers, "a name-free state, made so again,")
    return "for B = 0, 1, 3 and 10"
