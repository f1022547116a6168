"""One run of the kernel: print the step, replay the definitions, build, and audit."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from onps.formal.registers import POLICIES, Discipline
from onps.proofs.claim import CheckFailedError
from onps.proofs.kernel.audit import audit
from onps.proofs.kernel.printer import print_step
from onps.proofs.kernel.project import Project
from onps.proofs.kernel.replay import replay
from onps.proofs.kernel.toolchain import SOURCES, cache_folder, find_lake
from onps.proofs.runner import KernelProof


def prove(
    *,
    sources: Path = SOURCES,
    folder: Path | None = None,
    policies: Mapping[str, Discipline] = POLICIES,
) -> dict[str, KernelProof]:
    """Each claim's proof, by id. Raises `CheckFailedError` unless the kernel accepts them all.

    The build goes to `folder`, by default in the user's cache. `sources` and `policies` put other
    proofs, or another step, in place of those that ship.
    """
    project = Project(find_lake(), folder or build_folder(sources))
    try:
        step = print_step(policies)
    except Exception as error:  # whatever a faulty step raises, the claims on it have failed
        raise CheckFailedError(f"the register step cannot be printed: {error}") from None
    project.folder.mkdir(parents=True, exist_ok=True)
    with FileLock(project.folder / "lock"):
        project.update(sources, step)
        replay(project, policies)
        project.build()
        return audit(project)


def build_folder(sources: Path = SOURCES) -> Path:
    """Each install has its own, so that two do not keep rebuilding each other's proofs."""
    return cache_folder() / f"build-{hashlib.sha256(bytes(sources.absolute())).hexdigest()[:12]}"
