"""Gates for agent teams: the form of a new task, and checks before a task is completed or a teammate goes idle."""

from __future__ import annotations

import os

from verifier.contract.catalog import MAIN
from verifier.lifecycle import runs as lifecycle
from verifier.store import queue, verdicts, workers
from verifier.store.files import append, read_bytes, remove
from verifier.store.project import safe_name
from verifier.store.runs import Run
from verifier.views.wording import results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Invocation
    from verifier.store.codec import Json


def task_created(hook: Invocation) -> Json:
    name, contract, _ = _member(hook)
    if not contract or not contract["team"].get("task") or contract["mode"] != "enforce":
        return {}
    from verifier.analysis.schemas import violations

    task = {"subject": hook.event.get("task_subject") or "", "description": hook.event.get("task_description") or ""}
    problems = "; ".join(violations(contract["team"]["task"], task))
    hook.project.prepare()
    # A refused task gets a new id each time, so refusals are counted for whoever creates them.
    refusals = f"{hook.project.sessions}/{hook.session_id}.{safe_name(hook.agent_id or name)}.refusals"
    if problems and len(read_bytes(refusals) or b"") + 1 < contract["max_attempts"]:
        append(refusals, b".")
        return {
            "decision": "block",
            "reason": f"The task is not in the form that {contract['file']} requires: {problems}",
        }
    remove(refusals)
    return (
        {"systemMessage": f"verifier let an ill-formed task through after its last try: {problems}"} if problems else {}
    )


def task_completed(hook: Invocation) -> Json:
    return _gate(hook, "completed", f"task-{hook.event.get('task_id')}", "complete the task")


def teammate_idle(hook: Invocation) -> Json:
    return _gate(hook, "idle", f"idle-{hook.event.get('teammate_name')}", "stop")


def _gate(hook: Invocation, gate: str, subject: str, wish: str) -> Json:
    name, contract, member = _member(hook)
    if not contract or not (contract["team"].get(gate) or (contract["problem"] and contract.get("team_lost"))):
        return {}
    if member and _may_rest(member):
        return {}
    run = _gate_run(hook, safe_name(f"{subject}-{hook.session_id[:8]}"), name, contract, member)
    if not hook.owns(run):
        return {}
    job_id = queue.submit(run, "gate", hook.environment)
    workers.ensure(hook.project, hook.environment)
    if not run.enforced:
        return {}
    verdict = workers.await_verdict(run, job_id, hook.environment, hook.abandoned)
    if not verdict["final"]:
        return {"decision": "block", "reason": results.for_gate(verdict, wish)}
    return {} if verdict["status"] == "verified" else {"systemMessage": results.headline(verdict)}


def _may_rest(member: Run) -> bool:
    """Its stop has just been verified, or it has said that it cannot finish, or it was halted."""
    is_judged = member["state"] == "finished" and member["job"]
    return bool(is_judged) and verdicts.of_job(member, member["job"])["reason"] in (None, "blocked", "incomplete")


def _member(hook: Invocation) -> tuple[str, Json | None, Run | None]:
    """Who the event is about, the contract that binds them, and their own run if they have one."""
    run = Run.load(hook.project, hook.agent_id) if hook.agent_id else None
    if run and run.contract:
        return run["agent_type"], run.contract, run
    names = [str(name) for name in (hook.agent_id and hook.agent_type, hook.event.get("teammate_name")) if name]
    for name in names or [MAIN]:
        if contract := hook.contract_for(name):
            return name, contract, None
    return "", None, None


def _gate_run(hook: Invocation, run_id: str, name: str, contract: Json, member: Run | None) -> Run:
    """A gate has a run and a verdict of its own, so that it spends none of its agent's attempts."""
    if run := Run.load(hook.project, run_id):
        lifecycle.reopen(hook, run)
        return run
    transcript = member["transcript"] if member and os.path.exists(member["transcript"]) else None
    fields = {"gate": True, "adopted": True, "parent_agent_id": hook.agent_id}
    run = lifecycle.begin(hook, run_id, name, contract | {"verifies": True}, **fields)
    # The lead answers for every change, whoever made it.
    inherited: Json = {"isolated": True, "for_the_lead": True}
    if member and member["start"]:
        inherited = {key: member[key] for key in ("start", "rules", "workspace", "isolated")}
    run.update(transcript=transcript or hook.event.get("transcript_path"), **inherited)
    return run
