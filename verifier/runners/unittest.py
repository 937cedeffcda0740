"""Describes unittest, and Django's test command, which is built on it."""

from collections.abc import Sequence

from verifier.runners.base import Arguments, Runner, has_load_failure
from verifier.runners.detection import python
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.model import CaseResult, FinishedRun
from verifier.runners.results.sources import OwnReporter, ResultSource

_REPORTER = "{unittest-reporter}"


class Unittest(Runner):
    name = "unittest"
    programs = ("unittest",)
    only_runs_tests = True
    test_files = r"(^|/)test[^/]*\.py$"
    source_files = r"\.py$"
    found_no_tests = "NO TESTS RAN"
    unexpected_pass = "Unexpected success"

    def detect(self, folder: Folder) -> list[DetectedProgram]:
        kind = python.kind_of_tests(folder)
        if kind == "django":
            # Even with no tests, this runs Django's checks of models and settings.
            return [DetectedProgram("django", ["python", _REPORTER, "manage.py", "test", "--noinput"], folder.name)]
        if kind == "unittest":
            discover = ["-m", "unittest", "discover", *_start_folder(folder)]
            return [DetectedProgram(self.name, ["python", _REPORTER, *discover], folder.name)]
        return []

    def results(self, argv: Arguments) -> ResultSource | None:
        return OwnReporter.if_named(argv, _REPORTER, "for_unittest.py")

    def select_cases(self, argv: Arguments, cases: Sequence[CaseResult]) -> Arguments | None:
        if "-k" in argv or has_load_failure(cases) or not self.results(argv):
            return None
        options = []
        for name in sorted({".".join(case.test.function) for case in cases}):
            options += ["-k", f"*{name}"]
        return [*argv, *options]

    def ran_to_the_end(self, argv: Arguments, run: FinishedRun) -> bool:
        # The reporter writes results only at the end, and turns off failfast.
        return self.results(argv) is not None


def _start_folder(part: Folder) -> list[str]:
    start = python.discovery_start(part, python.unittest_folders(part)[0])
    if start is part:
        return []
    return ["-s", part.way_to(start)]


RUNNER = Unittest()
