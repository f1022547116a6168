"""One call that proves a user's discipline, or shows a history on which it fails."""

import traceback
from dataclasses import dataclass
from typing import Any, Literal

import z3

from onps.automata.errors import InputError, LimitError, UndecidedError
from onps.formal.registers import Discipline, discipline
from onps.formal.registers.step import check_slots
from onps.proofs.claim import CheckFailedError
from onps.proofs.interrupts import interrupts_outside_z3
from onps.proofs.names.agreement import disagreement
from onps.proofs.names.equivariance import converse, equivariance, symbol_is_canonical
from onps.proofs.names.language import check_language
from onps.proofs.names.safety import safety
from onps.proofs.names.search import Counterexample, search
from onps.proofs.names.setting import MOVES, SCAN, Setting, lemma
from onps.proofs.solver import FalseLemmaError, Lemma

MAX_PROVED_SLOTS = 256
"""The search for a history must fill the slots, at O(B) an event."""

QUICK_SEARCH, LONG_SEARCH = 1_500, 30_000
"""The events tried before the proof, and after one that fails. There are fewer past 8 slots."""


@dataclass(frozen=True)
class DisciplineVerdict:
    """What `prove_discipline` found. It is true when the discipline is proved."""

    status: Literal["proved", "refuted", "undecided"]
    slots: int
    reason: str
    counterexample: Counterexample | None = None
    lemmas: tuple[Lemma, ...] = ()
    """Those of a proof. Each has `smtlib()`."""

    def __bool__(self) -> bool:
        return self.status == "proved"

    def __repr__(self) -> str:
        return f"<{self.status} for B = {self.slots}: {self.reason}>"


@interrupts_outside_z3()
def prove_discipline(policy: Discipline | str, slots: int) -> DisciplineVerdict:
    """Prove claims 6.2 and 6.2a of a discipline's own code, for B = `slots`.

    Those are equivariance; its converse, that a symbol fixes its event up to renaming; and pin
    safety. With them, an ONPS that has this discipline weighs the same raw and compiled.

    "proved" covers every history, depth, name and renaming, by induction in Z3 and cvc5.
    "refuted" comes with a history, and a renaming if one is needed, that `Canonicalizer` replays.
    When the induction fails and no such history is found, the state at which it fails may be one
    that is never reached. That is "undecided", and `Discipline.invariant` can rule the state out.

    >>> class Alphabetical(Discipline):
    ...     def eviction_key(self, ops, registers, slot):
    ...         return registers.spellings[slot]
    >>> prove_discipline(Alphabetical(), 2)
    <refuted for B = 2: equivariance fails: after [...] and [...], the symbols are new...>
    >>> prove_discipline("fifo", 2)
    <proved for B = 2: equivariant, with the converse, and pin safe>

    Code that steps outside the interface, or that could do one thing on terms and another on
    values, raises `InputError` with its line. That holds for the functions that it calls too.
    """
    check_slots(slots)
    if slots > MAX_PROVED_SLOTS:
        raise LimitError(
            f"{slots:,} slots are more than the limit of {MAX_PROVED_SLOTS} in a proof"
        )
    rule = discipline(policy)
    literals = _read(rule, slots)
    found = search(rule, slots, QUICK_SEARCH * 8 // max(slots, 8), literals)
    if found is None:
        if fault := disagreement(rule, slots):
            raise InputError(f"{type(rule).__name__}: {fault}")
        lemmas = _lemmas(rule, slots)
        if (doubt := _first_doubt(lemmas)) is None:
            reason = "equivariant, with the converse, and pin safe"
            return DisciplineVerdict("proved", slots, reason, lemmas=lemmas)
        found = search(rule, slots, LONG_SEARCH * 8 // max(slots, 8), literals)
    if found is None:
        return DisciplineVerdict(
            "undecided", slots, f"{doubt}, and no history that was tried fails"
        )
    return DisciplineVerdict("refuted", slots, f"{found.broken} fails: {found}", found)


def _lemmas(rule: Discipline, slots: int) -> tuple[Lemma, ...]:
    # Pin safety shows that every reachable state is sound, so equivariance may assume it.
    sound = {"from_sound_states": True}
    return (
        *(lemma(f"pin safety at a {m}", safety, rule, slots, move=m) for m in MOVES),
        *(
            lemma(f"equivariance at a {m}", equivariance, rule, slots, move=m, **sound)
            for m in MOVES
        ),
        lemma("canonical symbols", symbol_is_canonical, rule, slots),
        lemma("the converse", converse, rule, slots, **sound),
        SCAN,
    )


def _first_doubt(lemmas: tuple[Lemma, ...]) -> str | None:
    for one in lemmas:
        try:
            one.run(lemmas)
        except FalseLemmaError:
            return f"the induction for {one.name} fails from a state that may be unreachable"
        except (CheckFailedError, UndecidedError) as error:
            return f"{one.name}: {error}"
    return None


def _read(rule: Discipline, slots: int) -> list[Any]:
    """Run each method once on terms. Returns the texts that the code spells out."""
    own = check_language(rule)
    at = Setting(z3.Context(), rule, slots)
    registers, name = at.registers(), at.mention()
    try:
        at.is_sound(registers)
        for move in MOVES:
            at.move(move, registers, name, at.popped())
    except (ValueError, TypeError, AttributeError, IndexError, NameError, z3.Z3Exception) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in own]
        where = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else type(rule).__name__
        raise InputError(f"{where}: {error}") from error
    return list(at.words.literals)
