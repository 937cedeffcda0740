"""What a merge brings in is nobody's change, but whoever merges answers for the result."""

from verifier.analysis.attribution.programs import git_action
from verifier.analysis.attribution.writing_calls import writing_calls
from verifier.checks.context import Context
from verifier.checks.running import cases_of, describe_cases, ids_of
from verifier.errors import CannotJudge
from verifier.execution.model import Program, describe_exit
from verifier.model.verdict import StoredCheck, new_check


def merge_result(context: Context) -> StoredCheck | None:
    if context.original_start is None or not context.suites or not _has_merged(context):
        return None
    try:
        broken = [
            found for suite in context.suites if (found := _broken(context, suite, context.original_start["tree"]))
        ]
    except CannotJudge as error:
        return new_check("merge", "error", str(error))
    if broken:
        result = new_check("merge", "failed", f"failing since the merge: {'; '.join(broken)}")
    else:
        result = new_check("merge", "passed", "no test fails that did not before the merge")
    result["runs_programs"] = True
    return result


def _has_merged(context: Context) -> bool:
    writers = writing_calls(context.transcript.calls, context.workspace.root)
    return any(git_action(command)[0] in ("merge", "cherry-pick") for each in writers for command in each.commands)


def _broken(context: Context, suite: Program, tree_before: str) -> str:
    now = context.runner.run(suite)
    if now.succeeded:
        return ""
    before = context.runner.run(suite, tree_before)
    if not cases_of(now, "failed"):
        return describe_exit(suite, now) if before.succeeded else ""
    old = ids_of(before, "failed")
    return describe_cases(case for case in cases_of(now, "failed") if case.id not in old)
