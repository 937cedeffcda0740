"""Keeps a run in which no test passes from reading as a pass."""

from dataclasses import replace

from verifier.analysis.syntax.layout import is_prose
from verifier.checks.base import Finding
from verifier.checks.context import Context
from verifier.model.changes import paths_of
from verifier.suite.run import SuiteRun


def unless_none_pass(context: Context, run: SuiteRun, found: Finding) -> Finding:
    """Return a finding that accepts the run as unproven, if no test passed and the work has need of this suite."""
    suite = context.suites.of(run.program)
    if found.status == "failed" or run.has_passing_test or suite.expected_failures(run):
        return found
    changed = [*paths_of(context.changes.own + context.changes.unclear), *context.changed_outside_tree]
    if changed and (all(map(is_prose, changed)) or context.suites.is_needless(run.program)):
        return replace(found, status="warned")
    return replace(found, status="unproven", message=f"no test passes: {found.message}")
