"""Sums up the results of the checks as a verdict."""

from collections import Counter
from collections.abc import Iterator

from verifier.analysis.selectors import unchecked_fields
from verifier.checks.base import listed
from verifier.checks.context import Context
from verifier.checks.task import subjects_of
from verifier.checks.task.items import FIELD
from verifier.engine.checking import CheckResults
from verifier.engine.others_work import failures_by_others, warn_once_of_others
from verifier.engine.outcomes import NOT_PERMITTED, CheckOutcome
from verifier.engine.preparing import PreparedTree, PreparedWork
from verifier.engine.restore_evidence import restore_evidence
from verifier.engine.shown_changes import add_changes
from verifier.model.changes import paths_of
from verifier.model.task import RequirementResult, Task
from verifier.model.verdict import (
    Reason,
    StoredCheck,
    StoredEvidence,
    StoredRequirement,
    StoredTask,
    StoredTests,
    StoredTree,
    StoredVerdict,
    new_check,
    new_verdict,
)
from verifier.redaction.patterns import redact

MAX_ANSWER = 100_000


def sum_up(prepared: PreparedWork, results: CheckResults) -> StoredVerdict:
    reading, context, task = prepared.reading, prepared.context, prepared.work.task
    verdict = new_verdict(prepared.compiled, reading.refusal, reading.message, report=reading.report)
    verdict["checks"] = _all_results(prepared, results)
    verdict["reason"] = _reason(reading.refusal, verdict["checks"])
    if reading.is_partial and verdict["reason"] != "check_failed":
        verdict["reason"] = "blocked"
    verdict["status"] = "rejected" if verdict["reason"] else "verified"
    if reading.report is not None and reading.refusal != "blocked":
        verdict["unchecked"] = unchecked_fields(reading.report, context.read_log.fields)
    verdict["tests"] = _suite_state(context)
    if task:
        verdict["task"] = _task_state(task, results.outcomes)
    # Words that a check has refuted, or that broke off, are no answer.
    if context.answer and not reading.in_words and verdict["reason"] not in ("check_failed", "incomplete"):
        verdict["answer"] = redact(context.answer[:MAX_ANSWER])
    if reading.owes_report and _is_unchecked_answer(context, verdict):
        verdict["answer_unchecked"] = True
    if context.read_log.declared_tests:
        verdict["declared_tests"] = sorted(context.read_log.declared_tests)
    if not verdict["answer"] and not reading.in_words:
        verdict["evidence"]["withheld"] = len(reading.prose)
    _add_evidence(verdict["evidence"], prepared)
    return verdict


def _all_results(prepared: PreparedWork, results: CheckResults) -> list[StoredCheck]:
    found = [outcome.result for outcome in (results.tampering, *results.outcomes) if outcome]
    if results.was_checked:
        found += _what_was_not_checked(prepared)
        _account_for_permissions(found, prepared)
        warn_once_of_others(found)
    return found


def _reason(refusal: Reason | None, results: list[StoredCheck]) -> Reason | None:
    statuses = {result["status"] for result in results}
    if "failed" in statuses and refusal != "incomplete":
        return "check_failed"
    if refusal is None and "error" in statuses:
        return "error"
    if refusal is None and "unproven" in statuses:
        return "unproven"
    return refusal


def _is_unchecked_answer(context: Context, verdict: StoredVerdict) -> bool:
    """Tell whether an agent that was not rejected gave only words, and no check confirmed any of them."""
    if verdict["reason"] not in (None, "unproven") or context.is_branch:
        return False
    if context.changes.own or context.changes.unclear:
        return False
    if any(check["type"] == "claims" and check["status"] == "passed" for check in verdict["checks"]):
        return False
    # An empty list of changed files is true, and says nothing of the answer.
    read = {field[0] for field in context.read_log.fields if field} - {FIELD}
    return not any(value for key, value in context.report.items() if key in read)


def _what_was_not_checked(prepared: PreparedWork) -> Iterator[StoredCheck]:
    if prepared.unjudged:
        note = f"the agent also worked in {listed(prepared.unjudged, ', ')}, where nothing was checked"
        yield new_check("workspace", "warned", note)
    for branch in filter(None, (tree.tree.branch for tree in prepared.trees)):
        note = f"the work was judged on the branch {branch}, which is not checked out: the workspace does not have it"
        yield new_check("workspace", "warned", note)
    for check in prepared.needing_report:
        yield new_check(check.type, "skipped", "it reads a report, and there is none", name=check.label)


def _account_for_permissions(results: list[StoredCheck], prepared: PreparedWork) -> None:
    """Add what the host's limits did. A check may get by without a refused run, but changed work is not verified."""
    refusals = [refusal for tree in prepared.trees for refusal in tree.permits.refusals]
    changes = prepared.context.changes
    if refusals and (changes.own or changes.unclear) and _reason(None, results) in (None, "unproven"):
        results.append(new_check("permissions", NOT_PERMITTED, str(refusals[0])))
    if prepared.trees[0].permits.sandbox and not refusals:
        for result in results:
            if result["status"] == "failed" and result["runs_programs"] and result["log"]:
                result["message"] += "\n(It ran inside the host's sandbox.)"


def _suite_state(context: Context) -> StoredTests | None:
    """Return the counts of the work as it was handed in, whichever check ran the suite, or None if none did."""
    suites = [suite for tree in (context, *context.other_trees) for suite in tree.suites]
    runs = [run for suite in suites if (run := suite.handed_in_run)]
    if not runs:
        return None
    counts = Counter(case.status for run in runs for case in run.cases)
    state: StoredTests = {
        "passed": counts["passed"],
        "failed": counts["failed"],
        "skipped": counts["skipped"],
        "counted": all(run.names_tests for run in runs),
        "exit_status": next((run.exit_status for run in runs if run.exit_status), 0),
    }
    if with_others := sum(map(failures_by_others, suites)):
        state["failed_with_others"] = with_others
    if any(suite.stop for suite in suites):
        state["partial"] = "stopped"
    elif any(suite.handed_in_run and suite.affected_files for suite in suites):
        state["partial"] = "affected"
    return state


def _task_state(task: Task, outcomes: list[CheckOutcome]) -> StoredTask:
    judged: dict[tuple[str, str], RequirementResult] = {}
    for outcome in outcomes:
        judged.update(outcome.requirements)
    requirements: list[StoredRequirement] = []
    for key, subject in subjects_of(task):
        status, message = judged.get((key, subject), ("unchecked", "it was not reached"))
        if status == "met_by_own_test":
            requirements.append({"key": key, "subject": subject, "status": "met", "message": message, "own_test": True})
        elif status == "given_up":
            requirements.append({"key": key, "subject": subject, "status": "unmet", "message": message})
        else:
            requirements.append({"key": key, "subject": subject, "status": status, "message": message})
    return {"block": task.model_dump(exclude_unset=True), "requirements": requirements}


def _add_evidence(evidence: StoredEvidence, prepared: PreparedWork) -> None:
    context, knows_the_start = prepared.context, prepared.work.start is not None
    if branch := prepared.tree_of(context).tree.branch:
        evidence["branch"] = branch
    evidence["transcript"] = context.transcript.path or None
    evidence["tool_calls"] = len(context.transcript.calls)
    evidence["workspace"] = context.workspace.root
    evidence["tree"] = context.end["tree"]
    evidence["files"] = context.read_log.files
    if knows_the_start:
        evidence["start_tree"] = context.start["tree"]
        evidence["changed"] = paths_of(context.changes.own)
        evidence["perhaps_changed"] = paths_of(context.changes.unclear)
    has_parent = prepared.reading.owes_report and not prepared.work.answers_for_merges
    if knows_the_start and has_parent and context.changes.own:
        add_changes(evidence, context)
    if knows_the_start and context.agent_id:
        for tree in (context, *context.other_trees):
            facts, is_branch = restore_evidence(tree), prepared.tree_of(tree).tree.branch
            if facts and not (is_branch and tree.workspace.root in evidence.get("restore", {})):
                evidence.setdefault("restore", {})[tree.workspace.root] = facts
    if context.other_trees:
        evidence["other_trees"] = [_changed_tree(prepared.tree_of(other)) for other in context.other_trees]


def _changed_tree(prepared: PreparedTree) -> StoredTree:
    context = prepared.context
    stored: StoredTree = {
        "workspace": context.workspace.root,
        "start_tree": context.start["tree"],
        "tree": context.end["tree"],
        "changed": paths_of(context.changes.own),
        "perhaps_changed": paths_of(context.changes.unclear),
    }
    if prepared.tree.branch:
        stored["branch"] = prepared.tree.branch
    return stored
