"""Describes vitest."""

import re
from pathlib import Path

from verifier.analysis.syntax.sources import Sources
from verifier.runners.base import Arguments, program_names
from verifier.runners.npm import PACKAGE_FILE, PACKAGE_MANAGERS, NodeRunner, setup_files
from verifier.runners.ordering import with_only
from verifier.runners.results.jest import jest_report
from verifier.runners.results.sources import ResultSource

_VITE_SETTINGS = r"(^|/)vite\.config\.\w+$"
_FAILED_SUITES = re.compile(r"^⎯+ Failed Suites \d+ ⎯+$(.*?)(?:^⎯+ Failed Tests |\Z)", re.MULTILINE | re.DOTALL)
_FAILED_GROUP = re.compile(r"^ FAIL +(.* > .*)", re.MULTILINE)


class Vitest(NodeRunner):
    name = "vitest"
    programs = ("vitest",)
    only_runs_tests = True
    settings = r"(^|/)vitest\.(config|workspace)\.\w+$"
    shared_settings = f"{_VITE_SETTINGS}|{PACKAGE_FILE}"
    # Its settings for coverage have an `exclude` too.
    inclusions = r"\b(exclude|include|dir|testNamePattern)\b|\bvitest( run)? (?!run|watch)(?=[\w./])"
    errors = (
        r"^⎯+ (Unhandled Rejection|Uncaught Exception|Unhandled Error) ⎯+\n+(.*)",
        r"^(ERROR: (?:Coverage for|Uncovered) \w+ .*threshold.*)",
    )
    found_no_tests = "No test files found"
    unexpected_pass = "Expect test to fail"

    spelling = r"(^|/)vitest(\.m?js)?$"
    runs_no_tests = r"-v|--(merge-?[rR]eports|clearCache|standalone)(=.*)?"
    step = r"\bvitest\b"
    options = ("--run", "--reporter=json", "--passWithNoTests", "--bail=0")
    clashes = (
        r" (--(run|watch|passWithNoTests|ui|open|update)(=\S+)?|-[wu]|--(reporter|bail|shard)[= ]\S+)(?= |$)"
        r"|(^|(?<=vitest)) (watch|dev)(?= |$)"
    )
    package = "vitest"

    def arguments_in(self, words: Arguments) -> Arguments | None:
        arguments = super().arguments_in(words)
        if arguments and arguments[0] in ("bench", "init", "list", "related", "typecheck"):
            return None
        return arguments

    def results(self, argv: Arguments) -> ResultSource | None:
        flag = _json_flag(argv)
        if flag is None or not program_names(argv) & {"vitest", *PACKAGE_MANAGERS}:
            return None
        if sum(word.startswith("--reporter") for word in argv) > 1:
            return jest_report(argv, flag, "--outputFile.json")
        # The JSON reporter says nothing of unhandled errors.
        return jest_report(argv, flag, "--outputFile.json", "--reporter=default")

    def select_files(self, argv: Arguments, files: list[str]) -> Arguments | None:
        selected = super().select_files(argv, files)
        # Named files spare it the set-up of other projects, but would be added to any paths that the command has.
        if self.results(argv) and (selected is None or self.arguments_in(argv) is None):
            return with_only(argv, files)
        return selected

    def following_plan(self, argv: list[str], env: dict[str, str], folder: Path) -> tuple[list[str], dict[str, str]]:
        flag = _json_flag(argv)
        if flag is None or not self.results(argv):
            return argv, env
        at = argv.index(flag)
        return [*argv[:at], f"--reporter={folder / 'vitest.mjs'}", *argv[at:]], env

    def read_errors(self, output: str) -> list[str]:
        found = super().read_errors(output)
        # The report has no place for the failure of a group's hook.
        if suites := _FAILED_SUITES.search(output):
            found += [f"FAIL: {group}" for group in _FAILED_GROUP.findall(suites[1])]
        return found

    def support_files(self, code: Sources, tests: Sources, changed: list[str]) -> set[str]:
        found = setup_files(f"{self.settings}|{_VITE_SETTINGS}", tests, changed)
        # Settings that are code cannot be merged, so a file that has a part for tests is taken whole.
        for path in changed:
            if re.search(_VITE_SETTINGS, path) and re.search(r"\btest\s*:", code.text(path) + tests.text(path)):
                found.add(path)
        return found


def _json_flag(argv: Arguments) -> str | None:
    for flag, value in zip(argv, [*argv[1:], ""], strict=True):
        if flag == "--reporter=json" or (flag, value) == ("--reporter", "json"):
            return flag
    return None


RUNNER = Vitest()
