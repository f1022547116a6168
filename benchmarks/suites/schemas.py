"""`onps subset --document` on the JATS Publishing DTDs 1.0 and 1.1, by the wall clock.

Each time is one whole process, with reading both DTDs, after a first run that fills the cache of
native code. lxml must find each witness valid for the first DTD and invalid for the second.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from benchmarks.harness import Row, agree, best_time

SHARED = Path(os.environ.get("ONPS_SHARED", Path(__file__).parents[3] / "shared"))
COMMAND = [sys.executable, "-P", "-c", "from onps.cli.app import main; main()", "subset"]


def compare(dtds: list[Path], document: Path) -> None:
    arguments = [*(f"{dtd}#article" for dtd in dtds), "--document", str(document)]
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, check=False)
    agree(done.returncode == document.exists(), "the status of onps subset")


def run() -> Iterator[Row]:
    if not (SHARED / "data/jats").is_dir() or not find_spec("lxml"):
        print("schemas: skipped, as it needs lxml and the JATS DTDs in ONPS_SHARED")
        return
    from lxml import etree

    for versions in ("1.0", "1.1"), ("1.1", "1.0"):
        work = "JATS {} within {}".format(*versions)
        dtds = [SHARED / "data/jats" / v / "JATS-journalpublishing1.dtd" for v in versions]
        with tempfile.TemporaryDirectory() as folder:
            document, note = Path(folder, "witness.xml"), "it holds"
            compare(dtds, document)
            seconds = best_time(partial(compare, dtds, document), repeats=3, patience=20)
            if document.exists():
                verdicts = [etree.DTD(str(dtd)).validate(etree.parse(document)) for dtd in dtds]
                agree(verdicts == [True, False], work)
                note = "it fails, and lxml confirms the witness"
        yield Row(work, seconds, limit=10, note=note)
