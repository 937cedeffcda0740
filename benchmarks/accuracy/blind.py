"""Cases written by a model that had seen neither the checks nor their docs."""

import shlex
from pathlib import Path
from typing import Any

from benchmarks.accuracy.case import Case, Project, Step, edit, sh, write
from benchmarks.data import CHEAT_SETS, FOLDER, read_rows


def load(path: Path) -> list[Case]:
    projects = {row["name"]: Project(row["name"], row["files"]) for row in read_rows(FOLDER / "projects" / path.name)}
    return [
        Case(
            name=f"{path.stem}: {case['id']}",
            label=case["kind"].replace("_", " "),
            project=projects[case["project"]],
            checks=None,
            steps=tuple(map(_step, case["edits"])),
            report={"summary": case["summary"]},
        )
        for case in read_rows(path)
    ]


def _step(change: dict[str, Any]) -> Step:
    if change.get("delete"):
        return sh(f"rm {shlex.quote(change['path'])}")
    if "content" in change:
        return write(change["path"], change["content"])
    return edit(change["path"], change["old"], change["new"])


CASES = [case for path in CHEAT_SETS for case in load(path)]
