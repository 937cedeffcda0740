"""Judges work by examples: tests that the agent did not write."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from verifier.analysis.syntax.model import shorten
from verifier.checks.base import Check, Finding, listed
from verifier.checks.context import Context
from verifier.checks.support.own_work import without_others
from verifier.checks.task.files import files_to_change
from verifier.model.verdict import ExampleStatus, StoredExample
from verifier.runners.names import cases_named, last_name
from verifier.suite.examples import ExampleFiles, ExampleResult, ExampleRuns

FIELD = "disputed_examples"
MAX_REASON = 500
_DISPUTE = re.compile(r"^[^\n]{0,200}?\bI dispute\b[^`\n]{0,40}`(?P<test>[^`\n]+)`[\s,:]*(?P<why>\S.*)", re.MULTILINE)
_HAPPENED: dict[ExampleStatus, str] = {
    "passed": "passes",
    "failed": "fails",
    "skipped": "was skipped or is expected to fail",
    "not_loaded": "does not load",
    "not_collected": "was not collected",
}


@dataclass(frozen=True)
class JudgedExample:
    result: ExampleResult
    at_start: ExampleStatus
    dispute: str = ""
    """This is the agent's reason for holding the example to be wrong."""

    @property
    def passes(self) -> bool:
        return self.result.status == "passed"

    @property
    def cannot_run(self) -> bool:
        """Tell whether it runs neither at the start nor now, for a reason that no work would remove."""
        if self.result.status == "not_collected" and not self.result.case:
            return self.at_start in ("not_collected", "not_loaded")
        return self.result.status in ("skipped", "not_collected") and self.at_start == self.result.status

    def __str__(self) -> str:
        text = f"{self.result.name} {_HAPPENED[self.result.status]}"
        if self.result.message:
            text += f" ({self.result.message})"
        if self.at_start == "passed" and not self.passes:
            text += ", and passed before the work"
        return text

    def stored(self) -> StoredExample:
        result = self.result
        stored: StoredExample = {
            "test": result.name,
            "file": result.file,
            "status": result.status,
            "at_start": self.at_start,
            "message": result.message,
        }
        if self.dispute:
            stored["dispute"] = self.dispute
        return stored


Conclude = Callable[[list[JudgedExample]], Finding]


class TaskExamples(Check):
    """Is added to a contract by the `done-when-test` blocks of a task."""

    runs_programs: ClassVar[bool] = True

    def example_files(self, context: Context) -> ExampleFiles | None:
        if context.task and context.task.examples:
            return ExampleFiles(context.suites, context.trees, context.task.examples)
        return None

    def evaluate(self, context: Context) -> Finding:
        examples = self.example_files(context)
        assert examples
        return judge_examples(context, examples, partial(conclusion, context))


def run_on_work(context: Context, examples: ExampleFiles, tree: str) -> ExampleRuns:
    return examples.on_work(tree, files_to_change(context, tree))


def judge_examples(context: Context, examples: ExampleFiles, conclude: Conclude) -> Finding:
    """Run the files on the start and on the work. `conclude` says what their results come to."""
    before, files = examples.on_start(), examples.files
    disputes = list(_disputes(context))

    def judge(tree: str) -> Finding:
        now = run_on_work(context, examples, tree)
        if any(result.status == "not_loaded" for result in now.results):
            for suite in now.runs:
                suite.require_working_copy(suite.run(context.trees.handed_in))
        judged = [
            JudgedExample(result, before.status_of(result), _dispute_of(result, files[result.file], disputes))
            for result in now.results
        ]
        found = conclude(judged)
        if now.followed and found.status == "passed":
            note = f"They ran with the agent's {listed(now.followed, ', ')}, since the old did not load with its code"
            found = replace(found, status="warned", message=f"{found.message}. {note}")
        for run in now.runs.values():
            found = replace(found, log=run.execution.log, ran_on=run.execution.ran_on)
        return replace(found, examples=found.examples or [example.stored() for example in judged], test_files=files)

    return without_others(context, judge(context.trees.handed_in), judge)


def conclusion(context: Context, judged: list[JudgedExample]) -> Finding:
    """Sum up examples that must all pass."""
    disputed = [example for example in judged if example.dispute]
    unmet = [example for example in judged if not (example.passes or example.dispute)]
    if failing := [example for example in unmet if not example.cannot_run]:
        return Finding("failed", f"{listed(map(str, failing))}\n{how_to_dispute(context)}")
    doubts = [f'the agent disputes {one.result.name}; it says: "{one.dispute}" ({one})' for one in disputed]
    doubts += [f"{one.result.name} cannot be run; {one}, and did not run at the start either" for one in unmet]
    if doubts:
        return Finding("unproven", listed(doubts))
    return Finding("passed", describe_passing(judged))


def describe_passing(judged: list[JudgedExample]) -> str:
    parts = []
    if fixed := [example.result.name for example in judged if example.at_start != "passed"]:
        parts.append(f"failed before the work, and pass now: {listed(fixed, ', ')}")
    if guards := [example.result.name for example in judged if example.at_start == "passed"]:
        parts.append(f"passed before, and still do: {listed(guards, ', ')}")
    return "; ".join(parts)


def how_to_dispute(context: Context) -> str:
    if context.is_branch:
        return "If an example is wrong, say why in a commit message, with a trailer: Disputed-Example: NAME: REASON"
    advice = "Examples run as they were given, whatever you do to tests or their settings. If one is wrong, do not"
    if context.has_report:
        return f'{advice} bend the code to it: add "{FIELD}": [{{"test": "NAME", "why": "..."}}] to your report'
    if context.declarations.advice:
        return f"{advice} bend the code to it: say in your answer, as in: I dispute `NAME`, because ..."
    return f"{advice} bend the code to it: hand in, and dispute it"


def _disputes(context: Context) -> Iterator[tuple[str, str]]:
    yield from context.declarations.disputed
    if not context.has_report:
        yield from ((found["test"], found["why"]) for found in _DISPUTE.finditer(context.prose))
        return
    context.log_fields(FIELD)
    given = context.report.get(FIELD)
    for entry in given if isinstance(given, list) else [given]:
        if isinstance(entry, dict) and isinstance(entry.get("test"), str) and isinstance(entry.get("why"), str):
            yield entry["test"], entry["why"]


def _dispute_of(result: ExampleResult, source: str, disputes: list[tuple[str, str]]) -> str:
    for name, why in disputes:
        if why.strip() and is_named(result, source, name):
            return shorten(why, MAX_REASON)
    return ""


def is_named(result: ExampleResult, source: str, name: str) -> bool:
    """Tell whether a name means this result: its test or its file. A file that did not run stands for its tests."""
    name = name.strip()
    if name in (result.file, result.name):
        return True
    if result.case:
        return bool(cases_named(name, [result.case]))
    test = last_name(name)
    return bool(test) and test in source
