"""Finds out whether a valid contract can ever be met: its claims can be made, and its programs are there."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from verifier.checks.lint.check import Lint
from verifier.checks.support.programs import ProgramCheck
from verifier.contract.model import Contract
from verifier.diagnosis.claim_presence import presence
from verifier.errors import CannotJudge, NotInstalled
from verifier.execution.execute import require_installed
from verifier.execution.model import Program
from verifier.model.diagnosis import Diagnosis
from verifier.model.project import Project

FIND_MODULE = "import importlib.util, sys; sys.exit(importlib.util.find_spec(sys.argv[1]) is None)"


def diagnose(contract: Contract, project: Project) -> Iterator[Diagnosis]:
    for check in contract.checks:
        for selector in check.selectors:
            present = presence(selector, contract.report_schema)
            if present == "never":
                message = f"{check.label} compares {selector}, which the report schema cannot supply."
                yield Diagnosis("failed", message, "Correct the selector, or add the field to `report`.")
            elif present == "optional" and check.when == "always":
                message = f"{check.label} fails without {selector}, which the report schema makes optional."
                yield Diagnosis("warned", message, "Add the field to `required`.")
        if isinstance(check, ProgramCheck) and (missing := missing_program(check, Path(project.root))):
            if check.look_up and isinstance(check, Lint):
                yield Diagnosis("warned", f"{check.label} is skipped here: it runs {missing}.", "Install it.")
            else:
                yield Diagnosis("failed", f"{check.label} runs {missing}.", "Install it, or give its path in `run`.")


def missing_program(check: ProgramCheck, root: Path) -> str | None:
    if check.look_up:
        return _not_found(check, root)
    name, *arguments = check.run
    folder, environment = root / check.cwd, os.environ | check.env
    if "/" in name:
        program, where = shutil.which(folder / name), "there"
    else:
        program, where = shutil.which(name, path=environment.get("PATH")), "on PATH"
    if program is None:
        return f"{name}, which is not {where}"
    if Path(name).name.startswith("python") and arguments[:1] == ["-m"] and arguments[1:] and folder.is_dir():
        command = [str(program), "-B", "-c", FIND_MODULE, arguments[1].partition(".")[0]]
        if subprocess.run(command, cwd=folder, env=environment, capture_output=True).returncode:
            return f"the module {arguments[1]}, which {program} does not have"
    return None


def _not_found(check: ProgramCheck, root: Path) -> str | None:
    # A check that is given the names of files has no whole command yet.
    program = check.program_for({}) or check.as_configured(
        Program(tuple(check.run), check.timeout, check.cwd, check.env, lints=True)
    )
    try:
        require_installed(program, root, os.environ)
    except NotInstalled as error:
        return f"{program.name}, and {error}"
    except CannotJudge as error:
        return f"{program.name}, which cannot be looked up: {error}"
    return None
