"""Holds the checks that a task adds to its contract: one for each key of its block, and its examples."""

from collections.abc import Callable
from typing import ClassVar

from verifier.checks.base import Check, Finding, listed
from verifier.checks.context import Context
from verifier.checks.task import commands, files, items, tests
from verifier.checks.task.examples import TaskExamples
from verifier.model.task import RequirementResult, Task

# Each gives a result for each subject of its key, in order.
_JUDGES: dict[str, Callable[[Context, Task], list[RequirementResult]]] = {
    "change": files.changed,
    "within": files.within,
    "commands": commands.succeeded,
    "items": items.answered,
    "tests": tests.passing,
    "red": tests.failing,
}


class TaskCheck(Check):
    key: str

    def needs_transcript(self, context: Context) -> bool:
        return self.key == "commands"

    def evaluate(self, context: Context) -> Finding:
        assert context.task
        subjects = [(key, subject) for key, subject in subjects_of(context.task) if key == self.key]
        results = _JUDGES[self.key](context, context.task)
        requirements = dict(zip(subjects, results, strict=True))
        if unmet := [message for status, message in results if status == "unmet"]:
            return Finding("failed", listed(unmet), requirements=requirements)
        summary = listed(message for _, message in results)
        if any(status == "unchecked" for status, _ in results):
            return Finding("warned", summary, requirements=requirements)
        return Finding("passed", summary, requirements=requirements)


class TaskSuiteCheck(TaskCheck):
    runs_programs: ClassVar[bool] = True


def checks_for(task: Task, *, is_try: bool) -> list[Check]:
    checks: list[Check] = []
    for key in dict.fromkeys(key for key, _ in subjects_of(task)):
        if key == "items" and is_try:
            continue
        reads_runs = key in ("tests", "red") or (key == "commands" and commands.may_need_own_run(task))
        kind = TaskSuiteCheck if reads_runs else TaskCheck
        checks.append(kind(type="task", name=f"done-when {key}", key=key))
    if task.examples:
        checks.append(TaskExamples(type="examples"))
    return checks


def subjects_of(task: Task) -> list[tuple[str, str]]:
    """Return (key, subject) for each requirement of the task. All of `within` is one requirement."""
    subjects = [("change", entry) for entry in task.change]
    if task.within is not None:
        subjects.append(("within", ", ".join(task.within) or "nothing"))
    subjects += [("commands", line) for line in task.commands]
    subjects += [("items", f"{number}. {item}") for number, item in enumerate(task.items, 1)]
    subjects += [("tests", test) for test in task.tests]
    subjects += [("red", test) for test in task.red]
    return subjects
