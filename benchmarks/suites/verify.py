"""The whole of `onps verify`, as one process with two workers, by the wall clock.

The run must succeed. Start-up, every lemma in both solvers and every mutant are in the time.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator

from benchmarks.harness import Row, agree

COMMAND = "from onps.cli.app import main; main(['verify', '--json', '--workers', '2'])"


def run() -> Iterator[Row]:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-P", "-c", COMMAND], capture_output=True, check=False)
    seconds = time.perf_counter() - start
    agree(done.returncode == 0, "onps verify")
    claims = json.loads(done.stdout)["claims"]
    mutants = sum(claim["mutants_refuted"] for claim in claims)
    note = f"{len(claims)} claims, {mutants} mutants"
    yield Row("onps verify, two cores", seconds, limit=120, note=note)
