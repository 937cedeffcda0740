"""Adapts Claude Code, and the Agent SDK that runs it. Every hook loads this file, so all else is imported late."""

from __future__ import annotations

import os

from verifier.hosts.defaults import HostDefaults
from verifier.model.event import HookOutput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping, Sequence
    from pathlib import Path

    from verifier.model.aliases import Json
    from verifier.model.asking import Asker
    from verifier.model.diagnosis import Diagnosis, ToolNeed
    from verifier.model.event import Answer, Event
    from verifier.model.permissions import Permissions, Sandbox, SandboxedRun
    from verifier.model.policy import CompiledPolicy
    from verifier.model.project import Project
    from verifier.model.run import AgentInfo, RunRecord
    from verifier.model.transcript import OtherAgents, TranscriptFollower


class ClaudeCode(HostDefaults):
    name = "claude_code"
    option = "claude"
    signs: tuple[str, ...] = (".claude", "CLAUDE.md")
    instruction_files: tuple[str, ...] = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/*.md")
    title = "Claude Code"
    config_folder = ".claude"
    worktree_folders: tuple[str, ...] = (".claude/worktrees",)
    # It saves a permission here while the call that asked for it is under way.
    self_written_files: tuple[str, ...] = (".claude/settings.local.json",)
    project_variable = "CLAUDE_PROJECT_DIR"
    variable_prefix = "CLAUDE"
    default_agent_type = "general-purpose"
    permission_modes: tuple[str, ...] = ("default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions")
    shell_tools: tuple[str, ...] = ("Bash", "Monitor", "PowerShell")
    strips_otel_variables = True
    shares_call_ids = True

    def parse(self, project: Project, payload: Json, environment: Mapping[str, str], role: str) -> Event | None:
        from verifier.hosts.claude_code.events import parse

        return parse(project, payload, environment, role)

    def respond(self, project: Project, event: Event, answer: Answer) -> HookOutput:
        from verifier.hosts.claude_code.answers import respond

        return respond(project, event, answer)

    def report_fault(self, message: str) -> HookOutput:
        return HookOutput(body={"systemMessage": message})

    def was_interrupted(self, event: Event) -> bool:
        from verifier.hosts.claude_code.events import was_interrupted

        return was_interrupted(event)

    def contract_name(self, tool: str) -> str:
        from verifier.hosts.claude_code.tools import contract_name

        return contract_name(tool)

    def permissions(self, project: Project, run: RunRecord, environment: Mapping[str, str]) -> Permissions:
        from verifier.hosts.claude_code.permissions import permissions

        return permissions(project, run, environment)

    def sandbox_command(self, sandbox: Sandbox, run: SandboxedRun) -> list[str]:
        from verifier.hosts.claude_code.sandbox import sandbox_command

        return sandbox_command(sandbox, run)

    def asker(self) -> Asker:
        from verifier.hosts.claude_code import asking

        return asking

    def locate_agent(self, run: RunRecord, named_transcript: str | None) -> AgentInfo:
        from verifier.hosts.claude_code.agents import locate

        return locate(run, named_transcript)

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
        from verifier.hosts.claude_code.agents import user_config_folder

        files = []
        for root in roots:
            files += [f"{root}/.claude/settings.json", f"{root}/.claude/settings.local.json"]
        user_folder = user_config_folder(environment)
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

    def keep_registration(self, project: Project) -> None:
        from verifier.hosts.claude_code.registration import keep_local_settings

        keep_local_settings(project)

    def restore_registration(self, project: Project) -> str | None:
        from verifier.hosts.claude_code.kept_settings import put_back

        return put_back(project)

    def left_after_uninstall(self, root: Path) -> str | None:
        from verifier.hosts.claude_code.diagnosis import plugin_notice

        return plugin_notice(root)

    def uninstall(self, project: Project) -> list[str]:
        from verifier.hosts.claude_code.registration import unregister

        return unregister(project)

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
