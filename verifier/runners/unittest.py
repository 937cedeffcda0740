"""Describes unittest, and Django's test command, which is built on it."""

import os
import re
from collections.abc import Sequence

from verifier.runners.base import Arguments, Runner, has_load_failure
from verifier.runners.detection import python
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.hooks import PYTHON_HOOK
from verifier.runners.model import CaseResult, FinishedRun
from verifier.runners.ordering import with_only
from verifier.runners.results.sources import OwnReporter, ResultSource
from verifier.runners.spelling import PYTHON, after_options, program_position

_REPORTER = "{unittest-reporter}"


class Unittest(Runner):
    name = "unittest"
    programs = ("unittest",)
    only_runs_tests = True
    test_files = r"(^|/)test[^/]*\.py$"
    source_files = r"\.py$"
    runs_example_alone = True
    found_no_tests = "NO TESTS RAN|Ran 0 tests in "
    unexpected_pass = "Unexpected success"

    spelling = r"^(unittest|django)$|(^|/)(manage\.py|django-admin)$"
    plain_command = ("python", "-m", "unittest")
    clashes = r" (-f|--failfast|--pdb|--no-?input)(?= |$)"
    hook = PYTHON_HOOK
    shims = ("python", "python3")

    def detect(self, folder: Folder) -> list[DetectedProgram]:
        kind = python.kind_of_tests(folder)
        if kind == "django":
            # Even with no tests, this runs Django's checks of models and settings.
            return [DetectedProgram("django", ["python", _REPORTER, "manage.py", "test", "--noinput"], folder.name)]
        if kind == "unittest":
            discover = ["-m", "unittest", "discover", *_start_folder(folder)]
            return [DetectedProgram(self.name, ["python", _REPORTER, *discover], folder.name)]
        return []

    def arguments_in(self, words: Arguments) -> Arguments | None:
        arguments = super().arguments_in(words)
        if arguments is None or not _is_django(words):
            return arguments
        return arguments[1:] if "test" in arguments[:1] else None

    def _with_options(self, start: list[str], arguments: list[str]) -> list[str]:
        if _is_django(start):
            arguments = [*arguments, "--noinput"]
        # The reporter stands where Python takes its script or module.
        for at, word in enumerate(start):
            name = os.path.basename(word)
            if re.fullmatch(PYTHON, name):
                script = after_options(start, at + 1, "-X -W")
                *before, last = start[:script]
                if not re.fullmatch("-[a-zA-Z]*m", last):
                    return [*before, last, _REPORTER, *start[script:], *arguments]
                if last != "-m":  # as in -Im
                    before.append(last.removesuffix("m"))
                return [*before, _REPORTER, "-m", *start[script:], *arguments]
            if name.startswith(("coverage", "django-admin")):
                module = name.partition("-")[0].rstrip("3")
                interpreter = os.path.join(os.path.dirname(word), "python")
                return [*start[:at], interpreter, _REPORTER, "-m", module, *start[at + 1 :], *arguments]
        at = program_position(start)
        return [*start[:at], "python", _REPORTER, *start[at:], *arguments]

    def results(self, argv: Arguments) -> ResultSource | None:
        return OwnReporter.if_named(argv, _REPORTER, "for_unittest.py")

    def select_files(self, argv: Arguments, files: list[str]) -> Arguments | None:
        return with_only(argv, files) if self.results(argv) else None

    def select_cases(self, argv: Arguments, cases: Sequence[CaseResult]) -> Arguments | None:
        if "-k" in argv or has_load_failure(cases) or not self.results(argv):
            return None
        options = []
        for name in sorted({".".join(case.test.function) for case in cases}):
            options += ["-k", f"*{name}"]
        return [*argv, *options]

    def select_example(self, argv: Arguments, file: str, names: Sequence[str]) -> Arguments | None:
        at = next((at for at, word in enumerate(argv) if re.search(self.spelling, word)), None)
        if at is None:
            return None
        module = file.removesuffix(".py").replace("/", ".")
        if argv[at] != "unittest":
            options = self._without_paths(["manage.py", *argv[at + 1 :]], "--(keepdb|noinput|buffer)")[2:]
            return [*argv[: at + 2], module, *options]
        # Discovery puts the folder that it starts in on the import path, which the project's tests may rely on.
        if os.path.dirname(file) in map(os.path.normpath, argv[at:]) and "discover" in argv:
            return [*argv, "-p", os.path.basename(file)]
        return [*argv[: at + 1], module]

    def ran_to_the_end(self, argv: Arguments, run: FinishedRun) -> bool:
        # The reporter writes results only at the end, and turns off failfast.
        return self.results(argv) is not None


def _is_django(words: Arguments) -> bool:
    return words[program_position(words)] != "unittest"


def _start_folder(part: Folder) -> list[str]:
    start = python.discovery_start(part, python.unittest_folders(part)[0])
    if start is part:
        return []
    return ["-s", part.way_to(start)]


RUNNER = Unittest()
