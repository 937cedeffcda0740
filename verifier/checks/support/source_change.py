"""What the checks that read changed source share: the two snapshots, and whom to blame for a finding."""

from collections.abc import Iterable

from verifier.analysis.source_findings import SourceFinding
from verifier.analysis.syntax.sources import Sources
from verifier.checks.base import Finding, Location, listed
from verifier.checks.context import Context
from verifier.checks.support.path_scope import PathScope
from verifier.model.changes import paths_of


class SourceChange:
    def __init__(self, context: Context, scope: PathScope) -> None:
        self.before = Sources.of(context.workspace, context.start["tree"])
        self.after = Sources.of(context.workspace, context.end["tree"])
        self.paths = paths_of(context.changes.own + context.changes.unclear)
        self.own = set(paths_of(context.changes.own))
        self._scope = scope

    def notes(self) -> list[str]:
        """The changed files that could not be read, and the paths in the report that name nothing."""
        errors = self.before.read_errors | self.after.read_errors
        return [errors[path] for path in self.paths if path in errors and self._scope.covers(path)] + self._scope.notes

    def finding(self, source_findings: Iterable[SourceFinding], clean: str, commands: Iterable[str] = ()) -> Finding:
        """Fails for the agent's own files and commands. A file that someone else may have changed only warns."""
        found = [each for each in source_findings if self._scope.covers(each.path)]
        failures = [*commands, *(str(each) for each in found if each.path in self.own)]
        notes = [f"not shown to be this agent's doing: {each}" for each in found if each.path not in self.own]
        if messages := failures + notes + self.notes():
            locations = tuple(Location(each.path, each.line, each.message) for each in found)
            return Finding("failed" if failures else "warned", listed(messages), locations=locations)
        return Finding("passed", clean)
