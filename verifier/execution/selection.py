"""Limits a test command to some of its test files or cases."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from verifier.analysis.results.model import CaseResult
from verifier.analysis.results.sources import reporter_in, source_for
from verifier.execution.model import Execution, Program

MAX_SELECTED = 200
"""More could overflow the command line, and would save little."""

Arguments = list[str]
_Limit = Callable[[Arguments, list[str]], Arguments | None]

_NO_TEST = "::verifier_selects_no_test"
_TAKES_A_VALUE = {"-p", "-c", "-o", "-W", "-n", "-m", "--junitxml", "--junit-xml", "--config", "--reporter"}
_CARGO_TARGETS = re.compile(r"--(lib|bins?|tests?|doc|examples?|bench(es)?|all-targets)(=|$)")


@dataclass(frozen=True, slots=True)
class _TestRunner:
    test_file: str
    """A pattern for the files that it collects by default."""
    source_file: str
    by_files: _Limit
    by_ids: _Limit
    ran_to_the_end: Callable[[Program, Execution], bool] = lambda _program, _run: False
    loads_every_file: bool = False
    """Whether it reports the files that do not load even when tests are chosen by id."""


def only_files(program: Program, files: Sequence[str]) -> Program | None:
    """The program for at least the tests in these files, named from the workspace's top. None if it cannot be made."""
    runner = _runner_of(program)
    paths = [PurePosixPath(file) for file in files]
    if not runner or not all(path.is_relative_to(program.cwd) for path in paths):
        return None
    relative = [str(path.relative_to(program.cwd)) for path in paths]
    if not all(re.search(runner.test_file, file) for file in relative):
        return None
    return _limited(program, runner.by_files, relative)


def only_cases(program: Program, cases: Sequence[CaseResult]) -> Program | None:
    """The program for at least these cases of an earlier run. None if it cannot be made."""
    runner = _runner_of(program)
    if not runner or (any(case.is_load_failure for case in cases) and not runner.loads_every_file):
        return None
    return _limited(program, runner.by_ids, [_NO_TEST if case.is_load_failure else case.id for case in cases])


def ran_to_the_end(program: Program, run: Execution) -> bool:
    """Whether the runner is known to have gone on after its failures."""
    runner = _runner_of(program)
    return runner is not None and runner.ran_to_the_end(program, run)


def may_load(program: Program, path: str) -> bool:
    """False if the file is source code for a runner of another language."""
    runner = _runner_of(program)
    is_source = any(re.search(each.source_file, path) for each in _RUNNERS.values())
    return not runner or not is_source or bool(re.search(runner.source_file, path))


def _limited(program: Program, limit: _Limit, wanted: list[str]) -> Program | None:
    if not 0 < len(wanted) <= MAX_SELECTED:
        return None
    argv = limit(list(program.argv), sorted(set(wanted)))
    return replace(program, argv=tuple(argv)) if argv else None


def _runner_of(program: Program) -> _TestRunner | None:
    if source_for(program.argv, program.junit) is None:
        return None
    if placeholder := reporter_in(program.argv):
        return _RUNNERS[placeholder]
    return next((_RUNNERS[name] for name in map(os.path.basename, program.argv) if name in _RUNNERS), None)


def _names_tests(argv: Arguments, *commands: str) -> bool:
    """Whether it already has a path or a filter, which one more would widen."""
    last = max((index for index, word in enumerate(argv) if os.path.basename(word) in commands), default=0)
    pairs = zip(argv[last:], argv[last + 1 :], strict=False)
    return any(not word.startswith("-") and previous not in _TAKES_A_VALUE for previous, word in pairs)


def _names(ids: list[str], end: str) -> list[str]:
    """The name of each test, cut at the pattern `end`."""
    return sorted({re.split(end, each.partition("::")[2])[0] for each in ids})


def _pytest_files(argv: Arguments, files: list[str]) -> Arguments | None:
    if _names_tests(argv, "pytest") or any("[" in file for file in files):
        return None
    return [*argv, *(f"./{file}" for file in files)]


def _pytest_ids(argv: Arguments, ids: list[str]) -> Arguments | None:
    # A JUnit id does not say where the file's name ends, so tests are chosen by keyword.
    if any(word.startswith("-k") for word in argv) or not all(name.isidentifier() for name in _names(ids, r"\[")):
        return None
    return [*argv, "-k", " or ".join(sorted(set(map(_pytest_keywords, ids))))]


def _pytest_keywords(identity: str) -> str:
    """With its class or module, since a name such as `test_basic` may be in hundreds of them."""
    place, _, test = identity.partition("::")
    group, name = place.rpartition(".")[2], test.partition("[")[0]
    return f"({group} and {name})" if group.isidentifier() else name


def _pytest_ended(_: Program, run: Execution) -> bool:
    # It says why it stopped early in a line such as `!!! stopping after 1 failures !!!`.
    return run.exit_status == 1 and not re.search(r"! .*stopping after|!!! .+ !!!", run.output)


def _go_ended(program: Program, run: Execution) -> bool:
    texts = [*program.argv, run.output, *(case.message for case in run.cases or ())]
    return not any(re.search("-failfast|panic:|^did not finish", text) for text in texts)


def _has_option(option: str) -> Callable[[Program, Execution], bool]:
    return lambda program, _: option in program.argv


def _node_files(argv: Arguments, files: list[str]) -> Arguments | None:
    # jest reads a path as a regular expression and vitest as plain text. These paths suit both.
    if not all(re.fullmatch(r"\w[\w./ @-]*", file) for file in files):
        return None
    if _names_tests(argv, "jest", "vitest", "test", "run") or (argv[0] == "npm" and "--" not in argv):
        return None
    return [*argv, *files]


def _node_ids(argv: Arguments, ids: list[str]) -> Arguments | None:
    return _node_files(argv, sorted({each.partition("::")[0] for each in ids}))


def _mocha_ids(argv: Arguments, ids: list[str]) -> Arguments | None:
    titles = (re.sub(r"[^\w ]", ".", each.partition("::")[2]) for each in ids)
    return [*argv, "--grep", f"^({'|'.join(titles)})$"]


def _unittest_ids(argv: Arguments, ids: list[str]) -> Arguments | None:
    names = sorted({each.partition("[")[0].replace("::", ".") for each in ids})
    return None if "-k" in argv else [*argv, *(word for name in names for word in ("-k", f"*{name}"))]


def _whole(_argv: Arguments, _wanted: list[str]) -> None:
    """For a runner that cannot be limited in that way."""


def _go_packages(argv: Arguments, packages: set[str]) -> Arguments | None:
    if "./..." not in argv:
        return None
    at = argv.index("./...")
    return [*argv[:at], *sorted(packages), *argv[at + 1 :]]


def _go_files(argv: Arguments, files: list[str]) -> Arguments | None:
    return _go_packages(argv, {f"./{os.path.dirname(file)}" for file in files})


def _go_ids(argv: Arguments, ids: list[str]) -> Arguments | None:
    limited = _go_packages(argv, {each.partition("::")[0] for each in ids})
    if not limited or any(re.match("--?(run|args)", word) for word in argv):
        return None
    return [*limited, f"-run=^({'|'.join(_names(ids, '/'))})$"]


def _cargo_files(argv: Arguments, files: list[str]) -> Arguments | None:
    if any(map(_CARGO_TARGETS.match, argv)):
        return None
    at = argv.index("test") + 1
    return [*argv[:at], *(f"--test={PurePosixPath(file).stem}" for file in files), *argv[at:]]


def _cargo_ids(argv: Arguments, ids: list[str]) -> Arguments | None:
    names = [each.partition("::")[2] for each in ids]
    if "--" in argv or _names_tests(argv, "test") or not all(re.fullmatch(r"[\w:]+", name) for name in names):
        return None
    return [*argv, "--", "--exact", *names]


def _maven_classes(argv: Arguments, classes: set[str]) -> Arguments | None:
    if any(word.startswith("-Dtest=") for word in argv) or not all(name.isidentifier() for name in classes):
        return None
    # Most modules of a build have none of these classes.
    return [*argv, f"-Dtest={','.join(sorted(classes))}", "-Dsurefire.failIfNoSpecifiedTests=false"]


def _maven_files(argv: Arguments, files: list[str]) -> Arguments | None:
    return _maven_classes(argv, {PurePosixPath(file).stem for file in files})


def _maven_ids(argv: Arguments, ids: list[str]) -> Arguments | None:
    return _maven_classes(argv, {re.split(r"::|\$", each)[0].rpartition(".")[2] for each in ids})


_NODE = _TestRunner(
    r"\.(test|spec)\.[cm]?[jt]sx?$",
    r"\.[cm]?[jt]sx?$|(^|/)package\.json$",
    _node_files,
    _node_ids,
    _has_option("--bail=0"),
)
_MAVEN = _TestRunner(r"/(Test\w*|\w+(Tests?|TestCase))\.java$", r"\.java$", _maven_files, _maven_ids)
_RUNNERS = {
    "pytest": _TestRunner(
        r"(^|/)test_[^/]*\.py$|_test\.py$", r"\.py$", _pytest_files, _pytest_ids, _pytest_ended, loads_every_file=True
    ),
    "go": _TestRunner(r"_test\.go$", r"\.go$", _go_files, _go_ids, _go_ended),
    "cargo": _TestRunner(r"(^|/)tests/[\w-]+\.rs$", r"\.rs$", _cargo_files, _cargo_ids, _has_option("--no-fail-fast")),
    **dict.fromkeys(("jest", "vitest", "react-scripts", "npm", "pnpm", "yarn", "bun"), _NODE),
    "{node-reporter}": _TestRunner(_NODE.test_file, _NODE.source_file, _whole, _whole),
    "{mocha-reporter}": _TestRunner(_NODE.test_file, _NODE.source_file, _whole, _mocha_ids, _has_option("--no-bail")),
    # The reporter writes results only at the end, and turns off failfast.
    "{unittest-reporter}": _TestRunner(r"(^|/)test[^/]*\.py$", r"\.py$", _whole, _unittest_ids, lambda _, __: True),
    # In a build of several projects, a filter fails each one that has no such test.
    **dict.fromkeys(("gradle", "gradlew"), _TestRunner(_MAVEN.test_file, r"\.(java|kts?|groovy)$", _whole, _whole)),
    **dict.fromkeys(("mvn", "mvnw"), _MAVEN),
}
