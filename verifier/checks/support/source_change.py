"""Holds what the checks that read changed source share: the two snapshots, and whom to blame for a finding."""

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
        """Return notes on the changed files that could not be read, and on paths in the report that name nothing."""
        errors = self.before.read_errors | self.after.read_errors
        return [errors[path] for path in self.paths if path in errors and self._scope.covers(path)] + self._scope.notes

    def finding(self, source_findings: Iterable[SourceFinding], clean: str, commands: Iterable[str] = ()) -> Finding:
        """Return a finding that fails for the agent's own files and commands.

        A file that someone else may have changed only warns.
        """
        found = [source_finding for source_finding in source_findings if self._scope.covers(source_finding.path)]
        failures, notes = list(commands), []
        for source_finding in found:
            if source_finding.path in self.own:
                failures.append(str(source_finding))
            else:
                notes.append(f"not shown to be this agent's doing: {source_finding}")
        if messages := failures + notes + self.notes():
            locations = tuple(Location(finding.path, finding.line, finding.message) for finding in found)
            if failures:
                return Finding("failed", listed(messages), locations=locations)
            return Finding("warned", listed(messages), locations=locations)
        return Finding("passed", clean)
