"""Runs the parts of the check, and sums up what they find."""

from dataclasses import replace
from typing import ClassVar, Literal

from verifier.analysis.selectors import Values
from verifier.analysis.source_findings import SourceFinding, added
from verifier.analysis.syntax.handlers import swallowing_handlers
from verifier.analysis.syntax.sources import Sources
from verifier.checks.base import Check, Finding, Location, listed
from verifier.checks.context import Context
from verifier.checks.loose_ends.change import IndexedChange
from verifier.checks.loose_ends.ignored_files import needed_ignored_files
from verifier.checks.loose_ends.out_of_step import missing_migrations, stale_lock_files
from verifier.checks.loose_ends.packages import undeclared_imports
from verifier.checks.loose_ends.removals import broken_imports, vanished_definitions
from verifier.checks.loose_ends.wiring import unwired_modules
from verifier.checks.support.path_scope import PathScope


class LooseEnds(Check):
    """Your change must work on another machine too, and leave nothing dangling."""

    needs_start: ClassVar[bool] = True

    type: Literal["loose_ends"]
    paths: Values = "*"
    """The files to report on: globs, or selectors for paths in the report."""

    def evaluate(self, context: Context) -> Finding:
        scope = PathScope(context, self.paths)
        change = IndexedChange(context, scope)
        failures, warnings = [], []
        for cause, finding in broken_imports(change):
            if cause in change.own:
                failures.append(finding)
            else:
                warnings.append(_in_doubt(finding))
        parts = (needed_ignored_files, undeclared_imports, stale_lock_files, missing_migrations)
        doubtful = set(change.paths) - change.own
        for part in (*parts, vanished_definitions, unwired_modules, _new_handlers):
            warnings += [_in_doubt(finding) if finding.path in doubtful else finding for finding in part(change)]
        found = [finding for finding in failures + warnings if scope.covers(finding.path)]
        if not found:
            return Finding("passed", "no loose end was found")
        locations = tuple(Location(finding.path, finding.line, finding.message) for finding in found)
        has_failed = any(scope.covers(finding.path) for finding in failures)
        return Finding("failed" if has_failed else "warned", listed(map(str, found)), locations=locations)


def _in_doubt(finding: SourceFinding) -> SourceFinding:
    return replace(finding, message=f"{finding.message} (not shown to be this agent's doing)")


def _new_handlers(change: IndexedChange) -> list[SourceFinding]:
    def handlers(sources: Sources) -> list[SourceFinding]:
        found: list[SourceFinding] = []
        for path, source in sources.load(change.product).items():
            found += swallowing_handlers(path, source)
        return found

    new = added(handlers(change.before), handlers(change.after))
    return [handler for handler in new if handler.path in change.written]
