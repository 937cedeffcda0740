"""Finds the `make test` rules that run tests which no known runner does."""

import os
import re

from verifier.runners.detection.folders import MAKEFILES, Folder
from verifier.runners.detection.model import DetectedProgram

_STARTS_A_PART = re.compile(
    r"^[@-]*(echo|printf|rm|mkdir|#)|\$[({]|\b(make|docker|pytest|npm|pnpm|yarn|bun|uv|pip|cargo|go|mvn|gradlew?)\b"
)


def make_test(folder: Folder, found: list[DetectedProgram]) -> list[DetectedProgram]:
    """Return the folder's `make test`, unless the runners that were found cover it."""
    covered = {runner.folder for runner in found}
    if any(parent.name in covered for parent in folder.and_parents):
        return []
    steps = _steps(folder, "test")
    if steps is None:
        return []
    parts = covered.intersection(below.name for below in folder.and_below())
    if parts and not any(_is_own_step(step, parts) for step in steps):
        return []
    return [DetectedProgram("make test", ["make", "--keep-going", "test"], folder.name, names_tests=False)]


def _steps(folder: Folder, target: str, *, with_prerequisites: bool = True) -> list[str] | None:
    """Return the commands of a rule, or None if the folder has no such rule."""
    for name in MAKEFILES:
        rule = re.search(rf"^{re.escape(target)}\s*:(?!=)(.*)((?:\n\t.*)*)", folder.text(name), re.MULTILINE)
        if not rule:
            continue
        prerequisites, _, inline = rule[1].partition(";")
        steps = list(filter(None, map(str.strip, [inline, *rule[2].replace("\\\n", " ").split("\n")])))
        for prerequisite in prerequisites.split():
            if with_prerequisites and re.search("test|check", prerequisite):
                steps += _steps(folder, prerequisite, with_prerequisites=False) or ()
        return steps
    return None


def _is_own_step(step: str, parts: set[str]) -> bool:
    """Tell whether a step does more than start the parts' runners, which have checks of their own."""
    return not _STARTS_A_PART.search(step) and not any(os.path.basename(part) in step for part in parts)
