import pytest

from onps.automata import InputError, LimitError
from onps.formal.registers import Choice, Code, Discipline, canonicalize
from onps.proofs.names import mutants, prove_discipline, prover
from onps.proofs.names.search import unsafe


class MostRecent(Discipline):
    def eviction_key(self, ops, registers, slot):
        return -registers.ranks[slot]


class LeastFrequent(Discipline):
    def reorder(self, ops, registers, slot, code):
        uses = ops.if_(code == Code.EQ, registers.ranks[slot] + 1, 1)
        return ops.store(registers.ranks, slot, uses)


class KeepsPeople(Discipline):
    def eviction_key(self, ops, registers, slot):
        return (registers.types[slot] == "person") * ops.size + registers.ranks[slot]


class SlotByType(Discipline):
    def place(self, ops, registers, name):
        slot = ops.hash(name.type) % ops.size
        return ops.if_(
            registers.pinned[slot], super().place(ops, registers, name), Choice(True, slot)
        )


class ForgetsAtReturn(Discipline):
    def leave(self, ops, registers, saved):
        return registers._replace(pinned=saved, occupied=saved)


@pytest.mark.parametrize(
    ("rule", "slots"),
    [(MostRecent, 2), (LeastFrequent, 40), (KeepsPeople, 2), (SlotByType, 9), (ForgetsAtReturn, 2)],
)
def test_sound_rules_are_proved(rule, slots):
    verdict = prove_discipline(rule(), slots)
    assert (verdict.status, verdict.counterexample) == ("proved", None)
    assert verdict and "(check-sat)" in verdict.lemmas[1].smtlib()


def test_a_rule_s_own_text_never_enters_a_script():
    class Odd(Discipline):
        def eviction_key(self, ops, registers, slot):
            return registers.types[slot] == '|)\n(assert false) "\\ é'

    verdict = prove_discipline(Odd(), 1)
    assert verdict and not any("é" in lemma.smtlib() for lemma in verdict.lemmas)


def test_no_slots_at_all():
    assert prove_discipline("lru", 0)


class SpecialInOneCorner(Discipline):
    def place(self, ops, registers, name):
        special = (name.spelling == 'a "|\\ b') & (name.type == "user") & name.pin
        found, slot = super().place(ops, registers, name)
        return Choice(found & ops.not_(special & registers.pinned[0]), slot)


@pytest.mark.parametrize("slots", [2, 9])
@pytest.mark.parametrize(
    "rule",
    [
        mutants.EvictsSmallestName,
        mutants.PlacesByHash,
        mutants.FavoursOneName,
        mutants.MatchesStaleNames,
        SpecialInOneCorner,
    ],
)
def test_a_rule_that_reads_names_is_refuted_by_a_replay(rule, slots):
    verdict = prove_discipline(rule(), slots)
    found = verdict.counterexample
    assert (bool(verdict), verdict.status, found.broken) == (False, "refuted", "equivariance")
    assert {(type, image) for (type, _), image in found.renaming.items()} == set(found.renaming)
    ours, theirs = ([*canonicalize(h, slots, rule())] for h in (found.history, found.renamed))
    assert ours[:-1] == theirs[:-1] and ours[-1] != theirs[-1]


@pytest.mark.parametrize(
    ("rule", "length"),
    [
        (mutants.OverwritesWhenAllPinned, 4),
        (mutants.ClearsOwnPins, 4),
        (mutants.NeverUnpins, 3),
        (mutants.MissesPinnedNames, 2),
    ],
)
def test_an_unsafe_rule_is_refuted_by_a_short_history(rule, length):
    found = prove_discipline(rule(), 3).counterexample
    assert (found.broken, len(found.history), found.renaming) == ("pin safety", length, {})
    assert unsafe(rule(), 3, found.history) and not unsafe(Discipline(), 3, found.history)


class LeaksIntoRanks(Discipline):
    def eviction_key(self, ops, registers, slot):
        return slot

    def reorder(self, ops, registers, slot, code):
        return ops.table(lambda i: ops.hash(registers.spellings[i]))


class ReadsPastTheEnd(Discipline):
    def eviction_key(self, ops, registers, slot):
        return registers.ranks[registers.ranks[slot] + 1]


@pytest.mark.parametrize(
    ("rule", "reason"), [(LeaksIntoRanks, "second state"), (ReadsPastTheEnd, "does not have")]
)
def test_faults_that_no_trace_shows(rule, reason):
    assert reason in prove_discipline(rule(), 2).counterexample.reason


class WrongWhereUnreachable(Discipline):
    def eviction_key(self, ops, registers, slot):
        rank = registers.ranks[slot]
        return ops.if_(rank < 0, ops.hash(registers.spellings[slot]), rank)


class WithHint(WrongWhereUnreachable):
    def invariant(self, ops, registers, i, j):
        return registers.ranks[i] >= 0


class WithFalseHint(mutants.EvictsSmallestName):
    def invariant(self, ops, registers, i, j):
        return ops.not_(registers.occupied[i])


def test_an_unreachable_fault_is_neither_proved_nor_refuted(monkeypatch):
    monkeypatch.setattr(prover, "LONG_SEARCH", 2_000)
    verdict = prove_discipline(WrongWhereUnreachable(), 2)
    assert (verdict.status, verdict.counterexample) == ("undecided", None)
    assert prove_discipline(WithHint(), 2).status == "proved"


@pytest.mark.parametrize("slots", [2, 9])
@pytest.mark.parametrize(
    "rule", [WithFalseHint, ReadsPastTheEnd, LeaksIntoRanks, mutants.ClearsOwnPins]
)
def test_the_solvers_alone_prove_no_wrong_rule(monkeypatch, rule, slots):
    monkeypatch.setattr(prover, "search", lambda *_: None)
    monkeypatch.setattr(prover, "disagreement", lambda *_: None)
    monkeypatch.setattr("onps.proofs.solver.MAX_SOLVER_STEPS", 1_000_000)
    assert prove_discipline(rule(), slots).status == "undecided"


@pytest.mark.parametrize(
    "key",
    [
        lambda registers, slot: 0 if registers.spellings[slot] == "a" else 1,
        lambda registers, slot: registers.pinned[slot] and registers.ranks[slot],
        lambda registers, slot: hash(registers.spellings[slot]),
        lambda registers, slot: len(f"{registers.spellings[slot]}"),
        lambda registers, slot: registers.spellings[slot].lower(),
        lambda registers, slot: min(registers.ranks),
        lambda registers, slot: ~registers.pinned[slot],
        lambda registers, slot: registers.ranks[slot] % -2,
        lambda registers, slot: registers.ranks[slot] / 2,
        lambda registers, slot: registers.spellings[slot] + 1,
    ],
)
def test_code_outside_the_interface_is_refused_with_its_line(key):
    class Peeks(Discipline):
        def eviction_key(self, ops, registers, slot):
            return key(registers, slot)

    with pytest.raises(InputError, match=rf"test_prover\.py:{key.__code__.co_firstlineno}: "):
        prove_discipline(Peeks(), 2)


def test_a_number_is_no_text():
    class HashesRanks(Discipline):
        def eviction_key(self, ops, registers, slot):
            return ops.hash(registers.ranks[slot])

    with pytest.raises(InputError, match=r"test_prover\.py:\d+: "):
        prove_discipline(HashesRanks(), 2)


def test_code_that_tells_terms_from_values_is_refused():
    class UsesIs(Discipline):
        def renews(self, ops, code):
            return code is Code.NEW

    with pytest.raises(InputError, match="use `==` for `is`"):
        prove_discipline(UsesIs(), 2)


def test_bad_arguments():
    with pytest.raises(LimitError, match="limit"):
        prove_discipline("lru", prover.MAX_PROVED_SLOTS + 1)
    with pytest.raises(InputError, match="or a Discipline"):
        prove_discipline(MostRecent, 2)
