"""Claims 6.2 and 6.2a, proved by running the shipped register step on solver terms."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from onps.formal.registers import POLICIES, Code, Discipline
from onps.proofs.claim import Check, Claim, Mutant, Status, require
from onps.proofs.names import mutants
from onps.proofs.names.agreement import disagreement
from onps.proofs.names.equivariance import (
    SYMBOL_FIELDS,
    converse,
    equivariance,
    swaps_are_renamings,
    symbol_is_canonical,
)
from onps.proofs.names.interpreters import MAX_UNROLLED_SLOTS
from onps.proofs.names.language import check_language
from onps.proofs.names.safety import order_is_kept, pins_are_the_union, rules, safety
from onps.proofs.names.search import search
from onps.proofs.names.setting import MOVES, SCAN, lemma
from onps.proofs.solver import Lemma, Lemmas, Sequent
from onps.proofs.ties import compiled as compiled_ties, registers as ties
from onps.proofs.trusted import steps

_ANY_USE = Code.NEW, Code.EQ
_RENEWING = {"lru": _ANY_USE, "fifo": (Code.NEW,), "first": (), "scoped": _ANY_USE}
"""The codes that, by the definition of each policy, send a slot to the end of the order."""

_EVENTS = 1_000


_TITLES: dict[Callable[..., Sequent], str] = {
    equivariance: "equivariance",
    converse: "converse",
    symbol_is_canonical: "symbols are canonical",
    safety: "pin safety",
    rules: "a name follows the rules",
    order_is_kept: "frames keep the order",
}


@cache
def _lemma(statement: Callable[..., Sequent], policy: str, slots: int | None, *move: str) -> Lemma:
    """One object for each lemma, so that a mutant alters the very lemma that is proved."""
    title = _TITLES[statement], policy, "all B" if slots is None else f"B = {slots}", *move
    more: dict[str, object] = {"move": move[0]} if move else {}
    more |= {"renewing": _RENEWING[policy]} if statement is rules else {}
    return lemma(", ".join(title), statement, POLICIES[policy], slots, **more)


def _invariance(policy: str, slots: int | None) -> Iterator[Lemma]:
    yield from (_lemma(equivariance, policy, slots, move) for move in MOVES)
    yield _lemma(converse, policy, slots)


def _safety(policy: str, slots: int | None) -> Iterator[Lemma]:
    return (_lemma(safety, policy, slots, move) for move in MOVES)


def _rules(policy: str, slots: int | None) -> Iterator[Lemma]:
    return (_lemma(each, policy, slots) for each in (rules, symbol_is_canonical, order_is_kept))


def _for_all(title: str, lemmas: Callable[[str, int | None], Iterator[Lemma]]) -> list[Lemmas]:
    """B = 2 goes first: there a fault gives a counterexample, and not a long wait for `unknown`."""
    return [
        Lemmas(f"{title}: {policy}, all B", [*lemmas(policy, 2), *lemmas(policy, None)])
        for policy in POLICIES
    ]


def _unrolled(lemmas: Callable[[str, int | None], Iterator[Lemma]]) -> list[Lemmas]:
    """A second proof, with no quantifier and no specification of `least`."""
    sizes = range(MAX_UNROLLED_SLOTS + 1)
    return [
        Lemmas(
            f"again with the slots written out: {policy}, each B ≤ {MAX_UNROLLED_SLOTS}",
            [replace(one, confirmed=False) for slots in sizes for one in lemmas(policy, slots)],
        )
        for policy in POLICIES
    ]


def _replay() -> str:
    for policy, rule in POLICIES.items():
        check_language(rule)
        found = search(rule, 3, _EVENTS)
        require(found is None, f"{policy}: {found}")
        require(not (fault := disagreement(rule, 3)), f"{policy}: {fault}")
    return "each policy keeps to the interface, and has no fault on random histories at B = 3"


def _broken(name: str, rule: Discipline, statement: Callable[..., Sequent], move: str) -> Mutant:
    """Z3 must find the claim's own lemma false, and a real history must show the fault."""
    policy = "scoped" if rule.saves_names else "lru"
    altered = _lemma(statement, policy, 2, move).mutant(name, rule=rule)

    def refute() -> str | None:
        if not altered.refute():
            return None
        found = search(rule, 2, 10 * _EVENTS, ["Maya"])
        return f"at B = 2, {found}" if found else None

    return replace(altered, refute=refute)


def _unsafe_though_equivariant() -> str | None:
    rule = mutants.OverwritesWhenAllPinned()
    Lemmas("", [lemma(move, equivariance, rule, 2, move=move) for move in MOVES]).run()
    fault = _broken("", rule, safety, "name").refute()
    return fault and f"overwriting when all are pinned is proved equivariant, yet {fault}"


_EQUIVARIANCE = _lemma(equivariance, "lru", 2, "name")
_TRUSTED = steps("induction", "the interface", "the driver")

CLAIMS = [
    Claim(
        id="6.2",
        title="Canonical traces ignore names",
        statement="Two histories related by a type-preserving renaming g have the same canonical "
        "trace, and their states are related by g at every time. Conversely, the trace and the "
        "first orbit fix the sequence of orbits; under `scoped`, those of each frame's registers "
        "taken alone. The manuscript states this for any equivariant "
        "update, with duplicate slots allowed, and for the outputs too: O(gx) = O(x). The solvers "
        "prove it for the registers alone, under four policies; the kernel also has that form.",
        status=Status.PROVED,
        method="the shipped step on solver terms, with names of an uninterpreted sort",
        scope="the registers: all B and names; every policy",
        proof="Let a state and a name be renamed by g. As g is injective and keeps types, a slot "
        "holds the name in one run exactly when it holds its image in the other, and nothing else "
        "in the step reads a spelling. So both runs give one symbol and write one slot, and the "
        "new states are related by g. For the converse, let states related by g read names n and "
        "n' with the same symbol. If it is `eq`, then n' = g(n). Otherwise neither g(n) nor n' is "
        "held in the second state, so g followed by the swap of those two relates the new states. "
        "Calls and returns compare no names. Under `scoped` a return drops the present registers "
        "for the saved ones, so each frame can keep a renaming of its own.",
        trusted=_TRUSTED,
        checks=[
            *_for_all("equivariance and its converse", _invariance),
            Lemma("a renaming followed by a swap is a renaming", swaps_are_renamings),
            SCAN,
            *_unrolled(_invariance),
            Check("on plain values the canonicalizer agrees with the terms", _replay),
            Check("the operations on values meet their specifications", ties.operations),
            Check("different symbols are spelled differently", ties.spellings),
            Check("the canonicalizer follows the rules, whatever the names", ties.traces),
            Check("the name-free moves are those of the rules", ties.moves),
            Check("the compiled canonicalizer follows the rules", compiled_ties.arrays),
            Check("also when its stack and its table of names grow", compiled_ties.large_arrays),
            Check("and so it does on streams of events", compiled_ties.streams),
            Check("and on a stream of more than one chunk", compiled_ties.long_stream),
        ],
        mutants=[
            _broken("evict the smallest name", mutants.EvictsSmallestName(), equivariance, "name"),
            _broken("pick the slot by hash", mutants.PlacesByHash(), equivariance, "name"),
            _broken("treat one name specially", mutants.FavoursOneName(), equivariance, "name"),
            _broken("match a stale name", mutants.MatchesStaleNames(), equivariance, "name"),
            _broken("match a name of any type", mutants.IgnoresTypes(), equivariance, "name"),
            _lemma(equivariance, "scoped", 2, "return").mutant(
                "a return may compare its names with the caller's",
                rule=mutants.ComparesAcrossFrames(),
            ),
            _EQUIVARIANCE.mutant("g need not be injective", slots=1, injective=False),
            _EQUIVARIANCE.mutant("g may change a type", slots=1, keeps_types=False),
            *(
                _lemma(converse, "lru", 2).mutant(
                    f"the converse, from symbols without the {field}",
                    slots=1,
                    fields=[other for other in SYMBOL_FIELDS if other != field],
                )
                for field in ("type", "attributes", "pin")
            ),
        ],
    ),
    Claim(
        id="6.2a",
        title="Pins are safe",
        statement="A slot that an open frame has pinned is never overwritten, the pins are the "
        "union of the open frames' pointers, and no name sits in two slots. Equivariance does not "
        "imply these.",
        status=Status.PROVED,
        method="an inductive invariant of the shipped step, on solver terms",
        scope="all B and depths; every policy",
        proof="Call the pins of a frame those that its open call saved or, for the innermost "
        "frame, the present ones. The invariant says that a frame's pins are its caller's together "
        "with its own pointers, that they grow inwards, that pinned slots are occupied, and that "
        "occupied slots hold different names. A name is written only where it already is or, when "
        "it is nowhere, in an empty or unpinned slot; so no pointer loses its name. A call copies "
        "the pins, and a return goes back to the caller's. Under `scoped` the invariant also says "
        "that saved registers are sound, and that inner frames have their pinned names.",
        trusted=_TRUSTED,
        checks=[
            *_for_all("the invariant", _safety),
            Lemma("the invariant makes the pins a union", pins_are_the_union),
            SCAN,
            *_for_all("codes, slots and eviction order are as defined", _rules),
            *_unrolled(_safety),
        ],
        mutants=[
            _broken(
                "overwrite when all are pinned", mutants.OverwritesWhenAllPinned(), safety, "name"
            ),
            _broken("a return clears its own pins", mutants.ClearsOwnPins(), safety, "return"),
            _broken("a return keeps every pin", mutants.NeverUnpins(), safety, "return"),
            _broken("restore names but not pins", mutants.KeepsInnerPins(), safety, "return"),
            _broken("look only in unpinned slots", mutants.MissesPinnedNames(), safety, "name"),
            Mutant("equivariance implies pin safety", _unsafe_though_equivariant),
            _lemma(rules, "fifo", 2).mutant(
                "fifo evicts the least recently used", renewing=_RENEWING["lru"]
            ),
        ],
    ),
]
