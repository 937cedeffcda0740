"""Finds where the host keeps an agent's transcript, and reads the undocumented file beside it."""

from __future__ import annotations

import os

from verifier.errors import CannotJudge
from verifier.model.run import AgentInfo
from verifier.store.files import names_in, read_json
from verifier.store.folders import safe_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from verifier.model.run import RunRecord


def user_config_folder(environment: Mapping[str, str]) -> str:
    home = environment.get("HOME") or os.path.expanduser("~")
    return environment.get("CLAUDE_CONFIG_DIR") or f"{home}/.claude"


def locate(run: RunRecord, named_transcript: str | None) -> AgentInfo:
    info = info_beside(_find_transcript(run, named_transcript))
    info.session_has_workflows = os.path.isdir(f"{_session_folder(run)}/subagents/workflows")
    return info


def info_beside(transcript: str) -> AgentInfo:
    info = AgentInfo(transcript=transcript)
    above, _, folder = os.path.dirname(transcript).rpartition("/")
    if above.endswith("/subagents/workflows"):
        info.workflow = safe_name(folder)
    try:
        meta = read_json(_meta_path(transcript))
    except (CannotJudge, OSError):  # The host may be writing it.
        return info
    if meta:
        if parent := meta.get("parentAgentId"):
            info.parent_agent_id = safe_name(parent)
        least_depth = 2 if parent else 1
        info.depth = meta.get("spawnDepth") or least_depth
        info.spawn_call_id = meta.get("toolUseId")
        info.agent_type = str(meta.get("agentType") or "")
    return info


def _find_transcript(run: RunRecord, named: str | None) -> str:
    session_folder = _session_folder(run)
    expected = run.transcript or f"{session_folder}/subagents/agent-{run.agent_id}.jsonl"
    if not named:
        return _in_workflow(session_folder, run.agent_id) or expected
    for path in (named, expected):
        if os.path.exists(path) or os.path.exists(_meta_path(path)):
            return path
    # The host can name the wrong folder for an agent in a worktree.
    from glob import escape, glob

    projects = os.path.dirname(os.path.dirname(run.main_transcript or named))
    found = glob(f"{escape(projects)}/*/{run.session_id}/subagents/**/agent-{run.agent_id}.jsonl", recursive=True)
    return found[0] if found else named


def _session_folder(run: RunRecord) -> str:
    return (run.main_transcript or "").removesuffix(".jsonl")


def _in_workflow(session_folder: str, agent_id: str) -> str | None:
    folder = f"{session_folder}/subagents/workflows"
    paths = (f"{folder}/{name}/agent-{agent_id}.jsonl" for name in names_in(folder))
    return next((path for path in paths if os.path.exists(_meta_path(path)) or os.path.exists(path)), None)


def _meta_path(transcript: str) -> str:
    return f"{transcript.removesuffix('.jsonl')}.meta.json"
