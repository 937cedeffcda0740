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
            return [python.program("django", folder, "django", [_REPORTER, "manage.py", "test", "--noinput"])]
        if kind == "unittest":
            discover = ["-m", "unittest", "discover", *_start_folder(folder)]
            return [python.program("unittest", folder, "unittest", [_REPORTER, *discover])]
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
    """Return the option that tells discovery where to start. It does not enter a folder that is no package."""
    for folder in python.unittest_folders(part)[0].and_parents:
        if folder is part:
            break
        if not folder.has("__init__.py"):
            return ["-s", str(folder.path.relative_to(part.path))]
    return []


RUNNER = Unittest()
