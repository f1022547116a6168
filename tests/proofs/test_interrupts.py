"""Ctrl-C ends queries that would otherwise outlast the test run."""

import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

SCRIPT = """
import signal, sys
import numpy as np, z3
from onps.cli.app import main
from onps.proofs import runner, solver
from onps.proofs.registry import select
from onps.proofs.shannon import programs

solver.MAX_SOLVER_STEPS = solver.MAX_CVC5_STEPS = 0  # no limit
PIGEONS = "".join(f"(declare-const x{i} Int)(assert (<= 1 x{i} 30))" for i in range(31))
PIGEONS += "".join(f"(assert (distinct x{i} x{j}))" for i in range(31) for j in range(i))

def in_z3():
    context = z3.Context()
    query = solver.new_solver(context, z3.parse_smt2_string(PIGEONS, ctx=context))
    print("started", flush=True)
    solver.find_model(query)

def in_cvc5():
    print("started", flush=True)
    solver._ask_cvc5(f"(set-logic ALL){PIGEONS}(check-sat)", {})

def in_highs():
    rows = np.random.default_rng(0).random((1500, 1500))
    print("started", flush=True)
    programs._solve(-np.ones(1500), A_ub=rows, b_ub=np.ones(1500))

def in_terms():
    print("started", flush=True)
    while True:
        z3.Int("x") + len(PIGEONS)

runner.run_task = lambda *_: globals()[sys.argv[1]]()
if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if sys.argv[2] != "python":
        main(["verify", "6.2", "--workers", sys.argv[2]])
    try:
        runner.verify("6.2")
    except KeyboardInterrupt:
        assert solver._ask_cvc5("(set-logic ALL)(assert false)(check-sat)", {}) == "unsat"
        sys.exit(130)
"""


@pytest.mark.parametrize(
    ("place", "caller"),
    [
        *((place, "python") for place in ("in_z3", "in_cvc5", "in_terms")),
        *((place, "1") for place in ("in_z3", "in_cvc5", "in_highs")),
        ("in_z3", "2"),
    ],
)
def test_an_interrupt_ends_a_query(tmp_path, place, caller):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "script.py", place, caller]
    job = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    try:
        assert job.stdout.readline().startswith("started")
        with pytest.raises(subprocess.TimeoutExpired):
            job.wait(0.7)  # for the query to get under way
        job.send_signal(signal.SIGINT)
        assert (job.communicate(timeout=120)[1], job.returncode) == ("", 130)
    finally:
        job.kill()
