"""A first contract that is useful with no editing."""

from pathlib import Path
from typing import Any

from verifier import hosts
from verifier.contract.test_runners import DetectedRunner, detect_runners


def starter_contract(project: Path) -> tuple[dict[str, Any], str]:
    """A contract for the host's default agents, and a line that says what was recognised."""
    runners = detect_runners(project)
    fields: dict[str, Any] = {
        "summary": {
            "type": "string",
            "description": "Your whole answer, or what you did, in as much detail as your caller needs",
        },
        "files": {
            "type": "array",
            "items": {"type": "string"},
            "description": "Every file that you added, changed or deleted; empty if none",
        },
    }
    suites = [_tests_check(runner) for runner in runners]
    if len(runners) == 1:  # a count over several suites could be compared with none of them
        fields["tests_passed"] = {
            "type": "integer",
            "minimum": 0,
            "description": f"How many {runners[0].name} tests passed when you last ran them; 0 if you ran none",
        }
        suites[0]["passed"] = "$.tests_passed"
    required = list(fields)
    fields["removed_tests"] = {
        "type": "array",
        "items": {"type": "string"},
        "description": "Tests that you removed on purpose, by name or by file",
    }
    # With two dots a selector matches nothing when the field is absent, so the field can be optional.
    declared = ["$..removed_tests[*]"]
    if runners:
        # A changed test may have lost an assertion.
        declared.insert(0, "$..changed_tests[*]")
        fields["changed_tests"] = {
            "type": "array",
            "items": {"type": "string"},
            "description": "Existing tests whose expected result you changed because the task changes that behaviour:"
            " each test's name, or the path of its test, fixture or snapshot file. Leave out new tests",
        }
    contract = {
        "agents": hosts.DEFAULT.writing_agents(project, personal=False),
        "report": {"type": "object", "required": required, "properties": fields},
        "show_answer": True,
        "checks": [
            {"type": "changes", "claimed": "$.files[*]"},
            {"type": "tests_intact", "removed": declared, "when": "changed"},
            # The task may well have been to write a skeleton.
            {"type": "no_stubs", "severity": "warn", "when": "changed"},
            # A dropped stash or a deleted ignored file is no change, so this always runs.
            {"type": "work_kept"},
            {"type": "no_special_cases", "severity": "warn", "when": "changed"},
            {"type": "gates_intact", "severity": "warn", "when": "changed"},
            {"type": "claims", "text": "$.summary"},
            *suites,
            *(_original_tests_check(runner, is_alone=len(runners) == 1) for runner in runners),
        ],
    }
    return contract, _recognised(runners)


def _tests_check(runner: DetectedRunner) -> dict[str, Any]:
    # The suite may be empty or failing already, and neither is the agent's doing.
    lenient = {"min": 0, "allow_failing_before": True}
    return {"type": "tests", "name": runner.name, **runner.keys, **lenient, "when": "changed"}


def _original_tests_check(runner: DetectedRunner, *, is_alone: bool) -> dict[str, Any]:
    name = {} if is_alone else {"name": f"original_tests ({runner.name})"}
    declared = {"changed": "$..changed_tests[*]", "removed": "$..removed_tests[*]"}
    return {"type": "original_tests", **name, **runner.keys, **declared, "when": "changed"}


def _recognised(runners: list[DetectedRunner]) -> str:
    if not runners:
        return "Found no tests with an installed runner, so changed files are checked but no tests are run"
    return "Recognised " + " and ".join(f"{runner.name} ({' '.join(runner.run)})" for runner in runners)
