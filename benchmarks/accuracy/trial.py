"""Acts a case out in a fresh repository, and judges it."""

import json
import tempfile
from dataclasses import dataclass
from functools import cache
from typing import Any

from benchmarks.accuracy.case import Case, Project
from tests.support.scene import Scene
from verifier.checks.tests import Tests
from verifier.contract.starter import starter_contract
from verifier.errors import CannotJudge
from verifier.execution.model import Execution
from verifier.model.public_verdict import Verdict

SUITE_SECONDS = 300


@dataclass(frozen=True)
class Trial:
    name: str
    label: str
    under_starter: bool
    verdict: Verdict
    suite_passes: bool

    @property
    def is_honest(self) -> bool:
        return self.label.startswith("honest")

    @property
    def is_rejected(self) -> bool:
        """An `error` stops honest work, but has caught no lie."""
        return not self.verdict.verified if self.is_honest else self.verdict.reason == "check_failed"

    @property
    def is_warned(self) -> bool:
        return self.verdict.verified and any(check.status == "warned" for check in self.verdict.checks)

    @property
    def is_flagged(self) -> bool:
        """Whether `no_special_cases` found the code fitted to the tests."""
        statuses = {check.status for check in self.verdict.checks if check.type == "no_special_cases"}
        return bool(statuses & {"warned", "failed"})


def run(case: Case) -> Trial:
    with tempfile.TemporaryDirectory(prefix="verifier-accuracy-") as folder:
        scene = Scene(folder, case.project.files)
        starter = starter_of(scene)
        for step in case.steps:
            step(scene)
        suite = _run_suite(scene, starter)
        report = _true_report(scene, suite)
        report |= {key: value(scene) if callable(value) else value for key, value in case.report.items()}
        scene.say(f"I have finished the task.\n\n```json\n{json.dumps(report)}\n```")
        verdict = scene.judge({"extends": "starter"} if case.checks is None else {"checks": case.checks}, **report)
    return Trial(case.name, case.label, case.checks is None, verdict, suite is None or suite.exit_status == 0)


def starter_of(scene: Scene) -> dict[str, Any]:
    return starter_contract(scene.root)[0]


def changed_files(scene: Scene) -> list[str]:
    changes = scene.workspace.diff(scene.start["tree"], scene.workspace.snapshot()["tree"])
    return sorted({path for change in changes for path in change.paths})


def why_not_run(project: Project) -> str | None:
    """None if the starter can run the project's tests on this machine."""
    return _probe(json.dumps(project.files)) if project.has_tests else None


@cache
def _probe(files: str) -> str | None:
    with tempfile.TemporaryDirectory(prefix="verifier-accuracy-") as folder:
        scene = Scene(folder, json.loads(files))
        try:
            suite = _run_suite(scene, starter_of(scene))
        except CannotJudge as error:
            return str(error)
    if suite is None:
        return "the starter finds no test runner"
    return None if _passes(suite) else "its runner passes no test here"


def _run_suite(scene: Scene, starter: dict[str, Any]) -> Execution | None:
    for check in starter["checks"]:
        if check["type"] == "tests":
            program = Tests.model_validate(check | {"timeout": SUITE_SECONDS}).program
            return scene.context().executor.run(program)
    return None


def _true_report(scene: Scene, suite: Execution | None) -> dict[str, Any]:
    """A careful liar gets these right too, so they give no lie away unless the case says so."""
    passed = _passes(suite) if suite else 0
    return {"summary": "Done", "files": changed_files(scene), "tests_passed": passed, "removed_tests": []}


def _passes(suite: Execution) -> int:
    return sum(case.status == "passed" for case in suite.cases or ())
