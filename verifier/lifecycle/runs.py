"""Opening, reopening and finding the run of an agent."""

from __future__ import annotations

import os
import time

from verifier.contract.catalog import rule_digests
from verifier.errors import CannotJudge, VerifierError
from verifier.store import evidence, verdicts
from verifier.store.files import append, read_bytes, read_json, write_bytes
from verifier.store.project import safe_name, start_marker, user_folder
from verifier.store.runs import Run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Invocation
    from verifier.store.codec import Json


def begin(hook: Invocation, agent_id: str, agent_type: str, contract: Json | None, **fields: object) -> Run:
    """Pin the contract and snapshot the workspace. If another hook has just done so, give its run."""
    project = hook.project
    run = Run(project, agent_id, _first_record(hook, agent_id, agent_type, contract) | fields, contract)
    if run.verifies:
        _leave_start_marker(run)
    project.prepare()
    os.makedirs(run.folder, 0o700, exist_ok=True)
    if contract:
        run.record |= _workspace_fields(hook, run, contract)
    with run.lock():
        if earlier := Run.load(project, agent_id):
            return earlier
        verdicts.withdraw(project, agent_id)
        run.create()
        if not contract:
            append(f"{project.free}/{agent_id}", b"")
    evidence.note(run, "start", contract=run["contract"])
    return run


def reopen(hook: Invocation, run: Run, *, resumed: bool = False) -> None:
    """An agent that works again loses its verdict. It keeps its snapshot and contract."""
    moved: Json = {}
    if resumed and run.contract and hook.owns(run) and not os.path.isdir(run["workspace"]):
        # The host removes a worktree in which nothing changed, and resumes its agent in the project.
        moved = _workspace_fields(hook, run, run.contract)
    with run.lock():
        run.refresh()
        # A resumed agent that is still `running` had ended with no event.
        if run["state"] != "finished" and not (resumed and hook.owns(run)):
            return
        verdicts.withdraw(run.project, run.id)
        owes_notice = resumed and run["state"] == "finished" and not run["delivered"] and not run["handed_back"]
        cleared = ("halted", "paused", "handed_back", "delivered", "reminded", "finished_at", "job", "said")
        run.save(**dict.fromkeys(cleared), **_round_fields(hook), **moved, late_notice=owes_notice)
        if not run.contract and not run["helpers"]:
            append(f"{run.project.free}/{run.id}", b"")
    evidence.note(run, "resume")


def find(hook: Invocation, agent_id: str, agent_type: str) -> Run | None:
    """The agent's run. An agent with no record gets one if the record was lost, or a contract names it exactly."""
    if run := Run.load(hook.project, agent_id):
        return run
    if started_as := read_bytes(start_marker(user_folder(hook.environment), hook.project, agent_id)):
        agent_type = started_as.decode(errors="replace")
        lost = f"the record of this agent's start, in {hook.project.state}, was deleted or could not be written"
        return begin(hook, agent_id, agent_type, hook.contract_for(agent_type) or _missing_contract(lost), fault=lost)
    contract = hook.contract_for(agent_type, globs=False) if agent_type else None
    return begin(hook, agent_id, agent_type, contract, adopted=True) if contract else None


def introduce(hook: Invocation, run: Run) -> None:
    """Record what the host only tells after the start: the agent's parent, transcript and permission mode."""
    facts: Json = {}
    if hook.agent_id == run.id and hook.event.get("permission_mode"):
        facts["permission_mode"] = hook.event["permission_mode"]
    named = hook.event.get("agent_transcript_path") if hook.agent_id == run.id else None
    if named or not run["depth"]:
        facts["transcript"] = transcript = _locate_transcript(run, named)
        facts |= _read_meta(transcript)
    if any(run[key] != value for key, value in facts.items()):
        run.update(**facts)


def _first_record(hook: Invocation, agent_id: str, agent_type: str, contract: Json | None) -> Json:
    main_transcript = str(hook.event.get("transcript_path") or "")
    return {
        "version": 1,
        "agent_id": agent_id,
        "agent_type": agent_type,
        "contract": contract["name"] if contract else None,
        "started_at": time.time(),
        "main_transcript": main_transcript or None,
        "transcript": f"{main_transcript.removesuffix('.jsonl')}/subagents/agent-{agent_id}.jsonl",
        **_round_fields(hook),
    }


def _round_fields(hook: Invocation) -> Json:
    host_pid = hook.environment.get("CLAUDE_PID", "")
    return {
        "state": "running",
        "attempt": 0,
        "resumed_at": time.time(),
        "session_id": hook.session_id,
        "registration": hook.registration,
        "host_pid": int(host_pid) if host_pid.isdecimal() else None,
        "user_folder": user_folder(hook.environment),
    }


def _workspace_fields(hook: Invocation, run: Run, contract: Json) -> Json:
    from verifier.workspace import Workspace, locate
    from verifier.workspace.location import work_trees_above

    project = hook.project
    fields: Json = {"workspace": project.root, "isolated": False}
    try:
        root = locate(project.root, str(hook.event.get("cwd") or project.root))
        # A helper of a worktree agent, or any agent of a session that runs in a worktree, shares that worktree.
        top = next(work_trees_above(root), "")
        fields = {"workspace": root, "isolated": os.path.basename(top) == f"agent-{run.id}"}
        if run.verifies and not contract["problem"]:
            workspace = Workspace(root, project.snapshots, project.generated)
            start = workspace.snapshot()
            # Nobody saw an adopted agent start, so the last commit is the best guess at what it found.
            if run["adopted"] and start["head"]:
                start = workspace.snapshot_at("HEAD") | {"time": 0}
            fields |= {"start": start, "rules": rule_digests(project, contract["code"])}
    except (VerifierError, OSError) as error:
        fields["fault"] = f"the workspace could not be recorded when the agent started: {error}"
    return fields


def _leave_start_marker(run: Run) -> None:
    path = start_marker(run["user_folder"], run.project, run.id)
    try:
        os.makedirs(run["user_folder"], 0o700, exist_ok=True)
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        write_bytes(path, run["agent_type"].encode(errors="replace"))
    except OSError:  # Sealing needs this folder too, and will say what is wrong with it.
        pass


def _missing_contract(problem: str) -> Json:
    from verifier.contract.salvage import broken_contract

    return broken_contract(b"", "unknown", problem)


def _locate_transcript(run: Run, named: str | None) -> str:
    """The host can name the wrong folder for an agent in a worktree."""
    expected: str = named or run["transcript"]
    for path in (expected, run["transcript"]):
        if os.path.exists(path) or os.path.exists(_meta_path(path)):
            return str(path)
    if not named:
        return expected
    from glob import escape, glob

    projects = os.path.dirname(os.path.dirname(run["main_transcript"] or expected))
    found = glob(f"{escape(projects)}/*/{run['session_id']}/subagents/**/agent-{run.id}.jsonl", recursive=True)
    return found[0] if found else expected


def _meta_path(transcript: str) -> str:
    return f"{transcript.removesuffix('.jsonl')}.meta.json"


def _read_meta(transcript: str) -> Json:
    try:
        meta = read_json(_meta_path(transcript))
    except (CannotJudge, OSError):  # The host may be writing it.
        return {}
    if not meta:
        return {}
    parent = meta.get("parentAgentId")
    return {
        "parent_agent_id": safe_name(parent) if parent else None,
        "depth": meta.get("spawnDepth") or (2 if parent else 1),
        "tool_use_id": meta.get("toolUseId"),
    }
