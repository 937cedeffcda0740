"""Runs one check. Whatever goes wrong in it becomes its result."""

import time
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from verifier.analysis.selectors import BadClaim
from verifier.checks.base import MAX_LOCATIONS, Check, Finding, Subject
from verifier.checks.context import Context
from verifier.checks.support.own_work import UnclearCause
from verifier.engine.others_work import evaluate_own_work
from verifier.errors import NotPermitted, RemoteError, VerifierError
from verifier.model.colour import without_colour
from verifier.model.public_verdict import CheckResult
from verifier.model.task import RequirementResult
from verifier.model.verdict import CheckStatus, StoredCheck, new_check
from verifier.suite.likely_first import StoppedEarly

MAX_MESSAGE = 4000
MAX_LOCATION_MESSAGE = 500
NO_TRANSCRIPT = "this check reads the agent's transcript, which is missing. The host may have been told to keep none"
NOT_PERMITTED: CheckStatus = "error"
"""A run that the host's permissions rule out ends so. It is never a pass, and the agent cannot repair it."""


@dataclass(frozen=True)
class CheckOutcome:
    result: StoredCheck
    requirements: Mapping[tuple[str, str], RequirementResult] = field(default_factory=dict)
    notes: dict[str, Subject] = field(default_factory=dict)
    shown_tests: Sequence[Subject] = ()

    @property
    def status(self) -> CheckStatus:
        return self.result["status"]

    @property
    def rejects(self) -> bool:
        return self.status in ("failed", "error")


def run_check(check: Check, context: Context) -> CheckOutcome:
    started = time.time()
    outcome = _evaluate(check, context)
    outcome.result["started_at"], outcome.result["seconds"] = started, round(time.time() - started, 4)
    return outcome


def not_run(check: Check, why: str) -> CheckOutcome:
    return _outcome(check, "skipped", why)


def _evaluate(check: Check, context: Context) -> CheckOutcome:
    try:
        if not context.transcript.path and check.needs_transcript(context):
            if context.is_branch:
                return not_run(check, "it reads an agent's transcript, and a branch has none")
            return _outcome(check, "error", NO_TRANSCRIPT)
        return _from_finding(check, evaluate_own_work(check, context))
    except BadClaim as error:
        return _from_finding(check, Finding("failed", str(error)))
    except StoppedEarly as stop:
        return not_run(check, str(stop))
    except NotPermitted as error:
        return _outcome(check, NOT_PERMITTED, str(error))
    except UnclearCause as error:
        return _outcome(check, "warned" if check.severity == "warn" else "error", str(error))
    except VerifierError as error:
        outcome = _outcome(check, "error", str(error))
        if isinstance(error, RemoteError):
            outcome.result["ran_on"] = error.ran_on
        return outcome
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        return _outcome(check, "error", f"the check crashed: {error!r}")


def _from_finding(check: Check, finding: Finding) -> CheckOutcome:
    status = finding.status
    if status in ("failed", "unproven") and check.severity == "warn":
        status = "warned"
    result = _outcome(check, status, finding.message).result
    result["counts"], result["log"], result["ran_on"] = finding.counts, finding.log, finding.ran_on
    result["runs_programs"] = check.runs_programs and finding.ran_programs
    if status == "unproven" and finding.needs_test:
        result["needs_test"] = True
    if finding.locations:
        result["locations"] = [
            {"path": location.path, "line": location.line, "message": location.message[:MAX_LOCATION_MESSAGE]}
            for location in finding.locations[:MAX_LOCATIONS]
        ]
    if finding.examples:
        result["examples"] = list(finding.examples)
    if finding.test_files:
        result["test_files"] = dict(finding.test_files)
    if finding.usage:
        result["usage"] = {"model": finding.usage.model, "cost": finding.usage.cost}
    # A package's check may return anything, and an unknown status must not read as a pass.
    CheckResult.model_validate(result)
    return CheckOutcome(result, finding.requirements, dict(finding.notes), finding.shown_tests)


def _outcome(check: Check, status: CheckStatus, message: str) -> CheckOutcome:
    message = without_colour(message)
    if len(message) > MAX_MESSAGE:
        message = f"{message[:MAX_MESSAGE]}… (cut)"
    result = new_check(check.type, status, message, name=check.label)
    result["claims"], result["runs_programs"] = check.selectors, check.runs_programs
    return CheckOutcome(result)
