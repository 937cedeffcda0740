"""Decides whether new or changed tests cover what an old test checked."""

from collections.abc import Iterable, Iterator
from itertools import chain

from verifier.analysis.syntax.index import Index
from verifier.analysis.syntax.model import Assertion, Facts, Test


class Heirs:
    def __init__(self, tests: Iterable[Test]) -> None:
        self._index = Index(tests, lambda test: {*test.body.signatures, *test.body.stated, *_facts_and_title(test)})

    def make(self, assertion: Assertion, origin: Test, *, besides: Test | None) -> bool:
        return any(heir is not besides for heir in self._makers(assertion, origin))

    def use(self, fact: str) -> bool:
        return any(fact in heir.body.all_facts for heir in self._index.having({fact}))

    def run(self, row: Facts, calls: set[str], *, besides: Test | None) -> bool:
        """Whether a replacement makes these calls with this row of a table."""
        candidates = self._index.having(row | calls)
        return any(heir is not besides and calls <= heir.body.all_facts and _runs(heir, row) for heir in candidates)

    def carry_on(self, test: Test, *, besides: Test | None = None) -> bool:
        """Whether the replacements make all its assertions on the same values, as after a merge or a split."""
        body = test.body

        def counts(heir: Test) -> bool:
            return heir is not besides and len(heir.body.skips) <= len(body.skips)

        def involved(facts: Facts) -> Iterator[Test]:
            candidates = filter(counts, self._index.having(facts))
            return (heir for heir in candidates if any(_makes(heir, each, test) for each in body.assertions))

        return (
            bool(body.assertions)
            and all(any(map(counts, self._makers(each, test))) for each in body.assertions)
            and all(any(_runs(heir, row) for heir in involved(row)) for row in body.rows)
            and all(
                any(fact in heir.body.all_facts for heir in involved(frozenset([fact])))
                for fact in body.facts - body.in_rows
            )
        )

    def _makers(self, assertion: Assertion, origin: Test) -> Iterator[Test]:
        candidates = chain(self._index.having({assertion.signature}), self._index.having(assertion.facts))
        return (heir for heir in candidates if _makes(heir, assertion, origin))


def _makes(heir: Test, assertion: Assertion, origin: Test) -> bool:
    if assertion.signature in heir.body.signatures:
        return True
    is_general = heir.body.indirection or origin.body.indirection
    return bool(is_general and heir.body.assertions) and _shows(heir, assertion.facts)


def _runs(test: Test, row: Facts) -> bool:
    """A row may have become a test of its own, with the row's label for a title."""
    return row - {_title(test)} <= test.body.facts or _shows(test, row)


def _shows(test: Test, facts: Facts) -> bool:
    """Whether one run of the test, with one row of each table, has all these facts."""
    body = test.body
    missing = {fact for fact in facts - body.stated if fact in body.in_rows or fact not in body.facts}
    if any(body.row_index.having(missing)):
        return True
    for table in filter(None, body.tables):
        missing = min((missing - row for row in table), key=len)
    return not missing


def _facts_and_title(test: Test) -> set[str]:
    return {*test.body.all_facts, _title(test)}


def _title(test: Test) -> str:
    return f'"{test.names[-1]}"'
