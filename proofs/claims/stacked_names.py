"""Claim 6.5a: equivalence on raw histories is decidable, also with names on the stack."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations, combinations_with_replacement, product
from random import Random
from typing import Any

from onps.automata.algebra import equivalent
from onps.automata.words import show
from onps.formal.events import Event, call, name, return_
from onps.formal.model import ONPS, Step, View
from onps.formal.registers import POLICIES, CanonicalSymbol, Code, canonicalize
from onps.proofs.claim import Check, Claim, Mutant, Status, require
from onps.proofs.names.respelling import Reader, enough_spellings, respell
from onps.proofs.ties import joint
from onps.proofs.ties.rules import history as random_history
from onps.proofs.trusted import steps

_LENGTH = 6
_READERS = list(product((1, 2), POLICIES))
_FORGETFUL: tuple[Reader, Reader] = (1, "scoped"), (1, "lru")

_Traces = tuple[tuple[str, ...], ...]


def _traces(history: Sequence[Event], readers: Sequence[Reader]) -> _Traces:
    return tuple(tuple(map(str, canonicalize(history, *reader))) for reader in readers)


@cache
def _histories(spellings: int = _LENGTH) -> list[list[Event]]:
    """Every closed history of at most `_LENGTH` events up to renaming, the shortest first."""
    pending: list[tuple[list[Event], int, int]] = [([], 0, 0)]
    for history, depth, known in pending:
        moves = [(call("f"), depth + 1, known), (return_("f"), depth - 1, known)]
        for who in range(min(known + 1, spellings)):
            moves.append((name(str(who), "t"), depth, max(known, who + 1)))
        room = _LENGTH - len(history)
        pending += [([*history, event], d, k) for event, d, k in moves if 0 <= d < room]
    return [history for history, depth, _ in pending if not depth]


def _few_spellings_suffice() -> str:
    pairs = list(combinations_with_replacement(_READERS, 2))
    for seed, readers in enumerate(pairs):
        bound, pins = enough_spellings(readers), seed % 3 == 0
        history = random_history(Random(seed), 2 * bound, 250, ["t"], pins=pins)
        require(len({event.label for event in history if event.type}) > bound, "too few names")
        same = _traces(respell(history, readers, bound), readers) == _traces(history, readers)
        require(same, f"under {readers}, a history that was spelled anew has other traces")
    return f"{len(pairs)} pairs of policies and sizes, each on a history with more names than that"


def _held_names(view: View, symbol: CanonicalSymbol) -> Step:
    """Doubles the weight at each name that a slot holds, so it shows what a policy forgets."""
    return Step(1 + (symbol.code is Code.EQ))


def _echoes(view: View, symbol: CanonicalSymbol) -> Step:
    """Doubles it where a name follows itself at once, which any policy can tell."""
    return Step(1 + (symbol.code is Code.EQ and symbol.slot == view.control), symbol.slot)


def _model(reader: Reader, rule: Callable[[View, CanonicalSymbol], Step]) -> ONPS:
    slots, policy = reader
    return ONPS(
        rule=rule,
        controls=range(-1, slots),
        frames=["f"],
        slots=slots,
        types=["t"],
        pins=False,
        policy=policy,
        reads_frame=False,
    )


def _witness(*models: Any) -> Sequence[Event] | None:
    found: Any = equivalent(*models).witness  # for declarations it is a history
    return None if found is None else tuple(found)


def _decisions_are_right() -> str:
    histories, verdicts = _histories(), []
    for rule in (_held_names, _echoes):
        models = {reader: _model(reader, rule) for reader in _READERS}
        weights = {reader: [*map(model.weight, histories)] for reader, model in models.items()}
        for one, other in combinations(_READERS, 2):
            rows = zip(histories, weights[one], weights[other], strict=True)
            shortest = next((len(history) for history, a, b in rows if a != b), None)
            found = _witness(models[one], models[other])
            where = f"{one} and {other}, by {rule.__name__}"
            if found is None:
                require(shortest is None, f"{where}: called equivalent, yet a history differs")
            else:
                replayed = models[one].weight(found) != models[other].weight(found)
                require(replayed, f"{where}: the witness has equal weights")
                is_shortest = len(found) == shortest if shortest else len(found) > _LENGTH
                require(is_shortest, f"{where}: the witness is not a shortest one")
            verdicts.append(found is None)
    return (
        f"{sum(verdicts)} equivalent pairs and {verdicts.count(False)} others, against "
        f"{len(histories):,} histories"
    )


def _one_spelling_for_each_slot() -> str | None:
    possible = {_traces(history, _FORGETFUL) for history in _histories(2)}
    for history in _histories():
        if (traces := _traces(history, _FORGETFUL)) not in possible:
            return f"two spellings never give {show(traces[0])} with {show(traces[1])} under lru"
    return None


def _one_trace_fixes_the_other() -> str | None:
    seen: dict[tuple[str, ...], tuple[str, ...]] = {}
    for history in _histories():
        scoped, lru = _traces(history, _FORGETFUL)
        if (other := seen.setdefault(scoped, lru)) != lru:
            return f"{show(scoped)} is {show(lru)} or {show(other)} under lru"
    return None


def _scoped_is_lru() -> str | None:
    found = _witness(*(_model(reader, _held_names) for reader in _FORGETFUL))
    return " against ".join(map(show, _traces(found, _FORGETFUL))) if found else None


CLAIMS = [
    Claim(
        id="6.5a",
        title="Equivalence on raw names is decidable",
        statement="Two ONPSs with B and B' slots, under any of the policies, weigh every history "
        "alike if they do so on the histories over 3(B + B') + 1 spellings. That includes "
        "`scoped`, whose stack holds unboundedly many names. Over those spellings each is a "
        "finite weighted VPA, so their equivalence is decidable.",
        status=Status.CHECKED,
        method="the proof's construction, run on the shipped step; and the shipped decision "
        "against brute force",
        scope=f"B, B' ≤ 2; decisions on histories of up to {_LENGTH} events",
        proof="A weight is a function of the trace, so it is enough to spell a closed history "
        "anew and keep both traces. Let a closed part lead the two sets of registers from x to "
        "y, and let g give the names in x and y some of the spellings. By induction, a part over "
        "those spellings leads from gx to gy with the same traces. Split it after its first "
        "event or frame, at z. Since x, y and z hold at most 3(B + B') names, g can be changed "
        "outside x and y so that it also covers z and the name that is read. A name's step "
        "commutes with g, by 6.2. For a frame, change g once more, outside x and z, to cover the "
        "registers just before the return; z is an equivariant function of those and of x. Both "
        "halves are then shorter cases. The whole history starts with no names. To compare two "
        "finite deterministic machines, run them together. A well-matched word leads from one "
        "pair of states to another with a pair of weights. For given ends those span at most a "
        "plane, and each way of joining words is linear in each part. So keep a word only if it "
        "enlarges a span: that stops, and the machines agree if they do on the words kept.",
        dependencies=["6.2"],
        trusted=steps("finite equivalence"),
        checks=[
            Check("that many spellings give the same two traces", _few_spellings_suffice),
            Check("`equivalent` agrees with brute force", _decisions_are_right),
            Check("each word of its automaton is a history", joint.words_are_histories),
            Check("and each history is a word", joint.histories_are_words),
            Check("it renumbers slots only where no weight changes", joint.symmetry),
            Check("each of its methods gives the known verdicts", joint.decisions),
            Check("a return may find that a fresh name was a saved one", joint.hidden_names),
        ],
        mutants=[
            Mutant("B + B' spellings suffice", _one_spelling_for_each_slot),
            Mutant("the trace under scoped fixes that under lru", _one_trace_fixes_the_other),
            Mutant("saving names changes no weight", _scoped_is_lru),
        ],
    )
]
