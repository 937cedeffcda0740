"""Adapts a test command through its runner, to run only some tests or to name each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from verifier.execution.model import Execution, Program
from verifier.runners.base import Arguments, named_from
from verifier.runners.model import CaseResult
from verifier.runners.names import as_whole_file
from verifier.runners.registry import SOURCE_FILES, UNKNOWN, runner_for, runner_of, source_for
from verifier.runners.wrapped import NO_RESULTS, WrappedRun, as_options, example_option

MAX_SELECTED = 200
"""More could overflow the command line, and would save little."""


@dataclass(frozen=True)
class Selection:
    """Names some tests. Given both, it names those of the cases that are in the files, or as few more as it can."""

    cases: Sequence[CaseResult] = ()
    files: Sequence[str] = ()

    def limit(self, program: Program) -> Program | None:
        in_files = only_files(program, self.files)
        in_both = in_files and only_cases(in_files, self.cases)
        return in_both or only_cases(program, self.cases) or in_files


class AffectedSelection(Selection):
    """Names files of tests. One that the project's command leaves out stays out."""

    def limit(self, program: Program) -> Program | None:
        if runner_for(program).runs_any_named_file:
            return only_cases(program, list(map(as_whole_file, self.files)))
        return only_files(program, self.files)


@dataclass(frozen=True, kw_only=True)
class ExampleSelection(Selection):
    """Names a new file, and the tests that are written in it."""

    file: str
    names: Sequence[str]
    is_forced: bool
    """Without this, a script's line that names only other paths is passed over, since a later one may be the file's."""

    def limit(self, program: Program) -> Program | None:
        is_named = self.is_forced or not re.search(runner_for(program).examples_left_to_it, self.file)
        if _is_wrapped(program):
            return replace(program, options=example_option(self.file if is_named else "", self.names, self.is_forced))
        if program.runner or not is_named:
            return None
        relative = str(PurePosixPath(self.file).relative_to(program.cwd))
        return _with_arguments(program, runner_of(program.argv).select_example(program.argv, relative, self.names))


def only_files(program: Program, files: Sequence[str]) -> Program | None:
    """Return the program for at least the tests in these files, named from the top, or None if there is none."""
    paths = [PurePosixPath(file) for file in files]
    if not _can_select(program, files) or not all(path.is_relative_to(program.cwd) for path in paths):
        return None
    argv = _command_of_runner(program)
    runner = runner_of(argv)
    relative = sorted({str(path.relative_to(program.cwd)) for path in paths})
    if not all(map(runner.may_hold_tests, relative)):
        return None
    return _limited(program, runner.select_files(argv, relative), as_options(files=sorted(set(files))))


def only_cases(program: Program, cases: Sequence[CaseResult]) -> Program | None:
    """Return the program for at least these cases of an earlier run, or None if there is none."""
    if not _can_select(program, cases):
        return None
    argv = _command_of_runner(program)
    runner = runner_of(argv)
    selected = runner.select_cases(argv, named_from(program.cwd, runner, cases))
    return _limited(program, selected, (*program.options, *as_options(cases=cases)))


def may_load(program: Program, path: str) -> bool:
    """Tell whether a program may read a file. A known test runner does not read source code of another language."""
    runner = runner_of(program.argv)
    # A script may do more than start its runner, such as build an extension in another language.
    if program.runner or runner is UNKNOWN or not gives_results(program) or not SOURCE_FILES.search(path):
        return True
    return bool(re.search(runner.source_files, path))


def gives_results(program: Program) -> bool:
    return source_for(program.argv, program.junit, program.runner) is not None


def with_results(program: Program) -> Program | None:
    """Return a program that gives only an exit status as one that names its tests, or None if it cannot be."""
    runner = runner_of(program.argv)
    # Options after a script's name may never reach the runner.
    if gives_results(program) or not runner.only_runs_tests:
        return None
    return _with_arguments(program, runner.with_results(program.argv))


def ran_to_the_end(program: Program, execution: Execution) -> bool:
    """Tell whether a run that failed is known to have gone on after its failures."""
    if program.runner is None:
        return runner_of(program.argv).ran_to_the_end(program.argv, execution)
    if not _is_wrapped(program) or execution.exit_status < 0:
        return False
    if any(case.message == NO_RESULTS for case in execution.cases or ()):
        return False
    argv = _command_of_runner(program)
    # The status is the script's own. make exits with 2 whatever has failed.
    return runner_of(argv).ran_to_the_end(argv, replace(execution, exit_status=1))


def _is_wrapped(program: Program) -> bool:
    return isinstance(source_for(program.argv, program.junit, program.runner), WrappedRun)


def _command_of_runner(program: Program) -> Arguments:
    """Return the program's arguments. For a script, return the plainest that its runner could be started with."""
    if program.runner is None:
        return program.argv
    runner = runner_for(program)
    return runner.naming_tests(runner.plain_command or runner.name.split()) or ()


def _limited(program: Program, argv: Arguments | None, options: tuple[str, ...]) -> Program | None:
    if program.runner is None:
        return _with_arguments(program, argv)
    return replace(program, options=options) if argv and _is_wrapped(program) else None


def _with_arguments(program: Program, argv: Arguments | None) -> Program | None:
    return replace(program, argv=tuple(argv)) if argv else None


def _can_select(program: Program, wanted: Sequence[object]) -> bool:
    return 0 < len(wanted) <= MAX_SELECTED and gives_results(program)
