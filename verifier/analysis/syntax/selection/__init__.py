"""What the configuration of each runner leaves out of a run."""

from collections.abc import Iterator

from verifier.analysis.syntax.selection import cargo, conftest, jest, maven, pytest
from verifier.analysis.syntax.selection.rule import ExclusionRule
from verifier.analysis.syntax.sources import Sources


def rules_of(sources: Sources) -> Iterator[ExclusionRule]:
    for runner in (pytest, conftest, jest, cargo, maven):
        yield from runner.rules(sources)
