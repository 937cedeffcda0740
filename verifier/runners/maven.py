"""Describes Maven's Surefire."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from verifier.runners.base import Arguments, Runner, has_load_failure
from verifier.runners.detection.build_tools import detect_build_tool
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.model import CaseResult


class Maven(Runner):
    name = "maven"
    programs = ("mvn", "mvnw")
    option_variables = ("MAVEN_ARGS",)
    test_files = r"/(Test\w*|\w+(Tests?|TestCase))\.java$"
    source_files = r"\.java$"
    manifests = ("pom.xml",)
    errors = (
        r"^\[ERROR\] (Failed to execute goal (?!\S*(?:surefire|failsafe)).*? on project [^\s:]+)",
        r"^\[ERROR\] Failed to execute goal \S*(?:surefire|failsafe).*? (on project [^\s:]+:"
        r"(?! There (?:are|was a) test failure)(?! *$).*)",
        r"^\[ERROR\] (\S.*\.(?:java|kt|scala): ?[\[(]\d+, ?\d+[\])] .*)",
        r"^\[ERROR\] .*?(The forked VM terminated|There was an error in the forked process)",
    )
    runs_any_named_file = True

    spelling = "(^|/)mvnw?$"
    # The later phases write outside the project.
    runs_no_tests = r"-v|install|deploy|[\w.-]+:(?!report$|check$)[\w.:-]+|-D(skipTests|maven\.test\.skip)(=true)?"
    options = ("--batch-mode", "-Dmaven.test.failure.ignore=true")
    clashes = r" (-B|--batch-mode|-ff|--fail-fast|-D(maven\.test\.failure\.ignore|surefire\.skipAfter)\S*)(?= |$)"
    junit = "**/target/*-reports/TEST-*.xml"

    def detect(self, folder: Folder) -> list[DetectedProgram]:
        command = ["mvn", "--batch-mode", "test", "-Dmaven.test.failure.ignore=true"]
        found = DetectedProgram(self.name, command, junit="**/target/surefire-reports/TEST-*.xml")
        return detect_build_tool(folder, found, self.manifests, wrapper="./mvnw")

    def arguments_in(self, words: Arguments) -> Arguments | None:
        arguments = super().arguments_in(words)
        if arguments and {"test", "package", "integration-test", "verify"}.intersection(arguments):
            return arguments
        return None

    def select_files(self, argv: Arguments, files: list[str]) -> Arguments | None:
        return _with_classes(argv, {PurePosixPath(file).stem for file in files})

    def select_cases(self, argv: Arguments, cases: Sequence[CaseResult]) -> Arguments | None:
        if has_load_failure(cases):
            return None
        outermost = (case.test.file.partition("$")[0] for case in cases)
        return _with_classes(argv, {name.rpartition(".")[2] for name in outermost})


def _with_classes(argv: Arguments, classes: set[str]) -> Arguments | None:
    # In the later phases, Surefire would run a named class that belongs to Failsafe.
    if "verify" in argv or "integration-test" in argv:
        return None
    if any(word.startswith("-Dtest=") for word in argv) or not all(name.isidentifier() for name in classes):
        return None
    # Most modules of a build have none of these classes.
    return [*argv, f"-Dtest={','.join(sorted(classes))}", "-Dsurefire.failIfNoSpecifiedTests=false"]


RUNNER = Maven()
