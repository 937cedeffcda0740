"""Decides whether new or changed tests cover what an old test checked."""

from collections.abc import Iterable, Iterator
from itertools import chain

from verifier.analysis.syntax.index import Index
from verifier.analysis.syntax.model import Assertion, Facts, Test


class ReplacementTests:
    def __init__(self, tests: Iterable[Test]) -> None:
        self._index = Index(
            tests, lambda test: {*test.body.signatures, *test.body.asserted_facts, *_facts_and_title(test)}
        )

    def cover_assertion(self, assertion: Assertion, old_test: Test, *, excluding: Test | None) -> bool:
        return any(replacement is not excluding for replacement in self._tests_asserting(assertion, old_test))

    def cover_row(self, row: Facts, calls: set[str], *, excluding: Test | None) -> bool:
        """Tell whether a replacement makes these calls with this row of a table."""
        candidates = self._index.having(row | calls)
        return any(
            replacement is not excluding and calls <= replacement.body.all_facts and _runs_row(replacement, row)
            for replacement in candidates
        )

    def cover_test(self, test: Test, *, excluding: Test | None = None) -> bool:
        """Tell whether the replacements make all the assertions of a test on the same values, as after a split."""
        body = test.body

        def is_eligible(replacement: Test) -> bool:
            return replacement is not excluding and len(replacement.body.skips) <= len(body.skips)

        def involved(facts: Facts) -> Iterator[Test]:
            candidates = filter(is_eligible, self._index.having(facts))
            return (
                replacement
                for replacement in candidates
                if any(_makes_assertion(replacement, assertion, test) for assertion in body.assertions)
            )

        return (
            bool(body.assertions)
            and all(any(map(is_eligible, self._tests_asserting(assertion, test))) for assertion in body.assertions)
            and all(any(_runs_row(replacement, row) for replacement in involved(row)) for row in body.rows)
            and all(
                any(fact in replacement.body.all_facts for replacement in involved(frozenset([fact])))
                for fact in body.facts - body.row_facts
            )
        )

    def _tests_asserting(self, assertion: Assertion, old_test: Test) -> Iterator[Test]:
        candidates = chain(self._index.having({assertion.signature}), self._index.having(assertion.facts))
        return (replacement for replacement in candidates if _makes_assertion(replacement, assertion, old_test))


def _makes_assertion(replacement: Test, assertion: Assertion, old_test: Test) -> bool:
    if assertion.signature in replacement.body.signatures:
        return True
    is_general = replacement.body.indirection or old_test.body.indirection
    return bool(is_general and replacement.body.assertions) and _has_facts(replacement, assertion.facts)


def _runs_row(test: Test, row: Facts) -> bool:
    """Tell whether the test runs this row, which may have become a test of its own with its label for a title."""
    return row - {_title(test)} <= test.body.facts or _has_facts(test, row)


def _has_facts(test: Test, facts: Facts) -> bool:
    """Tell whether one run of the test, with one row of each table, has all these facts."""
    body = test.body
    missing = {fact for fact in facts - body.asserted_facts if fact in body.row_facts or fact not in body.facts}
    if any(body.row_index.having(missing)):
        return True
    for table in filter(None, body.tables):
        missing = min((missing - row for row in table), key=len)
    return not missing


def _facts_and_title(test: Test) -> set[str]:
    return {*test.body.all_facts, _title(test)}


def _title(test: Test) -> str:
    return f'"{test.names[-1]}"'
