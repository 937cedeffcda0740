"""Describes CTest. Each run builds in a fresh folder, since a build folder is tied to the path of its sources."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import parse

from verifier.analysis.syntax.layout import is_code, is_test_path
from verifier.analysis.syntax.sources import Sources
from verifier.errors import CannotJudge
from verifier.runners.base import ANY_FILE, Arguments, Runner, has_load_failure
from verifier.runners.detection.build_tools import detect_build_tool
from verifier.runners.detection.folders import Folder
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.model import CaseResult, FinishedRun, plain
from verifier.runners.results.sources import ReportFile, ResultSource, has_placeholder

_REPORT = "{ctest-report}"
_LISTS = "CMakeLists.txt"
_CONFIGURE = 'cmake -S . -B "{scratch}/build" -G "Unix Makefiles"'
# With -k, a target that does not build leaves the tests of the others to run.
_BUILD = 'cmake --build "{scratch}/build" --parallel "$(getconf _NPROCESSORS_ONLN)" -- -k'
_TEST = 'ctest --test-dir "{scratch}/build" "$@"'

_ENABLES_TESTING = r"(?i)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\s*\))"
_TESTS_OPTION = re.compile(r"^\s*(?i:option)\s*\(\s*(\w*(?:BUILD|ENABLE)_(?:UNIT_?)?TEST(?:S|ING)?)\s", re.MULTILINE)
_SWITCH = re.compile(r"(?<![\w-])-D\w+=(?:ON|OFF|On|Off)\b")
_DECLARES_TESTS = re.compile(r"(?i)\b(enable_testing|add_test|\w+_discover_tests)\s*\(|\binclude\s*\(\s*CTest\b")
_FAILED_TARGET = re.compile(r"^\S*make\S*: \*\*\* \[.*?CMakeFiles/([^/]+)\.dir/", re.MULTILINE)
_BUILD_ERROR = re.compile(r"^.*: (?:fatal )?error: .*|undefined reference to .*", re.MULTILINE)
_TELLS_OF_FAILURE = re.compile(r"(?im)^.*(?:fail|error|assert|expected).*")


class CTest(Runner):
    name = "ctest"
    programs = ("ctest",)
    source_files = ANY_FILE
    settings = r"(^|/)CTest(Config|Custom)\.cmake(\.in)?$"
    exclusions = "CTEST_CUSTOM_TESTS_IGNORE"
    found_no_tests = "No tests were found"

    spelling = "(^|/)ctest$"
    # The dashboard modes may send their results to a server.
    runs_no_tests = r"-[NSDMT]|--(show-only.*|print-labels|script|dashboard|build-and-test)"
    options = ("--output-junit", _REPORT)
    clashes = r" (--stop-on-failure|--rerun-failed|--output-junit \S+)(?= |$)"
    shims = ("ctest",)
    builds_apart = True

    def detect(self, folder: Folder) -> list[DetectedProgram]:
        return self.detect_as_scripted(folder, "")

    def detect_as_scripted(self, folder: Folder, scripts: str) -> list[DetectedProgram]:
        if not folder.has(_LISTS, _ENABLES_TESTING):
            return []
        switches = [f"-D{option}=ON" for option in _TESTS_OPTION.findall(folder.text(_LISTS))]
        configure = " ".join([_CONFIGURE, *switches, *_switches_of_every_build(scripts)])
        script = f"{configure} || exit; {_BUILD}; built=$?; {_TEST} && exit $built"
        command = ["sh", "-c", script, "ctest", "--output-on-failure", *self.options]
        found = DetectedProgram(self.name, command)
        return detect_build_tool(folder, found, (_LISTS,))

    def command_for(self, words: Arguments) -> None:
        """Return no command, since a line of its own needs a build folder that other lines make."""

    def results(self, argv: Arguments) -> ResultSource | None:
        if has_placeholder(argv, _REPORT):
            return _BuildAndReport(argv, _REPORT, _read_report)
        return None

    def with_results(self, argv: Arguments) -> Arguments:
        return [*argv, *self.options]

    def select_cases(self, argv: Arguments, cases: Sequence[CaseResult]) -> Arguments | None:
        if has_load_failure(cases) or {"-R", "--tests-regex"} & set(argv):
            return None
        names = sorted({re.sub(r"[^\w -]", ".+", case.test.in_file) for case in cases})
        return [*argv, "-R", f"^({'|'.join(names)})$"]

    def ran_to_the_end(self, argv: Arguments, run: FinishedRun) -> bool:
        return "--stop-on-failure" not in argv and not has_load_failure(run.cases or ())

    def support_files(self, code: Sources, tests: Sources, changed: list[str]) -> set[str]:
        # A list that declares tests cannot be merged. It is taken whole, unless it has other sources to build now.
        for path in changed:
            is_in_both = path in code.paths and path in tests.paths
            if is_code(path) and not is_test_path(path) and not is_in_both:
                return set()
        lists = [path for path in changed if path.endswith((_LISTS, ".cmake"))]
        return {path for path in lists if _DECLARES_TESTS.search(code.text(path) + tests.text(path))}


def _switches_of_every_build(scripts: str) -> list[str]:
    """Return the options that CI turns on or off each time. The others may need a sanitizer or another compiler."""
    switches = Counter(_SWITCH.findall(scripts))
    builds = max(Counter(switch.partition("=")[0] for switch in switches.elements()).values(), default=0)
    return [switch for switch, count in switches.items() if count == builds]


class _BuildAndReport(ReportFile):
    """Reads the targets that did not build from the output, and the tests from the report."""

    REPORT = "report.xml"
    reads_output = True

    def read(self, root: Path, cwd: Path, scratch: Path) -> Iterator[CaseResult]:
        build_log = self._printed(scratch).partition("\nTest project ")[0]
        # A parallel build prints in any order.
        errors = "\n".join(sorted(set(_BUILD_ERROR.findall(build_log))))
        targets = sorted(set(_FAILED_TARGET.findall(build_log)))
        for target in targets:
            yield CaseResult(f"{target}::(target)", "failed", errors)
        for case in super().read(root, cwd, scratch):
            if not (targets and case.message == "Unable to find executable"):
                yield case


def _read_report(path: Path) -> list[CaseResult]:
    try:
        return [_case(element) for element in parse(path).findall("testcase")]
    except (ParseError, ValueError) as error:
        raise CannotJudge(f"CTest's report cannot be read: {error}") from None


def _case(element: Element) -> CaseResult:
    name, status = element.get("name", ""), element.get("status")
    identity = f"ctest::{name}"
    reason = "".join(child.get("message", "") for child in element)
    if status == "run":
        return CaseResult(identity, "passed", title=name)
    # A test that could not start is reported as skipped too, and it fails the run.
    if status == "disabled" or reason.startswith("SKIP_"):
        return CaseResult(identity, "skipped", title=name)
    if status == "notrun":
        return CaseResult(identity, "failed", reason, name)
    output = plain(element.findtext("system-out", ""))
    return CaseResult(identity, "failed", "\n".join(_TELLS_OF_FAILURE.findall(output)) or output or reason, name)


RUNNER = CTest()
