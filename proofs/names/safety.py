"""The lemmas of claim 6.2a: an inductive invariant of the registers and a stack of any depth.

Each open frame has a set of pointers, which the step never sees: the slots that were pinned while
it was the innermost. The root is frame 0. The invariant ties the step's pins to those sets.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import z3

from onps.formal.registers import NO_SLOT, Code, Discipline, Mention, Registers
from onps.formal.registers.interface import Value
from onps.proofs.names.setting import Result, Setting
from onps.proofs.solver import Sequent

ByFrame = Callable[[Value, Value], Value]
"""A value for a frame and a slot."""


class _Configuration(NamedTuple):
    registers: Registers
    depth: Value
    saved: Mapping[str, ByFrame]
    """Each table that was pushed by the call that frame d made, for d below the depth."""
    points: ByFrame


def safety(context: Any, rule: Discipline, slots: int | None, move: str) -> Sequent:
    """The move keeps the invariant, and leaves alone every name at which an open frame points."""
    at = Setting(context, rule, slots)
    ops, words = at.ops, at.words
    depth, d, e = (words.constant(name, words.integer) for name in ("depth", "d", "e"))
    sorts = dict(zip(Registers._fields, at.sorts, strict=True))
    fields = Registers._fields if rule.saves_names else ("pinned",)
    saved = {field: _by_frame(at, f"saved_{field}", sorts[field]) for field in fields}
    before = _Configuration(at.registers(), depth, saved, _by_frame(at, "points", words.truth))
    name = at.mention()
    tables = [ops.table(partial(entry, depth - 1)) for entry in saved.values()]
    popped = Registers(*tables) if rule.saves_names else tables[0]
    result = at.move(move, before.registers, name, popped)
    after = _follow(at, move, before, name, result)
    at.shown = {"depth": depth, "frame": d, "the name is pinned": name.pin}
    goals = [at.is_sound(after.registers), _frames_agree(at, after, d, e)]
    if move == "start":
        return at.sequent([], goals)

    def kept(i: Value) -> Value:
        held = (d >= 0) & (d <= depth) & (d <= after.depth) & before.points(d, i)
        same = at.same_name(after.registers, i, before.registers, i)
        return ops.implies(held, after.registers.occupied[i] & same)

    goals.append(ops.every(kept))
    if symbol := result.symbol:
        there = ops.every(lambda i: ops.implies(i == symbol.slot, after.registers.holds(i, name)))
        goals.append(ops.implies(symbol.code != Code.OVERFLOW, ops.is_slot(symbol.slot) & there))
    # The invariant holds for all pairs of frames, and these are the ones that a move can need.
    pairs = [(d, e), (d, depth), *([(d, depth - 1), (depth - 1, depth)] * (move == "return"))]
    given = [at.is_sound(before.registers), *(_frames_agree(at, before, *pair) for pair in pairs)]
    pointer = NO_SLOT if at.is_large else 0
    witness = [depth == 2, d == 1, e == 2]
    witness.append(ops.every(lambda i: before.points(1, i) == (i == pointer)))
    return at.sequent([depth >= (1 if move == "return" else 0), *given], goals, witness)


def _by_frame(at: Setting, name: str, sort: Any) -> ByFrame:
    function = z3.Function(name, at.words.integer, at.words.integer, sort)
    return lambda frame, slot: at.words.apply(function, frame, slot)


def _follow(
    at: Setting, move: str, before: _Configuration, name: Mention, result: Result
) -> _Configuration:
    """What the canonicalizer does to its stack, and what the move means for the pointers."""
    _, depth, saved, points = before
    after = before._replace(registers=result.registers)
    if move == "start":
        return after._replace(depth=0, points=lambda d, i: False)
    if symbol := result.symbol:
        pins = name.pin & (symbol.code != Code.OVERFLOW)
        return after._replace(
            points=lambda d, i: points(d, i) | (pins & (d == depth) & (i == symbol.slot))
        )
    if move == "call":
        pushed = result.pushed._asdict() if at.rule.saves_names else {"pinned": result.pushed}

        def stacked(field: str, d: Value, i: Value) -> Value:
            return at.ops.if_(d == depth, pushed[field][i], saved[field](d, i))

        return after._replace(
            depth=depth + 1,
            saved={field: partial(stacked, field) for field in saved},
            points=lambda d, i: points(d, i) & (d <= depth),
        )
    return after._replace(depth=depth - 1)


def _frames_agree(at: Setting, now: _Configuration, d: Value, e: Value) -> Value:
    """Frame d's pins are its caller's with its own pointers, and an inner frame e has them too.

    Where names are saved, d's registers are sound, and e has the same names in d's pinned slots.
    """
    ops = at.ops

    def entry(field: str, frame: Value, i: Value) -> Value:
        present = getattr(now.registers, field)[i]
        return ops.if_(frame == now.depth, present, now.saved[field](frame, i))

    pins = partial(entry, "pinned")

    def agree(i: Value) -> Value:
        union = pins(d, i) == (now.points(d, i) | ((d > 0) & pins(d - 1, i)))
        return union & ops.implies(pins(d, i), pins(e, i))

    facts = ops.every(agree)
    if at.rule.saves_names:
        x, y = (Registers(*(ops.table(partial(entry, f, n)) for f in now.saved)) for n in (d, e))
        kept = ops.every(lambda i: ops.implies(x.pinned[i], at.same_name(x, i, y, i)))
        facts &= at.is_sound(x) & kept
    return ops.implies((d >= 0) & (d <= e) & (e <= now.depth), facts)


def pins_are_the_union(context: Any) -> Sequent:
    """By induction on d, the invariant's recurrence makes pins(d) the union over frames 0..d."""
    integer, truth = z3.IntSort(context), z3.BoolSort(context)
    pins, points = (z3.Function(name, integer, truth) for name in ("pins", "points"))
    d, frame = z3.Ints("d frame", context)

    def is_union(last: Any) -> Any:
        return pins(last) == z3.Exists(frame, z3.And(frame >= 0, frame <= last, points(frame)))

    recurrence = pins(d) == z3.Or(points(d), z3.And(d > 0, pins(d - 1)))
    return Sequent([d >= 0, recurrence, z3.Implies(d > 0, is_union(d - 1))], is_union(d), [d == 1])


def rules(context: Any, rule: Discipline, slots: int | None, renewing: tuple[Code, ...]) -> Sequent:
    """A name does what the manual says, where the `renewing` codes go to the end of the order."""
    at = Setting(context, rule, slots)
    ops, x, name = at.ops, at.registers(), at.mention()
    y, symbol, _ = at.move("name", x, name, None)
    assert symbol is not None
    code, slot = symbol.code, symbol.slot
    at.shown = {"the name is eq": code == Code.EQ, "its slot": slot}
    for i in range(slots or 0):
        at.shown |= {f"rank {i} before": x.ranks[i], f"rank {i} after": y.ranks[i]}
    absent = ops.every(lambda i: ops.not_(x.holds(i, name)))
    full = ops.every(lambda i: x.occupied[i])
    stuck = ops.every(lambda i: x.pinned[i])
    renewed = ops.not_(ops.all(code != one for one in renewing))

    def chosen(i: Value, j: Value) -> Value:
        empty = ops.not_(x.occupied[i]) & ops.implies(j < i, x.occupied[j])
        victim = ops.not_(x.pinned[i]) & (x.pinned[j] | (x.ranks[i] <= x.ranks[j]))
        rule = ops.if_(code == Code.EQ, x.holds(i, name), ops.if_(full, victim, empty))
        return ops.implies(i == slot, rule)

    def written(i: Value) -> Value:
        new = y.holds(i, name) & (y.attributes[i] == name.attributes)
        new &= y.pinned[i] == (x.pinned[i] | name.pin)
        old = ops.all(ours[i] == theirs[i] for ours, theirs in zip(x[:-1], y[:-1], strict=True))
        return ops.if_(i == slot, new, old)

    def ordered(i: Value, j: Value) -> Value:
        moved = ops.if_(j == slot, i != slot, (i != slot) & (x.ranks[i] < x.ranks[j]))
        return (y.ranks[i] < y.ranks[j]) == ops.if_(renewed, moved, x.ranks[i] < x.ranks[j])

    goals = [
        code == ops.if_(absent, ops.if_(stuck, Code.OVERFLOW, Code.NEW), Code.EQ),
        ops.if_(code == Code.OVERFLOW, slot == NO_SLOT, ops.is_slot(slot)),
        *(ops.every_pair(chosen), ops.every(written), ops.every_pair(ordered)),
        _is_permutation(at, y),
    ]
    return at.sequent([at.is_sound(x), _is_permutation(at, x)], goals)


def order_is_kept(context: Any, rule: Discipline, slots: int | None) -> Sequent:
    """The eviction order starts as the order of the slots, and frames touch only the pins.

    Where names are saved, a call pushes the registers, and a return restores what it pops.
    """
    at = Setting(context, rule, slots)
    x, name, popped = at.registers(), at.mention(), at.popped()
    (start, _, _), call, back = (at.move(m, x, name, popped) for m in ("start", "call", "return"))
    fields = [field for field in x._fields if field != "pinned"]
    pairs = [(x, call.registers), (popped if rule.saves_names else x, back.registers)]
    pairs += [(x, call.pushed)] if rule.saves_names else []

    def kept(i: Value) -> Value:
        same = (getattr(y, f)[i] == getattr(z, f)[i] for y, z in pairs for f in fields)
        return at.ops.all([start.ranks[i] == i, at.ops.not_(start.occupied[i]), *same])

    return at.sequent([], [at.ops.every(kept)])


def _is_permutation(at: Setting, registers: Registers) -> Value:
    ops, ranks = at.ops, registers.ranks
    distinct = ops.every_pair(lambda i, j: ops.implies(ranks[i] == ranks[j], i == j))
    return distinct & ops.every(lambda i: ops.is_slot(ranks[i]))
