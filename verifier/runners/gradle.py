"""Describes Gradle. It selects no tests, since a filter fails each project of a build that has no such test."""

from verifier.runners import maven
from verifier.runners.base import Runner
from verifier.runners.detection.build_tools import detect_build_tool
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram

_BUILD_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")


class Gradle(Runner):
    name = "gradle"
    programs = ("gradle", "gradlew")
    source_files = r"\.(java|kts?|groovy)$"
    errors = (r"^(Execution failed for task '[^']*(?<![Tt]est)')",)

    def detect(self, folder: Folder) -> list[DetectedProgram]:
        # A build that is published with Maven has both manifests, and one set of tests.
        if maven.RUNNER.detect(folder):
            return []
        # Tests that are up to date or cached write no results. A daemon would outlive the run and its timeout.
        command = ["gradle", "cleanTest", "test", "--continue", "--no-daemon", "--no-build-cache", "--console=plain"]
        found = DetectedProgram(self.name, command, junit="**/build/test-results/**/TEST-*.xml")
        return detect_build_tool(folder, found, _BUILD_FILES, wrapper="./gradlew")


RUNNER = Gradle()
