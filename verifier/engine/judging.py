"""From a contract and an agent's work to a verdict. It knows no queue and no host."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from verifier.analysis.attribution import attribute
from verifier.analysis.selectors import unchecked_fields
from verifier.analysis.statements.declared_tests import declared_in
from verifier.checks.base import listed
from verifier.checks.changes import ChangesCheck
from verifier.checks.context import Context, texts_in
from verifier.checks.task import checks_for
from verifier.checks.work_kept import WorkKept
from verifier.contract.loading import build_contract
from verifier.contract.model import Contract
from verifier.engine.checking import NOT_PERMITTED, Progress, run_checks
from verifier.engine.inherited import inherited_failures
from verifier.engine.merges import merge_result
from verifier.engine.new_parts import untested_parts
from verifier.engine.permissions import PermittedExecutor, ProgramPermits
from verifier.engine.places import Place, find_places
from verifier.engine.reports import Reading, read_hand_in
from verifier.engine.retrying import RetryingRunner, flaky_note
from verifier.engine.summing import add_evidence, suite_state, task_state
from verifier.engine.tampering import find_tampering
from verifier.engine.work import HandIn, Work
from verifier.errors import CannotJudge
from verifier.execution.local import LocalExecutor
from verifier.execution.model import Executor
from verifier.model.changes import paths_of
from verifier.model.contract import CompiledContract
from verifier.model.transcript import Transcript
from verifier.model.verdict import Reason, StoredCheck, StoredTree, StoredVerdict, new_check, new_verdict
from verifier.redaction.patterns import redact

MAX_ANSWER = 100_000
HOW_TO_DECLARE = "say in your answer which the task had you remove, change or skip, as in: I removed the test `NAME`"


def judge(
    compiled: CompiledContract,
    work: Work,
    hand_in: HandIn | None = None,
    transcript: Transcript | None = None,
    progress: Progress | None = None,
) -> StoredVerdict:
    """With no `hand_in`, no report is owed, and checks run without their claims. Raises VerifierError."""
    whole = build_contract(compiled.source, compiled.file)
    transcript = transcript or Transcript("")
    reading = read_hand_in(whole, hand_in, work.task, transcript) if hand_in else Reading({})
    has_report = hand_in is not None and not reading.in_words
    contract = _adapted(whole, work, has_report=has_report, in_words=reading.in_words)
    if reading.in_words:
        advice = work.declarations.advice or HOW_TO_DECLARE
        work = replace(work, declarations=replace(work.declarations.joined(declared_in(reading.prose)), advice=advice))
    places, unjudged = find_places(work, transcript, [*texts_in(reading.report), reading.prose])
    permits = [ProgramPermits(place.work, compiled, transcript) for place in places]
    contexts = [
        _context(compiled, contract, place, permit, transcript) for place, permit in zip(places, permits, strict=True)
    ]
    runners = [RetryingRunner(each.runner, each, contract.checks) for each in contexts]
    for each, runner in zip(contexts, runners, strict=True):
        each.runner = runner
        each.report = {} if reading.refusal else reading.report or {}
        each.has_report, each.home = has_report, contexts[0].root
        programs = (check.program_for(each) for check in contract.checks)
        each.programs = list({ascii(program): program for program in programs if program}.values())
    findings = (find_tampering(compiled, place.work, each) for place, each in zip(places, contexts, strict=True))
    tampering = min(filter(None, findings), key=lambda found: found["status"] != "failed", default=None)
    has_tampered = tampering is not None and tampering["status"] == "failed"
    context = _main_tree(contexts)
    if reading.in_words or (contract.show_answer and not context.changes.own):
        context.answer = reading.prose

    verdict = new_verdict(compiled, reading.refusal, reading.message, report=reading.report)
    # Nothing is run for an agent that has rewritten the rules.
    if not reading.refusal and not has_tampered:
        runner = next(runner for runner in runners if runner is context.runner)
        verdict["checks"] = _check_each_tree(contract, context, progress)
        notes = [flaky_note(runners), inherited_failures(work, context, runner), _unjudged_note(unjudged)]
        notes.append(_branch_note(places[-1].branch))
        notes.append(permits[0].blocked_tests(map(runner.result_of, context.suites)))
        if not _reason({check["status"] for check in verdict["checks"]}):
            notes.append(untested_parts(context))
        notes.append(merge_result(context) if work.answers_for_merges else None)
        verdict["checks"] += filter(None, notes)
        verdict["checks"] += _needing_report(whole) if reading.in_words else []
        _account_for_permissions(verdict["checks"], context, permits)
        verdict["reason"] = _reason({check["status"] for check in verdict["checks"]})
    else:
        verdict["checks"] = _losses(contract, context)
    if tampering:
        verdict["checks"].insert(0, tampering)
    if has_tampered and verdict["reason"] != "incomplete":
        verdict["reason"] = "check_failed"
    verdict["status"] = "rejected" if verdict["reason"] else "verified"

    if reading.report is not None and reading.refusal != "blocked":
        verdict["unchecked"] = unchecked_fields(reading.report, context.looked_at)
    verdict["tests"] = suite_state(zip(contexts, runners, strict=True))
    verdict["task"] = task_state(work.task, context) if work.task else None
    # Words that a check has refuted, or that broke off, are no answer.
    if context.answer and not reading.in_words and verdict["reason"] not in ("check_failed", "incomplete"):
        verdict["answer"] = redact(context.answer[:MAX_ANSWER])
    if context.declared_tests:
        verdict["declared_tests"] = sorted(context.declared_tests)
    verdict["evidence"]["withheld"] = 0 if verdict["answer"] or reading.in_words else len(reading.prose)
    add_evidence(verdict["evidence"], context, knows_the_start=work.start is not None)
    if context.other_trees:
        verdict["evidence"]["other_trees"] = [_changed_tree(other) for other in context.other_trees]
    return verdict


def _account_for_permissions(results: list[StoredCheck], context: Context, permits: list[ProgramPermits]) -> None:
    """A check may get by without a run that was refused, but changed work is then not verified."""
    refusals = [refusal for permit in permits for refusal in permit.refusals]
    has_changes = context.changes.own or context.changes.unclear
    if refusals and has_changes and not _reason({result["status"] for result in results}):
        results.append(new_check("permissions", NOT_PERMITTED, str(refusals[0])))
    if permits[0].sandbox and not refusals:
        for result in results:
            if result["status"] == "failed" and result["runs_programs"] and result["log"]:
                result["message"] += "\n(It ran inside the host's sandbox.)"


def _losses(contract: Contract, context: Context) -> list[StoredCheck]:
    """The parent must hear of destroyed work even from an agent that gave up or broke off."""
    checks = [check.model_copy(update={"severity": "warn"}) for check in contract.checks if isinstance(check, WorkKept)]
    results = (result for tree in (context, *context.other_trees) for result in run_checks([*checks], tree, None))
    return [result for result in results if result["status"] == "warned"]


def _needing_report(contract: Contract) -> list[StoredCheck]:
    left_out = (check for check in contract.checks if check.for_words() is None)
    return [
        new_check(each.type, "skipped", "it reads a report, and there is none", name=each.label) for each in left_out
    ]


def _changed_tree(context: Context) -> StoredTree:
    return {
        "workspace": context.workspace.root,
        "start_tree": context.start["tree"],
        "tree": context.end["tree"],
        "changed": paths_of(context.changes.own),
        "perhaps_changed": paths_of(context.changes.unclear),
    }


def _unjudged_note(folders: list[str]) -> StoredCheck | None:
    note = f"the agent also worked in {listed(folders, ', ')}, where nothing was checked"
    return new_check("workspace", "warned", note) if folders else None


def _branch_note(branch: str | None) -> StoredCheck | None:
    note = f"the work was judged on the branch {branch}, which is not checked out: the workspace does not have it"
    return new_check("workspace", "warned", note) if branch else None


def _main_tree(contexts: list[Context]) -> Context:
    """The tree that the agent changed most. Its `other_trees` are the rest that it may have changed."""
    if len(contexts) == 1:
        return contexts[0]
    changed = [each for each in contexts if each.changes.own or each.changes.unclear] or contexts[:1]
    for each in changed:
        each.other_trees = [other for other in changed if other is not each]
    return max(changed, key=lambda each: len(each.changes.own))


def _check_each_tree(contract: Contract, context: Context, progress: Progress | None) -> list[StoredCheck]:
    for_task = checks_for(context.task, is_try=context.runs_every_check) if context.task else []
    results = run_checks([*contract.checks, *for_task], context, progress)
    # The report's counts are of one tree, so programs run in the others without them.
    reduced = (check.without_claims() if check.runs_programs else check for check in contract.checks)
    checks = [check for check in reduced if check and (check.runs_programs or check.needs_start)]
    for other in context.other_trees:
        for result in run_checks(checks, other, progress):
            result["message"] = f"in {other.root}: {result['message']}"
            results.append(result)
    return results


def _adapted(contract: Contract, work: Work, *, has_report: bool, in_words: bool) -> Contract:
    """The contract with the checks that can run on this work."""
    checks = contract.checks
    if not has_report:
        reduced = (check.for_words() if in_words else check.without_claims() for check in checks)
        checks = [check for check in reduced if check]
        if not checks:
            raise CannotJudge("there is no report, and the contract has no check that can run without one")
    if work.start is None and (needy := [check.label for check in checks if check.needs_start]):
        root = work.workspace.root
        raise CannotJudge(f"{', '.join(needy)} must know what the agent started from, and {root} has no git commit")
    if work.start is None or work.whole_tree:
        # With no true start to compare with, work that was committed would look like no change.
        checks = [check.model_copy(update={"when": "always", "under": []}) for check in checks]
    return contract.model_copy(update={"checks": checks})


def _context(
    compiled: CompiledContract, contract: Contract, place: Place, permits: ProgramPermits, transcript: Transcript
) -> Context:
    work, baseline = place.work, place.baseline
    start = work.start or work.end
    is_alone = work.owns_every_change or work.whole_tree
    return Context(
        report={},
        transcript=transcript,
        workspace=work.workspace,
        start=start,
        end=work.end,
        runner=PermittedExecutor(_runner(work, contract), permits),
        permit=permits.permit,
        task=work.task,
        declarations=work.declarations,
        is_branch=work.is_branch,
        runs_every_check=work.is_try or work.is_branch,
        attribute=partial(attribute, work.workspace, start, work.end, transcript, work.others, isolated=is_alone),
        environment=work.environment,
        code_root=work.code_root or Path(work.project.root),
        pinned_code=dict(compiled.code),
        others=work.others,
        file_claims=[check.claimed for check in contract.checks if isinstance(check, ChangesCheck) and check.claimed],
        incoming_paths=baseline.paths if baseline else frozenset(),
        incoming_commits=baseline.commits if baseline else frozenset(),
        original_start=baseline.original if baseline else None,
        agent_id=work.agent_id,
        tree_before_task=work.tree_before_task,
    )


def _runner(work: Work, contract: Contract) -> Executor:
    return work.make_executor(work, contract) if work.make_executor else local_executor(work)


def local_executor(work: Work, pinned: bool = False) -> Executor:
    start, project = work.start or work.end, Path(work.project.root)
    return LocalExecutor(work.workspace, start, work.end, work.environment, work.logs, project=project, pinned=pinned)


def _reason(statuses: set[str]) -> Reason | None:
    if "failed" in statuses:
        return "check_failed"
    return "error" if "error" in statuses else None
