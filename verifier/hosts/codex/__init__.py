"""Adapts OpenAI's Codex CLI. Every hook loads this file, so all else is imported late."""

from __future__ import annotations

from verifier.hosts.defaults import HostDefaults
from verifier.model.event import HookOutput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
    from pathlib import Path

    from verifier.model.aliases import Json
    from verifier.model.asking import Asker
    from verifier.model.diagnosis import Diagnosis
    from verifier.model.event import Answer, Event
    from verifier.model.permissions import Permissions, Sandbox, SandboxedRun
    from verifier.model.project import Project
    from verifier.model.run import AgentInfo, RunRecord
    from verifier.model.transcript import OtherAgents, TranscriptFollower


class Codex(HostDefaults):
    name = option = "codex"
    title = "Codex"
    config_folder = ".codex"
    signs: tuple[str, ...] = (".codex", "AGENTS.md")
    instruction_files: tuple[str, ...] = ("AGENTS.md", "AGENTS.override.md")
    variable_prefix = "CODEX"
    default_agent_type = "default"
    replaces_results = False
    polls_results = True
    # With OpenAI's API, a message to an agent is ciphertext.
    may_hide_prompts = True

    def parse(self, project: Project, payload: Json, environment: Mapping[str, str], role: str) -> Event | None:
        from verifier.hosts.codex.events import parse

        return parse(payload, environment)

    def respond(self, project: Project, event: Event, answer: Answer) -> HookOutput:
        from verifier.hosts.codex.events import respond

        return respond(event, answer)

    def report_fault(self, message: str) -> HookOutput:
        return HookOutput(body={"systemMessage": message})

    def permissions(self, project: Project, run: RunRecord, environment: Mapping[str, str]) -> Permissions:
        from verifier.hosts.codex.permissions import permissions

        return permissions(project, run, environment)

    def sandbox_command(self, sandbox: Sandbox, run: SandboxedRun) -> list[str]:
        from verifier.hosts.codex.sandbox import sandbox_command

        return sandbox_command(sandbox, run)

    def asker(self) -> Asker:
        from verifier.hosts.codex import asking

        return asking

    def locate_agent(self, run: RunRecord, named_transcript: str | None) -> AgentInfo:
        from verifier.hosts.codex.agents import locate

        return locate(named_transcript or run.transcript, run.session_id)

    def silent_end(self, run: RunRecord) -> str | None:
        from verifier.hosts.codex.agents import silent_end

        return silent_end(run.transcript)

    def follow_transcript(self, path: str, agent_id: str | None) -> TranscriptFollower:
        from verifier.hosts.codex.rollout import follow

        return follow(path)

    def other_agents(self, transcript: str, agent_id: str | None, main_transcript: str | None) -> OtherAgents:
        from verifier.hosts.codex.other_agents import NearbyRollouts

        return NearbyRollouts(transcript)

    def agent_id_of(self, transcript: Path) -> str | None:
        from verifier.hosts.codex.agents import meta_of

        return str(meta_of(str(transcript)).get("id") or "") or None

    def settings_files(self, roots: Sequence[str], environment: Mapping[str, str]) -> list[str]:
        from verifier.hosts.codex.agents import user_config_folder

        folders = [*(f"{root}/.codex" for root in roots), user_config_folder(environment)]
        files = []
        for folder in folders:
            files += [f"{folder}/hooks.json", f"{folder}/config.toml"]
        return files

    def agent_file(self, name: str) -> str:
        return f".codex/agents/{name}.toml"

    def is_registered(self, root: Path) -> bool:
        from verifier.hosts.codex.registration import hooks_in

        return bool(hooks_in(root))

    def install(self, project: Project, *, shared: bool, mcp: bool, fail_closed: bool | None) -> list[str]:
        from verifier.hosts.codex.registration import install

        return install(project, mcp=mcp, fail_closed=fail_closed)

    def uninstall(self, project: Project) -> list[str]:
        from verifier.hosts.codex.registration import uninstall

        return uninstall(project)

    def diagnose_hooks(self, project: Project, budget: float, start: Path) -> Iterator[Diagnosis]:
        from verifier.hosts.codex.diagnosis import diagnose_hooks

        return diagnose_hooks(project, start)

    def agent_types(self, root: Path) -> tuple[set[str], list[Diagnosis]]:
        from verifier.hosts.codex.roles import agent_types

        return agent_types(root)

    def writing_agents(self, root: Path, *, personal: bool) -> list[str]:
        from verifier.hosts.codex.roles import writing_agents

        return writing_agents(root, personal=personal)
