"""Adapts a test command through its runner, to run only some tests or to name each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from verifier.execution.model import Program
from verifier.runners.base import Arguments
from verifier.runners.model import CaseResult
from verifier.runners.registry import SOURCE_FILES, UNKNOWN, runner_of, source_for

MAX_SELECTED = 200
"""More could overflow the command line, and would save little."""


@dataclass(frozen=True)
class Selection:
    """Names some tests. The cases are used if the runner can select those, and otherwise the files."""

    cases: Sequence[CaseResult] = ()
    files: Sequence[str] = ()

    def limit(self, program: Program) -> Program | None:
        return only_cases(program, self.cases) or only_files(program, self.files)


def only_files(program: Program, files: Sequence[str]) -> Program | None:
    """Return the program for at least the tests in these files, named from the top, or None if there is none."""
    paths = [PurePosixPath(file) for file in files]
    if not _can_select(program, files) or not all(path.is_relative_to(program.cwd) for path in paths):
        return None
    runner = runner_of(program.argv)
    relative = sorted({str(path.relative_to(program.cwd)) for path in paths})
    if not all(re.search(runner.test_files, file) for file in relative):
        return None
    return _with_arguments(program, runner.select_files(program.argv, relative))


def only_cases(program: Program, cases: Sequence[CaseResult]) -> Program | None:
    """Return the program for at least these cases of an earlier run, or None if there is none."""
    if not _can_select(program, cases):
        return None
    return _with_arguments(program, runner_of(program.argv).select_cases(program.argv, cases))


def may_load(program: Program, path: str) -> bool:
    """Tell whether a program may read a file. A known test runner does not read source code of another language."""
    runner = runner_of(program.argv)
    if runner is UNKNOWN or not gives_results(program) or not SOURCE_FILES.search(path):
        return True
    return bool(re.search(runner.source_files, path))


def gives_results(program: Program) -> bool:
    return source_for(program.argv, program.junit) is not None


def with_results(program: Program) -> Program | None:
    """Return a program that gives only an exit status as one that names its tests, or None if it cannot be."""
    runner = runner_of(program.argv)
    # Options after a script's name may never reach the runner.
    if gives_results(program) or not runner.only_runs_tests:
        return None
    return _with_arguments(program, runner.with_results(program.argv))


def _with_arguments(program: Program, argv: Arguments | None) -> Program | None:
    return replace(program, argv=tuple(argv)) if argv else None


def _can_select(program: Program, wanted: Sequence[object]) -> bool:
    return 0 < len(wanted) <= MAX_SELECTED and gives_results(program)
