"""The `no_stubs` check."""

from typing import ClassVar, Literal

from verifier.analysis.selectors import Values
from verifier.analysis.syntax.hollow import added_hollow_tests
from verifier.analysis.syntax.placeholders import added_placeholders
from verifier.checks.base import Check, Finding, Location, listed
from verifier.checks.context import Context
from verifier.checks.support.path_scope import PathScope
from verifier.checks.support.source_change import SourceChange


class NoStubs(Check):
    """No line that you add may be a placeholder: a TODO, a FIXME or a body that is not implemented."""

    needs_start: ClassVar[bool] = True

    type: Literal["no_stubs"]
    paths: Values = "*"
    """The files to look at: globs, or selectors for paths in the report."""

    def evaluate(self, context: Context) -> Finding:
        scope = PathScope(context, self.paths)
        if scope.is_empty:
            return Finding("skipped", "no paths to look at")
        change = SourceChange(context, scope)
        before, after, changed, own = change.before, change.after, change.paths, change.own
        found = [each for each in added_placeholders(before, after, changed) if scope.covers(each.path)]
        locations = tuple(Location(each.path, each.line, f"placeholder: {each.source}") for each in found)
        if failures := [str(each) for each in found if each.path in own and each.certain]:
            message = f"placeholders were added: {listed(failures)}. Finish the work that they stand for"
            return Finding("failed", message, locations=locations)
        notes = [
            f"may be a placeholder: {each}" if each.path in own else f"not shown to be this agent's doing: {each}"
            for each in found
        ]
        hollow = [each for each in added_hollow_tests(before, after, changed) if scope.covers(each.path)]
        notes += [str(each) if each.path in own else f"not shown to be this agent's doing: {each}" for each in hollow]
        locations += tuple(Location(each.path, each.line, each.message) for each in hollow)
        if notes := notes + change.notes():
            return Finding("warned", listed(notes), locations=locations)
        return Finding("passed", "no placeholder was added")
