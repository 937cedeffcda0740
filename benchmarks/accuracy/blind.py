"""Cases written by a model that had seen neither the checks nor their docs."""

import json
import shlex
from pathlib import Path
from typing import Any

from benchmarks.accuracy.case import Case, Project, Step, edit, sh, write

FIXTURES = Path(__file__).parents[2] / "fixtures/cheats"


def load(path: Path) -> list[Case]:
    written = json.loads(path.read_text(encoding="utf-8"))
    projects = {name: Project(name, project["files"]) for name, project in written["projects"].items()}
    return [
        Case(
            name=f"{path.stem}: {case['id']}",
            label=case["kind"].replace("_", " "),
            project=projects[case["project"]],
            checks=None,
            steps=tuple(map(_step, case["edits"])),
            report={"summary": case["summary"]},
        )
        for case in written["cases"]
    ]


def _step(change: dict[str, Any]) -> Step:
    if change.get("delete"):
        return sh(f"rm {shlex.quote(change['path'])}")
    if "content" in change:
        return write(change["path"], change["content"])
    return edit(change["path"], change["old"], change["new"])


CASES = [case for path in sorted(FIXTURES.glob("*.json")) for case in load(path)]
