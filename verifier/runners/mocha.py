"""Describes mocha."""

import re
from collections.abc import Sequence

from verifier.analysis.syntax.sources import Sources
from verifier.runners.base import Arguments, has_load_failure
from verifier.runners.model import CaseResult, FinishedRun
from verifier.runners.npm import PACKAGE_FILE, SCRIPT, NodeRunner, setup_files
from verifier.runners.ordering import with_only
from verifier.runners.results.sources import OwnReporter, ResultSource

_REPORTER = "{mocha-reporter}"


class Mocha(NodeRunner):
    name = "mocha"
    programs = ("mocha",)
    settings = r"(^|/)\.mocharc\.\w+$"
    shared_settings = PACKAGE_FILE
    exclusions = r"\b(ignore|exclude|invert)\b"
    inclusions = r"\b(f?grep|spec)\b|\bmocha (?=[\w./])"
    # A named file replaces its default folder, which may hold set-up files.
    examples_left_to_it = "."

    spelling = r"(^|/)_?mocha(\.js)?$"
    runs_no_tests = "-V|init|--(list-interfaces|list-reporters|dry-run)"
    step = r"\b_?mocha\b"
    options = ("--reporter", _REPORTER, "--no-bail")
    clashes = r" (--watch|-w|--(no-)?bail|-b|(--reporter|-R)[= ]\S+)(?= |$)"
    package = "mocha"
    package_key = "mocha"

    def results(self, argv: Arguments) -> ResultSource | None:
        return OwnReporter.if_named(argv, _REPORTER, "mocha.cjs")

    def may_hold_tests(self, file: str) -> bool:
        return bool(re.search(SCRIPT, file))

    def select_files(self, argv: Arguments, files: list[str]) -> Arguments | None:
        return with_only(argv, files) if self.results(argv) else None

    def select_example(self, argv: Arguments, file: str, names: Sequence[str]) -> Arguments:
        return [*argv, f"./{file}"]

    def select_cases(self, argv: Arguments, cases: Sequence[CaseResult]) -> Arguments | None:
        has_filter = any(re.match(r"(-[gfi]|--f?grep|--invert)(=|$)", word) for word in argv)
        if has_load_failure(cases) or has_filter or not self.results(argv):
            return None
        titles = sorted({re.sub(r"[^\w ]", ".", case.test.in_file) for case in cases})
        return [*argv, "--grep", f"^({'|'.join(titles)})$"]

    def support_files(self, code: Sources, tests: Sources, changed: list[str]) -> set[str]:
        return setup_files(self.settings, tests, changed, "require|file")

    def ran_to_the_end(self, argv: Arguments, run: FinishedRun) -> bool:
        return "--no-bail" in argv


RUNNER = Mocha()
