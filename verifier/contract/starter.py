"""Builds a first contract that is useful with no editing."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from verifier import hosts
from verifier.analysis.selectors import selectors_in
from verifier.model.aliases import Json
from verifier.model.contract import MAIN
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.survey import Survey, survey_folder


def starter_contract(project: Path) -> tuple[Json, str]:
    """Return a contract for every agent that can write, and lines that say what was found and what was not."""
    found = survey_folder(project)
    linters = found.linters
    counted = [runner for runner in found.runners if runner.names_tests]
    has_parts = len({program.folder for program in (*found.runners, *linters)}) > 1

    def scope(program: DetectedProgram) -> Json:
        if has_parts:
            return {"when": "affected"}
        return {"when": "changed"}

    suites = [_tests_check(runner) | scope(runner) for runner in found.runners]
    # A count over several suites could be compared with none of them.
    sole = counted[0] if len(found.runners) == len(counted) == 1 else None
    if sole:
        suites[0]["passed"] = "$.tests_passed"
    # With two dots a selector matches nothing when the field is absent, so the field can be optional.
    declared = ["$..removed_tests[*]"]
    if found.runners:
        # A changed test may have lost an assertion.
        declared.insert(0, "$..changed_tests[*]")
    contract = {
        "agents": _agents(project),
        "report": _report(sole, has_tests=bool(found.runners)),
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
            *({"type": "lint", "name": linter.label, **linter.keys, **scope(linter)} for linter in linters),
            *(_original_tests_check(runner, is_alone=bool(sole)) | scope(runner) for runner in counted),
        ],
    }
    return contract, "\n".join(_describe(found))


def _agents(project: Path) -> list[str]:
    """Return the agents that can write, on the default host and on each registered one.

    The default host is always included: `check --base` goes by its default agent, and so may an SDK program.
    """
    used = dict.fromkeys([hosts.DEFAULT, *hosts.registered(project)])
    names: list[str] = []
    for host in used:
        names += host.writing_agents(project, personal=False)
    return list(dict.fromkeys(names))


def for_main_agent(starter: Json) -> Json:
    """Return the starter's checks as a contract for the main agent, which answers a person and has no report."""
    checks = []
    for check in starter["checks"]:
        kept = {key: value for key, value in check.items() if key == "run" or not any(selectors_in(value))}
        # What looks like lost work is often the agent's own, from a turn that the person has asked it to undo.
        if check["type"] == "work_kept":
            kept["severity"] = "warn"
        checks.append(kept)
    return {"agents": [MAIN], "checks": checks}


def _report(counted: DetectedProgram | None, *, has_tests: bool) -> Json:
    summary = "Your whole answer, or what you did, in as much detail as your caller needs"
    fields: Json = {
        "summary": {"type": "string", "description": summary},
        "files": _texts("Every file that you added, changed or deleted; empty if none"),
    }
    if counted:
        count = f"How many {counted.name} tests passed when you last ran them; 0 if you ran none"
        fields["tests_passed"] = {"type": "integer", "minimum": 0, "description": count}
    required = list(fields)
    fields["removed_tests"] = _texts("Tests that you removed on purpose, by name or by file")
    if has_tests:
        fields["changed_tests"] = _texts(
            "Existing tests whose expected result you changed because the task changes that behaviour:"
            " each test's name, or the path of its test, fixture or snapshot file. Leave out new tests"
        )
    return {"type": "object", "required": required, "properties": fields}


def _texts(description: str) -> Json:
    return {"type": "array", "items": {"type": "string"}, "description": description}


def _tests_check(runner: DetectedProgram) -> Json:
    # The suite may be empty or failing already, and neither is the agent's doing.
    return {"type": "tests", "name": runner.label, **runner.keys, "min": 0, "allow_failing_before": True}


def _original_tests_check(runner: DetectedProgram, *, is_alone: bool) -> Json:
    check: Json = {"type": "original_tests"}
    if not is_alone:
        check["name"] = f"original_tests ({runner.label})"
    return {**check, **runner.keys, "changed": "$..changed_tests[*]", "removed": "$..removed_tests[*]"}


def _shown(program: DetectedProgram) -> str:
    return " ".join(map(_quoted_if_spaced, program.run))


def _quoted_if_spaced(word: str) -> str:
    return shlex.quote(word) if " " in word else word


def _describe(found: Survey) -> Iterator[str]:
    for runner in found.runners:
        yield f"Recognised {runner.label} ({_shown(runner)})"
        if not runner.names_tests:
            yield "  It gives only an exit status, so its tests cannot be counted or compared"
    if not found.runners:
        yield "Found no tests, so changed files are checked but no tests are run"
    elif found.untested:
        yield f"Found no tests in {', '.join(found.untested)}"
    for linter in found.linters:
        yield f"Recognised {linter.label} ({_shown(linter)})"
    if not found.linters:
        yield "Found no configured linter, type checker or build"
