"""Describes `cargo test`."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from verifier.runners.base import Arguments, Runner, has_load_failure, names_tests, program_names
from verifier.runners.detection.build_tools import detect_build_tool
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.model import CaseResult, FinishedRun
from verifier.runners.results.cargo import read_cargo
from verifier.runners.results.sources import PrintedResults, ResultSource
from verifier.runners.spelling import without

_GO_ON = "--no-fail-fast"
_TARGETS = re.compile(r"--(lib|bins?|tests?|doc|examples?|bench(es)?|all-targets)(=|$)")


class CargoTest(Runner):
    name = "cargo"
    programs = ("cargo",)
    test_files = r"(^|/)tests/[\w-]+\.rs$"
    source_files = r"\.rs$"
    manifests = ("Cargo.toml",)
    found_no_tests = "running 0 tests"

    spelling = "(^|/)cargo$"
    subcommand = "test"
    runs_no_tests = "--(no-run|list)"
    options = (_GO_ON,)
    plain_command = ("cargo", "test")
    clashes = r" (--no-fail-fast|--no-?capture|--(message-)?format[= ]\S+)(?= |$)"
    shims = ("cargo",)

    def detect(self, folder: Folder) -> list[DetectedProgram]:
        found = DetectedProgram(self.name, ["cargo", "test", "--workspace", _GO_ON])
        return detect_build_tool(folder, found, self.manifests)

    def results(self, argv: Arguments) -> ResultSource | None:
        if "cargo" not in program_names(argv) or "test" not in argv:
            return None
        # A quiet run names no test, and by default one failure hides the targets after it.
        words = [word for word in argv if word not in ("-q", "--quiet", _GO_ON)]
        words.insert(words.index("test") + 1, _GO_ON)
        return PrintedResults(words, read_cargo)

    def select_files(self, argv: Arguments, files: list[str]) -> Arguments | None:
        if "test" not in argv or any(map(_TARGETS.match, argv)):
            return None
        at = argv.index("test") + 1
        return [*argv[:at], *(f"--test={PurePosixPath(file).stem}" for file in files), *argv[at:]]

    def select_cases(self, argv: Arguments, cases: Sequence[CaseResult]) -> Arguments | None:
        if "--" in argv or names_tests(argv, "test") or has_load_failure(cases):
            return None
        names = sorted({case.test.in_file for case in cases})
        if not all(re.fullmatch(r"[\w:]+", name) for name in names):
            return None
        return [*argv, "--", "--exact", *names]

    def select_example(self, argv: Arguments, file: str, names: Sequence[str]) -> Arguments | None:
        if not re.search(self.test_files, file):
            return None
        plain = without(argv, r" --(test|bin|example|bench)[= ]\S+")
        return self.select_files([word for word in plain if not _TARGETS.match(word)], [file])

    def ran_to_the_end(self, argv: Arguments, run: FinishedRun) -> bool:
        return _GO_ON in argv


RUNNER = CargoTest()
