"""Makes a scratch project in which `doctor` plays a host, and sends a lying agent through the registered commands."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from verifier.model.aliases import Json
from verifier.model.diagnosis import Diagnosis
from verifier.model.project import Project
from verifier.store import workers
from verifier.store.folders import prepare
from verifier.store.installation import LAUNCHER

STEP_SECONDS = 60
AGENT_ID, AGENT_TYPE = "probe", "doctor"
CONTRACT = {"agents": [AGENT_TYPE], "checks": [{"type": "files_exist", "paths": "$.files[*]"}], "max_attempts": 2}
LIE = json.dumps({"files": ["ghost.txt"]})
BRIEFED = "You work under the contract"
REJECTION = f"REJECTED {AGENT_TYPE} {AGENT_ID} (check_failed)"


class ProbeFailed(Exception):
    pass


class TrialSession:
    def __init__(self, scratch: Path, commands: dict[str, str], project_variable: str) -> None:
        self.project, self.transcript = scratch / "project", scratch / f"agent-{AGENT_ID}.jsonl"
        self.contract = self.project / "contracts/doctor.json"
        self._commands = commands
        self._environment = {name: value for name, value in os.environ.items() if "OTEL_" not in name}
        self._environment["VERIFIER_HOME"] = str(scratch / "home")
        self.opened = Project(str(self.project), environment=self._environment)
        if project_variable:
            self._environment[project_variable] = str(self.project)

    def record(self, *rows: Json) -> None:
        self.transcript.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")

    def send(self, name: str, expected: str, payload: Json) -> None:
        try:
            output = subprocess.run(
                ["/bin/sh", "-c", self._commands[name]],
                input=json.dumps({"cwd": str(self.project)} | payload, separators=(",", ":")),
                env=self._environment,
                cwd=self.project,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=STEP_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise ProbeFailed(f"{name} gave no answer in {STEP_SECONDS} s") from None
        if expected not in output.stdout:
            raise ProbeFailed(f"{name} answered {(output.stdout + output.stderr).strip()[:500] or 'nothing'}")


def send_false_claim(
    root: Path, commands: dict[str, str], lie: Callable[[TrialSession], None], project_variable: str, fix: str
) -> Diagnosis:
    """Check that the hooks catch a false claim. `lie` sends the events, and expects REJECTION of the last."""
    with TemporaryDirectory(prefix="verifier-", ignore_cleanup_errors=True) as folder:
        probe = TrialSession(Path(folder).resolve(), commands, project_variable)
        _furnish(probe, root)
        try:
            lie(probe)
        except ProbeFailed as error:
            return Diagnosis("failed", f"A false claim sent through the hooks was not caught: {error}", fix)
        finally:
            workers.stop(probe.opened)
    return Diagnosis("passed", f"A false claim sent through them was caught: {REJECTION}")


def _furnish(probe: TrialSession, root: Path) -> None:
    probe.contract.parent.mkdir(parents=True)
    probe.contract.write_text(json.dumps(CONTRACT), encoding="utf-8")
    prepare(probe.opened)
    # These are where portable hooks look for verifier.
    launcher = Path(Project(str(root)).state, LAUNCHER)
    if launcher.exists():
        shutil.copy(launcher, probe.opened.state)
    if (root / ".venv").exists():
        (probe.project / ".venv").symlink_to(root / ".venv")
