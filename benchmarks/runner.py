"""Run the named suites, or all of them, and rewrite the table and the plot of the manual."""

import importlib
import json
import os
import pkgutil
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks import report, suites

RESULTS = Path(__file__).with_name("results.json")
SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def measure(name: str) -> dict[str, Any]:
    suite = importlib.import_module(f"{suites.__name__}.{name}")
    rows = []
    for row in suite.run():
        print(name, *report.cells(row), sep="  |  ", flush=True)
        rows.append(asdict(row))
    return {"method": suite.__doc__, "machine": report.describe_machine(), "rows": rows}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(SUITES):
        sys.exit(f"no suite {min(unknown)!r}; choose among {', '.join(SUITES)}")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    results = json.loads(RESULTS.read_text("utf-8")) if RESULTS.exists() else {}
    for name in names or SUITES:
        # A process for each suite, so that none inherits another's heap or warm caches.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            results[name] = process.submit(measure, name).result()
    results = {name: results[name] for name in SUITES if name in results}
    RESULTS.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n", "utf-8")
    report.write(results)
