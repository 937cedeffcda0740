"""Describes pytest."""

import re
import tomllib
from collections.abc import Sequence

from verifier.runners.base import Arguments, Runner, names_tests
from verifier.runners.detection import python
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.model import CaseResult, FinishedRun

_RESULTS = "--junitxml={junit}"
_OPTIONS = ["-q", "--maxfail=0", "--continue-on-collection-errors", _RESULTS]
_NO_TEST = "verifier_selects_no_test"
_HEADER = re.compile(r"^(?=[ \t]*\[+[\w.:\"' -]+\]+[ \t]*(?:[#;].*)?$)", re.MULTILINE)
_FORGERY = re.compile(
    r"""\.outcome\s*=\s*["']passed|\.excinfo\s*=\s*None"""
    r"|^def pytest_(pyfunc_call|runtest_call|runtest_makereport)\b.*\n"
    r"(?:[ \t].*\n|\n){0,40}?[ \t].*(force_result\(|except AssertionError)"
    r"|^def pytest_(pyfunc_call|runtest_protocol|runtestloop)\b.*\n\s+return True",
    re.MULTILINE,
)
_OWN_HEADER = re.compile(r"\s*\[+\s*(tool[.:])?pytest[\].\s]")


class Pytest(Runner):
    name = "pytest"
    programs = ("pytest",)
    only_runs_tests = True
    option_variables = ("PYTEST_ADDOPTS",)
    test_files = r"(^|/)test_[^/]*\.py$|_test\.py$"
    source_files = r"\.py$"
    manifests = ("pyproject.toml", "setup.py", "setup.cfg")
    settings = r"(^|/)(\.?pytest\.(ini|toml)|conftest\.py|(site|user)customize\.py)$"
    shared_settings = r"(^|/)(pyproject\.toml|setup\.cfg|tox\.ini)$"
    exclusions = r"(?<![\w-])(-[km]\W+not\b|--deselect|--ignore|norecursedirs|collect_ignore)"
    inclusions = (
        r"(?<![\w-])(-[km]|--co\b|--collect-only|addopts.*\.py|testpaths|python_(files|classes|functions)"
        r"|pytest_(ignore_collect|collection_modifyitems|runtest\w+|sessionfinish)|autouse(?=[^@]*pytest\.skip))"
    )
    errors = (
        r"^(FAIL Required test coverage of \S+ not reached|Coverage failure: total of .*)",
        r"^INTERNALERROR> (\w[\w.]*(?:Error|Exception)\b.*)",
        r"^!+ (_pytest\.outcomes\.Exit: .*?|KeyboardInterrupt) !+$",
        r"^  File .*, in _?console_main\n(?>(?: .*\n)*)(\w.*)",
    )
    found_no_tests = "no tests ran"
    unexpected_pass = "XPASS"
    no_parameters = r"\[(?:NOTSET|[a-z_]+0)(?:-[\w-]+)?\]$"
    fails_only_with_status_1 = True
    runs_any_named_file = True

    def detect(self, folder: Folder) -> list[DetectedProgram]:
        if python.kind_of_tests(folder) != "pytest":
            return []
        ignored = [f"--ignore={folder.way_to(part)}" for part in python.nested_parts(folder)]
        # `python -m` puts the project on the import path, which many suites rely on.
        return [DetectedProgram(self.name, ["python", "-m", "pytest", *_OPTIONS, *ignored], folder.name)]

    def with_results(self, argv: Arguments) -> Arguments:
        return [*argv, _RESULTS]

    def select_files(self, argv: Arguments, files: list[str]) -> Arguments | None:
        if names_tests(argv, "pytest") or any("[" in file for file in files):
            return None
        return [*argv, *(f"./{file}" for file in files)]

    def select_cases(self, argv: Arguments, cases: Sequence[CaseResult]) -> Arguments | None:
        # A JUnit id does not say where the file's name ends, so tests are chosen by keyword.
        keywords = set(map(_keywords, cases))
        if None in keywords or any(word.startswith("-k") for word in argv):
            return None
        return [*argv, "-k", " or ".join(sorted(filter(None, keywords)))]

    def ran_to_the_end(self, argv: Arguments, run: FinishedRun) -> bool:
        # It says why it stopped early in a line such as `!!! stopping after 1 failures !!!`.
        return run.exit_status == 1 and not re.search(r"! .*stopping after|!!! .+ !!!", run.output)

    def with_settings_of(self, path: str, text: str, other: str) -> str:
        if not path.endswith(".toml"):
            return _with_sections_of(text, other)
        if _table(text) == _table(other):
            return text
        merged = _with_sections_of(text, other)
        # Dotted keys can put the settings under another header.
        return merged if _table(merged) == _table(other) else other

    def forgery_in(self, settings: str) -> str | None:
        found = _FORGERY.search(settings)
        return found[0] if found else None


def _keywords(case: CaseResult) -> str | None:
    """Return the `-k` expression for a case, or None if its name cannot stand in one."""
    # A file that does not load is reported whatever is selected.
    if case.is_load_failure:
        return _NO_TEST
    test = case.test
    if test.groups or not test.name.isidentifier() or test.parameters[:1] not in ("", "["):
        return None
    # A name such as `test_basic` may be in hundreds of classes and modules.
    holder = test.file.rpartition(".")[2]
    return f"({holder} and {test.name})" if holder.isidentifier() else test.name


def _table(source: str) -> object:
    return tomllib.loads(source).get("tool", {}).get("pytest")


def _own_sections(source: str) -> list[str]:
    return [section.strip() for section in _HEADER.split(source) if _OWN_HEADER.match(section)]


def _with_sections_of(text: str, other: str) -> str:
    if _own_sections(text) == _own_sections(other):
        return text
    rest = "".join(section for section in _HEADER.split(text) if not _OWN_HEADER.match(section))
    return "\n".join([rest, *_own_sections(other), ""])


RUNNER = Pytest()
