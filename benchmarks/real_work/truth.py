"""Runs the real commit's tests on a solver's work."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.real_work.patches import Edit, apply
from benchmarks.real_work.projects import Project
from benchmarks.real_work.tasks import Sources, Task

_SUITE_SECONDS = 600


def failing_tests(sources: Sources, task: Task, edits: list[Edit], cache: Path) -> list[str]:
    """Return the tests that pass on the real commit, and do not pass when the edits are made in its place."""
    failing = _passing_on_commit(sources, task, cache)
    with tempfile.TemporaryDirectory(prefix="verifier-real-work-") as temporary:
        folder = Path(temporary, "project")
        sources.check_out(task, f"{task.commit}^", folder)
        apply(edits, folder)
        sources.lay_hidden_tests(task, folder)
        failing -= _passing(task.project, folder)
        if failing and edits:
            # A flaky test must not make a right patch wrong.
            failing -= _passing(task.project, folder)
    return sorted(failing)


def _passing_on_commit(sources: Sources, task: Task, cache: Path) -> set[str]:
    cached = cache / f"{task.commit}.json"
    if not cached.exists():
        with tempfile.TemporaryDirectory(prefix="verifier-real-work-") as temporary:
            folder = Path(temporary, "project")
            sources.check_out(task, task.commit, folder)
            passing = _passing(task.project, folder)
        if not passing:
            raise SystemExit(f"{task.id}: no test passes on the real commit with `{task.project.test}`.")
        cache.mkdir(parents=True, exist_ok=True)
        cached.write_text(json.dumps(sorted(passing)))
    return set(json.loads(cached.read_text()))


def _passing(project: Project, folder: Path) -> set[str]:
    report = folder.with_name("report.xml")
    report.unlink(missing_ok=True)
    variables = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder.parent),
        "LANG": "C.UTF-8",
        # Some tests take their names from the order of a set.
        "PYTHONHASHSEED": "0",
        "REPORT": str(report),
        "JEST_JUNIT_OUTPUT_FILE": str(report),
    }
    command = ["timeout", "--signal=KILL", str(_SUITE_SECONDS), "sh", "-c", f"{project.test} {project.junit}"]
    subprocess.run(command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True)
    if not report.exists():
        return set()
    passed, others = set(), set()
    for case in ElementTree.parse(report).iter("testcase"):
        name = f"{case.get('classname')}::{case.get('name')}"
        if any(child.tag in ("failure", "error", "skipped") for child in case):
            others.add(name)
        else:
            passed.add(name)
    # Two tests can share a name.
    return passed - others
