"""The `tests` check."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from verifier import hosts
from verifier.analysis.globs import path_matcher
from verifier.analysis.selectors import BadClaim, Selector, Values
from verifier.analysis.syntax.layout import is_code
from verifier.checks.base import Finding, listed
from verifier.checks.context import Context
from verifier.checks.copy_reliability import require_real_old_failures, require_reliable_copy
from verifier.checks.exit_only import judge_failing_exit
from verifier.checks.failing_exit import unexplained_exit
from verifier.checks.locations import TestLocator
from verifier.checks.moved_tests import match_results
from verifier.checks.old_failures import run_at_start
from verifier.checks.own_work import MAX_RERUNS, without_others
from verifier.checks.running import (
    RUNS_IN_PLACE,
    SuiteCheck,
    cases_of,
    describe_cases,
    failure_signature,
    finding,
    ids_of,
    is_empty,
    only_status_fails,
)
from verifier.checks.task.named_tests import expected_failures
from verifier.errors import CannotJudge
from verifier.execution.model import Execution, describe_exit
from verifier.model.changes import paths_of
from verifier.runners.model import CaseResult
from verifier.runners.registry import MANIFESTS

_MISSING_MODULE = re.compile(r"(?:No module named|Cannot find (?:module|package)) '([\w@/-]+)")
_is_manifest = path_matcher([*MANIFESTS, "requirements*.txt", "Pipfile"])

Count = Annotated[int, Field(ge=0)] | Selector


class Tests(SuiteCheck):
    """The verifier runs the suite itself. No test may fail but as allowed here, and your counts must be true."""

    __test__ = False
    most_runs: ClassVar[int] = RUNS_IN_PLACE + MAX_RERUNS + 3

    type: Literal["tests"]
    passed: Count | None = None
    """The claimed number of passing tests. The run must show no fewer."""
    failed: Count | None = None
    """The claimed number of failing tests. The run must show no more."""
    require: Values = Field(default=[])
    """Tests that must pass, as `classname::name` with `*` for any text."""
    allow_failing: Values = Field(default=[])
    """Tests that may fail, in the same form."""
    allow_failing_before: bool = False
    """Allow the failures that the starting snapshot has too. It is run only if something fails."""
    min: int = Field(default=1, ge=0)
    """The fewest tests that must pass."""

    @model_validator(mode="after")
    def _comparable(self) -> Self:
        keys = [key for key in ("passed", "failed") if getattr(self, key) is not None]
        keys += [key for key in ("require", "allow_failing") if getattr(self, key)]
        if keys or self.min > 1:
            self.require_results(f"`{keys[0] if keys else 'min'}`")
        return self

    def evaluate(self, context: Context) -> Finding:
        # Resolve the claims first, so that a missing one fails before the slow test run.
        claimed = self._resolved(context)
        handed_in = context.runner.run(self.program)
        if red := [case.id for case in expected_failures(context, handed_in)]:
            claimed = claimed.model_copy(update={"allow_failing": [*claimed.allow_failing, *red], "min": 0})
        together = claimed._judge(context, handed_in, context.end["tree"], 0)

        def judge_alone(tree: str) -> Finding:
            alone = context.runner.run(self.program, tree)
            if cases_of(handed_in, "passed") and not cases_of(alone, "passed"):
                raise CannotJudge(
                    f"in a tree that others changed too, {together.message}. This agent's changes cannot be tested"
                    " apart from theirs; give agents that share files a worktree each. Without theirs,"
                    f" {describe_cases(cases_of(alone, 'failed')) or describe_exit(self.program, alone)}"
                )
            # The agent's count may include tests that the others added.
            theirs = ids_of(handed_in, "passed").keys() - {case.id for case in alone.cases or ()}
            return claimed._judge(context, alone, tree, len(theirs))

        outcome = without_others(context, together, judge_alone)
        if outcome.status != "failed" and self.allow_failing_before and (failures := claimed._failures(handed_in)):
            start = claimed._at_start(context, handed_in)
            require_real_old_failures(context, self.program, start, handed_in, failures)
        return outcome

    def unallowed_failures(self, context: Context, run: Execution) -> list[CaseResult]:
        """The failures that this check does not allow by name."""
        allowed = []
        # A missing claim is this check's own finding, and must not fail another check that runs the suite first.
        with suppress(BadClaim):
            allowed = context.texts(self.allow_failing)
        return self.model_copy(update={"allow_failing": allowed})._failures(run)

    def _at_start(self, context: Context, run: Execution) -> Execution:
        if len(cases_of(run, "passed")) < self.min:
            # Only the whole suite shows whether anything passed then.
            return context.runner.run(self.program, context.start["tree"])
        return run_at_start(context, self.program, run, self._failures(run))

    def _failures(self, run: Execution) -> list[CaseResult]:
        """Those that are not allowed by name."""
        # jest and vitest also collect the tests in other agents' worktrees.
        allowed = [*self.allow_failing, *(f"{folder}/*" for folder in hosts.WORKTREE_FOLDERS)]
        return [case for case in cases_of(run, "failed") if not _matches(case.id, allowed)]

    def _resolved(self, context: Context) -> Self:
        """This check with the report's claims in place of its selectors."""
        numbers = {
            key: context.number(value) for key, value in self if key in ("passed", "failed") and value is not None
        }
        patterns = {"require": context.texts(self.require), "allow_failing": context.texts(self.allow_failing)}
        return self.model_copy(update=numbers | patterns)

    def _judge(self, context: Context, run: Execution, tree: str, passing_elsewhere: int) -> Finding:
        if run.cases is None:
            if run.exit_status and self.allow_failing_before:
                return judge_failing_exit(self.program, run, context.runner.run(self.program, context.start["tree"]))
            if run.exit_status:
                return finding("failed", describe_exit(self.program, run), run)
            return finding("passed", f"{self.program.name} exited with status 0; it gives no counts", run)
        counts = {"passed": 0, "failed": 0, "skipped": 0} | Counter(case.status for case in run.cases)
        if not run.cases:
            return replace(self._judge_no_results(context, run), counts=counts)
        failures = self._failures(run)
        needs_start = failures or run.errors or only_status_fails(run)
        start = self._at_start(context, run) if needs_start and self.allow_failing_before else None
        old, changed, new = _split(context, failures, run, start)
        if start and (not start.cases or (start.approximate and changed)):
            require_reliable_copy(context, self.program, context.runner.run(self.program, context.end["tree"]))
        problems = [f"{len(new)} of {len(run.cases)} failed: {describe_cases(new)}"] if new else []
        if not new and (unexplained := unexplained_exit(context, self.program, run, tree, start)):
            problems.append(unexplained)
        # A suite in which nothing passed at the start is not held to the minimum.
        if not new and counts["passed"] < self.min and not (start and not cases_of(start, "passed")):
            problems.append(f"{counts['passed']} passed ({counts['skipped']} skipped), and at least {self.min} must")
        problems += self._unmet_claims(run, counts["passed"] + passing_elsewhere, counts["failed"])
        if not problems and _lacks_dependencies(context, run) and any(map(is_code, paths_of(context.changes.own))):
            raise CannotJudge(f"no test can be loaded, at the start or now: {describe_cases(run.cases)}")
        if problems:
            locations = TestLocator(context).of_cases(new, self.cwd) if new else ()
            return replace(finding("failed", "; ".join(problems), run), counts=counts, locations=locations)
        return replace(_passing_finding(run, counts, old, changed), counts=counts)

    def _judge_no_results(self, context: Context, run: Execution) -> Finding:
        problems = list(self._unmet_claims(run, 0, 0))
        if (
            self.allow_failing_before
            and not self.min
            and not problems
            and not (start := self._at_start(context, run)).cases
        ):
            if is_empty(run) and is_empty(start):
                return finding("warned", "the suite has no tests, and had none at the start", run)
            if not is_empty(start):
                raise CannotJudge(f"no test results, at the start or now: {describe_exit(self.program, run)}")
        return finding("failed", "; ".join([*problems, f"no test results: {describe_exit(self.program, run)}"]), run)

    def _unmet_claims(self, run: Execution, passed: int, failed: int) -> Iterator[str]:
        for pattern in self.require:
            matching = [case for case in run.cases or () if _matches(case.id, [pattern])]
            if not matching:
                yield f"the required test {pattern} did not run"
            elif unmet := [f"{case.id} ({case.status})" for case in matching if case.status != "passed"]:
                yield f"required, and did not pass: {listed(unmet)}"
        if isinstance(self.passed, int) and passed < self.passed:
            yield f"the report claims {self.passed} passed, but {passed} did"
        if isinstance(self.failed, int) and failed > self.failed:
            yield f"the report claims {self.failed} failed, but {failed} did"


def _lacks_dependencies(context: Context, run: Execution) -> bool:
    """A missing module that no manifest names may be one that is yet to be written."""
    if not all(case.status == "failed" and case.is_load_failure for case in run.cases or ()):
        return False
    tree = context.end["tree"]
    manifests = context.workspace.read_many(tree, list(filter(_is_manifest, context.workspace.paths(tree))))
    declared = b"\n".join(manifests.values()).decode(errors="replace").lower().replace("-", "_")
    return any(name.lower().replace("-", "_") in declared for name in _MISSING_MODULE.findall(run.output))


def _matches(identity: str, patterns: Values) -> bool:
    # Only `*` is special: the ids of parametrised tests hold brackets.
    return any(fnmatchcase(identity, re.sub(r"[\[?]", r"[\g<0>]", pattern)) for pattern in patterns)


def _split(
    context: Context, failures: list[CaseResult], run: Execution, start: Execution | None
) -> tuple[list[CaseResult], list[CaseResult], list[CaseResult]]:
    """The failures that the start has too, those among them that fail in another way now, and the new ones."""
    pairs = match_results(context, start, run) if start else []
    before = {id(now): then for then, now in pairs if then.status == "failed"}
    old = [case for case in failures if id(case) in before]
    changed = [case for case in old if failure_signature(case)[1] != failure_signature(before[id(case)])[1]]
    new = [case for case in failures if id(case) not in before]
    return old, changed, new


def _passing_finding(
    run: Execution, counts: dict[str, int], old: list[CaseResult], changed: list[CaseResult]
) -> Finding:
    message = ", ".join(f"{count} {status}" for status, count in counts.items() if count or status == "passed")
    known = set(old)
    if allowed := [case.id for case in cases_of(run, "failed") if case not in known]:
        message += f"; allowed to fail: {listed(allowed, ', ')}"
    if only_status_fails(run):
        note = f"exits with status {run.exit_status} though no test fails, as it does on the starting snapshot"
        return finding("warned", f"{message}; the runner {note}", run)
    if not old:
        return finding("passed", message, run)
    message += f"; already failing on the starting snapshot: {listed((case.id for case in old), ', ')}"
    if changed:
        return finding("warned", f"{message}; failing in another way now: {describe_cases(changed)}", run)
    if unloaded := [case for case in old if case.is_load_failure]:
        return finding("warned", f"{message}; not loaded, so none of their tests ran: {describe_cases(unloaded)}", run)
    return finding("passed" if counts["passed"] else "warned", message, run)
