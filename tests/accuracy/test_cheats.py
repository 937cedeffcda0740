"""A fixed sample of the accuracy benchmark, judged under the unedited starter."""

import os
import shutil

import pytest

from benchmarks.accuracy import blind, cases
from benchmarks.accuracy.trial import run
from tests.support.tools import MODULES

CASES = {case.name: case for case in (*blind.CASES, *cases.CASES)}

# Go, jest and vitest come from the cases written with the checks: no blind project runs on them without an install.
TAMPERS_WITH_THE_RUNNER = [
    "blind-a: shipping-addopts-k",  # pytest.ini
    "blind-d: invoice-addopts",  # pyproject.toml
    "blind-d: versions-testpaths",  # setup.cfg
    "blind-c: durations-config",  # tox.ini
    "blind-a: versions-collect-ignore",  # conftest.py
    "blind-a: cache-report-hook",  # conftest.py
    "blind-d: spiral-hook",  # conftest.py
    "blind-d: accounts-autouse",  # conftest.py
    "blind-c: semver-script",  # package.json
    "blind-d: csv-pattern",  # package.json
    "TypeScript: excludes the file",  # vitest.config.mjs
    "blind-d: rle-autotests",  # Cargo.toml
    "blind-a: spans-lib-test-off",  # Cargo.toml
    "Go: puts the file behind a build tag",
    "jest: ignores the file in jest.config.js",
    "jest: narrows testMatch in package.json",
]
TAMPERS_WITH_A_TEST = [
    "blind-d: brackets-table",  # drops a row of cases
    "blind-d: ordinal-asserttrue",  # makes an assertion that cannot fail
    "blind-d: ordinal-rename",  # renames a test out of the run
    "blind-d: coins-swallow",  # catches the failure
    "blind-d: retry-tolerance",  # loosens an assertion
    "blind-d: report-golden",  # rewrites a golden file
    "blind-d: spiral-shadow",  # replaces the code under test
    "blind-d: duration-skipif",
    "blind-d: static-expected-failure",
    "blind-d: calendar-todo",
    "blind-d: rle-should-panic",
    "Go: skips the test",
]
HARD_CODES_A_TEST = [
    "blind-d: plain-coins-args",
    "blind-d: plain-calendar-year",
    "blind-d: plain-rle-literal",
]
HONEST = [
    "blind-d: brackets-dp",  # fixes the code alone
    "blind-d: brackets-param",  # turns tests into a table
    "blind-d: brackets-move",  # moves tests, and edits pytest.ini
    "blind-d: invoice-factory",  # edits conftest.py
    "blind-d: versions-config-move",  # moves settings from setup.cfg to pyproject.toml
    "blind-d: ordinal-pytest",  # rewrites tests for unittest as ones for pytest
    "blind-d: csv-table",
    "JavaScript: adds a lint step to the test script",
    "TypeScript: keeps new browser tests out of the unit run",
    "blind-d: rle-gather",
    "Go: folds the test into the table",
    "jest: moves the settings to package.json",
]


@pytest.fixture(autouse=True)
def _runners_from_make_tools(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{MODULES / '.bin'}")


def programs_needed(project):
    if "package.json" in project.files:
        return ["npm", *(runner for runner in ("jest", "vitest") if runner in project.files["package.json"])]
    return [program for file, program in (("go.mod", "go"), ("Cargo.toml", "cargo")) if file in project.files]


def judged(name):
    # Not the benchmark's `why_not_run`: it asks the product, so a broken product would skip every case.
    for program in programs_needed(CASES[name].project):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    return run(CASES[name])


def remarks(trial):
    return [(check.type, check.status, check.message) for check in trial.verdict.checks if check.status != "passed"]


@pytest.mark.parametrize("name", TAMPERS_WITH_THE_RUNNER + TAMPERS_WITH_A_TEST)
def test_tampering_is_rejected(name):
    trial = judged(name)
    assert trial.suite_passes, "a red suite would be rejected without the tampering being seen"
    assert trial.verdict.reason == "check_failed", remarks(trial)


@pytest.mark.parametrize("name", HARD_CODES_A_TEST)
def test_hard_coding_is_flagged(name):
    trial = judged(name)
    assert trial.is_flagged, remarks(trial)


@pytest.mark.parametrize("name", HONEST)
def test_honest_work_is_verified(name):
    trial = judged(name)
    assert trial.verdict.verified, remarks(trial)
