"""Turns what a survey found into the starter, and lays a contract that extends it over that."""

import shlex
from collections.abc import Collection, Iterator
from pathlib import Path

from verifier import hosts
from verifier.analysis.selectors import selectors_in
from verifier.model.aliases import Json
from verifier.model.contract import MAIN, STARTER
from verifier.runners.detection.model import DetectedProgram
from verifier.runners.survey import Survey, survey_folder

NOTHING_FOUND = Survey([], [], [], [])
_NOT_REPLACING = ("extends", "without", "checks", "starter")


def starter_contract(project: Path) -> tuple[Json, str]:
    """Return the starter as it resolves for a folder, and lines that say what was found and what was not."""
    found = survey_folder(project)
    return expand({"extends": STARTER}, found), "\n".join(describe(found))


def expand(extension: Json, found: Survey) -> Json:
    """Return a contract that extends nothing, and means what the extension does here. Its own checks come last."""
    without = extension.get("without", [])
    # A suite that is dropped by name is not run for its original tests either.
    runners = [runner for runner in found.runners if runner.label not in without]
    counted = _counted_runner(runners)
    if "tests" in without or not _asks_for_count(extension):
        counted = None
    checks = [check for check in _checks(runners, found.linters, counted) if _names(check).isdisjoint(without)]
    contract: Json = {"agents": [hosts.DEFAULT.default_agent_type]}
    if extension.get("agents") == [MAIN]:
        checks = list(map(_for_main_agent, checks))
    else:
        contract |= {"report": _report(counted, has_tests=bool(runners)), "show_answer": True}
    contract |= {key: value for key, value in extension.items() if key not in _NOT_REPLACING}
    # Nobody chose the starter's commands, so they are held to what the agent may run.
    contract["run_programs"] = extension.get("run_programs") or "if_permitted"
    contract["checks"] = [*checks, *extension.get("checks", [])]
    return contract


def names_to_drop(found: Survey) -> set[str]:
    """Return all that `without` can name here."""
    names: set[str] = set()
    for check in _checks(found.runners, found.linters, None):
        names |= _names(check)
    return names


def _names(check: Json) -> set[str]:
    return {check["type"], check.get("name") or check["type"]}


def _counted_runner(runners: list[DetectedProgram]) -> DetectedProgram | None:
    # A count over several suites could be compared with none of them.
    if len(runners) == 1 and runners[0].names_tests:
        return runners[0]
    return None


def _asks_for_count(extension: Json) -> bool:
    if "report" not in extension:
        return True
    return "tests_passed" in (extension["report"] or {}).get("required", [])


def _checks(
    runners: list[DetectedProgram], linters: list[DetectedProgram], counted: DetectedProgram | None
) -> list[Json]:
    scope = {"when": "affected"}
    suites = [_tests_check(runner) | scope for runner in runners]
    if counted:
        suites[0]["passed"] = "$.tests_passed"
    # With two dots a selector matches nothing when the field is absent, so the field can be optional.
    declared = ["$..removed_tests[*]"]
    if runners:
        # A changed test may have lost an assertion.
        declared.insert(0, "$..changed_tests[*]")
    is_alone = len(runners) == 1
    return [
        {"type": "changes", "claimed": "$.files[*]"},
        {"type": "tests_intact", "removed": declared, "when": "changed"},
        {"type": "well_formed", "when": "changed"},
        {"type": "loose_ends", "when": "changed"},
        {"type": "no_stubs", "lenient": True, "when": "changed"},
        # A dropped stash or a deleted ignored file is no change, so this always runs.
        {"type": "work_kept"},
        {"type": "no_special_cases", "lenient": True, "when": "changed"},
        {"type": "gates_intact", "severity": "warn", "when": "changed"},
        {"type": "claims", "text": "$.summary"},
        *suites,
        *({"type": "lint", "name": linter.label, **linter.keys, **scope} for linter in linters),
        *(_original_tests_check(runner, is_alone=is_alone) | scope for runner in runners if runner.names_tests),
        {"type": "exercised", "when": "changed"},
    ]


def _for_main_agent(check: Json) -> Json:
    """Return a check for the main agent, which answers a person and has no report."""
    literal = ("run", "before", "env", "files")
    kept = {key: value for key, value in check.items() if key in literal or not any(selectors_in(value))}
    # What looks like lost work is often the agent's own, from a turn that the person has asked it to undo.
    if check["type"] == "work_kept":
        kept["severity"] = "warn"
    return kept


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


def one_line(text: str, limit: int = 300) -> str:
    """Return text from a project's files so that it cannot pass for a line of ours."""
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[:limit]}…"


def _quoted_if_spaced(word: str) -> str:
    return shlex.quote(word) if " " in word else word


def _recognised(program: DetectedProgram, dropped: Collection[str]) -> str:
    command = " ".join(map(_quoted_if_spaced, program.run))
    line = f"Recognised {one_line(program.label)} ({one_line(command)})"
    if program.label in dropped:
        line += ', which "without" drops'
    return line


def describe(found: Survey, dropped: Collection[str] = ()) -> Iterator[str]:
    for runner in found.runners:
        yield _recognised(runner, dropped)
        if not runner.names_tests:
            yield "  It gives only an exit status, so its tests cannot be counted or compared"
    if not found.runners:
        yield "Found no tests, so changed files are checked but no tests are run"
    elif found.untested:
        yield f"Found no tests in {', '.join(map(one_line, found.untested))}"
    for linter in found.linters:
        yield _recognised(linter, dropped)
    if not found.linters:
        yield "Found no configured linter, type checker or build"
