"""From a contract and an agent's work to a verdict. It knows no queue and no host."""

from functools import partial
from itertools import islice
from pathlib import Path

from verifier.analysis.attribution import attribute
from verifier.analysis.report import NoReport, find_report
from verifier.analysis.schemas import violations
from verifier.analysis.selectors import unchecked_fields
from verifier.checks.base import MAX_LISTED, listed
from verifier.checks.changes import ChangesCheck
from verifier.checks.context import Context
from verifier.contract.loading import build_contract
from verifier.contract.model import Contract
from verifier.engine.checking import MAX_MESSAGE, Progress, run_checks
from verifier.engine.places import Place, find_places
from verifier.engine.tampering import find_tampering
from verifier.engine.work import HandIn, Work
from verifier.errors import CannotJudge, VerifierError
from verifier.execution.local import LocalRunner
from verifier.execution.memo import MemoRunner
from verifier.execution.model import Runner
from verifier.model.aliases import Json
from verifier.model.changes import paths_of
from verifier.model.contract import CompiledContract
from verifier.model.transcript import Transcript
from verifier.model.verdict import Reason, StoredCheck, StoredVerdict, new_check, new_verdict


class _Rejection(Exception):
    """The report is refused before any check runs."""

    def __init__(self, reason: Reason, message: str, report: Json | None = None) -> None:
        self.reason, self.message, self.report = reason, message, report


def judge(
    compiled: CompiledContract,
    work: Work,
    hand_in: HandIn | None = None,
    transcript: Transcript | None = None,
    progress: Progress | None = None,
) -> StoredVerdict:
    """With no `hand_in`, no report is owed, and checks run without their claims. Raises VerifierError."""
    contract = _adapted(build_contract(compiled.source, compiled.file), work, has_report=hand_in is not None)
    transcript = transcript or Transcript("")
    rejection = None
    try:
        report = _accepted_report(contract, hand_in, transcript) if hand_in else {}
    except _Rejection as error:
        report, rejection = {}, error
    places, unjudged = find_places(work, transcript)
    contexts = [_context(compiled, contract, place, transcript) for place in places]
    for each in contexts:
        each.report, each.has_report, each.home = report, hand_in is not None, contexts[0].root
        programs = (check.program_for(each) for check in contract.checks)
        each.programs = list({ascii(program): program for program in programs if program}.values())
    findings = (find_tampering(compiled, place.work, each) for place, each in zip(places, contexts, strict=True))
    tampering = min(filter(None, findings), key=lambda found: found["status"] != "failed", default=None)
    has_tampered = tampering is not None and tampering["status"] == "failed"
    context = _main_tree(contexts)
    if rejection:
        verdict = new_verdict(compiled, rejection.reason, rejection.message, report=rejection.report)
    else:
        # Nothing is run for an agent that has rewritten the rules.
        checks = [] if has_tampered else _check_each_tree(contract, context, progress)
        if unjudged:
            note = f"the agent also worked in {listed(unjudged, ', ')}, where nothing was checked"
            checks.append(new_check("workspace", "warned", note))
        verdict = new_verdict(compiled, _reason({check["status"] for check in checks}), report=context.report)
        verdict["checks"] = checks
    if verdict["report"] is not None and verdict["reason"] != "blocked":
        verdict["unchecked"] = unchecked_fields(verdict["report"], context.looked_at)
    if tampering:
        verdict["checks"].insert(0, tampering)
    if has_tampered and verdict["reason"] != "incomplete":
        verdict["status"], verdict["reason"] = "rejected", "check_failed"
    _add_evidence(verdict, context, knows_the_start=work.start is not None)
    return verdict


def _main_tree(contexts: list[Context]) -> Context:
    """The tree that the agent changed most. Its `other_trees` are the rest that it may have changed."""
    if len(contexts) == 1:
        return contexts[0]
    changed = [each for each in contexts if each.changes.own or each.changes.unclear] or contexts[:1]
    for each in changed:
        each.other_trees = [other for other in changed if other is not each]
    return max(changed, key=lambda each: len(each.changes.own))


def _check_each_tree(contract: Contract, context: Context, progress: Progress | None) -> list[StoredCheck]:
    results = run_checks(contract.checks, context, progress)
    # The report's counts are of one tree, so programs run in the others without them.
    reduced = (check.without_claims() if check.runs_programs else check for check in contract.checks)
    checks = [check for check in reduced if check and (check.runs_programs or check.needs_start)]
    for other in context.other_trees:
        for result in run_checks(checks, other, progress):
            result["message"] = f"in {other.root}: {result['message']}"
            results.append(result)
    return results


def _adapted(contract: Contract, work: Work, *, has_report: bool) -> Contract:
    """The contract with the checks that can run on this work."""
    checks = contract.checks
    if not has_report:
        checks = [reduced for check in checks if (reduced := check.without_claims())]
        if not checks:
            raise CannotJudge("there is no report, and the contract has no check that can run without one")
    if work.start is None and (needy := [check.label for check in checks if check.needs_start]):
        root = work.workspace.root
        raise CannotJudge(f"{', '.join(needy)} must know what the agent started from, and {root} has no git commit")
    if work.start is None or work.whole_tree:
        # With no true start to compare with, work that was committed would look like no change.
        checks = [check.model_copy(update={"when": "always"}) for check in checks]
    return contract.model_copy(update={"checks": checks})


def _context(compiled: CompiledContract, contract: Contract, place: Place, transcript: Transcript) -> Context:
    work, baseline = place.work, place.baseline
    start = work.start or work.end
    is_alone = work.owns_every_change or work.whole_tree
    return Context(
        report={},
        transcript=transcript,
        workspace=work.workspace,
        start=start,
        end=work.end,
        runner=MemoRunner(work.make_runner(work, contract) if work.make_runner else local_runner(work)),
        attribute=partial(attribute, work.workspace, start, work.end, transcript, work.others, isolated=is_alone),
        environment=work.environment,
        code_root=work.code_root or Path(work.project.root),
        pinned_code=dict(compiled.code),
        others=work.others,
        file_claims=[check.claimed for check in contract.checks if isinstance(check, ChangesCheck) and check.claimed],
        incoming_paths=baseline.paths if baseline else frozenset(),
        incoming_commits=baseline.commits if baseline else frozenset(),
    )


def local_runner(work: Work, pinned: bool = False) -> Runner:
    start, project = work.start or work.end, Path(work.project.root)
    return LocalRunner(work.workspace, start, work.end, work.environment, work.logs, project=project, pinned=pinned)


def _accepted_report(contract: Contract, hand_in: HandIn, transcript: Transcript) -> Json:
    if hand_in.text is None:
        cause = transcript.api_error or "it reached its turn limit, or was stopped"
        raise _Rejection("incomplete", f"The agent ended without handing in a report: {cause}")
    try:
        report = find_report(hand_in.text)
    except NoReport as error:
        raise _Rejection("no_report", str(error)) from None
    if _gives_up(report, contract):
        why = report["blocked"][:MAX_MESSAGE]
        raise _Rejection("blocked", f"The agent says that it could not finish: {why}", report)
    try:
        problems = list(islice(violations(contract.report_schema, report), MAX_LISTED))
    except VerifierError as error:
        raise _Rejection("error", str(error), report) from None
    if problems:
        raise _Rejection("schema", "The report does not match its schema: " + "; ".join(problems), report)
    return report


def _gives_up(report: Json, contract: Contract) -> bool:
    why = report.get("blocked")
    is_own_field = "blocked" in contract.report_schema.get("properties", {}) and len(report) > 1
    return isinstance(why, str) and bool(why.strip()) and not is_own_field


def _reason(statuses: set[str]) -> Reason | None:
    if "failed" in statuses:
        return "check_failed"
    return "error" if "error" in statuses else None


def _add_evidence(verdict: StoredVerdict, context: Context, *, knows_the_start: bool) -> None:
    evidence = verdict["evidence"]
    evidence["transcript"] = context.transcript.path or None
    evidence["tool_calls"] = len(context.transcript.calls)
    evidence["workspace"] = context.workspace.root
    evidence["tree"] = context.end["tree"]
    evidence["files"] = context.files
    if knows_the_start:
        evidence["start_tree"] = context.start["tree"]
        evidence["changed"] = paths_of(context.changes.own)
        evidence["perhaps_changed"] = paths_of(context.changes.unclear)
