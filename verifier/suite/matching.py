"""Matches test results between two runs, including tests that were moved or renamed."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from verifier.analysis.syntax.parsed_tests import ParsedTests
from verifier.analysis.syntax.sources import Sources
from verifier.model.changes import paths_of
from verifier.runners.model import CaseResult
from verifier.suite.run import SuiteRun
from verifier.workspace import Workspace

Pair = tuple[CaseResult, CaseResult | None]
_Key = Callable[[CaseResult], Hashable]


def match_results(workspace: Workspace, before: SuiteRun, after: SuiteRun) -> list[Pair]:
    """Pair each test of `before` with its result in `after`, one to one."""
    old, new = before.cases, after.cases
    pairs: list[Pair] = []
    for old_key, new_key in _keys(workspace, before.tree, after.tree):
        # Among tests with the same key, those with the same status are paired first.
        for keys in ((_with_status(old_key), _with_status(new_key)), (old_key, new_key)):
            matched, old, new = _match(old, new, *keys)
            pairs += matched
        if not (old and new):
            break
    return pairs + [(case, None) for case in old]


def _match(
    old: list[CaseResult], new: list[CaseResult], old_key: _Key, new_key: _Key
) -> tuple[list[Pair], list[CaseResult], list[CaseResult]]:
    """Return the pairs whose keys are equal, and what is left of each list."""
    waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for index, case in enumerate(new):
        waiting[new_key(case)].append(index)
    pairs: list[Pair] = []
    unmatched, taken = [], set()
    for case in old:
        if candidates := waiting.get(old_key(case)):
            taken.add(candidates[0])
            pairs.append((case, new[candidates.popleft()]))
        else:
            unmatched.append(case)
    return pairs, unmatched, [case for index, case in enumerate(new) if index not in taken]


def _keys(workspace: Workspace, old_tree: str, new_tree: str) -> Iterator[tuple[_Key, _Key]]:
    """Yield the keys for matching, most exact first. Source is parsed only if ids and names leave tests unmatched."""
    yield _by_id, _by_id
    yield _by_name, _by_name
    changed = paths_of(workspace.diff(old_tree, new_tree))
    old_bodies, new_bodies = _bodies(workspace, old_tree, changed), _bodies(workspace, new_tree, changed)
    yield partial(_by_body, old_bodies), partial(_by_body, new_bodies)


def _with_status(key: _Key) -> _Key:
    return lambda case: (key(case), case.status)


def _by_id(case: CaseResult) -> str:
    return case.id


def _by_name(case: CaseResult) -> str:
    if case.is_load_failure:
        return case.message
    test = case.test
    return test.name + test.parameters


def _by_body(bodies: dict[str, str], case: CaseResult) -> Hashable:
    if case.is_load_failure:
        return case.id
    # A runner that gives no titles leaves it open whether brackets belong to the name.
    if body := bodies.get(_by_name(case)):
        return body, ""
    test = case.test
    if body := bodies.get(test.name):
        return body, test.parameters
    return case.id


def _bodies(workspace: Workspace, tree: str, paths: list[str]) -> dict[str, str]:
    """Return the code of each test in these files, by its name."""
    return {test.names[-1]: test.code for test in ParsedTests(Sources.of(workspace, tree)).written_in(paths)}
