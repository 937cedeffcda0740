"""Describes Gradle. It selects no tests, since a filter fails each project of a build that has no such test."""

import re
from collections.abc import Mapping

from verifier.runners import maven
from verifier.runners.base import Arguments, Runner
from verifier.runners.detection.build_tools import detect_build_tool
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.spelling import without

_BUILD_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
_TEST_TASK = re.compile(r"([\w:-]*:)?(test|check|build|test\w+Test|(?!clean|compile|assemble)[a-z]\w*Test)")
_EXCLUDED = r" (-x|--exclude-task)[= ]\S+"


class Gradle(Runner):
    name = "gradle"
    programs = ("gradle", "gradlew")
    source_files = r"\.(java|kts?|groovy)$"
    errors = (r"^(Execution failed for task '[^']*(?<![Tt]est)')",)

    spelling = "(^|/)gradlew?$"
    runs_no_tests = r"-[vm]|--dry-run|([\w:-]*:)?(publish|release|deploy|upload|install|jib|docker|\w+Publish)\w*"
    # A daemon would outlive the run and its timeout. Tests that are cached write no results.
    options = ("--continue", "--no-daemon", "--no-build-cache", "--console=plain")
    clashes = r" (--(no-)?(continue|daemon|build-cache|scan)|--fail-fast|-t|--continuous|--console[= ]\S+)(?= |$)"
    junit = "**/build/test-results/**/TEST-*.xml"

    def detect(self, folder: Folder) -> list[DetectedProgram]:
        # A build that is published with Maven has both manifests, and one set of tests.
        if maven.RUNNER.detect(folder):
            return []
        found = DetectedProgram(self.name, self._with_options(["gradle"], ["test"]), junit=self.junit)
        return detect_build_tool(folder, found, _BUILD_FILES, wrapper="./gradlew")

    def arguments_in(self, words: Arguments) -> Arguments | None:
        arguments = super().arguments_in(words)
        if not arguments or re.search(r" (-x|--exclude-task)[= ]:?test(?= |$)", f" {' '.join(arguments)}"):
            return None
        return arguments if any(map(_TEST_TASK.fullmatch, without(arguments, _EXCLUDED))) else None

    def is_reachable(self, words: Arguments, variables: Mapping[str, str]) -> bool:
        # Tests that are up to date write no results.
        return not {"clean", "cleanTest", "--rerun", "--rerun-tasks"}.isdisjoint(words)

    def _with_options(self, start: list[str], arguments: list[str]) -> list[str]:
        return [*start, "cleanTest", *arguments, *self.options]


RUNNER = Gradle()
