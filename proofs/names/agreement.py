"""Tests that a discipline means the same on terms as on values.

`language` refuses the code that could tell them apart. This is a second line of defence, which
also tests the interpreters themselves.
"""

from collections.abc import Iterator
from itertools import chain
from random import Random

import z3

from onps.formal.events import EventKind
from onps.formal.registers import Canonicalizer, Discipline, Mention
from onps.formal.registers.interface import Value
from onps.proofs.names.interpreters import MAX_UNROLLED_SLOTS
from onps.proofs.names.search import random_history
from onps.proofs.names.setting import MOVES, Setting
from onps.proofs.solver import find_model, new_solver


def disagreement(rule: Discipline, slots: int) -> str | None:
    """Says how, if some step of a random history is not one that the terms allow."""
    try:
        return next(_disagreements(rule, min(slots, MAX_UNROLLED_SLOTS)), None)
    except IndexError:  # the code names a slot by number, and needs more than are written out
        return None


def _disagreements(rule: Discipline, slots: int) -> Iterator[str]:
    at, machine = Setting(z3.Context(), rule, slots), Canonicalizer(slots, rule)
    registers, name = at.registers(), at.mention()
    popped = at.popped()
    entries: Value = chain.from_iterable if rule.saves_names else iter
    results = {move: at.move(move, registers, name, popped) for move in MOVES}
    names = [(type, f"n{n}") for type in "tu" for n in range(slots // 2 + 2)]
    for event in random_history(Random(0), names, [(), ("a",)], 60 + 8 * slots, (0.15, 0.2, 0.25)):
        before, symbol, after = machine.state, machine.step(event), machine.state
        result = results[event.kind.value]
        tables: list[tuple[Value, Value]] = [
            (chain(*registers, *result.registers), chain(*before.registers, *after.registers))
        ]
        if event.kind == EventKind.NAME:
            plain = Mention(event.label, event.type, event.attributes, event.pin)
            tables += [(name, plain), (result.symbol, symbol)]
        elif event.kind == EventKind.CALL:
            tables.append((entries(result.pushed), entries(after.frames[-1].saved)))
        else:
            tables.append((entries(popped), entries(before.frames[-1].saved)))
        equal = (a == b for ours, theirs in tables for a, b in zip(ours, theirs, strict=True))
        step = [at.words.term(at.ops.all(equal)), z3.Distinct(*at.words.literals.values())]
        if find_model(new_solver(at.words.context, step)) is None:
            yield (
                f"at a {event.kind} the code does one thing on values and another on terms; "
                "use `==` for `is`, and keep no state outside the registers"
            )
