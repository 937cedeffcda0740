"""Matches test results between two runs, including tests that were moved or renamed."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.suite import Suite
from verifier.checks.context import Context
from verifier.execution.model import Execution
from verifier.model.changes import paths_of
from verifier.runners.model import CaseResult

Pair = tuple[CaseResult, CaseResult | None]
_Key = Callable[[CaseResult], Hashable]


def match_results(context: Context, before: Execution, now: Execution) -> list[Pair]:
    """Pair each test of `before` with its result in `now`, one to one."""
    old, new = list(before.cases or ()), list(now.cases or ())
    pairs: list[Pair] = []
    for old_key, new_key in _match_keys(context):
        # Among tests with the same key, pair those with the same status first.
        for with_status in (True, False):
            waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
            for index, case in enumerate(new):
                waiting[new_key(case), with_status and case.status].append(index)
            unmatched, taken = [], set()
            for case in old:
                if candidates := waiting.get((old_key(case), with_status and case.status)):
                    taken.add(candidates[0])
                    pairs.append((case, new[candidates.popleft()]))
                else:
                    unmatched.append(case)
            old, new = unmatched, [case for index, case in enumerate(new) if index not in taken]
            if not (old and new):
                return pairs + [(case, None) for case in old]
    return pairs + [(case, None) for case in old]


def _match_keys(context: Context) -> Iterator[tuple[_Key, _Key]]:
    """Keys for matching, most exact first. Source is parsed only if ids and names leave tests unmatched."""
    yield (lambda case: case.id), (lambda case: case.id)
    yield _name, _name
    yield (
        partial(_by_body, _bodies(context, context.start["tree"])),
        partial(_by_body, _bodies(context, context.end["tree"])),
    )


def _name(case: CaseResult) -> str:
    if case.is_load_failure:
        return case.message
    name, bracket, parameters = (case.title or case.id.partition("::")[2]).partition("[")
    return re.split("::| > ", name)[-1] + bracket + parameters


def function_name(case: CaseResult) -> str:
    """The test's name as its source gives it, without parameters or subtests."""
    return case.title or re.split(r"[\[(/]", _name(case))[0].strip()


def _by_body(bodies: dict[str, str], case: CaseResult) -> Hashable:
    name = _name(case)
    function = name if name in bodies else re.split(r"[\[(/]", name)[0]
    return (bodies[function], name.removeprefix(function)) if bodies.get(function) else case.id


def _bodies(context: Context, tree: str) -> dict[str, str]:
    """The code of each test in the changed files, by its name."""
    workspace = context.workspace
    suite = Suite(Sources(workspace.paths(tree), partial(workspace.read_many, tree)))
    files = suite.files(paths_of(context.changes.all)).values()
    return {test.names[-1]: test.code for file in files for test in file.tests()}
