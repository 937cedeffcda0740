"""Describes pytest."""

import os
import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from verifier.runners.base import Arguments, Runner, keeps, names_tests
from verifier.runners.detection import python
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.hooks import PYTHON_HOOK
from verifier.runners.model import CaseResult, FinishedRun
from verifier.runners.results.junit_pipe import JUnitPipe
from verifier.runners.results.sources import ResultSource

_RESULTS = "--junitxml={junit}"
_GO_ON = ("--maxfail=0", "--continue-on-collection-errors")
_MORE_OPTIONS = "PYTEST_ADDOPTS"
_CURRENT_TEST = "PYTEST_CURRENT_TEST"
_PLUGIN = "verifier_likely_first"
_NO_TEST = "verifier_selects_no_test"
_FLAGS = (
    r"-[lqsv]+|-[cmknoprW].+|--(verbose|quiet|showlocals|pyargs|doctest-modules|cache-clear|cov-(append|branch)"
    r"|(strict|disable|continue)[\w-]*)"
)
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
    option_variables = (_MORE_OPTIONS,)
    test_files = r"(^|/)test_[^/]*\.py$|_test\.py$"
    source_files = r"\.py$"
    manifests = ("pyproject.toml", "setup.py", "setup.cfg")
    settings = r"(^|/)(\.?pytest\.(ini|toml)|conftest\.py|(site|user)customize\.py)$"
    shared_settings = r"(^|/)(pyproject\.toml|setup\.cfg|tox\.ini)$"
    exclusions = r"(?<![\w-])(-[km]\W+not\b|--deselect|--ignore|norecursedirs|collect_ignore)"
    inclusions = (
        r"(?<![\w-])(-[km]|--co\b|--collect-only|addopts(.*|\s*=\s*\[[^\]]*)\.py|testpaths|python_(files|classes|functions)"
        r"|pytest_(ignore_collect|collection_modifyitems|runtest\w+|sessionfinish)|autouse(?=[^@]*pytest\.skip))"
    )
    errors = (
        r"^(FAIL Required test coverage of \S+ not reached|Coverage failure: total of .*)",
        r"^INTERNALERROR> (\w[\w.]*(?:Error|Exception)\b.*)",
        r"^!+ (_pytest\.outcomes\.Exit: .*?|KeyboardInterrupt) !+$",
        r"^  File .*, in _?console_main\n(?>(?: .*\n)*)(\w.*)",
    )
    found_no_tests = r"no tests ran|\d deselected(, \d+ warnings?)? in"
    unexpected_pass = "XPASS"
    no_parameters = r"\[(?:NOTSET|[a-z_]+0)(?:-[\w-]+)?\]$"
    fails_only_with_status_1 = True
    runs_any_named_file = True
    runs_example_alone = True
    also_runs = "unittest"

    spelling = r"(^|/)py\.?test(-3)?$"
    runs_no_tests = "-V+|--(co|collect-?only|fixtures|markers|setup-only|setup-plan|cache-show)"
    options = (*_GO_ON, _RESULTS)
    clashes = (
        r" (-x|--exitfirst|--sw|--stepwise|--lf|--last-failed|--pdb|-f|--looponfail|--snapshot-update|--force-regen"
        r"|--(maxfail|junit-?xml|splits|group|shard-id|num-shards)[= ]\S+|--inline-snapshot[= ](fix|create|update)\S*)"
        r"(?= |$)"
    )
    hook = PYTHON_HOOK
    shims = ("pytest", "py.test", "python", "python3")

    def detect(self, folder: Folder) -> list[DetectedProgram]:
        if python.kind_of_tests(folder) != "pytest":
            return []
        ignored = [f"--ignore={folder.way_to(part)}" for part in python.nested_parts(folder)]
        # `python -m` puts the project on the import path, which many suites rely on.
        return [DetectedProgram(self.name, ["python", "-m", "pytest", "-q", *self.options, *ignored], folder.name)]

    def is_reachable(self, words: Arguments, variables: Mapping[str, str]) -> bool:
        has_own_report = any(word.startswith(("--junitxml", "--junit-xml")) for word in words)
        return super().is_reachable(words, variables) or (keeps(variables, _MORE_OPTIONS) and not has_own_report)

    def fallback(self) -> ResultSource:
        return _ReportsOfAnyStart(())

    def with_results(self, argv: Arguments) -> Arguments:
        return [*argv, _RESULTS]

    def select_files(self, argv: Arguments, files: list[str]) -> Arguments | None:
        if any("[" in file for file in files):
            return None
        if not names_tests(argv, "pytest", "py.test"):
            return [*argv, *(f"./{file}" for file in files)]
        plain = self._without_paths(argv, _FLAGS)
        paths = [word for word in argv if word != "--" and argv.count(word) > plain.count(word)]
        if "--pyargs" in argv or any(re.search(r"^[/@]|::|\.\.|[*{]", path) for path in paths):
            return None
        inside = [f"./{file}" for file in files if any(map(PurePosixPath(file).is_relative_to, paths))]
        if not inside:
            return None
        # A path at the end could be taken for the value of an option such as `--cov`.
        at = next(at for at, word in enumerate(argv) if [word] != plain[at : at + 1])
        return [*plain[:at], *inside, *plain[at:]]

    def select_cases(self, argv: Arguments, cases: Sequence[CaseResult]) -> Arguments | None:
        # A JUnit id does not say where the file's name ends, so tests are chosen by keyword.
        keywords = set(map(_keywords, cases))
        if None in keywords or any(word.startswith("-k") for word in argv):
            return None
        return [*argv, "-k", " or ".join(sorted(filter(None, keywords)))]

    def select_example(self, argv: Arguments, file: str, names: Sequence[str]) -> Arguments | None:
        if "[" in file:
            return None
        # A path at the end could be taken for the value of an option such as `--cov`.
        return [*self._without_paths(argv, _FLAGS), "--", f"./{file}"]

    def following_plan(self, argv: list[str], env: dict[str, str], folder: Path) -> tuple[list[str], dict[str, str]]:
        # As an installed plugin, it breaks no pytest that ignores PYTHONPATH.
        package = folder / "site" / f"{_PLUGIN}-1.dist-info"
        package.mkdir(parents=True)
        (package / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {_PLUGIN}\nVersion: 1\n", encoding="ascii")
        (package / "entry_points.txt").write_text(f"[pytest11]\n{_PLUGIN} = {_PLUGIN}\n", encoding="ascii")
        # Coverage tools leave out code that has no file, so this stays out of the project's totals.
        start = f"exec(compile({(folder / 'for_pytest.py').read_bytes()!r}, '<verifier>', 'exec'))"
        package.with_name(f"{_PLUGIN}.py").write_text(f"{start}  # pragma: no cover\n", encoding="ascii")
        paths = filter(None, [env.get("PYTHONPATH"), str(package.parent)])
        return argv, env | {"PYTHONPATH": os.pathsep.join(paths)}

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


class _ReportsOfAnyStart(ResultSource):
    """Asks for results in PYTEST_ADDOPTS. It selects nothing, since a pytest that a test starts would obey that too."""

    _pipe: JUnitPipe | None = None

    def variables(self, environment: Mapping[str, str], scratch: Path) -> dict[str, str]:
        self._pipe = JUnitPipe(scratch / "pipe")
        # pytest expands the variable in this path, so one that a test starts writes elsewhere. make may expand it too.
        unset = f"${{{_CURRENT_TEST}}}"
        for value in {unset, "", environment.get(_CURRENT_TEST, "")}:
            link = scratch / f"junit-{value}.xml"
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(scratch / "pipe")
        return {_MORE_OPTIONS: shlex.join([*_GO_ON, f"--junitxml={scratch}/junit-{unset}.xml"])}

    def close(self) -> None:
        if self._pipe:
            self._pipe.close()

    def read(self, root: Path, cwd: Path, scratch: Path) -> Iterator[CaseResult]:
        if self._pipe:
            yield from self._pipe.read()


def _keywords(case: CaseResult) -> str | None:
    """Return the `-k` expression for a case, or None if its name cannot stand in one."""
    # A file that does not load is reported whatever is selected.
    if case.is_load_failure:
        return _NO_TEST
    test = case.test
    if not test.in_file and test.file.isidentifier():
        return f"{test.file}.py"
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
