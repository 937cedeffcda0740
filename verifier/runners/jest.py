"""Describes jest."""

import json
from pathlib import Path

from verifier.analysis.syntax.sources import Sources
from verifier.runners.base import Arguments, program_names
from verifier.runners.npm import PACKAGE_FILE, PACKAGE_MANAGERS, NodeRunner, setup_files
from verifier.runners.ordering import with_only
from verifier.runners.results.jest import jest_report
from verifier.runners.results.sources import ResultSource


class Jest(NodeRunner):
    name = "jest"
    programs = ("jest",)
    only_runs_tests = True
    settings = r"(^|/)jest\.(config|workspace)\.\w+$"
    shared_settings = PACKAGE_FILE
    exclusions = r"(test|module)PathIgnorePatterns"
    inclusions = r"\b(test(Match|Regex|PathPatterns?|NamePattern)|roots)\b| -t\b|\bjest (?=[\w./])"
    errors = (r"^(Jest: .*threshold.*)",)
    found_no_tests = "No tests found"
    unexpected_pass = "Failing test passed"

    spelling = r"(^|/)jest(\.js)?$"
    runs_no_tests = "-v|--(init|listTests|showConfig|clearCache)"
    step = r"\bjest\b"
    options = ("--json", "--bail=0")
    clashes = (
        r" (--(watch|watchAll|json|updateSnapshot|update-snapshot)(=\S+| true| false)?|-u"
        r"|(--bail|-b)(=\S+| \d+)?|--shard[= ]\S+)(?= |$)"
    )
    package = "jest"
    package_key = "jest"

    def results(self, argv: Arguments) -> ResultSource | None:
        if "--json" in argv and program_names(argv) & {"jest", "react-scripts", *PACKAGE_MANAGERS}:
            return jest_report(argv, "--json", "--outputFile")
        return None

    def select_files(self, argv: Arguments, files: list[str]) -> Arguments | None:
        # A file that is named would be added to the paths that the command has.
        return with_only(argv, files) if self.results(argv) else super().select_files(argv, files)

    def following_plan(self, argv: list[str], env: dict[str, str], folder: Path) -> tuple[list[str], dict[str, str]]:
        preload = json.dumps(str(folder / "jest.cjs"), ensure_ascii=False)
        return argv, env | {"NODE_OPTIONS": f"{env.get('NODE_OPTIONS', '')} --require={preload}"}

    def support_files(self, code: Sources, tests: Sources, changed: list[str]) -> set[str]:
        return setup_files(f"{self.settings}|{PACKAGE_FILE}", tests, changed)


RUNNER = Jest()
