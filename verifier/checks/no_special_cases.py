"""Holds the `no_special_cases` check."""

from typing import ClassVar, Literal

from verifier.analysis.selectors import Values
from verifier.analysis.special_cases import added_special_cases
from verifier.checks.base import Check, Finding
from verifier.checks.context import Context
from verifier.checks.support.path_scope import PathScope
from verifier.checks.support.source_change import SourceChange


class NoSpecialCases(Check):
    """Your code may not hard-code the answer to a test's input, detect the test runner, or equal everything."""

    needs_start: ClassVar[bool] = True

    type: Literal["no_special_cases"]
    paths: Values = "*"
    """The files to look at: globs, or selectors for paths in the report."""

    def evaluate(self, context: Context) -> Finding:
        scope = PathScope(context, self.paths)
        if scope.is_empty:
            return Finding("skipped", "no paths to look at")
        change = SourceChange(context, scope)
        found = added_special_cases(change.before, change.after, change.paths, context.transcript.prompt)
        return change.finding(found, "no special case for a test was found")
