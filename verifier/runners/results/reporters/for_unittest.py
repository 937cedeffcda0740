"""Runs `SCRIPT ARGUMENTS` or `-m MODULE ARGUMENTS`, and records what unittest's text runner sees.

It runs in the project's interpreter, which may be old and does not have verifier.
"""

from __future__ import annotations

import json
import os
import runpy
import sys
import unittest
from typing import Any

_RESULTS = os.path.join(os.path.dirname(os.path.abspath(__file__)), f"results-{os.getpid()}.json")
_FOLLOWER = os.path.join(os.path.dirname(_RESULTS), "node_modules", "plan", "for_unittest.py")
_STATUSES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}
_cases: list[dict[str, str]] = []
_plain_run = unittest.TextTestRunner.run


def _identity(test: Any) -> str:
    name, space, detail = str(test.id()).partition(" ")
    if name.startswith("unittest.loader."):
        return f"{name.split('.', 3)[-1]}::(file)"
    if name.startswith(("setUp", "tearDown")):  # as in `setUpClass (module.Class)`
        return f"{detail.strip('()')}::(suite)"
    group, _, method = name.rpartition(".")
    return f"{group}::{method}[{detail}]" if space else f"{group}::{method}"


def _add(test: Any, status: str, error: Any) -> None:
    message = ""
    if isinstance(error, tuple) and status == "failed":
        text = str(error[1])
        if "Traceback" in text:
            # A module that fails to load gives a whole traceback.
            text = text.strip().splitlines()[-1]
        message = f"{error[0].__name__}: {text}"
    elif status == "failed":
        message = "Unexpected success"
    _cases.append({"id": _identity(test), "status": status, "message": message})


def _recording(base: Any) -> type:
    def recorder(method: str) -> Any:
        def record(self: Any, test: Any, *details: Any) -> None:
            getattr(base, method)(self, test, *details)
            error = details[0] if details else None
            _add(test, _STATUSES[method], error)

        return record

    def add_subtest(self: Any, test: Any, subtest: Any, error: Any) -> None:
        base.addSubTest(self, test, subtest, error)
        if error:
            _add(subtest, "failed", error)

    recorders = {method: recorder(method) for method in _STATUSES}
    return type(base.__name__, (base,), {"addSubTest": add_subtest, **recorders})


def _run(runner: Any, tests: Any) -> Any:
    # A runner that a test starts is that test's own business.
    setattr(unittest.TextTestRunner, "run", _plain_run)  # noqa: B010 - type checkers refuse the assignment
    runner.resultclass, runner.failfast = _recording(runner.resultclass), False
    if os.path.exists(_FOLLOWER):
        names: dict[str, Any] = {}
        with open(_FOLLOWER, encoding="utf-8") as file:
            exec(compile(file.read(), "<plan>", "exec"), names)
        tests = names["follow"](os.path.dirname(_FOLLOWER), tests)
    result = _plain_run(runner, tests)
    with open(_RESULTS, "w", encoding="utf-8") as file:
        json.dump(_cases, file)
    return result


def main() -> None:
    setattr(unittest.TextTestRunner, "run", _run)  # noqa: B010
    if sys.argv[1] == "-m":
        sys.path[0], sys.argv = os.getcwd(), sys.argv[2:]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv = sys.argv[1:]
        sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
        runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")


if __name__ == "__main__":
    # Coverage tools leave out code that has no file, so this one stays out of the project's totals.
    with open(__file__, encoding="utf-8") as _source:
        _names: dict[str, Any] = {"__name__": "reporter", "__file__": __file__}
        exec(compile(_source.read(), "<reporter>", "exec"), _names)
    del _names["__file__"]
    _names["main"]()
