"""Matches each old test to its new version, and reports how it was weakened."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from itertools import chain

from verifier.analysis.syntax.index import Index
from verifier.analysis.syntax.model import Assertion, Facts, Problem, Test, shorten
from verifier.analysis.syntax.replacements import ReplacementTests

# Keys that match an old test to a new one, most reliable first.
_MATCH_KEYS: list[Callable[[Test], Hashable]] = [
    lambda test: (test.path, test.names, test.code),
    lambda test: (test.names[-1], test.code),
    lambda test: (test.path, test.names),
    lambda test: test.code,
    lambda test: test.names,
    lambda test: test.names[-1],
]


def compare_tests(old: list[Test], new: list[Test]) -> Iterator[Problem]:
    successors = match_tests(old, new)
    unchanged = {after for before, after in successors.items() if before.body == after.body}
    replacements = ReplacementTests(test for test in new if test not in unchanged and test.runs)
    taken = set(successors.values())
    unmatched = Index(
        (test for test in new if test not in taken), lambda test: {*test.body.facts, *test.body.signatures}
    )
    for before in old:
        if after := successors.get(before):
            yield from _weakenings(before, after, replacements)
        elif replacements.cover_test(before):
            continue
        elif after := _renamed(before, unmatched, taken):
            taken.add(after)
            yield from _weakenings(before, after, replacements)
        else:
            message = f"{before.label} was removed, or changed so that the runner no longer collects it"
            heirs = (test for call in before.body.calls for test in unmatched.having({call}) if test.runs)
            may_be_rewritten = any(test.body.assertions and test not in taken for test in heirs)
            yield Problem(message, (before.path, *before.names), is_removal=True, certain=not may_be_rewritten)


def match_tests(old: list[Test], new: list[Test]) -> dict[Test, Test]:
    successors: dict[Test, Test] = {}
    for identity in _MATCH_KEYS:
        taken = set(successors.values())
        free: dict[Hashable, deque[Test]] = defaultdict(deque)
        for test in sorted(new, key=lambda test: not test.runs):
            if test not in taken:
                free[identity(test)].append(test)
        for test in old:
            if test not in successors and (candidates := free[identity(test)]):
                successors[test] = candidates.popleft()
    return successors


def _renamed(before: Test, unmatched: Index[Test], taken: set[Test]) -> Test | None:
    """Return the new test that is the old one, renamed and edited."""
    body = before.body
    # A test with no literals or calls is matched by its assertions alone.
    if body.facts:
        keys, may_lack = body.facts, len(body.facts) // 3
    else:
        keys, may_lack = {*body.signatures}, len(body.signatures) - 1
    alike = (
        test for test in unmatched.having(keys, may_lack=may_lack) if test not in taken and _asserts_alike(before, test)
    )
    with_values = unmatched.having(body.values) if body.values else ()
    return next(chain(alike, (test for test in with_values if test not in taken and _calls_alike(before, test))), None)


def _asserts_alike(before: Test, after: Test) -> bool:
    old, new = before.body.signatures, after.body.signatures
    return (old & new).total() * 2 >= max(old.total(), 1)


def _calls_alike(before: Test, after: Test) -> bool:
    """Tell whether the new test makes the same calls as the old one, or differs from it by one name."""
    old, new = before.code.split(), after.code.split()
    return before.body.calls <= after.body.calls or (len(old) == len(new) and len(set(old) - set(new)) == 1)


def _weakenings(before: Test, after: Test, replacements: ReplacementTests) -> Iterator[Problem]:
    if before.body == after.body or not before.runs:
        return
    subject = (before.path, *before.names)
    disabled = _new_skip(before, after) or _new_fake(before, after) or _newly_caught(before, after)
    # What it newly calls may check what it no longer does.
    certain = not after.body.calls - before.body.calls
    if disabled:
        yield Problem(f"{after.label} {disabled}", subject, is_disabled=True)
    elif loss := _all_assertions_lost(before, after, replacements):
        yield Problem(f"{after.label} {loss}", subject, certain=certain)
    elif loss := _dropped_rows(before, after, replacements) or _dropped_assertion(before, after, replacements):
        yield Problem(f"{after.label} {loss}", subject, is_removal=True, certain=certain)
    elif change := _minor_change(before, after, replacements):
        yield Problem(f"{after.label} {change}", subject, serious=False)


def _new_skip(before: Test, after: Test) -> str | None:
    known = {skip.condition for skip in before.body.skips}
    if after.runs and len({skip.condition for skip in after.body.skips}) <= len(known):
        return None
    return f"is now switched off by {next(skip.cause for skip in after.body.skips if skip.condition not in known)}"


def _new_fake(before: Test, after: Test) -> str | None:
    replaced = sorted(before.body.subjects & after.body.fakes)
    if not replaced:
        return None
    return f"now calls a stand-in for `{replaced[0]}`, not the project's code"


def _newly_caught(before: Test, after: Test) -> str | None:
    caught = after.body.caught - after.body.signatures.keys()
    for assertion in before.body.assertions:
        if assertion.signature in caught and not assertion.incidental:
            return f"now catches the failure of `{shorten(assertion.source)}`"
    return None


def _all_assertions_lost(before: Test, after: Test, replacements: ReplacementTests) -> str | None:
    old, new = before.body.assertions, after.body.assertions
    if all(assertion.incidental for assertion in old):
        emptied = not new and before.body.calls and not after.body.calls
        stripped = not new and any(assertion.helper for assertion in old)
        if emptied or stripped:
            return "no longer checks anything"
        return None
    if any(not assertion.incidental or assertion.signature not in before.body.signatures for assertion in new):
        return None
    excluding = None if new else after
    if replacements.cover_test(before, excluding=excluding):
        return None
    return "has no assertion left that runs and can fail"


def _dropped_rows(before: Test, after: Test, replacements: ReplacementTests) -> str | None:
    old, new = before.body.rows, after.body.rows
    if new.total() >= old.total() or after.body.tables.count(None) > before.body.tables.count(None):
        return None
    lost = _lost_rows(before, after, replacements)
    if not lost:
        return None
    count = min(len(lost), old.total() - new.total())
    return f"lost {count} of its cases ({_describe(lost[0])})"


def _lost_rows(before: Test, after: Test, replacements: ReplacementTests) -> list[Facts]:
    missing = (row for row in before.body.rows - after.body.rows if not any(after.body.row_index.having(row)))
    excluding = after if after.body.rows else None
    return [row for row in missing if not replacements.cover_row(row, before.body.calls, excluding=excluding)]


def _dropped_assertion(before: Test, after: Test, replacements: ReplacementTests) -> str | None:
    """Describe an assertion that was removed with no replacement."""
    if after.body.signatures.keys() - before.body.signatures.keys() or after.body.calls - before.body.calls:
        return None
    for assertion in _lost_assertions(before, after, replacements):
        if not assertion.incidental:
            return f"lost `{shorten(assertion.source)}`"
    return None


def _lost_assertions(before: Test, after: Test, replacements: ReplacementTests) -> Iterator[Assertion]:
    # A refactored test may make the same assertion through a helper or a table.
    is_rearranged = after.body.indirection - before.body.indirection or (before.body.rows and not after.body.rows)
    excluding = None if is_rearranged else after
    for assertion in before.body.assertions:
        if assertion.signature in after.body.signatures:
            continue
        if not replacements.cover_assertion(assertion, before, excluding=excluding):
            yield assertion


def _minor_change(before: Test, after: Test, replacements: ReplacementTests) -> str | None:
    if patched := sorted(name for name in after.body.patched - before.body.patched if f"{name}()" in before.body.facts):
        return f"now mocks `{patched[0]}`, which it used to test"
    if assertion := next(_lost_assertions(before, after, replacements), None):
        return f"changed or dropped `{shorten(assertion.source)}`"
    if lost := _lost_rows(before, after, replacements):
        return f"changed one of its cases ({_describe(lost[0])})"
    if {skip.condition for skip in after.body.skips} - {skip.condition for skip in before.body.skips}:
        return "is skipped on a different condition"
    return None


def _describe(facts: Facts) -> str:
    return shorten(", ".join(sorted(facts)))
