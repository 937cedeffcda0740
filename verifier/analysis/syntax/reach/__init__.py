"""Finds which of the old tests a change to tests and their support can affect. In doubt, it can affect more."""

from verifier.analysis.syntax.layout import is_code, is_vendored
from verifier.analysis.syntax.reach.code_files import CodeChange
from verifier.analysis.syntax.reach.data_files import DataChanges
from verifier.analysis.syntax.reach.following import ReachedTests
from verifier.analysis.syntax.reach.old_tests import OldTests, ReachesAll
from verifier.analysis.syntax.sources import Sources

__all__ = ["ReachedTests", "reached_tests"]


def reached_tests(before: Sources, after: Sources, changed: list[str]) -> ReachedTests | None:
    """Return None if the change may alter the result of any test."""
    old = OldTests(before)
    reach = ReachedTests(old)
    data = DataChanges(old, after, reach)
    try:
        for path in changed:
            if not is_code(path) or is_vendored(path):
                data.add(path)
                continue
            change = CodeChange(path, old, after)
            if change.may_be_data():
                data.add(path)
            change.add_to(reach)
        reach.follow()
    except ReachesAll:
        return None
    return reach
