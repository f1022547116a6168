"""The lemmas of claim 6.2: the step commutes with renaming, and its symbols fix the orbit."""

from collections.abc import Callable, Sequence
from typing import Any

import z3

from onps.formal.registers import NO_SLOT, Code, Discipline, Mention, Registers
from onps.formal.registers.interface import Value
from onps.proofs.names.setting import Result, Setting
from onps.proofs.solver import Sequent

Renaming = Callable[[Value, Value], Value]
"""From a type and a spelling to a spelling. It keeps the type, and has an inverse for each."""

SYMBOL_FIELDS = ("code", "slot", "type", "attributes", "pin")


def equivariance(
    context: Any,
    rule: Discipline,
    slots: int | None,
    move: str,
    *,
    from_sound_states: bool = False,
    injective: bool = True,
    keeps_types: bool = True,
) -> Sequent:
    """T(gx, ga) = g T(x, a), and both give the same symbol. The last two options make mutants.

    Where names are saved, g renames those too. At a return the present registers may then have
    another renaming: a trace does not say which of their names the caller's also hold, so the
    converse and the compiler need that nothing depends on it.
    """
    at = Setting(context, rule, slots)
    g, inverse = renaming(at)
    before, name = at.registers(), at.mention()
    popped = at.popped()
    image = name._replace(spelling=g(name.type, name.spelling))
    if not keeps_types:
        image = image._replace(type=at.mention("other_").type)
    left = at.move(move, before, name, popped)
    if restores := rule.saves_names and move == "return":
        own, own_inverse = renaming(at, "h")
        right = at.move(move, _renamed(at, own, before), image, _renamed(at, g, popped, "popped_"))
    else:
        right = at.move(move, _renamed(at, g, before), image, popped)
    if left.symbol and right.symbol:
        at.shown = {"n": name.spelling, "type(n)": name.type}
        at.shown |= {"g(n)": image.spelling, "type(g(n))": image.type}
        if slots:
            held = before.types[0], before.spellings[0]
            at.shown |= {"x in slot 0": held[1], "type(x)": held[0], "g(x)": g(*held)}
        at.shown |= {"n is eq": left.symbol.code == Code.EQ}
        at.shown |= {"g(n) is eq": right.symbol.code == Code.EQ}
    given = [_undone(at, g, inverse, before, name)] if injective else []
    if restores:
        given = [_undone(at, g, inverse, popped, name), _undone(at, own, own_inverse, before, name)]
    if from_sound_states:  # what pin safety says of the registers and the top frame
        given.append(at.is_sound(before))
        if move == "return":
            pins = popped.pinned if restores else popped
            given.append(at.ops.every(lambda i: at.ops.implies(pins[i], before.pinned[i])))
            given += [at.is_sound(popped)] if restores else []
    related = _related(at, g, left.registers, right.registers)
    return at.sequent(given, [*_same_output(at, g, left, right), related])


def converse(
    context: Any,
    rule: Discipline,
    slots: int | None,
    fields: Sequence[str] = SYMBOL_FIELDS,
    *,
    from_sound_states: bool = False,
) -> Sequent:
    """Two states of one orbit that read any names with the same symbol stay in one orbit.

    The renaming that shows it is g followed by the swap of g(name) with the other name. The two
    events are alike too, so that the compiler of an ONPS makes one move for each symbol.
    """
    at = Setting(context, rule, slots)
    g, inverse = renaming(at)
    before, name, other = at.registers(), at.mention(), at.mention("other_")
    left = at.move("name", before, name, None)
    right = at.move("name", renamed := _renamed(at, g, before), other, None)
    agree = [getattr(left.symbol, field) == getattr(right.symbol, field) for field in fields]
    for field in SYMBOL_FIELDS:
        if field not in fields:
            at.shown[f"one symbol's {field}"] = getattr(left.symbol, field)
            at.shown["the other's"] = getattr(right.symbol, field)
    swap = transposition(at, name.type, g(name.type, name.spelling), other.spelling)
    goal = _related(at, lambda type, x: swap(type, g(type, x)), left.registers, right.registers)
    alike = [ours == theirs for ours, theirs in zip(name[1:], other[1:], strict=True)]
    alike.append(at.ops.every(lambda i: before.holds(i, name) == renamed.holds(i, other)))
    given = [_undone(at, g, inverse, before, name), *agree]
    given += [at.is_sound(before)] if from_sound_states else []
    return at.sequent(given, [goal, *alike])


def symbol_is_canonical(context: Any, rule: Discipline, slots: int | None) -> Sequent:
    """A name's symbol has a name's code, and the event's own type, attributes and pin."""
    at = Setting(context, rule, slots)
    ops, before, name = at.ops, at.registers(), at.mention()
    symbol = at.move("name", before, name, None).symbol
    assert symbol is not None
    placed = (symbol.code == Code.NEW) | (symbol.code == Code.EQ)
    unplaced = (symbol.code == Code.OVERFLOW) & (symbol.slot == NO_SLOT)
    copied = (ours == theirs for ours, theirs in zip(symbol[2:], (*name[1:], ""), strict=True))
    return at.sequent(
        [at.is_sound(before)], [(placed & ops.is_slot(symbol.slot)) | unplaced, *copied]
    )


def swaps_are_renamings(context: Any) -> Sequent:
    """A renaming followed by the swap of two spellings of one type has a two-sided inverse."""
    at = Setting(context, Discipline(), 0)
    g, inverse = renaming(at)
    kind, one, other, type, x = (
        at.words.constant(name, at.words.text) for name in ("kind", "one", "other", "type", "x")
    )
    swap = transposition(at, kind, one, other)
    given = [inverse(type, g(type, x)) == x, g(type, inverse(type, swap(type, x))) == swap(type, x)]
    there_and_back = inverse(type, swap(type, swap(type, g(type, x)))) == x
    back_and_there = swap(type, g(type, inverse(type, swap(type, x)))) == x
    return at.sequent(given, [there_and_back, back_and_there])


def renaming(at: Setting, letter: str = "g") -> tuple[Renaming, Renaming]:
    """An unknown g, and a function that lemmas may assume to be its inverse."""
    text = at.words.text
    g, inverse = (z3.Function(name, text, text, text) for name in (letter, f"{letter}_inverse"))
    return (lambda *name: at.words.apply(g, *name)), (lambda *name: at.words.apply(inverse, *name))


def transposition(at: Setting, kind: Value, one: Value, other: Value) -> Renaming:
    """The renaming that swaps two spellings of one type."""
    if_ = at.ops.if_
    return lambda type, x: if_(type == kind, if_(x == one, other, if_(x == other, one, x)), x)


def _renamed(at: Setting, g: Renaming, registers: Registers, prefix: str = "") -> Registers:
    """gx. What an empty slot last held is no part of the state, so it may be anything."""
    stale = at.ops.unknown_table(f"{prefix}stale", at.words.text)

    def spelling(i: Value) -> Value:
        image = g(registers.types[i], registers.spellings[i])
        return at.ops.if_(registers.occupied[i], image, stale[i])

    return registers._replace(spellings=at.ops.table(spelling))


def _undone(at: Setting, g: Renaming, inverse: Renaming, held: Registers, name: Mention) -> Value:
    """g is injective, at least on the names in sight."""

    def undone(type: Value, spelling: Value) -> Value:
        return inverse(type, g(type, spelling)) == spelling

    in_slots = at.ops.every(lambda i: undone(held.types[i], held.spellings[i]))
    return in_slots & undone(name.type, name.spelling)


def _related(at: Setting, g: Renaming, x: Registers, y: Registers) -> Value:
    name_free = [pair for field, *pair in zip(x._fields, x, y, strict=True) if field != "spellings"]

    def related(i: Value) -> Value:
        renamed = at.ops.implies(x.occupied[i], y.spellings[i] == g(x.types[i], x.spellings[i]))
        return renamed & at.ops.all(ours[i] == theirs[i] for ours, theirs in name_free)

    return at.ops.every(related)


def _same_output(at: Setting, g: Renaming, left: Result, right: Result) -> list[Value]:
    if isinstance(left.pushed, Registers):
        return [_related(at, g, left.pushed, right.pushed)]
    if left.pushed is not None:
        return [at.ops.every(lambda i: left.pushed[i] == right.pushed[i])]
    return [a == b for a, b in zip(left.symbol or (), right.symbol or (), strict=True)]
