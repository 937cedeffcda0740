"""Describes PHPUnit, with the options that versions 9 to 12 have in common."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from verifier.runners.base import Arguments, Runner, has_load_failure
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.model import CaseResult, FinishedRun
from verifier.runners.results.junit import read_junit
from verifier.runners.results.sources import ReportFile, ResultSource, has_placeholder, has_results

_REPORT = "{phpunit-report}"
_OPTIONS = ("--do-not-cache-result", "--no-coverage", "--no-logging", f"--log-junit={_REPORT}")
# PHPUnit reads the first of these that it finds.
_SETTINGS = ("phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist")
_STOPS_EARLY = re.compile(rb"""\sstopOn\w+\s*=\s*["'](true|1)["']""")
_FATAL_ERRORS = (
    re.compile(r"(?:Fatal|Parse) error: +(?P<message>.*) in (?P<file>/.+?)(?::| on line )\d+$", re.MULTILINE),
    re.compile(r"^Message: +(?P<message>.*)\nLocation: +(?P<file>/.+):\d+$", re.MULTILINE),
)
_STACK = re.compile(r"\n\n/.*:\d+$", re.DOTALL)


class PHPUnit(Runner):
    name = "phpunit"
    programs = ("phpunit", "phpunit.phar")
    only_runs_tests = True
    test_files = r"(^|/)\w*Test\.php$"
    source_files = r"\.php$"
    manifests = ("composer.json",)
    settings = r"(^|/)phpunit(\.dist)?\.xml(\.dist)?$"
    exclusions = r"<exclude\b|--exclude-(group|filter|testsuite)"
    inclusions = r"<(directory|file|include)\b|\bdefaultTestSuite\b|--(filter|group|testsuite)\b"
    errors = (r"^(The data provider .*specified for \S+ is invalid)",)
    found_no_tests = "No tests executed"

    spelling = r"(^|/)(simple-)?phpunit(\.phar)?$"
    runs_no_tests = r"--(list-[\w-]+|(generate|migrate)-configuration|check-version|warm-coverage-cache)"
    clashes = r" (--stop-on-[\w-]+|--(do-not-)?cache-result|--no-logging|--log-junit[= ]\S+)(?= |$)"
    shims = ("phpunit", "php")

    def detect(self, folder: Folder) -> list[DetectedProgram]:
        # Pest reads the same settings, and PHPUnit refuses its tests.
        if not any(map(folder.has, _SETTINGS)) or folder.has("composer.json", '"pestphp/pest"'):
            return []
        return [DetectedProgram(self.name, ["phpunit", *_OPTIONS], folder.name)]

    def is_reachable(self, words: Arguments, variables: Mapping[str, str]) -> bool:
        # Composer's launcher looks for php on PATH.
        program = "php" if words[0].endswith("vendor/bin/phpunit") else words[0]
        return super().is_reachable([program], variables)

    def _with_options(self, start: list[str], arguments: list[str]) -> list[str]:
        # A later step may read the coverage that the line asks for.
        has_coverage = any(word.startswith("--coverage-") for word in arguments)
        return [*start, *arguments, *(option for option in _OPTIONS if option != "--no-coverage" or not has_coverage)]

    def results(self, argv: Arguments) -> ResultSource | None:
        if has_placeholder(argv, _REPORT):
            return _ReportOrFatalError(argv, _REPORT, _read_report)
        return None

    def with_results(self, argv: Arguments) -> Arguments:
        return [*argv, *_OPTIONS]

    def select_files(self, argv: Arguments, files: list[str]) -> Arguments | None:
        # PHPUnit 9 takes only one path. A file's class has its name.
        return _with_filter(argv, {f"{PurePosixPath(file).stem}::" for file in files})

    def select_cases(self, argv: Arguments, cases: Sequence[CaseResult]) -> Arguments | None:
        if has_load_failure(cases):
            return None
        return _with_filter(argv, {f"{case.test.file.rpartition('.')[2]}::{case.test.name}" for case in cases})

    def ran_to_the_end(self, argv: Arguments, run: FinishedRun) -> bool:
        return "(100%)" in run.output


class _ReportOrFatalError(ReportFile):
    """Reads the report, or else the fatal error that kept PHPUnit from writing one."""

    REPORT = "report.xml"
    reads_output = True

    def prepare(self, root: Path, cwd: Path, scratch: Path) -> list[str]:
        argv = super().prepare(root, cwd, scratch)
        if any(word.startswith(("-c", "--configuration", "--no-configuration")) for word in argv):
            return argv
        if settings := _settings_that_go_on(cwd, scratch / "project"):
            return [*argv, f"--configuration={settings}"]
        return argv

    def read(self, root: Path, cwd: Path, scratch: Path) -> Iterator[CaseResult]:
        if has_results(scratch / self.REPORT):
            yield from super().read(root, cwd, scratch)
            return
        output = self._printed(scratch)
        for pattern in _FATAL_ERRORS:
            if error := pattern.search(output):
                yield CaseResult(f"{error['file']}::(file)", "failed", error["message"])
                return


def _settings_that_go_on(project: Path, mirror: Path) -> Path | None:
    """Return a copy of settings that stop at a failure, without that. No option overrides it."""
    original = next((project / name for name in _SETTINGS if (project / name).is_file()), None)
    if original is None:
        return None
    text = original.read_bytes()
    if not _STOPS_EARLY.search(text) or b"../" in text:
        return None
    # Paths in the settings start at their folder, so the copy lies among links to the project's files.
    mirror.mkdir()
    for entry in project.iterdir():
        if entry != original:
            (mirror / entry.name).symlink_to(entry)
    (mirror / original.name).write_bytes(_STOPS_EARLY.sub(b"", text))
    return mirror / original.name


def _with_filter(argv: Arguments, names: set[str]) -> Arguments | None:
    if any(word.startswith("--filter") for word in argv) or not all(re.fullmatch(r"\w+::\w*", name) for name in names):
        return None
    return [*argv, f"--filter=/{'|'.join(sorted(names))}/"]


def _read_report(path: Path) -> Iterator[CaseResult]:
    for case in read_junit(path):
        # A message is the test's name, the failure and the stack.
        message = _STACK.sub("", case.message.partition("\n")[2])
        # PHPUnit 9 makes up a test for a warning or a broken data provider, and writes a risky pass as an error.
        if case.id == "::Error":
            yield CaseResult("data provider::(suite)", "failed", message)
        elif message.startswith("This test did not perform any assertions"):
            yield CaseResult(case.id, "passed")
        elif case.id != "::Warning":
            yield replace(case, message=message)


RUNNER = PHPUnit()
