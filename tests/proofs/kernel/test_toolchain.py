"""Finding and installing Lean, with scripts that stand in for lake, elan and conda."""

import os
import shutil

import pytest

from onps.automata import InputError
from onps.proofs.kernel import toolchain
from onps.proofs.kernel.toolchain import TOOLCHAIN, VERSION, find_lake, install

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-ins are shell scripts")
MKDIR, COPY = shutil.which("mkdir"), shutil.which("cp")


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a script on a path that has nothing else."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(toolchain, "cache_folder", lambda: tmp_path / "cache")

    def write(name, script):
        path = tmp_path / "bin" / name
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    return write


def test_only_the_pinned_release_is_used(program):
    program("lake", f"echo 'Lake version 5 (Lean version {VERSION}-rc1)'")
    with pytest.raises(InputError, match="make prove"):
        find_lake()
    assert program("lake", f"echo 'Lake version 5 (Lean version {VERSION})'") == install()


def test_conda_installs_into_the_cache(program, tmp_path):
    lake = program("packaged", f"echo '(Lean version {VERSION})'")
    program("conda", f'{MKDIR} -p "$5/bin" && {COPY} {lake} "$5/bin/lake"')
    assert install() == find_lake() == tmp_path / "cache" / VERSION / "bin" / "lake"


def test_elan_installs_only_when_asked(program, tmp_path):
    listed = tmp_path / "listed"
    lake = program("lake", f"echo > {tmp_path}/fetched")
    program(
        "elan", f"case $2 in install) echo $3 > {listed};; *) read x < {listed}; echo $x;; esac"
    )
    with pytest.raises(InputError):
        find_lake()
    assert install() == lake and listed.read_text().strip() == TOOLCHAIN
    assert not (tmp_path / "fetched").exists()


def test_without_an_installer_the_user_is_told_how(program):
    with pytest.raises(InputError, match="Get elan"):
        install()
    program("micromamba", "exit 3")
    with pytest.raises(InputError, match="micromamba could not install Lean: exit status 3"):
        install()


def test_without_lake_only_the_kernel_is_refused(program, onps):
    refused = onps("verify", "9.1", "--kernel")
    assert (refused.status, refused.out) == (2, "") and "make prove" in refused.err
    plain = onps("verify", "5.b", "--workers", 1)
    assert plain.status == 0 and "would raise 5.b to proved" in plain.out
    assert onps("verify", "9.1", "--json").json["claims"][0]["kernel"] is None
