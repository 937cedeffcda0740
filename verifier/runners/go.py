"""Describes `go test`."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from verifier.runners.base import Arguments, Runner, has_load_failure, program_names
from verifier.runners.detection.build_tools import detect_build_tool
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.model import CaseResult, FinishedRun
from verifier.runners.results.go import read_go
from verifier.runners.results.sources import PrintedResults, ResultSource

_EVERY_PACKAGE = "./..."
_FLAGS = "--?(json|v|x|race|short|cover|trimpath|benchmem|fullpath)"
_TAKES_A_VALUE = r"--?(count|cover\w+|cpu|exec|\w+flags|mod|p|parallel|run|shuffle|skip|tags|timeout|vet)"
_NEEDS_ONE_START = r"--?(C|o|args|outputdir|trace|(cpu|mem|block|mutex)profile)(=.*)?|.*\.go"


class GoTest(Runner):
    name = "go"
    programs = ("go",)
    option_variables = ("GOFLAGS",)
    test_files = r"_test\.go$"
    source_files = r"\.go$"
    manifests = ("go.mod",)
    runs_example_alone = True
    names_no_file = True
    found_no_tests = r"\[no test files\]"

    spelling = "(^|/)go$"
    subcommand = "test"
    runs_no_tests = r"--?(c|n|list|fuzz)(=.*)?|(-run=)?\^\$"
    plain_command = ("go", "test", _EVERY_PACKAGE)
    clashes = r" --?(json|failfast|update)(=\S+)?(?= |$)"
    shims = ("go",)

    def detect(self, folder: Folder) -> list[DetectedProgram]:
        found = DetectedProgram(self.name, ["go", "test", "-json", _EVERY_PACKAGE])
        return detect_build_tool(folder, found, self.manifests, builds_nested=False)

    def _with_options(self, start: list[str], arguments: list[str]) -> list[str]:
        # What follows the packages may be for the tests themselves, and -C must come first.
        at = 2 if "-C" in arguments[:1] else 0
        return [*start, *arguments[:at], "-json", *arguments[at:]]

    def results(self, argv: Arguments) -> ResultSource | None:
        if {"go", "test"} <= program_names(argv) and {"-json", "--json", "-json=true"} & set(argv):
            return PrintedResults(argv, read_go)
        return None

    def select_files(self, argv: Arguments, files: list[str]) -> Arguments | None:
        return _with_packages(argv, {f"./{os.path.dirname(file)}" for file in files})

    def select_cases(self, argv: Arguments, cases: Sequence[CaseResult]) -> Arguments | None:
        limited = _with_packages(argv, {case.test.file for case in cases})
        if not limited or has_load_failure(cases) or any(re.match("--?(run|args)", word) for word in argv):
            return None
        names = sorted({case.test.name for case in cases})
        return [*limited, f"-run=^({'|'.join(names)})$"]

    def select_example(self, argv: Arguments, file: str, names: Sequence[str]) -> Arguments | None:
        if {"-C", "-args"} & set(argv):
            return None
        plain = self._without_paths(argv, _FLAGS)
        return [*plain, f"./{os.path.dirname(file)}", f"-run=^({'|'.join(names)})$"]

    def following_plan(self, argv: list[str], env: dict[str, str], folder: Path) -> tuple[list[str], dict[str, str]]:
        arguments = self.arguments_in(argv)
        if not arguments or not self.results(argv) or any(re.fullmatch(_NEEDS_ONE_START, word) for word in argv):
            return argv, env
        places = []
        for at in range(len(argv) - len(arguments), len(argv)):
            may_be_value = argv[at - 1].startswith("-") and not re.fullmatch(f"{_FLAGS}|-.*=.*", argv[at - 1])
            if not argv[at].startswith("-") and not may_be_value:
                places.append(at)
            # After an option that we do not know, this may be a package too, which would be tested twice.
            elif may_be_value and not re.fullmatch(_TAKES_A_VALUE, argv[at - 1]):
                return argv, env
        if not places or places[-1] - places[0] >= len(places):
            return argv, env
        start, end = places[0], places[-1] + 1
        parts = json.dumps([argv[:start], argv[start:end], argv[end:]])
        return [sys.executable, "-I", "-S", "-B", str(folder / "for_go.py"), parts], env

    def ran_to_the_end(self, argv: Arguments, run: FinishedRun) -> bool:
        texts = [*argv, run.output, *(case.message for case in run.cases or ())]
        return not any(re.search("-failfast|panic:|^did not finish", text) for text in texts)


def _with_packages(argv: Arguments, packages: set[str]) -> Arguments | None:
    if _EVERY_PACKAGE not in argv:
        return None
    at = argv.index(_EVERY_PACKAGE)
    return [*argv[:at], *sorted(packages), *argv[at + 1 :]]


RUNNER = GoTest()
