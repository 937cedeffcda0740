"""Holds the `merge` check. What a merge brings in is nobody's change, but whoever merges answers for the result."""

from typing import ClassVar, Literal

from verifier.analysis.attribution.programs import git_action
from verifier.analysis.attribution.writing_calls import writing_calls
from verifier.checks.base import NOTHING_TO_SAY, Finding, StandingCheck
from verifier.checks.context import Context
from verifier.suite.failures import describe_cases
from verifier.suite.suites import Suite


class MergeCheck(StandingCheck):
    """No test may fail that did not before the agent merged or cherry-picked."""

    runs_programs: ClassVar[bool] = True

    type: Literal["merge"] = "merge"

    def evaluate(self, context: Context) -> Finding:
        before = context.original_start
        if before is None or not context.suites or not _has_merged(context):
            return NOTHING_TO_SAY
        if broken := [problem for suite in context.suites if (problem := _broken(suite, before["tree"]))]:
            return Finding("failed", f"failing since the merge: {'; '.join(broken)}")
        return Finding("passed", "no test fails that did not before the merge")


def _has_merged(context: Context) -> bool:
    for writer in writing_calls(context.transcript.calls, context.workspace.root):
        if any(git_action(command)[0] in ("merge", "cherry-pick") for command in writer.commands):
            return True
    return False


def _broken(suite: Suite, tree_before: str) -> str | None:
    now = suite.run()
    if now.succeeded:
        return None
    comparison = suite.compare(suite.run(tree_before), now)
    if comparison.new_failures:
        return describe_cases(comparison.new_failures)
    if comparison.before.succeeded and not now.reported_failures:
        return now.describe_exit()
    comparison.require_reliable()
    return None
