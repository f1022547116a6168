"""Faults that `onps verify` once passed. Each runs only the checks that should find it."""

import inspect
import re
import textwrap
from dataclasses import replace

import pytest

from onps.automata import checker
from onps.formal import information, orbits
from onps.formal.model import ONPS
from onps.formal.model.compiler import NameFree
from onps.formal.model.online import history_weight
from onps.formal.registers import Canonicalizer, Values, compiled
from onps.proofs import claim, registry, runner, solver
from onps.proofs.claim import Check, Status
from onps.proofs.shannon.evidence import ShannonLemma
from onps.proofs.solver import Lemma

CLAIMS = registry.all_claims()
PROVED = [id for id in CLAIMS if CLAIMS[id].status is Status.PROVED]
PASSES = Check("passes", lambda: "fine")


@pytest.fixture
def failures(onps, monkeypatch):
    """What `onps verify` finds wrong when these claims are all that is registered."""

    def run(*claims):
        for module in (registry, runner):
            monkeypatch.setattr(module, "all_claims", lambda: {each.id: each for each in claims})
        result = onps("verify", "--json", "--workers", 1)
        found = [reason for each in result.json["claims"] for reason in each["failures"]]
        assert result.status == bool(found)
        return " ".join(found)

    return run


def part(id, words, **changes):
    """A claim with only the checks that have these words in their names."""
    checks = [check for check in CLAIMS[id].checks if re.search(words, check.name)]
    alone = {"dependencies": (), "certificates": None, "status": Status.REFUTED, "mutants": ()}
    return replace(CLAIMS[id], checks=checks, **alone | changes)


def edit(monkeypatch, function, old, new):
    source = textwrap.dedent(inspect.getsource(function))
    assert source.count(old) == 1
    namespace = {}
    exec(source.replace(old, new), function.__globals__, namespace)
    monkeypatch.setattr(function, "__code__", namespace[function.__name__].__code__)


STEP = "one step, for any rule: lru"
FAULTS = {
    "case is folded": (
        *("6.2", "whatever the names", Canonicalizer.step),
        *("Mention(event.label", "Mention(event.label.lower()"),
    ),
    "store stops at 8": ("6.2", "operations", Values.store, "< self.size", "< min(self.size, 9)"),
    "no final weights": ("6.3", "start and end", NameFree.ending, "self.model.final(", "bool("),
    "no coordinate": ("6.3", STEP, ONPS.move, "View(control, coordinate", "View(control, view[1]"),
    "the compiler has no coordinate": (
        *("6.3", STEP, NameFree.make),
        *("views[target]", "views[target._replace(coordinate=view.coordinate)]"),
    ),
    "only the first type": ("6.3", STEP, ONPS.onward_moves, "self.types", "self.types[:1]"),
    "the final weight hides an equal one": (
        *("6.3", "the run has the weights", history_weight),
        *("()] += 1", "()] = 1"),
    ),
    "the twin reuses a name's number too soon": (
        *("6.2", "and on a stream of more than one chunk", compiled.ChunkCanonicalizer.feed),
        *("chunk.vocabulary is not self._vocabulary", "True"),
    ),
    "a wrong bound from 7": (
        *("A.1", "shipped bound", orbits.orbit_bound),
        *("bell_number(slots)", "bell_number(min(slots, 6))"),
    ),
    **{
        f"{bound} has no overflow term": (
            *("7.1", "shipped losses", information.envelopes),
            *(f"base + EXACT.{bound}", f"EXACT.{bound}"),
        )
        for bound in ("lipschitz", "any_law", "oracle_law")
    },
    "the twin only raises": (
        *("6.2", "compiled canonicalizer", compiled.CompiledCanonicalizer.feed),
        *("done = 0", "raise RuntimeError"),
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_the_shipped_code(monkeypatch, failures, fault):
    id, words, function, old, new = FAULTS[fault]
    edit(monkeypatch, function, old, new)
    assert re.search("false at|where the claim has|RuntimeError", failures(part(id, words)))


def test_those_checks_pass_without_the_faults(failures):
    words = "|".join(fault[1] for fault in FAULTS.values()) + "|a scan"
    step = replace(part("6.3", words), dependencies=())
    step = replace(step, checks=[*step.checks, *part("6.2", "a scan").checks])
    assert not failures(step, *(part(id, words) for id in ("6.2", "A.1", "7.1")))


def own_mutant(id):
    return next(mutant for mutant in CLAIMS[id].mutants if mutant.of)


def with_own_mutant(id):
    return replace(part(id, ""), checks=[own_mutant(id).of], mutants=[own_mutant(id)])


@pytest.mark.parametrize("id", PROVED)
def test_every_lemma_replaced_by_a_no_op(failures, id):
    checks = [replace(PASSES, name=check.name) for check in CLAIMS[id].checks]
    hollow = replace(with_own_mutant(id), checks=checks)
    assert "its lemma is no check of the claim" in failures(hollow)


@pytest.mark.parametrize("id", PROVED)
def test_a_prover_that_does_nothing(monkeypatch, failures, id):
    for kind in (Lemma, ShannonLemma):
        monkeypatch.setattr(kind, "run", lambda *_: "proved")
    assert "the mutant survived" in failures(with_own_mutant(id))


def test_a_printer_that_asserts_false(monkeypatch, failures):
    edit(monkeypatch, Lemma._script, "{body}", "(assert false){body}")
    assert "the mutant survived" in failures(CLAIMS["7.1b"])


def test_a_cvc5_that_proves_everything(monkeypatch, failures):
    monkeypatch.setattr(solver, "_ask_cvc5", lambda *_: "unsat")
    assert "cvc5 proved it" in failures(CLAIMS["7.1b"])


def test_checks_that_cannot_fail(monkeypatch, failures):
    edit(monkeypatch, claim.require, "not condition", "False")
    assert "the mutant survived" in failures(CLAIMS["H.4"])


@pytest.mark.parametrize("id", ["4.3", "5.2", "5.a", "5.c"])
def test_a_checker_that_accepts_everything(monkeypatch, failures, id):
    monkeypatch.setattr(checker, "check", lambda *_: "valid")
    only = replace(part(id, ""), checks=[PASSES], certificates=CLAIMS[id].certificates)
    assert "accepts a forgery" in failures(only)


@pytest.mark.parametrize(
    ("id", "user", "used"),
    [
        ("5.1", "block's entry|a run splits", "restores the stack"),
        ("5.2", "grammar", "a run splits"),
        ("5.3", "so the accuracy", "so the hits"),
        ("6.2", "converse: first", "a scan"),
    ],
)
def test_a_removed_lemma_breaks_its_users(failures, id, user, used):
    assert re.search(f"nothing proves: .*{used}", failures(part(id, user)))
