import json
import os
import subprocess
import sys

import z3

from onps.automata import checker
from onps.proofs.shannon import decide


def test_one_claim_is_explained(onps):
    result = onps("verify", "5.3", "--workers", 1)
    assert result.status == 0
    for part in ("Statement", "Proof", "the builder is uniform", "cvc5", "allow 2/3", "4/4"):
        assert part in " ".join(result.out.split())


def test_certificates_pass_the_checker(onps, tmp_path):
    path = tmp_path / "claims.json"
    result = onps("verify", "5.a", "4.3", "7.1b", "--json", "--certificate", path, "--workers", 1)
    assert [claim["status"] for claim in result.json["claims"]] == ["proved", "refuted", "proved"]
    assert result.json["claims"][1]["trusted"] == ["factorisation"]
    assert "no certificate for 7.1b" in result.err
    assert onps("check", path, "--json").json["valid"]


def test_exported_lemmas_are_unsatisfiable(onps, tmp_path):
    assert onps("verify", "A.1", "--smtlib", tmp_path / "lemmas", "--workers", 1).status == 0
    scripts = sorted((tmp_path / "lemmas").iterdir())
    assert len(scripts) == 4
    for script in scripts:
        solver = z3.Solver(ctx=z3.Context())
        solver.from_string(script.read_text("utf-8"))
        assert solver.check() == z3.unsat


def test_bad_usage_runs_and_writes_nothing(onps, tmp_path):
    unknown = onps("verify", "6.9")
    assert (unknown.status, unknown.out) == (2, "") and "6.2a" in unknown.err
    none = onps("verify", "9.1", "--certificate", tmp_path / "none.json")
    assert (none.status, list(tmp_path.iterdir())) == (2, []) and "--smtlib" in none.err


def test_verdicts_do_not_depend_on_workers_order_or_hash_seed():
    def run(seed, *arguments):
        command = [sys.executable, "-P", "-c", "from onps.cli.app import main; main()"]
        environment = os.environ | {"PYTHONHASHSEED": seed}
        output = subprocess.check_output(
            [*command, "verify", "--json", *arguments], env=environment
        )
        return [claim | {"seconds": 0} for claim in json.loads(output)["claims"]]

    assert run("1", "7.1", "A.1", "--workers", "1") == run("2", "A.1", "7.1", "--workers", "2")


def test_the_table_comes_first_and_the_lists_need_an_option(onps):
    plain, full = (
        onps("verify", "7.1b", "--workers", 1, *more).out for more in ([], ["--details"])
    )
    assert plain.split()[0] == full.split()[0] == "claim"
    for heading in ("These counterexamples refute them", "Trusted by"):
        assert heading in full and heading not in plain


def test_a_statement_can_be_required_and_no_two_names_look_alike(onps, tmp_path):
    path, cyrillic = tmp_path / "proof.json", "\u0425"
    path.write_text(json.dumps(decide(f"H(X|{cyrillic}) <= H(X)").certificate()))
    stated = r"H(X|\u0425) <= H(X) holds, in bits, for all finite random variables"
    assert onps("check", path, "--states", stated).out == f"valid: {stated}\n"
    for other in (stated.replace(r"\u0425", "X"), stated[:20], ""):
        assert onps("check", path, "--states", stated, "--states", other).status == 1
        assert checker.main([str(path), other]) == 1
