"""The test runners that `init` knows, a row for each."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace

from verifier.contract.detection.folders import Folder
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
        related = {each.name for each in (*folder.and_parents, *folder.and_below())}
        if _has_test_target(folder) and not any(runner.folder in related for runner in found):
            found.append(DetectedProgram("make test", ["make", "--keep-going", "test"], folder.name))
    return found


def _has_test_target(folder: Folder) -> bool:
    return any(folder.has(name, r"^test\s*:(?!=)") for name in ("Makefile", "makefile", "GNUmakefile"))
