"""Finds the release of Lean that the proofs pin, or installs it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path

from onps.automata import InputError

SOURCES = Path(__file__).parents[1] / "lean"
"""The lake project as it ships. It may be read-only, so it is built in a copy."""

TOOLCHAIN = (SOURCES / "lean-toolchain").read_text("utf-8").strip()
VERSION = TOOLCHAIN.rpartition(":v")[2]

_CONDAS = "micromamba", "mamba", "conda"


def cache_folder() -> Path:
    """Where the builds go, and a Lean that conda installs."""
    return user_cache_path("onps") / "lean"


def find_lake() -> Path:
    """The first `lake` of the pinned release: on the path, or where `install` puts one."""
    for folder in (*os.get_exec_path(), str(cache_folder() / VERSION / "bin")):
        if (lake := shutil.which("lake", path=folder)) and _is_pinned(Path(lake).absolute()):
            return Path(lake).absolute()
    raise InputError(
        f"the kernel needs `lake` from Lean {VERSION} on the path. With elan or conda at hand, "
        "`make prove` or `python -m onps.proofs.kernel` installs it"
    )


def _is_pinned(lake: Path) -> bool:
    """Elan's `lake` stands for any release, and would fetch a missing one, so elan is asked."""
    if elan := shutil.which("elan", path=lake.parent):
        command, expected = [elan, "toolchain", "list"], TOOLCHAIN
    else:
        command, expected = [str(lake), "--version"], f"{VERSION})"
    try:
        return expected in subprocess.run(command, capture_output=True, text=True).stdout.split()
    except OSError:
        return False


def install() -> Path:
    """The pinned `lake`. If there is none, elan or else conda installs it, which takes 4 GB."""
    try:
        return find_lake()
    except InputError:
        command = _installer()
    print(f"installing Lean {VERSION}: {' '.join(command)}", file=sys.stderr, flush=True)
    if status := subprocess.run(command).returncode:
        raise InputError(f"{Path(command[0]).name} could not install Lean: exit status {status}")
    return find_lake()


def _installer() -> list[str]:
    if elan := shutil.which("elan"):
        return [elan, "toolchain", "install", TOOLCHAIN]
    for conda in filter(None, map(shutil.which, _CONDAS)):
        where = "--prefix", str(cache_folder() / VERSION)
        channel = "--override-channels", "--channel", "conda-forge"
        return [conda, "create", "--yes", "--quiet", *where, *channel, f"lean4={VERSION}"]
    raise InputError(
        f"Lean {VERSION} is not installed, and neither is a program that could install it. Get "
        f"elan, which is Lean's version manager, or one of {', '.join(_CONDAS)}, and run this again"
    )
