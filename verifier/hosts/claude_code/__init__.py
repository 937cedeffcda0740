"""Claude Code, and the Agent SDK that runs it. What a tool hook does not need is imported late."""

from __future__ import annotations

import os

from verifier.hosts.claude_code import agents, answers, events, tools
from verifier.hosts.defaults import HostDefaults

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping, Sequence
    from pathlib import Path

    from verifier.model.diagnosis import Diagnosis, ToolNeed
    from verifier.model.event import Event
    from verifier.model.policy import CompiledPolicy
    from verifier.model.project import Project
    from verifier.model.transcript import OtherAgents, TranscriptFollower


class ClaudeCode(HostDefaults):
    name = "claude_code"
    option = "claude"
    signs: tuple[str, ...] = (".claude", "CLAUDE.md")
    title = "Claude Code"
    config_folder = ".claude"
    worktree_folders: tuple[str, ...] = (".claude/worktrees",)
    # It saves a permission here while the call that asked for it is under way.
    self_written_files: tuple[str, ...] = (".claude/settings.local.json",)
    project_variable = "CLAUDE_PROJECT_DIR"
    variable_prefix = "CLAUDE"
    default_agent_type = tools.DEFAULT_AGENT_TYPE
    permission_modes: tuple[str, ...] = ("default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions")
    shell_tools: tuple[str, ...] = (*tools.SHELL_TOOLS, tools.POWERSHELL)
    strips_otel_variables = True
    transcript_lags = True

    parse = staticmethod(events.parse)
    respond = staticmethod(answers.respond)
    report_fault = staticmethod(answers.report_fault)
    contract_name = staticmethod(tools.contract_name)
    locate_agent = staticmethod(agents.locate)

    def was_interrupted(self, event: Event) -> bool:
        return events.was_interrupted(event)

    def is_own_worktree(self, folder: str, agent_id: str) -> bool:
        return os.path.basename(folder) == f"agent-{agent_id}"

    def follow_transcript(self, path: str, agent_id: str | None) -> TranscriptFollower:
        from verifier.hosts.claude_code.transcript import follow

        return follow(path)

    def other_agents(self, transcript: str, agent_id: str | None, main_transcript: str | None) -> OtherAgents:
        from verifier.hosts.claude_code.other_agents import NearbyTranscripts

        return NearbyTranscripts(transcript, main_transcript, is_main=agent_id is None)

    def agent_id_of(self, transcript: Path) -> str:
        return transcript.stem.removeprefix("agent-")

    def settings_files(self, roots: Sequence[str], environment: Mapping[str, str]) -> list[str]:
        files = [f"{root}/.claude/{name}" for root in roots for name in ("settings.json", "settings.local.json")]
        user_folder = agents.user_config_folder(environment)
        return [*files, f"{user_folder}/settings.json", f"{user_folder}/session-env"]

    def shell_setup(self, session_id: str, environment: Mapping[str, str]) -> str:
        from verifier.hosts.claude_code.env_files import shell_setup

        return shell_setup(session_id, environment)

    def agent_file(self, name: str) -> str:
        return f".claude/agents/{name}.md"

    def is_registered(self, root: Path) -> bool:
        from verifier.hosts.claude_code.diagnosis import is_registered

        return is_registered(root)

    def install(self, project: Project, *, shared: bool, mcp: bool, fail_closed: bool | None) -> list[str]:
        from verifier.hosts.claude_code.registration import install

        return install(project, shared=shared, mcp=mcp, fail_closed=fail_closed)

    def uninstall(self, root: Path) -> list[str]:
        from verifier.hosts.claude_code.registration import unregister

        return unregister(root)

    def diagnose_hooks(self, project: Project, budget: float, start: Path) -> Iterator[Diagnosis]:
        from verifier.hosts.claude_code.diagnosis import diagnose_hooks

        return diagnose_hooks(project, budget, start)

    def agent_types(self, root: Path) -> tuple[set[str], list[Diagnosis]]:
        from verifier.hosts.claude_code.agent_files import agent_types

        return agent_types(root)

    def writing_agents(self, root: Path, *, personal: bool) -> list[str]:
        from verifier.hosts.claude_code.agent_files import writing_agents

        return writing_agents(root, personal=personal)

    def diagnose_agents(
        self, root: Path, is_bound: Callable[[str], bool], needs: list[ToolNeed], policy: CompiledPolicy | None
    ) -> Iterator[Diagnosis]:
        from verifier.hosts.claude_code.agent_files import diagnose_agents

        return diagnose_agents(root, is_bound, needs, policy)
