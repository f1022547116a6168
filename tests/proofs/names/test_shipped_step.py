"""The proofs are about the code that ships: edit that code, and they fail."""

import inspect
import textwrap
from dataclasses import replace

import pytest

from onps.automata import Machine, UndecidedError, dyck
from onps.formal.registers import Discipline, Registers, step
from onps.proofs import brackets, solver
from onps.proofs.claim import CheckFailedError, Status
from onps.proofs.registry import all_claims
from onps.proofs.runner import verify


def edit(monkeypatch, owner, method, old, new):
    source = textwrap.dedent(inspect.getsource(getattr(owner, method)))
    assert source.count(old) == 1
    namespace = {}
    exec(source.replace(old, new), vars(step), namespace)
    monkeypatch.setattr(owner, method, namespace[method])


EDITS = [
    ("6.2", Discipline, "eviction_key", "registers.ranks", "registers.spellings"),
    ("6.2", Registers, "holds", "self.occupied[slot] & same", "same"),
    ("6.2", Registers, "holds", " & (self.types[slot] == name.type)", ""),
    ("6.2", Discipline, "mention", "name.attributes, name.pin)", "name.attributes, False)"),
    ("6.2", Discipline, "mention", "slot, name.type, name", "slot, name.spelling, name"),
    ("6.2a", Discipline, "place", "ops.not_(registers.pinned[slot])", "True"),
    ("6.2a", Discipline, "leave", "pinned=saved", ""),
    ("6.2a", Discipline, "enter", "registers.pinned", "registers.occupied"),
    ("6.2a", Discipline, "mention", "ops.if_(name.pin, slot, NO_SLOT)", "slot"),
    ("6.2a", Discipline, "place", "empty.slot, victim.slot", "victim.slot, victim.slot"),
    ("6.2a", Discipline, "eviction_key", "return ", "return -"),
    ("6.2a", Discipline, "reorder", "ranks[other] - 1", "ranks[other]"),
    ("6.2a", Discipline, "renews", "return True", "return code == Code.NEW"),
]


def prove(id, size):
    for lemma in solver.lemmas_of(all_claims()[id]):
        if f"lru, {size}" in lemma.name:
            replace(lemma, confirmed=False).run()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(solver, "MAX_SOLVER_STEPS", 400_000)


@pytest.mark.parametrize("id", ["6.2", "6.2a"])
def test_the_step_as_it_is_needs_little_work(impatient, id):
    prove(id, "all B")


@pytest.mark.parametrize(("id", "owner", "method", "old", "new"), EDITS)
def test_an_edited_step_fails_both_proofs(monkeypatch, impatient, id, owner, method, old, new):
    edit(monkeypatch, owner, method, old, new)
    with pytest.raises(solver.FalseLemmaError):
        prove(id, "B = 2")
    with pytest.raises((solver.FalseLemmaError, UndecidedError)):
        prove(id, "all B")


def test_an_edited_step_fails_verify(monkeypatch, onps):
    edit(monkeypatch, Registers, "holds", "self.occupied[slot] & same", "same")
    result = onps("verify", "6.2", "--workers", 1, "--json")
    assert (result.status, result.json["claims"][0]["status"]) == (1, "failed")


@pytest.mark.parametrize("change", [{"stack": "1"}, {"weight": 2}])
def test_an_edited_dyck_machine_fails_its_tie(monkeypatch, change):
    good = dyck(2)
    moves = [move._replace(**change) if move.symbol == "r2" else move for move in good.transitions]
    bad = Machine(good.alphabet, good.initial, good.final, moves)
    monkeypatch.setattr(brackets, "dyck", lambda *_, **__: bad)
    with pytest.raises(CheckFailedError):
        solver.Lemma("tie", lambda context: brackets.is_the_shipped_machine(context, 2)).run()


def test_an_edited_count_fails_verify(monkeypatch):
    monkeypatch.setattr("onps.proofs.claims.orbits.count_orbits", lambda *_, **__: 1)
    assert verify("A.1")[0].status is Status.FAILED
