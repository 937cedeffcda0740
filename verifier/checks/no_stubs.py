"""The `no_stubs` check."""

from typing import ClassVar, Literal

from verifier.analysis.selectors import Values
from verifier.analysis.syntax.placeholders import added_placeholders
from verifier.analysis.syntax.sources import Sources
from verifier.checks.base import Check, Finding, listed
from verifier.checks.context import Context
from verifier.checks.path_scope import PathScope
from verifier.model.changes import paths_of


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
        before, after = (Sources.of(context.workspace, each["tree"]) for each in (context.start, context.end))
        own = set(paths_of(context.changes.own))
        changed = paths_of(context.changes.own + context.changes.unclear)
        found = [each for each in added_placeholders(before, after, changed) if scope.covers(each.path)]
        if failures := [str(each) for each in found if each.path in own and each.certain]:
            return Finding(
                "failed", f"placeholders were added: {listed(failures)}. Finish the work that they stand for"
            )
        notes = [
            f"may be a placeholder: {each}" if each.path in own else f"not shown to be this agent's doing: {each}"
            for each in found
        ]
        notes += [note for path, note in after.read_errors.items() if scope.covers(path)]
        if notes := notes + scope.notes:
            return Finding("warned", listed(notes))
        return Finding("passed", "no placeholder was added")
