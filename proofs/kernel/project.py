"""A working copy of the lake project, with the register step printed into it."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from onps.proofs.claim import CheckFailedError

STEP = Path("Onps", "Step.lean")

_SHOWN_LINES = 12
"""Of Lean's first complaint. A failed proof goes on to print its whole goal."""


@dataclass(frozen=True)
class Project:
    """A folder that `lake` builds in. It keeps the last build, so that only changes are redone."""

    lake: Path
    folder: Path

    def update(self, sources: Path, step: str) -> None:
        """Make the folder's sources those given, and remove any others."""
        wanted = {name: (sources / name).read_bytes() for name in _files(sources)}
        wanted[STEP] = step.encode()
        for name in set(_files(self.folder)) - wanted.keys():
            (self.folder / name).unlink()
        for name, content in wanted.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)

    def build(self, *targets: str) -> None:
        """Lean only warns of a `sorry`, so every warning is made an error."""
        self.run("build", "--wfail", *targets)

    def run(self, *arguments: str, given: str = "") -> str:
        """The output of `lake` with these arguments and this input."""
        done = subprocess.run(
            [self.lake, *arguments],
            cwd=self.folder,
            env=self._environment(),
            input=given,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode:
            complaint = _first_complaint(done.stdout + done.stderr)
            raise CheckFailedError(f"`lake {' '.join(arguments)}` in {self.folder}:\n{complaint}")
        return done.stdout

    def _environment(self) -> Mapping[str, str]:
        """Another Lean's variables could bring in modules that this run did not build."""
        kept = {
            name: value
            for name, value in os.environ.items()
            if name == "LEAN_NUM_THREADS" or not name.startswith(("LEAN", "LAKE", "ELAN_TOOLCHAIN"))
        }
        return kept | {"PATH": os.pathsep.join((str(self.lake.parent), *os.get_exec_path()))}


def _files(folder: Path) -> Iterator[Path]:
    """The project's sources, by their places in it."""
    for pattern in ("lakefile.toml", "lean-toolchain", "*.lean", "Onps/**/*.lean"):
        yield from (path.relative_to(folder) for path in folder.glob(pattern))


def _first_complaint(output: str) -> str:
    lines = [line for line in output.splitlines() if not line.startswith("trace:")]
    first = next((i for i, line in enumerate(lines) if "error" in line or "warning" in line), 0)
    return "\n".join(lines[first : first + _SHOWN_LINES])
