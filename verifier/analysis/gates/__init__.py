"""Finds changes that weaken what guards a project's quality: linters, type checkers, coverage, CI and git hooks."""

from verifier.analysis.gates.scripts import weakened_scripts
from verifier.analysis.gates.settings import weakened_settings
from verifier.analysis.gates.suppressions import added_suppressions
from verifier.analysis.source_findings import SourceFinding
from verifier.analysis.syntax.layout import is_vendored
from verifier.analysis.syntax.sources import Sources


def weakened_gates(before: Sources, after: Sources, changed: list[str]) -> list[SourceFinding]:
    paths = [path for path in changed if not is_vendored(path)]
    readers = (weakened_settings, weakened_scripts, added_suppressions)
    found: list[SourceFinding] = []
    for reader in readers:
        found += reader(before, after, paths)
    unread = before.read_errors.keys() | after.read_errors.keys()
    return [finding for finding in found if finding.path not in unread]
