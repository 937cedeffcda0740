"""Runs `verifier check` on a patch, with the real Claude Code binary and recorded answers in place of a model.

A solver has no report in which to declare an existing test that it changed on purpose, as a real agent would. So each
test file that a patch changes is declared with a `Changed-Test` trailer.
The environments hold no linter, type checker or docs builder, so the starter skips those checks.
The examiner's passing tests count for `exercised`, so the starter without them could leave more patches unproven.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.real_work.answers import Replay
from benchmarks.real_work.patches import Patch, apply
from benchmarks.real_work.tasks import Sources, Task, git
from verifier.model.aliases import Json
from verifier.model.public_verdict import Verdict
from verifier.testing import Host, ScriptedModel

STARTER = {"extends": "starter", "checks": [{"type": "examiner"}, {"type": "reviewer"}]}
ONLY_ASKING: dict[str, Json] = {
    # With no patch, every check but this one is skipped, and the prompt still names the starter's suites.
    "examiner": {"extends": "starter", "checks": [{"type": "examiner", "when": "always"}]},
    "reviewer": {"agents": ["general-purpose"], "checks": [{"type": "reviewer"}]},
}


class NoVerdict(Exception):
    pass


def check(sources: Sources, task: Task, patch: Patch | None, replay: Replay, contract: Json | None = None) -> Verdict:
    """Judge a patch in a fresh checkout, by the starter unless another contract is given."""
    with tempfile.TemporaryDirectory(prefix="verifier-real-work-") as temporary:
        project, words = Path(temporary, "project"), Path(temporary, "task.md")
        _commit_work(sources, task, patch, project)
        words.write_text(sources.text(task), encoding="utf-8")
        # Without -I, the checkout's click or packaging would take the place of the verifier's own.
        command = [sys.executable, "-I", "-m", "verifier", "check", "--base=base", f"--task={words}", "--json"]
        if contract:
            file = Path(temporary, "asking.json")
            file.write_text(json.dumps(contract))
            command.append(f"--contract={file}")
        scripts = {"examiner": [partial(replay.reply, kind, task.id) for kind in ("examiner", "mend")]}
        if patch:
            scripts["reviewer"] = [partial(replay.reply, "reviewer", patch.name)]
        with ScriptedModel(scripts) as model:
            variables = Host(project, Path(temporary, "home"), _variables()).environment_for(model)
            done = subprocess.run(command, cwd=project, env=variables, input="", capture_output=True, text=True)
    if not done.stdout.startswith("{"):
        raise NoVerdict(f"verifier check exited with status {done.returncode}: {done.stderr.strip()[-500:]}")
    return Verdict.model_validate_json(done.stdout)


def _commit_work(sources: Sources, task: Task, patch: Patch | None, project: Path) -> None:
    sources.start(task, project)
    (project / "contracts").mkdir()
    (project / "contracts/general-purpose.json").write_text(json.dumps(STARTER, indent=2) + "\n")
    _commit(project, "Add the contract")
    git(project, "branch", "base")
    if patch:
        tests = [edit.path for edit in patch.edits if edit.path.startswith(f"{task.project.tests_folder}/")]
        trailers = "".join(f"Changed-Test: {path}\n" for path in tests if (project / path).exists())
        apply(patch.edits, project)
        _commit(project, f"Carry out the task\n\n{trailers}")


def _commit(project: Path, message: str) -> None:
    git(project, "add", "-A")
    git(project, "commit", "-qm", message)


def _variables() -> dict[str, str]:
    # This interpreter's folder is left out, since it holds the verifier's own pytest and linters.
    folders = [os.path.dirname(found) for found in map(shutil.which, ("git", "node")) if found]
    # The path is relative, so that a run in a copy imports the copy's code.
    return {"PATH": os.pathsep.join([*folders, os.defpath]), "PYTHONPATH": "src", "PYTHONHASHSEED": "0"}
