"""Checks the form of a team's new task, and the work before a task is completed or a teammate goes idle."""

from __future__ import annotations

import os

from verifier.lifecycle import runs, shell_environment
from verifier.lifecycle.submission import await_verdict
from verifier.model.contract import MAIN
from verifier.model.event import Answer
from verifier.store import queue, verdicts, workers
from verifier.store.files import append, read_bytes, remove
from verifier.store.folders import prepare, safe_name
from verifier.store.runs import AgentRun
from verifier.views.wording import results
from verifier.views.wording.headline import headline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from verifier.lifecycle.hook import Hook
    from verifier.model.contract import CompiledContract


def task_created(hook: Hook) -> Answer:
    event = hook.event
    name, contract, _ = _member(hook)
    if not contract or not contract.enforced:
        return Answer()
    form = contract.team.get("task")
    if not form:
        return Answer()
    from verifier.analysis.schemas import violations

    problems = "; ".join(violations(form, {"subject": event.task_subject, "description": event.task_description}))
    prepare(hook.project)
    # A refused task gets a new id each time, so refusals are counted for whoever creates them.
    refusals = f"{hook.project.sessions}/{event.session_id}.{safe_name(event.agent_id or name)}.refusals"
    attempt = len(read_bytes(refusals) or b"") + 1
    if problems and attempt < contract.max_attempts:
        append(refusals, b".")
        return Answer(send_back=f"The task is not in the form that {contract.file} requires: {problems}")
    remove(refusals)
    if problems:
        return Answer(notice=f"verifier let an ill-formed task through after its last try: {problems}")
    return Answer()


def task_completed(hook: Hook) -> Answer:
    return _check(hook, "completed", f"task-{hook.event.task_id}", "complete the task")


def teammate_idle(hook: Hook) -> Answer:
    return _check(hook, "idle", f"idle-{hook.event.teammate}", "stop")


def _check(hook: Hook, key: Literal["completed", "idle"], subject: str, action: str) -> Answer:
    name, contract, member = _member(hook)
    if not contract or not (contract.team.get(key) or contract.team_lost):
        return Answer()
    if member and _needs_no_check(member):
        return Answer()
    run = _check_run(hook, safe_name(f"{subject}-{hook.event.session_id[:8]}"), name, contract, member)
    if not hook.owns(run):
        return Answer()
    job_id = queue.submit(run, "team_check", shell_environment.for_checks(hook, run))
    workers.ensure(hook.project, hook.environment)
    if not run.enforced:
        return Answer()
    verdict = await_verdict(hook, run, job_id)
    if not verdict["final"]:
        return Answer(send_back=results.for_team_check(verdict, action))
    if verdict["status"] == "verified":
        return Answer()
    return Answer(notice=headline(verdict))


def _needs_no_check(member: AgentRun) -> bool:
    """Tell whether the member has just passed its own checks, has said that it cannot finish, or was halted."""
    if member.state != "finished" or not member.job:
        return False
    return verdicts.of_job(member, member.job)["reason"] in (None, "unproven", "blocked", "incomplete")


def _member(hook: Hook) -> tuple[str, CompiledContract | None, AgentRun | None]:
    """Return who the event is about, the contract that binds them, and their own run if they have one."""
    event = hook.event
    own_type = None
    if event.agent_id:
        run = AgentRun.load(hook.project, event.agent_id)
        if run and run.contract:
            return run.agent_type, run.contract, run
        own_type = event.agent_type
    for name in list(filter(None, (own_type, event.teammate))) or [MAIN]:
        if contract := hook.contract_for(name):
            return name, contract, None
    return "", None, None


def _check_run(hook: Hook, run_id: str, name: str, contract: CompiledContract, member: AgentRun | None) -> AgentRun:
    """Return the team check's own run, which has its own verdict, so that it spends none of its agent's attempts."""
    if run := AgentRun.load(hook.project, run_id):
        runs.reopen(hook, run)
        return run
    contract = contract.copy()
    contract.verifies = True
    run = runs.new_run(hook, run_id, name, contract)
    run.is_team_check = run.adopted = True
    run.parent_agent_id = hook.event.agent_id
    run.transcript = hook.event.main_transcript or ""
    if member and os.path.exists(member.transcript):
        run.transcript = member.transcript
    if member and member.start:
        run.workspace, run.isolated = member.workspace, member.isolated
        run.start, run.rule_digests = member.start, member.rule_digests
        run.permissions = member.permissions
    else:
        run.is_for_lead = True
    return runs.begin(hook, run)
