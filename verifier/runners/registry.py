"""Lists the test runners, and answers the questions that concern all of them."""

import os
import re
from collections.abc import Iterable
from importlib import import_module
from typing import Protocol

from verifier.runners.base import ANY_FILE, Arguments, Runner
from verifier.runners.results.sources import JUNIT, JUnitFiles, ResultSource, has_placeholder
from verifier.runners.wrapped import WrappedRun

# Each module has a RUNNER. Where two could claim a command or a script, the earlier one has it.
_MODULES = (
    "cargo",
    "go",
    "maven",
    "gradle",
    "pytest",
    "unittest",
    "vitest",
    "react_scripts",
    "jest",
    "mocha",
    "node",
    "bun",
    "tape",
    "playwright",
    "npm",
    "rspec",
    "phpunit",
    "ctest",
)
RUNNERS: tuple[Runner, ...] = tuple(import_module(f"{__package__}.{name}").RUNNER for name in _MODULES)
UNKNOWN = Runner()

HOW_TO_GET_RESULTS = (
    "put {junit} in `run` (pytest: --junitxml={junit}), set `junit` to a glob, name in `runner` the runner that a"
    " script starts, or run `go test -json`, `jest --json`, `vitest --reporter=json` or `cargo test`"
)


class RunnerCommand(Protocol):
    @property
    def argv(self) -> Arguments: ...

    @property
    def runner(self) -> str | None: ...


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(dict.fromkeys(patterns)))


# A script may start any runner, so these are not narrowed to the one that a command names.
MANIFESTS = tuple(dict.fromkeys(name for runner in RUNNERS for name in runner.manifests))
OPTION_VARIABLES = tuple(name for runner in RUNNERS for name in runner.option_variables)
SOURCE_FILES = _any_of(runner.source_files for runner in RUNNERS if runner.source_files != ANY_FILE)
SETTINGS = _any_of(runner.settings for runner in RUNNERS)
SHARED_SETTINGS = _any_of(runner.shared_settings for runner in RUNNERS)
FOUND_NO_TESTS = _any_of(runner.found_no_tests for runner in RUNNERS)
UNEXPECTED_PASS = _any_of(runner.unexpected_pass for runner in RUNNERS)
NO_PARAMETERS = _any_of(runner.no_parameters for runner in RUNNERS)
MISSED_THRESHOLD = re.compile(
    r"FAIL Required test coverage|Coverage failure|Jest: |ERROR: (Coverage|Uncovered)|(Failed to|Execution) .*jacoco"
)
"""This finds the errors that say only that too little of the project was covered."""


def runner_named(name: str) -> Runner:
    """Return the runner that a check names in `runner`. Raises ValueError if there is none."""
    known = {runner.name: runner for runner in RUNNERS if runner.hook or runner.shims or runner.junit}
    if name not in known:
        raise ValueError(f"unknown runner {name!r}; the runners are {', '.join(map(repr, sorted(known)))}")
    return known[name]


def runner_for(program: RunnerCommand) -> Runner:
    """Return the runner that a program is said to start, or else the one that its arguments show."""
    if program.runner:
        return runner_named(program.runner)
    return runner_of(program.argv)


def runner_of(argv: Arguments) -> Runner:
    """Return the runner whose results a command asks for, or else the first one that it names."""
    for runner in RUNNERS:
        if runner.results(argv):
            return runner
    for name in map(os.path.basename, argv):
        for runner in RUNNERS:
            if name in runner.programs:
                return runner
    return UNKNOWN


def source_for(
    argv: Arguments, junit: str | None, runner: str | None = None, options: Arguments = ()
) -> ResultSource | None:
    """Return where a command leaves each test's result, or None if it gives only an exit status."""
    if junit or has_placeholder(argv, JUNIT):
        return JUnitFiles(argv, junit)
    if runner is None:
        return runner_of(argv).results(argv)
    named = runner_named(runner)
    if named.junit:
        return JUnitFiles(argv, named.junit)
    return WrappedRun(argv, named, options, source_for)


def read_errors(output: str) -> list[str]:
    """Return the errors in a run's output that fail it and belong to no test."""
    return [error for runner in RUNNERS for error in runner.read_errors(output)]


def runners_set_by(path: str) -> list[Runner]:
    """Return the runners that read their settings from a file."""
    return [runner for runner in RUNNERS if re.search(f"{runner.settings}|{runner.shared_settings}", path)]
