"""Gathers what the pipeline needs for a job, from the run's record and the world."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from verifier.analysis.attribution import attribute
from verifier.analysis.redaction import redact
from verifier.analysis.selectors import is_selector
from verifier.checks.base import Check
from verifier.checks.context import Context
from verifier.contract.loading import build_contract
from verifier.contract.model import Contract
from verifier.engine.pipeline import judge
from verifier.engine.tampering import tampering
from verifier.errors import CannotJudge, VerifierError
from verifier.execution.local import LocalRunner
from verifier.execution.model import Runner
from verifier.execution.remote.departure import RemoteJobBuilder
from verifier.execution.remote.runner import RemoteRunner
from verifier.execution.remote.settings import without_credentials
from verifier.execution.sharing import SharedRuns
from verifier.model.public_verdict import CheckResult, ContractName, Verdict
from verifier.model.transcript import Transcript
from verifier.store import verdicts
from verifier.store.files import write_bytes
from verifier.store.runs import Run
from verifier.worker.hand_in import HandIn, await_hand_in
from verifier.workspace import Snapshot, Workspace


def judge_job(run: Run, job: dict[str, Any], shared: SharedRuns) -> Verdict:
    hand_in = await_hand_in(run, job)
    try:
        verdict = _judge(run, job, hand_in, shared)
    except VerifierError as error:
        verdict = Verdict.model_validate(verdicts.unjudged(run, "error", str(error)))
        if job["kind"] == "incomplete" or (hand_in.text is None and not hand_in.problem):
            verdict.reason, verdict.message = "incomplete", f"The agent ended without handing in a report, and {error}"
    if job["kind"] == "incomplete":
        verdict.message = job["cause"]
    verdict.evidence.message = _keep_last_words(run, job, hand_in.last_words)
    verdict.evidence.permission_mode = run["permission_mode"]
    return verdict


def _judge(run: Run, job: dict[str, Any], hand_in: HandIn, shared: SharedRuns) -> Verdict:
    assert run.contract
    if problem := run.contract["problem"] or run["fault"] or hand_in.problem:
        raise CannotJudge(problem)
    contract = build_contract(run.contract["source"], run.contract["file"])
    if job["kind"] == "gate":
        contract = _without_claims(contract, knows_the_start=not run["for_the_lead"])
    context = _context(run, job, contract, hand_in.transcript, shared)
    if tampered := tampering(run, context):
        # Nothing is run for an agent that has rewritten the rules.
        contract = contract.model_copy(update={"checks": []}) if tampered.status == "failed" else contract
    name = ContractName.model_validate(verdicts.identity(run)["contract"])
    verdict = judge(contract, name, hand_in.text, context, partial(_show_progress, run))
    if hand_in.lags:
        message = "the host had not written all of the transcript, so its last tool calls may not have been seen"
        verdict.checks.append(CheckResult(type="transcript", name="transcript", status="warned", message=message))
    if tampered:
        verdict.checks.insert(0, tampered)
        if tampered.status == "failed" and verdict.reason != "incomplete":
            verdict.status, verdict.reason = "rejected", "check_failed"
    return verdict


def _context(run: Run, job: dict[str, Any], contract: Contract, transcript: Transcript, shared: SharedRuns) -> Context:
    assert run.contract
    project = run.project
    if not os.path.isdir(run["workspace"]):
        raise CannotJudge(f"the agent's workspace, {run['workspace']}, is gone")
    workspace = Workspace(run["workspace"], project.snapshots, project.generated)
    start: Snapshot = run["start"]
    end: Snapshot = job.get("end") or workspace.snapshot()
    logs = Path(run.folder, "logs", job["id"])
    environment = without_credentials(job["environment"])
    last_action = _last_action(run, transcript)

    def make_runner(pinned: bool) -> Runner:
        return LocalRunner(workspace, start, end, environment, logs, project=Path(project.root), pinned=pinned)

    runner = shared.runner(
        make_runner,
        workspace=workspace.root,
        tree=end["tree"],
        agent_id=run.id,
        environment=environment,
        last_action=last_action,
        queued_at=job["queued_at"],
    )
    if project.has_broker(job["environment"]):
        runner = RemoteRunner(
            settings=project.settings,
            environment=job["environment"],
            workspace=workspace,
            start=start["tree"],
            tree=end["tree"],
            departure=RemoteJobBuilder(contract, workspace, end["head"], environment, Path(project.root)),
            local=runner,
            logs=logs,
            agent_id=run.id,
            last_action=last_action,
            queued_at=job["queued_at"],
        )

    return Context(
        report={},
        transcript=transcript,
        workspace=workspace,
        start=start,
        end=end,
        runner=runner,
        attribute=partial(
            attribute,
            workspace,
            start,
            end,
            transcript,
            isolated=run["isolated"],
            main_transcript=run["main_transcript"],
        ),
        environment=environment,
        code_root=Path(project.root),
        pinned_code=run.contract["code"],
        has_report=job["kind"] != "gate",
    )


def _last_action(run: Run, transcript: Transcript) -> float:
    acted = (call.ended or call.started or 0 for call in transcript.calls if call.name != "SubagentHandback")
    return float(max([run["started_at"], *acted]))


def _without_claims(contract: Contract, *, knows_the_start: bool) -> Contract:
    """A team gate has no report. Each check runs without its claims, or not at all if it needs them."""
    checks = []
    for check in contract.checks:
        fields = {}
        for key, value in check.model_dump(by_alias=True, exclude_unset=True).items():
            literal = [item for item in value if not is_selector(item)] if isinstance(value, list) else value
            if not is_selector(value) and (literal or literal == value):
                fields[key] = literal
        with suppress(ValidationError):
            # With no start to compare with, work that was committed would look like no change.
            checks.append(type(check).model_validate(fields if knows_the_start else fields | {"when": "always"}))
    if not checks:
        raise CannotJudge("a team gate has no report, and the contract has no check that can run without one")
    return contract.model_copy(update={"checks": checks, "report": None})


def _show_progress(run: Run, check: Check) -> None:
    with suppress(OSError):
        run.update(check=check.label)


def _keep_last_words(run: Run, job: dict[str, Any], words: str) -> str | None:
    if not words:
        return None
    path = f"{run.folder}/{job['id']}.unverified.txt"
    text = f"UNVERIFIED: the agent's own last words, which nothing has checked.\n\n{redact(words)}\n"
    write_bytes(path, text.encode(errors="replace"))
    return path
