"""The test runners that `init` knows, a row for each."""

import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace

from verifier.contract.detection.folders import MAKEFILES, Folder
from verifier.contract.detection.model import DetectedProgram
from verifier.contract.detection.package_scripts import scripted_runners
from verifier.contract.detection.python import python_runners


@dataclass(frozen=True, slots=True)
class _BuildTool:
    name: str
    manifests: tuple[str, ...]
    run: list[str]
    """It goes on after a failure, so that an old failure hides no new one."""
    sources: tuple[str, ...]
    junit: str | None = None
    wrapper: str | None = None
    """A script in the project that takes the program's place."""
    builds_nested: bool = True
    """Whether a run also covers the manifests in the folders below."""

    def is_used_in(self, folder: Folder) -> bool:
        return any(map(folder.has, self.manifests))

    def __call__(self, folder: Folder) -> list[DetectedProgram]:
        if not self.is_used_in(folder) or (self.builds_nested and any(map(self.is_used_in, folder.and_parents[1:]))):
            return []
        found = DetectedProgram(self.name, self.run, folder.name, self.junit, sources=(*self.sources, *self.manifests))
        if self.wrapper and os.access(folder.path / self.wrapper, os.X_OK):
            return [replace(found, run=[self.wrapper, *self.run[1:]])]
        return [found if shutil.which(self.run[0]) else replace(found, missing=f"{self.run[0]} is not installed")]


_STARTS_A_PART = re.compile(
    r"^[@-]*(echo|printf|rm|mkdir|#)|\$[({]|\b(make|docker|pytest|npm|pnpm|yarn|bun|uv|pip|cargo|go|mvn|gradlew?)\b"
)
_JVM = ("*.java", "*.kt", "*.groovy", "*.scala")
_RUNNERS: tuple[Callable[[Folder], list[DetectedProgram]], ...] = (
    _BuildTool("cargo", ("Cargo.toml",), ["cargo", "test", "--workspace", "--no-fail-fast"], ("*.rs",)),
    _BuildTool("go", ("go.mod",), ["go", "test", "-json", "./..."], ("*.go",), builds_nested=False),
    _BuildTool(
        "maven",
        ("pom.xml",),
        ["mvn", "--batch-mode", "test", "-Dmaven.test.failure.ignore=true"],
        _JVM,
        junit="**/target/surefire-reports/TEST-*.xml",
        wrapper="./mvnw",
    ),
    _BuildTool(
        "gradle",
        ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"),
        # Tests that are up to date or cached write no results. A daemon would outlive the run and its timeout.
        ["gradle", "cleanTest", "test", "--continue", "--no-daemon", "--no-build-cache", "--console=plain"],
        _JVM,
        junit="**/build/test-results/**/TEST-*.xml",
        wrapper="./gradlew",
    ),
    python_runners,
    scripted_runners,
)


def detect_runners(folders: list[Folder]) -> list[DetectedProgram]:
    found = [runner for folder in folders for detect in _RUNNERS for runner in detect(folder)]
    # Gradle builds that are published with Maven have both manifests, and one set of tests.
    by_maven = {runner.folder for runner in found if runner.name == "maven" and not runner.missing}
    found = [runner for runner in found if runner.name != "gradle" or runner.folder not in by_maven]
    for folder in folders:
        above = {each.name for each in folder.and_parents}
        below = {each.name for each in folder.and_below()} & {runner.folder for runner in found}
        if any(runner.folder in above for runner in found) or (steps := _make_steps(folder, "test")) is None:
            continue
        if not below or any(_is_own_step(step, below) for step in steps):
            found.append(DetectedProgram("make test", ["make", "--keep-going", "test"], folder.name))
    return found


def _make_steps(folder: Folder, target: str, *, with_prerequisites: bool = True) -> list[str] | None:
    """None if the folder has no such rule."""
    for name in MAKEFILES:
        rule = re.search(rf"^{re.escape(target)}\s*:(?!=)(.*)((?:\n\t.*)*)", folder.text(name), re.MULTILINE)
        if rule:
            needed, _, inline = rule[1].partition(";")
            steps = list(filter(None, map(str.strip, [inline, *rule[2].replace("\\\n", " ").split("\n")])))
            for each in needed.split() if with_prerequisites else ():
                if re.search("test|check", each):
                    steps += _make_steps(folder, each, with_prerequisites=False) or ()
            return steps
    return None


def _is_own_step(step: str, parts: set[str]) -> bool:
    """Whether it does more than start the parts' runners, which have checks of their own."""
    return not _STARTS_A_PART.search(step) and not any(os.path.basename(part) in step for part in parts)
