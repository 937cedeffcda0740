"""Describes RSpec."""

import re
import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from verifier.runners import hooks
from verifier.runners.base import Arguments, Runner, has_load_failure, names_tests
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.model import CaseResult, FinishedRun, Status, plain
from verifier.runners.results.sources import ReportFile, ResultSource, has_placeholder, read_json
from verifier.runners.spelling import without

_REPORT = "{rspec-report}"
_OPTIONS = ("--no-fail-fast", "--format=progress", "--format=json", f"--out={_REPORT}")
_STATUSES: dict[str, Status] = {"passed": "passed", "pending": "skipped"}
# The description of an example that has none of its own may hold its line or an object's address.
_UNSTABLE = re.compile(r"(?<=example) at \S+:\d+|:0x[0-9a-f]{8,}")
_NOT_LOADED = re.compile(r"(?:An error occurred w|W)hile loading (?:\./)?(.+?)(?:\.\s| an `exit`)")
_HOOK_FAILED = re.compile(r"An error occurred in an? `(.+?)` hook")


class RSpec(Runner):
    name = "rspec"
    programs = ("rspec",)
    only_runs_tests = True
    option_variables = ("SPEC_OPTS",)
    test_files = r"_spec\.rb$"
    source_files = r"\.rb$"
    manifests = ("Gemfile",)
    settings = r"(^|/)(\.rspec(-local)?|(spec|rails)_helper\.rb)$"
    exclusions = r"exclude[-_]pattern|filter_run_excluding|(--tag|(?<![\w-])-t)\W+~"
    inclusions = r"(?<![\w-])(--(tag|example|pattern|default-path)|-[teEP]\b|filter_run(_including|_when_matching)?\b)"
    found_no_tests = "No examples found"
    unexpected_pass = "Expected example to fail since it is pending"
    runs_any_named_file = True
    runs_example_alone = True

    spelling = "(^|/)rspec$"
    runs_no_tests = "-v|--(init|dry-run|bisect.*)"
    options = _OPTIONS
    clashes = r" (--(no-)?fail-fast(=\d+)?|--only-failures|--next-failure|-n|(--format|--out|-[fo])[= ]\S+)(?= |$)"
    hook = hooks.RSPEC_HOOK

    def detect(self, folder: Folder) -> list[DetectedProgram]:
        if not folder.has(".rspec") and not folder.has("spec/**/*_spec.rb", r"\bdescribe\b"):
            return []
        # Minitest's specs have the same names.
        signs = ("Gemfile", "Gemfile.lock", "*.gemspec", "spec/*.rb")
        if not folder.has(".rspec") and not any(folder.has(name, "(?i)rspec") for name in signs):
            return []
        launcher = ["bundle", "exec"] if any(parent.has("Gemfile") for parent in folder.and_parents) else []
        return [DetectedProgram(self.name, [*launcher, "rspec", *_OPTIONS], folder.name)]

    def results(self, argv: Arguments) -> ResultSource | None:
        if has_placeholder(argv, _REPORT):
            return _ReportWithSetup(argv, _REPORT, partial(read_json, cases_of=_cases))
        return None

    def with_results(self, argv: Arguments) -> Arguments:
        return [*argv, *_OPTIONS]

    def select_files(self, argv: Arguments, files: list[str]) -> Arguments | None:
        if names_tests(argv, "rspec") or any("[" in file for file in files):
            return None
        return [*argv, *(f"./{file}" for file in files)]

    def select_cases(self, argv: Arguments, cases: Sequence[CaseResult]) -> Arguments | None:
        # An example with no description of its own gets one only when it has run, so no filter finds it.
        if has_load_failure(cases) or not all(case.test.in_file for case in cases):
            return None
        return self.select_files(argv, sorted({case.test.file for case in cases}))

    def select_example(self, argv: Arguments, file: str, names: Sequence[str]) -> Arguments | None:
        if "[" in file:
            return None
        # A pattern would add its files to the one that is named.
        return [*self._without_paths(without(argv, r" (--pattern|-P)[= ]\S+"), "-[bw]|--colou?r"), f"./{file}"]

    def ran_to_the_end(self, argv: Arguments, run: FinishedRun) -> bool:
        return "--no-fail-fast" in argv and not has_load_failure(run.cases or ())


class _ReportWithSetup(ReportFile):
    def prepare(self, root: Path, cwd: Path, scratch: Path) -> list[str]:
        setup = shutil.copy(Path(hooks.__file__).with_name("rspec_setup.rb"), scratch)
        return [*super().prepare(root, cwd, scratch), f"--require={setup}"]


def _cases(report: dict[str, Any]) -> Iterator[CaseResult]:
    yield from map(_example, report.get("examples", ()))
    for message in map(plain, report.get("messages", ())):
        cause = message.strip().partition("\n")[2].partition("\n# ")[0]
        if found := _NOT_LOADED.search(message):
            yield CaseResult(f"{found[1]}::(file)", "failed", cause)
        elif found := _HOOK_FAILED.search(message):
            yield CaseResult(f"{found[1]}::(suite)", "failed", cause)


def _example(example: dict[str, Any]) -> CaseResult:
    # For a shared example, only the id has the file that runs it.
    file = example["id"].rpartition("[")[0].removeprefix("./")
    title = _UNSTABLE.sub("", example["description"]).strip()
    name = _UNSTABLE.sub("", example["full_description"]).strip()
    status = _STATUSES.get(example["status"], "failed")
    message = ""
    if error := example.get("exception"):
        message = plain(f"{error['class']}: {error['message']}")
    elif status == "failed":
        message = "did not finish"
    return CaseResult(f"{file}::{name}", status, message, title)


RUNNER = RSpec()
