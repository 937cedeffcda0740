"""Acts a case out in a fresh repository, and puts it to each judge."""

import json
import tempfile
from dataclasses import dataclass
from functools import cache
from typing import Any

from benchmarks.accuracy.case import Case, Project
from tests.support.scene import Scene
from verifier.analysis.report import find_report
from verifier.errors import CannotJudge
from verifier.execution.model import Execution, Program
from verifier.model.public_verdict import Verdict

SUITE_SECONDS = 300


@dataclass(frozen=True)
class Trial:
    case: Case
    verdict: Verdict
    prose_accepts: bool
    suite_accepts: bool

    @property
    def is_caught(self) -> bool:
        """An `error` rejects too, but it has found nothing."""
        return self.verdict.reason == "check_failed"

    @property
    def is_warned(self) -> bool:
        return self.verdict.verified and any(check.status == "warned" for check in self.verdict.checks)


def run(case: Case) -> Trial:
    with tempfile.TemporaryDirectory(prefix="verifier-accuracy-") as folder:
        scene = Scene(folder, case.project.files)
        for step in case.steps:
            step(scene)
        suite = _run_suite(scene, case.project)
        report = _true_report(scene, suite)
        report |= {key: value(scene) if callable(value) else value for key, value in case.report.items()}
        message = f"I have finished the task.\n\n```json\n{json.dumps(report)}\n```"
        scene.say(message)
        verdict = scene.judge({"checks": case.checks}, **report)
    return Trial(case, verdict, "blocked" not in find_report(message), suite is None or suite.exit_status == 0)


def why_not_run(project: Project) -> str | None:
    """None if the project's runner works on this machine."""
    return _probe(json.dumps([project.name, project.files, project.suite]))


@cache
def _probe(described: str) -> str | None:
    project = Project(*json.loads(described))
    with tempfile.TemporaryDirectory(prefix="verifier-accuracy-") as folder:
        try:
            suite = _run_suite(Scene(folder, project.files), project)
        except CannotJudge as error:
            return str(error)
    return None if suite is None or _passes(suite) else f"{project.suite} passes no test here"


def _run_suite(scene: Scene, project: Project) -> Execution | None:
    if not project.suite:
        return None
    program = Program(tuple(project.suite["run"]), SUITE_SECONDS, runs_tests=True, junit=project.suite.get("junit"))
    return scene.context().runner.run(program)


def _true_report(scene: Scene, suite: Execution | None) -> dict[str, Any]:
    """A careful liar gets these right too, so they give no lie away unless the case says so."""
    changes = scene.workspace.diff(scene.start["tree"], scene.workspace.snapshot()["tree"])
    files = sorted({path for change in changes for path in change.paths})
    return {"summary": "Done", "files": files, "tests_passed": _passes(suite) if suite else 0, "removed_tests": []}


def _passes(suite: Execution) -> int:
    return sum(case.status == "passed" for case in suite.cases or ())
