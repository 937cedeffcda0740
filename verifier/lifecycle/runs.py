"""Opens, reopens and finds the run of an agent."""

from __future__ import annotations

import os
import time

from verifier.contract.catalog import rule_digests
from verifier.errors import VerifierError
from verifier.lifecycle import shell_environment
from verifier.model.contract import MAIN
from verifier.model.run import AgentInfo, RunRecord
from verifier.store import evidence
from verifier.store.folders import prepare, write_fault
from verifier.store.runs import AgentRun

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook
    from verifier.model.contract import CompiledContract


def new_run(hook: Hook, agent_id: str, agent_type: str, contract: CompiledContract | None) -> AgentRun:
    """Make a run, which is in memory only until `begin` stores it."""
    record = RunRecord(
        agent_id=agent_id,
        agent_type=agent_type,
        contract_name=contract.name if contract else None,
        started_at=time.time(),
        main_transcript=hook.event.main_transcript,
    )
    run = AgentRun(hook.project, record, contract)
    _start_working(hook, run)
    return run


def begin(hook: Hook, run: AgentRun) -> AgentRun:
    """Store a new run with its contract and a snapshot. If another hook has just done so, give its run."""
    from verifier.store import verdicts

    if not run.transcript and not run.is_turn:
        info = _locate(hook, run)
        _add_info(run, info)
        run.may_be_in_workflow = info.session_has_workflows
    prepare(hook.project)
    os.makedirs(run.folder, 0o700, exist_ok=True)
    if run.contract and not run.start and not run.is_turn:
        record_workspace(hook, run, run.contract)
    _resolve_contract(hook, run)
    with run.lock():
        if earlier := AgentRun.load(hook.project, run.id):
            return earlier
        verdicts.withdraw(hook.project, run.id)
        if run.verifies:
            shell_environment.pin(hook, run)
        run.create()
        if not run.contract and not run.may_be_in_workflow:
            run.unwatch_calls()
    evidence.note(run, "start", contract=run.contract_name)
    return run


def _resolve_contract(hook: Hook, run: AgentRun) -> None:
    """Give the run the starter's checks for its starting snapshot, so that they are pinned with it."""
    if run.contract is None or run.contract.is_resolved or not run.start:
        return
    from verifier.contract.resolving import resolve
    from verifier.workspace import Workspace

    project = hook.project
    workspace = Workspace(run.workspace, project.snapshots, project.generated, hook.environment)
    try:
        run.contract = resolve(run.contract, project, workspace, run.start["tree"])
    except Exception:  # The run must still be stored. The engine meets the same fault, and reports it.
        return


def reopen(hook: Hook, run: AgentRun, *, resumed: bool = False) -> None:
    """Reopen the run of an agent that works again. It loses its verdict, and keeps its snapshot and contract."""
    from verifier.store import verdicts

    is_own_resume = resumed and hook.owns(run)
    with run.editing():
        # A resumed agent that is still `running` had ended with no event.
        if run.state != "finished" and not is_own_resume:
            return
        if run.awaited_commands and run.state == "running":  # It only waited, so its attempts and counts go on.
            run.awaited_commands = ()
            return
        verdicts.withdraw(run.project, run.id)
        is_undelivered = run.state == "finished" and not (run.delivered or run.handed_back)
        run.has_stale_notification = resumed and is_undelivered
        run.paused = run.handed_back = run.gave_output = run.delivered = run.reminded = False
        run.halted = run.finished_at = run.message_checksum = None
        run.job, run.awaited_commands = "", ()
        _start_working(hook, run)
        if run.verifies:
            shell_environment.pin(hook, run)
        if is_own_resume and run.contract and not os.path.isdir(run.workspace):
            # A host removes a worktree in which nothing changed, and resumes its agent in the project.
            record_workspace(hook, run, run.contract)
        if not run.contract and not run.background_agents:
            run.unwatch_calls()
    evidence.note(run, "resume")


def go_on(hook: Hook, run: AgentRun) -> None:
    """Open the run of a finished agent that speaks or works again, though no event said that it was resumed.

    Unless somebody has written to it, another hook has kept it from stopping, and it is still on the same hand-in.
    """
    from verifier.store import queue

    # Where a result cannot be replaced, the host also fires no event for a follow-up.
    may_have_follow_up = run.is_teammate or (run.delivered and not hook.host.replaces_results)
    has_handed_in = run.verifies and run.attempt and not (run.is_ending or run.interruption)
    has_used_tool = run.handed_back or run.gave_output
    if has_handed_in and not (may_have_follow_up or has_used_tool) and run.messaged_at < queue.time_of(run.job):
        take_back_verdict(hook, run)
    else:
        reopen(hook, run)


def take_back_verdict(hook: Hook, run: AgentRun) -> None:
    """Withdraw a final verdict. The attempt is made again."""
    from verifier.store import verdicts

    with run.editing():
        if run.state == "finished" and not run.halted:
            verdicts.withdraw(run.project, run.id)
            run.state, run.finished_at, run.delivered = "running", None, False
            run.attempt -= 1
            shell_environment.pin(hook, run)
        run.hold = None


def find(hook: Hook, agent_id: str, agent_type: str) -> AgentRun | None:
    """Return the agent's run. An agent with no record gets one if a contract binds it."""
    if run := AgentRun.load(hook.project, agent_id):
        return run
    contract = hook.contract_for(agent_type) if agent_type else None
    if contract is None:
        return None
    # A glob would also match the host's own agents, which nobody spawns and no hook sees start.
    if agent_type not in contract.agents and not spawned_type(hook, agent_id) and not write_fault(hook.project):
        return None
    run = new_run(hook, agent_id, agent_type, contract)
    run.adopted = True
    return begin(hook, run)


def spawned_type(hook: Hook, agent_id: str) -> str:
    """Return the type that the host noted when the agent was spawned, or an empty string if there is no note."""
    return hook.host.locate_agent(new_run(hook, agent_id, "", None), None).agent_type


def record_metadata(hook: Hook, run: AgentRun) -> None:
    """Store what the host only tells after the start: the agent's parent, transcript and permission mode."""
    if run.is_turn:
        return
    mode = named_transcript = None
    if hook.event.agent_id == run.id:
        mode, named_transcript = hook.event.permission_mode, hook.event.agent_transcript
    info = None
    if named_transcript not in (None, run.transcript) or not run.depth:
        info = _locate(hook, run)
    has_news = info is not None and (info.transcript != run.transcript or info.depth != run.depth)
    if not has_news and mode in (None, run.permission_mode):
        return
    with run.editing():
        run.permission_mode = mode or run.permission_mode
        if info:
            _add_info(run, info)


def _locate(hook: Hook, run: AgentRun) -> AgentInfo:
    event = hook.event
    is_own_event = event.agent_id == run.id
    named_transcript = event.agent_transcript if is_own_event else None
    info = hook.host.locate_agent(run, named_transcript)
    if is_own_event and event.depth:
        info.parent_agent_id, info.depth = event.parent_agent_id, event.depth
    if info.spawn_name:
        from verifier.store import spawns

        for spawn in spawns.of_session(run.project, run.session_id):
            if (spawn.name, spawn.parent_agent_id) == (info.spawn_name, info.parent_agent_id):
                info.spawn_call_id = spawn.call_id
    return info


def _add_info(run: AgentRun, info: AgentInfo) -> None:
    run.transcript, run.workflow = info.transcript, info.workflow
    if info.depth:
        run.parent_agent_id, run.depth, run.spawn_call_id = info.parent_agent_id, info.depth, info.spawn_call_id


def _start_working(hook: Hook, run: AgentRun) -> None:
    run.state = "running"
    run.attempt = 0
    run.resumed_at = time.time()
    run.session_id = hook.event.session_id
    run.registration = hook.registration
    run.host = hook.host.name
    run.host_pid = hook.event.host_pid
    run.is_polled = hook.host.polls_results and run.verifies and run.agent_type != MAIN
    run.is_ending = False
    run.hold, run.holds, run.interruption = None, 0, None
    run.user_folder = hook.project.user_folder


def record_workspace(hook: Hook, run: AgentRun, contract: CompiledContract) -> None:
    from verifier.lifecycle.permissions import read_permissions
    from verifier.workspace import Workspace, locate
    from verifier.workspace.location import work_trees_above

    project = hook.project
    run.workspace, run.isolated = project.root, False
    try:
        run.workspace = locate(project.root, hook.event.cwd or project.root)
        # A child of a worktree agent, or any agent of a session that runs in a worktree, shares that worktree.
        run.isolated = hook.host.is_own_worktree(next(work_trees_above(run.workspace), ""), run.id)
        if not run.verifies or contract.problem:
            return
        if (contract.budget or contract.extension) and run.permissions is None:
            run.permissions = read_permissions(project, run, contract, hook.environment).to_json()
        workspace = Workspace(run.workspace, project.snapshots, project.generated, hook.environment)
        start = workspace.starting_snapshot()
        # Nobody saw an adopted agent start, so the last commit is the best guess at what it found.
        if run.adopted and start["head"]:
            start = workspace.snapshot_at("HEAD")
        run.start, run.rule_digests = start, rule_digests(project, contract.code)
    except (VerifierError, OSError) as error:
        run.fault = f"the workspace could not be recorded when the agent started: {error}"
