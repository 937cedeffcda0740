"""Runs the checks of a verdict: the contract's, the task's, and those that every verdict has."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from threading import Event

from verifier import hosts
from verifier.checks.base import Check, StandingCheck
from verifier.checks.claims import Claims
from verifier.checks.command import CommandCheck
from verifier.checks.context import Context
from verifier.checks.examiner import Examiner
from verifier.checks.flaky import Flaky
from verifier.checks.inherited import Inherited
from verifier.checks.lint import Lint
from verifier.checks.merge import MergeCheck
from verifier.checks.new_parts import NewParts
from verifier.checks.python import Python
from verifier.checks.reviewer import Reviewer
from verifier.checks.sandboxed_tests import SandboxedTests
from verifier.checks.support.models import ModelCheck
from verifier.checks.support.programs import SuiteCheck
from verifier.checks.tampering import Tampering
from verifier.checks.task import TaskCheck, checks_for
from verifier.checks.task.examples import TaskExamples
from verifier.checks.work_kept import WorkKept
from verifier.contract.catalog import rule_digests, vanished_notice
from verifier.contract.recognition import is_contract
from verifier.engine.outcomes import CheckOutcome, not_run, run_check
from verifier.engine.preparing import PreparedWork
from verifier.engine.repeats import drop_repeated_warnings
from verifier.engine.side_by_side import Progress, SideBySide
from verifier.engine.work import Work
from verifier.execution.cancelling import cancelled_by
from verifier.model.contract import CompiledContract
from verifier.model.project import SETTINGS

__all__ = ["CheckResults", "Progress", "run_checks"]


@dataclass(frozen=True)
class CheckResults:
    tampering: CheckOutcome | None
    outcomes: list[CheckOutcome] = field(default_factory=list)
    was_checked: bool = True
    """This is false if the contract's checks did not run, because of the report or because the rules were changed."""


def run_checks(prepared: PreparedWork, progress: Progress | None) -> CheckResults:
    tampering = _tampering(prepared)
    # Nothing is run for an agent that has rewritten the rules.
    if prepared.reading.refusal or (tampering and tampering.status == "failed"):
        return CheckResults(tampering, _losses(prepared), was_checked=False)
    outcomes = _check_each_tree(prepared, progress)
    is_accepted = not any(outcome.rejects for outcome in outcomes)
    for check in _closing_checks(prepared, is_accepted=is_accepted):
        outcomes += filter(None, [_run_standing(check, prepared.context)])
    outcomes += _reviews(prepared, list(filter(None, [tampering, *outcomes])), progress)
    return CheckResults(tampering, outcomes)


def _reviews(prepared: PreparedWork, earlier: list[CheckOutcome], progress: Progress | None) -> Iterator[CheckOutcome]:
    """Pay for a review only of an agent's finished work that has passed all the rest."""
    unmet = [outcome.result["name"] for outcome in earlier if outcome.rejects or outcome.status == "unproven"]
    if any(tree.permits.refusals for tree in prepared.trees):
        unmet.append("permissions")
    for check in prepared.tree_of(prepared.context).checks:
        if not isinstance(check, Reviewer):
            continue
        if prepared.work.is_try or prepared.work.whole_tree:
            yield not_run(check, "it reviews only work that an agent hands in")
        elif prepared.reading.is_partial:
            yield not_run(check, "not run, because an item is not done")
        elif unmet:
            yield not_run(check, f"not run, because {unmet[0]} did not pass")
        else:
            yield from _run_in_order([check], prepared.context, progress)


def _run_in_order(
    checks: list[Check], context: Context, progress: Progress | None, concurrency: int = 1
) -> list[CheckOutcome]:
    """Run the cheap checks first. The outcomes keep the contract's order."""
    outcomes: dict[int, CheckOutcome] = {}
    slow: dict[int, Check] = {}
    for index, check in enumerate(checks):
        if why_not := context.scope.excludes(check):
            outcomes[index] = not_run(check, why_not)
        elif isinstance(check, ModelCheck) and context.models is None:
            outcomes[index] = not_run(check, "no model is asked in a team check")
        elif check.runs_programs:
            slow[index] = check
        else:
            outcomes[index] = run_check(check, context)
    _run_slow(slow, outcomes, context, progress or (lambda _: None), concurrency)
    rejecting = [outcomes[index].result["name"] for index in sorted(outcomes) if outcomes[index].rejects]
    for index in slow.keys() - outcomes.keys():
        outcomes[index] = not_run(slow[index], f"not run, because {rejecting[0]} did not pass")
    in_order = [outcomes[index] for index in range(len(checks))]
    drop_repeated_warnings(in_order)
    return in_order


def _run_slow(
    checks: dict[int, Check], outcomes: dict[int, CheckOutcome], context: Context, progress: Progress, concurrency: int
) -> None:
    """Add outcomes until one rejects. Suites and linters that follow each other go side by side.

    Any other check keeps its place, since it may need what an earlier one leaves, or build what a later one needs.
    """

    def is_over() -> bool:
        return not context.runs_every_check and any(outcome.rejects for outcome in outcomes.values())

    for _, group in groupby(checks, key=lambda index: isinstance(checks[index], SuiteCheck | Lint | Claims)):
        if is_over():
            return
        stage = {index: checks[index] for index in group}
        together = {index: check for index, check in stage.items() if isinstance(check, SuiteCheck | Lint)}
        if together:
            later = (check for index, check in checks.items() if index > max(stage))
            is_read_later = any(isinstance(check, CommandCheck | Python) for check in later)
            outcomes |= SideBySide(together, context, progress).run(concurrency, suites_stay=is_read_later)
        for index in sorted(stage.keys() - together.keys()):
            if not is_over():
                progress(stage[index])
                outcomes[index] = run_check(stage[index], context)
            elif isinstance(stage[index], Claims):
                outcomes |= _from_made_runs(index, stage[index], context)


def _from_made_runs(index: int, check: Check, context: Context) -> dict[int, CheckOutcome]:
    """Return the check's outcome, if the runs that are already made settle it."""
    stop = Event()
    stop.set()
    with cancelled_by(stop):
        outcome = run_check(check, context)
    return {index: outcome} if outcome.status in ("passed", "failed", "skipped") else {}


def _run_standing(check: StandingCheck, context: Context) -> CheckOutcome | None:
    outcome = run_check(check, context)
    return None if outcome.status == "skipped" else outcome


def _check_each_tree(prepared: PreparedWork, progress: Progress | None) -> list[CheckOutcome]:
    context, concurrency = prepared.context, prepared.work.project.settings.concurrency
    checks = [check for check in prepared.tree_of(context).checks if not isinstance(check, Reviewer)]
    if context.task:
        checks += checks_for(context.task, is_try=context.runs_every_check)
    if prepared.reading.is_partial:
        checks = [_for_partial_work(check) for check in checks]
    outcomes = _run_in_order(checks, context, progress, concurrency)
    for other in context.other_trees:
        there = prepared.tree_of(other)
        place = f"on the branch {there.tree.branch}" if there.tree.branch else f"in {other.root}"
        for outcome in _run_in_order(list(_for_other_trees(there.checks)), other, progress, concurrency):
            outcome.result["message"] = f"{place}: {outcome.result['message']}"
            outcomes.append(outcome)
    return outcomes


def _for_partial_work(check: Check) -> Check:
    """Have what the task asks for only warn, since it may belong to the item that is not done."""
    is_requirement = isinstance(check, TaskCheck) and check.key != "within"
    if is_requirement or isinstance(check, TaskExamples | Examiner):
        return check.model_copy(update={"severity": "warn"})
    return check


def _for_other_trees(checks: list[Check]) -> Iterator[Check]:
    for check in checks:
        if isinstance(check, ModelCheck):
            continue
        # The report's counts are of one tree, so programs run in the others without them.
        if check.runs_programs:
            yield from filter(None, [check.without_claims()])
        elif check.needs_start:
            yield check


def _closing_checks(prepared: PreparedWork, *, is_accepted: bool) -> Iterator[StandingCheck]:
    """Yield the checks that follow the contract's, most of which read the runs that those have made."""
    if prepared.work.answers_for_merges:
        yield MergeCheck()
    if is_accepted:
        yield NewParts(unreadable=prepared.tree_of(prepared.context).unreadable)
    yield Flaky()
    yield Inherited(rejected_before=prepared.work.rejected_before)
    if sandbox := prepared.trees[0].permits.sandbox:
        yield SandboxedTests(host_title=hosts.named(sandbox.host).title, contract_file=prepared.compiled.file)


def _tampering(prepared: PreparedWork) -> CheckOutcome | None:
    """Return the most serious change to the rules in any of the work trees."""
    if prepared.work.whole_tree:
        return None
    found = []
    for tree in prepared.trees:
        if outcome := _run_standing(_tampering_check(prepared.compiled, tree.tree.work), tree.context):
            found.append(outcome)
    found.sort(key=lambda outcome: ("failed", "error", "warned").index(outcome.status))
    return found[0] if found else None


def _tampering_check(contract: CompiledContract, work: Work) -> Tampering:
    changed: set[str] = set()
    if (before := work.rule_digests) is not None:
        now = rule_digests(work.project, contract.code)
        changed = {path for path in (*before, *now) if before.get(path) != now.get(path)}
    return Tampering(
        project_root=work.project.root,
        rule_files=frozenset({SETTINGS, contract.file, *contract.code}),
        contracts_folder=work.project.settings.contracts,
        is_contract=is_contract,
        changed_on_disk=frozenset(changed),
        may_change_rules=work.may_change_rules,
        notice=vanished_notice(contract) if contract.has_vanished else None,
    )


def _losses(prepared: PreparedWork) -> list[CheckOutcome]:
    """Look for destroyed work, of which the parent must hear even from an agent that gave up or broke off."""
    kept = [check for check in prepared.trees[0].checks if isinstance(check, WorkKept)]
    checks: list[Check] = [check.model_copy(update={"severity": "warn"}) for check in kept]
    outcomes = []
    for context in (prepared.context, *prepared.context.other_trees):
        outcomes += _run_in_order(checks, context, None)
    return [outcome for outcome in outcomes if outcome.status == "warned"]
