"""Whole processes, start-up included, with bytecode cached on disk as in an installed package."""

import json
import os
import subprocess
import sys
from typing import NamedTuple

from benchmarks.harness import Row

ONPS = "from onps.cli.app import main; main()"

# A child's peak size starts from its parent's, so a small process stands between.
_MEASURE = """
import json, resource, subprocess, sys, time
start, lines, last = time.perf_counter(), 0, b""
with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE) as child:
    for lines, last in enumerate(child.stdout, 1): pass
seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
cpu = usage.ru_utime + usage.ru_stime
print(json.dumps([seconds, cpu, megabytes, child.returncode, lines, last.decode()]))
"""


class Process(NamedTuple):
    seconds: float
    cpu_seconds: float
    """User and system time of all its threads, which is what it would take of one core."""
    megabytes: float
    """Its peak resident size."""
    status: int
    lines: int
    """How many it wrote to standard output."""
    last_line: str


def process(code: str, *arguments: object) -> Process:
    """Runs Python code. It must succeed, except that `onps scan` may say that it flagged."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, "-P", "-c", code]
    command += map(str, arguments)
    caching = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    output = subprocess.run(command, env=caching, capture_output=True, check=True)
    done, errors = Process(*json.loads(output.stdout)), output.stderr.decode()
    has_flagged = done.status == 1 and "scan" in arguments and "Traceback" not in errors
    if done.status and not has_flagged:
        raise SystemExit(f"status {done.status} from {arguments}:\n{errors}")
    return done


def growth(work: str, small: Process, large: Process) -> Row:
    """Memory must not follow the length of the input."""
    note = f"{small.megabytes:.0f} MB to {large.megabytes:.0f} MB"
    return Row(f"{work}: memory", large.megabytes / small.megabytes, limit=1.2, unit="×", note=note)
