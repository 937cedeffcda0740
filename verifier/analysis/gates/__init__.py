"""Changes that weaken what guards a project's quality: linters, type checkers, coverage, CI and git hooks."""

from verifier.analysis.gates.scripts import weakened_scripts
from verifier.analysis.gates.settings import weakened_settings
from verifier.analysis.gates.suppressions import added_suppressions
from verifier.analysis.sightings import Sighting
from verifier.analysis.syntax.layout import is_vendored
from verifier.analysis.syntax.sources import Sources


def weakened_gates(before: Sources, after: Sources, changed: list[str]) -> list[Sighting]:
    paths = [path for path in changed if not is_vendored(path)]
    readers = (weakened_settings, weakened_scripts, added_suppressions)
    found = [each for reader in readers for each in reader(before, after, paths)]
    return [each for each in found if each.path not in before.read_errors and each.path not in after.read_errors]
