"""Finds the tests that are left out by the name of their file, or by a manifest that no overlay can put back."""

from collections.abc import Iterator

from verifier.analysis.syntax.selection import cargo, maven, python
from verifier.analysis.syntax.selection.rule import ExclusionRule
from verifier.analysis.syntax.sources import Sources


def rules_of(sources: Sources) -> Iterator[ExclusionRule]:
    for runner in (python, cargo, maven):
        yield from runner.rules(sources)
