"""From a contract, a transcript and a workspace to a verdict. It knows no queue and no host."""

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from verifier.analysis.report import NoReport, find_report
from verifier.analysis.schemas import violations
from verifier.analysis.selectors import BadClaim, select, unchecked_fields
from verifier.checks.base import MAX_LISTED, Check, Finding
from verifier.checks.context import Context
from verifier.contract.model import Contract
from verifier.errors import RemoteError, VerifierError
from verifier.model.public_verdict import CheckResult, ContractName, Evidence, Reason, Verdict

MAX_MESSAGE = 4000

Progress = Callable[[Check], None]


@dataclass(frozen=True)
class _Outcome:
    reason: Reason | None
    message: str = ""
    report: dict[str, Any] | None = None
    checks: tuple[CheckResult, ...] = ()


def judge(
    contract: Contract, name: ContractName, handed_back: str | None, context: Context, progress: Progress | None = None
) -> Verdict:
    """Judge what an agent handed back. With None, it ended without handing anything back."""
    outcome = _outcome(contract, handed_back, context, progress)
    looked = outcome.report is not None and outcome.reason != "blocked"
    return Verdict(
        status="rejected" if outcome.reason else "verified",
        reason=outcome.reason,
        message=outcome.message,
        contract=name,
        report=outcome.report,
        checks=list(outcome.checks),
        unchecked=unchecked_fields(context.report, context.looked_at) if looked else [],
        evidence=Evidence(
            transcript=context.transcript.path,
            tool_calls=len(context.transcript.calls),
            workspace=context.workspace.root,
            start_tree=context.start["tree"],
            tree=context.end["tree"],
            changed=sorted(path for change in context.changes.own for path in change.paths),
            perhaps_changed=sorted(path for change in context.changes.unclear for path in change.paths),
            files=context.files,
        ),
    )


def _outcome(contract: Contract, handed_back: str | None, context: Context, progress: Progress | None) -> _Outcome:
    if handed_back is None:
        cause = context.transcript.api_error or "it reached its turn limit, or was stopped"
        return _Outcome("incomplete", f"The agent ended without handing in a report: {cause}")
    try:
        report = context.report = find_report(handed_back)
    except NoReport as error:
        return _Outcome("no_report", str(error))
    if _gives_up(report, contract):
        return _Outcome(
            "blocked", f"The agent says that it could not finish: {report['blocked'][:MAX_MESSAGE]}", report
        )
    try:
        if problems := list(islice(violations(contract.report_schema, report), MAX_LISTED)):
            return _Outcome("schema", "The report does not match its schema: " + "; ".join(problems), report)
    except VerifierError as error:
        return _Outcome("error", str(error), report)
    results = _run_checks(contract.checks, context, progress)
    statuses = {result.status for result in results}
    reason: Reason | None = "check_failed" if "failed" in statuses else "error" if "error" in statuses else None
    return _Outcome(reason, "", report, results)


def _gives_up(report: dict[str, Any], contract: Contract) -> bool:
    why = report.get("blocked")
    is_own_field = "blocked" in contract.report_schema.get("properties", {}) and len(report) > 1
    return isinstance(why, str) and bool(why.strip()) and not is_own_field


def _run_checks(checks: list[Check], context: Context, progress: Progress | None) -> tuple[CheckResult, ...]:
    """Cheap checks go first. The results keep the contract's order."""
    results: dict[int, CheckResult] = {}
    for index, check in sorted(enumerate(checks), key=lambda pair: pair[1].runs_programs):
        rejecting = next((result for result in results.values() if result.status in ("failed", "error")), None)
        if check.runs_programs and rejecting:
            results[index] = _result(check, "skipped", f"not run, because {rejecting.name} did not pass")
            continue
        if check.runs_programs and progress:
            progress(check)
        started = time.time()
        results[index] = _run_check(check, context)
        results[index].started_at, results[index].seconds = started, round(time.time() - started, 4)
    return tuple(results[index] for index in range(len(checks)))


def _run_check(check: Check, context: Context) -> CheckResult:
    try:
        if check.when == "changed" and not _has_cause(check, context):
            return _result(check, "skipped", "the agent changed nothing and makes no such claim")
        finding = check.evaluate(context)
    except BadClaim as error:
        finding = Finding("failed", str(error))
    except RemoteError as error:
        return _result(check, "error", str(error), ran_on=error.ran_on)
    except VerifierError as error:
        return _result(check, "error", str(error))
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        return _result(check, "error", f"the check crashed: {error!r}")
    status = "warned" if finding.status == "failed" and check.severity == "warn" else finding.status
    return _result(check, status, finding.message, counts=finding.counts, log=finding.log, ran_on=finding.ran_on)


def _has_cause(check: Check, context: Context) -> bool:
    changes = context.changes
    return bool(changes.own or changes.unclear) or any(_is_claimed(s, context.report) for s in check.selectors)


def _is_claimed(selector: str, report: dict[str, Any]) -> bool:
    try:
        return any(select(selector, report)[0])
    except BadClaim:
        return False


def _result(check: Check, status: Any, message: str, **details: Any) -> CheckResult:
    if len(message) > MAX_MESSAGE:
        message = f"{message[:MAX_MESSAGE]}… (cut)"
    about = {"type": check.type, "name": check.label, "claims": check.selectors, "runs_programs": check.runs_programs}
    return CheckResult.model_validate(about | {"status": status, "message": message} | details)
