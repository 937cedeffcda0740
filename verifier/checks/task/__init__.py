"""The checks that a task adds to its contract: one for each key of its `done-when` block."""

from collections.abc import Callable
from typing import ClassVar

from verifier.checks.base import Check, Finding, listed
from verifier.checks.commands_ran import confirm_as_written
from verifier.checks.context import Context
from verifier.checks.task import files, items, tests
from verifier.model.task import RequirementResult, Task


def _commands(context: Context, task: Task) -> list[RequirementResult]:
    problems = zip(task.commands, confirm_as_written(context, task.commands), strict=True)
    return [("unmet", problem) if problem else ("met", f"`{line}` succeeded") for line, problem in problems]


# Each gives a result for each subject of its key, in order.
_JUDGES: dict[str, Callable[[Context, Task], list[RequirementResult]]] = {
    "change": files.changed,
    "within": files.within,
    "commands": _commands,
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
        subjects = [each for each in subjects_of(context.task) if each[0] == self.key]
        results = _JUDGES[self.key](context, context.task)
        requirements = dict(zip(subjects, results, strict=True))
        if unmet := [message for status, message in results if status == "unmet"]:
            return Finding("failed", listed(unmet), requirements=requirements)
        is_sure = all(status == "met" for status, _ in results)
        summary = listed(message for _, message in results)
        return Finding("passed" if is_sure else "warned", summary, requirements=requirements)


class TaskSuiteCheck(TaskCheck):
    runs_programs: ClassVar[bool] = True


def checks_for(task: Task, *, is_try: bool) -> list[Check]:
    checks: list[Check] = []
    for key in dict.fromkeys(key for key, _ in subjects_of(task)):
        if key == "items" and is_try:
            continue
        kind = TaskSuiteCheck if key in ("tests", "red") else TaskCheck
        checks.append(kind(type="task", name=f"done-when {key}", key=key))
    return checks


def subjects_of(task: Task) -> list[tuple[str, str]]:
    """Each requirement, as its key and what it is about. All of `within` is one."""
    within = [] if task.within is None else [", ".join(task.within) or "nothing"]
    numbered = [f"{number}. {item}" for number, item in enumerate(task.items, 1)]
    subjects = {"change": task.change, "within": within, "commands": task.commands, "items": numbered}
    subjects |= {"tests": task.tests, "red": task.red}
    return [(key, subject) for key in subjects for subject in subjects[key]]
