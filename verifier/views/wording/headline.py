"""Words the first line of a verdict, which must tell the truth alone."""

from __future__ import annotations

from verifier.model.contract import BRANCH
from verifier.views.wording.outcomes import outcome_of, reason_suffix, status_of
from verifier.views.wording.plain import count, printable, shortened

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.verdict import StoredExample, StoredRequirement, StoredVerdict

MAX_LACK = 120


def headline(verdict: StoredVerdict) -> str:
    word, reason = outcome_of(verdict).upper(), reason_suffix(verdict["reason"])
    if verdict.get("unfinished"):
        word, reason = "UNFINISHED", ""
    who = " ".join(f"{verdict['agent_type']} {verdict['agent_id']}".split())
    parts = [part(verdict) for part in (_lack, _tests, _left_out, _unmeasured, _examples, _task, _checks, _changes)]
    return printable(f"{word} {who}{reason}: {'; '.join(filter(None, parts))}")


def _lack(verdict: StoredVerdict) -> str:
    """Say what unproven work lacks: the first clause of its first unproven check."""
    if outcome_of(verdict) != "unproven":
        return ""
    for check in verdict["checks"]:
        # The message of `claims` opens with the agent's own words, which alone would read as a fact.
        if check["status"] == "unproven" and check["type"] != "claims":
            clause = check["message"].strip()
            for end in ("\n", ". ", "; "):
                clause = clause.partition(end)[0]
            return shortened(clause.removesuffix("."), MAX_LACK)
    return "nothing bears out its claim that tests pass"


def _tests(verdict: StoredVerdict) -> str:
    if "tests" not in verdict:  # Release 0.1 did not record it.
        return ""
    tests = verdict["tests"]
    if tests is None:
        ran = (check for check in verdict["checks"] if check["runs_programs"] and check["status"] != "skipped")
        if any(check["type"] in ("command", "python") or check["status"] == "error" for check in ran):
            return "no tests were counted"
        return "no tests ran"
    if tests["failed"]:
        still = "" if outcome_of(verdict) == "rejected" else "still "
        verb = "fails" if tests["failed"] == 1 else "fail"
        failed, with_others = count(tests["failed"], "test"), tests.get("failed_with_others")
        if with_others == tests["failed"]:
            return f"{failed} {verb}, with someone else's changes"
        if with_others:
            return f"{failed} {verb}, {with_others} of them with someone else's changes"
        return f"{failed} {still}{verb}"
    if tests["passed"] and not tests["exit_status"]:
        verb = "passes" if tests["passed"] == 1 else "pass"
        return f"{count(tests['passed'], 'test')} {verb}"
    if tests["counted"] and not tests["passed"]:
        return "no tests ran"
    if tests["exit_status"]:
        return "the test command fails"
    return "the test command passes"


def _left_out(verdict: StoredVerdict) -> str:
    tests = verdict.get("tests")
    if tests is None or "partial" not in tests:
        return ""
    if tests["partial"] == "stopped":
        return "the rest of the suite was not run"
    return "only the affected tests ran"


def _unmeasured(verdict: StoredVerdict) -> str:
    counts = [check.get("counts") for check in verdict["checks"] if check["type"] == "exercised"]
    if verdict["status"] == "verified" and {"measured": 0} in counts:
        return "whether the change ran was not measured"
    return ""


def _examples(verdict: StoredVerdict) -> str:
    parts = []
    for check in verdict["checks"]:
        if examples := check.get("examples"):
            source = " from the examiner" if check["type"] == "examiner" else ""
            parts.append(_passing_examples(examples, source))
            if check["status"] == "warned" and any(example["status"] != "passed" for example in examples):
                parts[-1] += " (a warning)"
    return ", ".join(parts)


def _passing_examples(examples: list[StoredExample], source: str) -> str:
    passing = [example for example in examples if example["status"] == "passed"]
    verb = "passes" if len(examples) == 1 else "pass"
    text = f"{count(len(examples), 'example')}{source} {verb}"
    if len(passing) < len(examples):
        return f"{len(passing)} of {text}"
    if all(example["at_start"] == "passed" for example in examples):
        return f"{text}, as before the work"
    return text


def _task(verdict: StoredVerdict) -> str:
    if task := verdict.get("task"):
        items = [requirement for requirement in task["requirements"] if requirement["key"] == "items"]
        others = [requirement for requirement in task["requirements"] if requirement["key"] != "items"]
        if others and all(requirement["status"] == "unchecked" for requirement in task["requirements"]):
            return "the task's requirements were not checked"
        return ", ".join(filter(None, (_met(others), _claimed(items))))
    if _examples(verdict):
        return ""
    if verdict.get("task_may_be_hidden") and outcome_of(verdict) != "rejected":
        return "nothing checked the task (this host can hide a done-when block)"
    if any(check["type"] == "task" for check in verdict["checks"]):
        return "nothing checked the task (its done-when block is malformed)"
    has_changed = verdict["evidence"].get("changed") or verdict["evidence"].get("perhaps_changed")
    if has_changed and outcome_of(verdict) != "rejected" and verdict["agent_type"] != BRANCH:
        if any(check["type"] == "examiner" for check in verdict["checks"]):
            return "nothing checked the task (no done-when block, and no test from the examiner)"
        return "nothing checked the task (no done-when block)"
    return ""


def _met(requirements: list[StoredRequirement]) -> str:
    if not requirements:
        return ""
    met = sum(requirement["status"] == "met" for requirement in requirements)
    text = f"{met} of {count(len(requirements), 'requirement')} met"
    if own := sum(requirement.get("own_test", False) for requirement in requirements):
        text += f" ({own} by the agent's own test)"
    return text


def _claimed(items: list[StoredRequirement]) -> str:
    if not items:
        return ""
    claimed = sum(status_of(item) == "claimed" for item in items)
    text = f"{count(len(items), 'item')} claimed by the agent"
    if claimed < len(items):
        return f"{claimed} of {text}"
    return text


def _checks(verdict: StoredVerdict) -> str:
    statuses = [check["status"] for check in verdict["checks"] if check["status"] != "skipped"]
    parts = [f"{count(len(statuses), 'check')} ran"]
    parts += [f"{statuses.count(status)} {status}" for status in ("failed", "unproven") if status in statuses]
    parts.append(f"{statuses.count('warned')} warned")
    return ", ".join(parts)


def _changes(verdict: StoredVerdict) -> str:
    evidence = verdict["evidence"]
    changed, perhaps = evidence.get("changed"), evidence.get("perhaps_changed")
    if changed is None:
        return "its changes are not known"
    if perhaps and not changed:
        return f"perhaps changed {count(len(perhaps), 'file')}"
    if perhaps:
        return f"changed {count(len(changed), 'file')}, and perhaps {len(perhaps)} more"
    if changed:
        return f"changed {count(len(changed), 'file')}"
    if verdict.get("answer_unchecked"):
        return "changed nothing, and nothing checked its answer"
    return "changed nothing"
