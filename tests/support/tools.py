"""What `.ci/run` installs in `.tools`. A test that needs one is skipped without it."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

MODULES = Path(__file__).parents[2] / ".tools/node_modules"
VCS = MODULES.with_name("vcs") / "bin"


def from_npm(path):
    if not (MODULES / path).exists():
        pytest.skip(f"{path} is not installed; run `make tools`")
    return MODULES / path


def use_program(name, folder, monkeypatch, *options):
    """Put a program of `.tools/vcs`, or else the system's, first on PATH, always to be run with these options."""
    program = shutil.which(name, path=f"{VCS}{os.pathsep}{os.environ['PATH']}")
    if not program:
        pytest.skip(f"{name} is not installed; `.ci/run` gets it from conda-forge")
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join([program, *options])} "$@"\n')
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


def use_reftable(folder, monkeypatch):
    """Use a git whose settings make each new repository a reftable one."""
    use_program("git", folder, monkeypatch, "-c", "init.defaultRefFormat=reftable")
    subprocess.run(["git", "init", "--quiet", folder / "probe"], check=True)
    if not (folder / "probe/.git/reftable").exists():
        pytest.skip("this git has no reftable; `.ci/run` gets a newer one from conda-forge")


def use_jj(folder, monkeypatch):
    use_program("jj", folder, monkeypatch)
    # jj fetches with git, and needs a recent one.
    use_program("git", folder, monkeypatch)
    monkeypatch.setenv("JJ_CONFIG", os.devnull)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    monkeypatch.setenv("JJ_USER", "t")
    monkeypatch.setenv("JJ_EMAIL", "t@example.com")
