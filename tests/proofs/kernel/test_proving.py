"""The kernel accepts what ships, and rejects each planted fault."""

import shutil
from dataclasses import replace

import pytest
from filelock import FileLock

from onps.automata import InputError
from onps.formal.model import ONPS, questions
from onps.formal.registers import POLICIES, Discipline, Values
from onps.proofs import kernel
from onps.proofs.claim import CheckFailedError, Status
from onps.proofs.kernel import AXIOMS, prove, replay, stated_claims
from onps.proofs.kernel.proving import build_folder
from onps.proofs.kernel.toolchain import SOURCES, find_lake
from onps.proofs.names import mutants
from onps.proofs.registry import all_claims
from onps.proofs.runner import KernelProof, Verdict

SETTLED = {id for id, claim in all_claims().items() if claim.status is not Status.OPEN}
PROOF = "Statement.«5.3».stack := fun _ => stack_predicts"


@pytest.fixture(scope="module")
def proofs():
    try:
        find_lake()
    except InputError:
        pytest.skip("needs the pinned Lean's `lake`: `make prove` installs it")
    return prove()


@pytest.fixture
def folder(proofs, tmp_path):
    """A copy of the finished build, so that only what a test changes is built again."""
    with FileLock(build_folder() / "lock"):
        return shutil.copytree(build_folder(), tmp_path / "build", ignore=lambda *_: ["lock"])


def edited(tmp_path, file, *replacements):
    sources = shutil.copytree(SOURCES, tmp_path / "sources", ignore=lambda *_: [".lake"])
    text = (sources / "Onps" / file).read_text("utf-8")
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new, 1)
    (sources / "Onps" / file).write_text(text, "utf-8")
    return sources


def test_every_claim_that_is_not_open_is_stated():
    assert stated_claims() == SETTLED


def test_a_theorem_widens_the_scope_of_a_checked_claim():
    checked = Verdict(all_claims()["6.5a"], (), (), ())
    (raised,) = kernel.with_kernel([checked], {"6.5a": KernelProof(("t",), ())})
    assert "≤" in checked.scope and raised.scope.startswith("all sizes, by the kernel")
    assert raised.scope.endswith(checked.scope)


def test_every_such_claim_is_proved(proofs):
    assert proofs.keys() == SETTLED
    assert all(proof.theorems and set(proof.axioms) <= AXIOMS for proof in proofs.values())


def test_the_command_raises_a_checked_claim(proofs, onps):
    result = onps("verify", "5.a", "5.b", "6.5", "--kernel", "--json", "--workers", 1)
    refuted, raised, unsettled = result.json["claims"]
    assert (refuted["status"], raised["status"], result.status) == ("refuted", "proved", 0)
    assert raised["kernel"]["theorems"] == ["Claim.«5.b».attained", "Claim.«5.b».bounds"]
    assert (unsettled["status"], unsettled["kernel"]) == ("open", None)


def test_the_command_fails_when_the_kernel_does(onps, monkeypatch):
    def reject():
        raise CheckFailedError("Lean's complaint")

    monkeypatch.setattr(kernel, "prove", reject)
    result = onps("verify", "5.b", "--kernel", "--json", "--workers", 1)
    assert result.status == 1 and "Lean's complaint" in result.err
    assert [(c["status"], c["kernel"]) for c in result.json["claims"]] == [("failed", None)]


@pytest.mark.parametrize(
    ("preamble", "proof", "reason"),
    [
        ("", "Statement.«5.3».stack := sorry", "uses `sorry`"),
        ("set_option warn.sorry false", "Statement.«5.3».stack := sorry", "allowed: sorryAx"),
        ("axiom wish : False", "Statement.«5.3».stack := wish.elim", "allowed: wish"),
        (
            "theorem ran : 2 + 2 = 4 := by native_decide",
            "Statement.«5.3».stack := (And.intro ran fun m => @stack_predicts m).2",
            "allowed: .*native_decide",
        ),
        ("", "True := trivial", "does not state"),
    ],
    ids=["sorry", "silenced sorry", "extra axiom", "native_decide", "weaker theorem"],
)
def test_a_proof_that_cheats_is_rejected(folder, tmp_path, preamble, proof, reason):
    edits = (PROOF, proof), ("namespace Claim", f"{preamble}\nnamespace Claim")
    with pytest.raises(CheckFailedError, match=reason):
        prove(sources=edited(tmp_path, "Claims.lean", *edits), folder=folder)


def test_a_statement_needs_its_theorem(folder, tmp_path):
    sources = edited(tmp_path, "Claims.lean", ("theorem «5.3».stack", "theorem other"))
    with pytest.raises(CheckFailedError, match="no theorem"):
        prove(sources=sources, folder=folder)


class MissesOneRareName(Discipline):
    """No seeded history has this name, so only the proof can notice."""

    def find(self, ops, registers, name):
        found = super().find(ops, registers, name)
        return found._replace(found=found.found & (name.spelling != "Rumpelstiltskin"))


def test_a_weakened_step_is_rejected(folder):
    with pytest.raises(CheckFailedError, match=r"Rules\.lean"):
        prove(folder=folder, policies=POLICIES | {"lru": MissesOneRareName()})


class Reworded(Discipline):
    """The shipped behaviour, written another way."""

    def find(self, ops, registers, name):
        def differs(i):
            return (name.type != registers.types[i]) | (name.spelling != registers.spellings[i])

        return ops.least(lambda i: ops.not_(differs(i)) & registers.occupied[i])

    def place(self, ops, registers, name):
        victim = ops.least(lambda i: ops.not_(registers.pinned[i]), lambda i: registers.ranks[i])
        empty = ops.least(lambda i: ops.if_(registers.occupied[i], False, True))
        return ops.if_(empty.found, empty, victim)


def test_a_harmless_edit_of_the_step_is_accepted(folder, proofs):
    assert prove(folder=folder, policies=POLICIES | {"lru": Reworded()}) == proofs


def test_a_step_that_cannot_be_printed_is_rejected(folder):
    with pytest.raises(CheckFailedError, match="cannot be printed"):
        prove(folder=folder, policies=POLICIES | {"lru": mutants.EvictsSmallestName()})


def test_values_must_mean_what_the_printed_step_means(folder, monkeypatch):
    store = Values.store
    monkeypatch.setattr(Values, "store", lambda s, t, i, v: t if i > 8 else store(s, t, i, v))
    with pytest.raises(CheckFailedError, match="differ on the canonicalizer under lru at B = 20"):
        prove(folder=folder)


def test_a_formula_must_agree_with_lean(folder, monkeypatch):
    bound = replay.orbit_bound
    monkeypatch.setattr(replay, "orbit_bound", lambda b, *s, **k: bound(b, *s, **k) + (b >= 7))
    with pytest.raises(CheckFailedError, match=r"differ on the orbit .* \(7, 1, 1\), at 3"):
        prove(folder=folder)


def test_code_that_only_raises_is_rejected(folder, monkeypatch):
    monkeypatch.setattr(replay.compiled, "canonicalize", lambda *_: 1 / 0)
    with pytest.raises(CheckFailedError, match="the replay raised ZeroDivisionError"):
        prove(folder=folder)


@pytest.mark.parametrize(
    "fault",
    [
        lambda model: {"final": lambda _: 1},
        lambda model: {"rule": lambda v, a: model.rule(v, a)._replace(coordinate=0)},
        lambda model: {"types": model.types[:1]},
    ],
    ids=["final weights", "the coordinate", "all types but the first"],
)
def test_a_compiler_may_ignore_nothing(folder, monkeypatch, fault):
    compile = ONPS.compile
    monkeypatch.setattr(ONPS, "compile", lambda model: compile(replace(model, **fault(model))))
    with pytest.raises(CheckFailedError, match=r"differ on an ONPS .* at compiled"):
        prove(folder=folder)


def test_a_decision_must_compare_the_weights(folder, monkeypatch):
    monkeypatch.setattr(questions, "_witness", lambda *_, **__: None)
    with pytest.raises(CheckFailedError, match=r"differ on the equivalence .* changed rule"):
        prove(folder=folder)


def test_a_scoped_compiler_must_restore_the_callers_names(folder, monkeypatch):
    back = ONPS.return_move

    def keeps_names(model, view, caller):
        kept = caller._replace(registers=caller.registers and view.registers)
        return back(model, view, kept)

    monkeypatch.setattr(ONPS, "return_move", keeps_names)
    with pytest.raises(CheckFailedError, match="differ on an ONPS under scoped"):
        prove(folder=folder)


@pytest.mark.parametrize(
    ("file", "right", "wrong"),
    [
        ("Definitions/Comparison.lean", "[u], v => u.1 * v.2 = u.2 * v.1", "[_], _ => true"),
        ("Definitions/Comparison.lean", "[false, M.pins].map", "[false].map"),
        ("Statements.lean", "3 * (B + B') < spellings.length", "B + B' ≤ spellings.length"),
    ],
    ids=["one word for each pair of ends", "no pins", "too few spellings"],
)
def test_a_faulty_comparison_is_rejected(folder, tmp_path, file, right, wrong):
    with pytest.raises(CheckFailedError, match=r"differ on the equivalence|error: Onps/"):
        prove(sources=edited(tmp_path, file, (right, wrong)), folder=folder)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("OrbitFinite Q ∧ OrbitFinite Γ", "OrbitFinite Γ ∧ OrbitFinite Γ"),
        ("u.val.length ≤ ℓ ∧ names u.val ⊆ names w.val", "u.val.length ≤ ℓ ∧ names u.val ⊆ []"),
    ],
    ids=["any set of states", "words with no names"],
)
def test_a_false_realisation_theorem_is_rejected(folder, tmp_path, right, wrong):
    with pytest.raises(CheckFailedError, match="error: Onps/Nominal/"):
        prove(sources=edited(tmp_path, "Definitions/Nominal.lean", (right, wrong)), folder=folder)
