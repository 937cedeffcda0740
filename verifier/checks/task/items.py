"""Judges the `items` key of a task, which the report answers."""

from collections.abc import Sequence

from verifier.analysis.selectors import BadClaim
from verifier.checks.base import listed
from verifier.checks.changes import ChangeFacts
from verifier.checks.context import Context
from verifier.model.aliases import Json
from verifier.model.changes import paths_of
from verifier.model.task import MAX_ENTRIES, RequirementResult, Task

FIELD = "task_items"


def answered(context: Context, task: Task) -> list[RequirementResult]:
    if not context.has_report:
        return [("unchecked", f"not checked, since only a report can account for it: {item}") for item in task.items]
    context.log_fields(FIELD)
    answers = _answers(context.report)
    return [_result(context, task, number, answers.get(number)) for number in range(1, len(task.items) + 1)]


def items_given_up(task: Task | None, report: Json) -> str:
    """Return the agent's reasons for the items that it says it did not do, or an empty string."""
    if not task:
        return ""
    answers = _answers(report)
    reasons = []
    for number, item in enumerate(task.items, 1):
        answer = answers.get(number, {})
        if _is_given_up(answer):
            reasons.append(f"item {number} ({item}): {_why(answer)}")
    return "; ".join(reasons)


def done_items(report: Json, count: int) -> list[Json]:
    """Return the answers that call one of the first `count` items done."""
    return [answer for number, answer in _answers(report).items() if number <= count and answer.get("done") is True]


def with_earlier_items(report: Json, earlier: Sequence[Json]) -> Json:
    """Return the report, with the earlier answers to the items that it leaves out."""
    answers = _answers({FIELD: list(earlier)}) | _answers(report)
    if answers == _answers(report):
        return report
    return report | {FIELD: [answers[number] for number in sorted(answers)]}


def _answers(report: Json) -> dict[int, Json]:
    given = report.get(FIELD)
    if not isinstance(given, list):
        return {}
    numbers = {str(number): number for number in range(1, MAX_ENTRIES + 1)}
    answers: dict[int, Json] = {}
    for answer in given:
        if isinstance(answer, dict) and (item := str(answer.get("item"))) in numbers:
            answers[numbers[item]] = answer
    return answers


def _why(answer: Json) -> str:
    why = answer.get("why")
    return why.strip() if isinstance(why, str) else ""


def _is_given_up(answer: Json) -> bool:
    return answer.get("done") is False and bool(_why(answer))


def _result(context: Context, task: Task, number: int, answer: Json | None) -> RequirementResult:
    item = f"item {number} ({task.items[number - 1]})"
    if answer and _is_given_up(answer):
        return "given_up", f"{item} is not done: {_why(answer)}"
    if answer is None or answer.get("done") is not True:
        done = f'{{"item": {number}, "done": true, "files": [...]}}'
        given_up = f'{{"item": {number}, "done": false, "why": "..."}}'
        return "unmet", f'{item} is not answered. Do it, and add {done} to "{FIELD}" in the report; or add {given_up}'
    files = answer.get("files") or []
    if not (isinstance(files, list) and all(isinstance(file, str) for file in files)):
        return "unmet", f'{item}: "files" must be a list of paths'
    if files:
        if unchanged := [file for file in files if not _is_changed(context, file)]:
            return "unmet", f"{item} names {listed(unchanged, ', ')}, which you did not change"
        return "claimed", f"{item} is claimed by the agent, which changed {listed(files, ', ')}"
    if task.within == []:
        return "claimed", f"{item} is claimed by the agent"
    if _why(answer):
        message = f"{item} is claimed by the agent, which changed no file for it: {_why(answer)}"
        # One item may need no change. A whole task that needed none deserves a look.
        if any(tree.changed_for_task for tree in (context, *context.other_trees)):
            return "claimed", message
        return "unchecked", message
    return "unmet", f'{item} names no file. List the files that you changed for it, or say in "why" why it needed none'


def _is_changed(context: Context, file: str) -> bool:
    for tree in (context, *context.other_trees):
        try:
            paths = ChangeFacts(tree).changed_paths(file)
        except BadClaim:
            continue
        if paths.difference(paths_of(tree.changes.others)):
            return True
    return False
