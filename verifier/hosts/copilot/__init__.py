"""Adapts GitHub's Copilot CLI. Every hook loads this file, so all else is imported late."""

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
    from verifier.model.permissions import Permissions
    from verifier.model.project import Project
    from verifier.model.run import AgentInfo, RunRecord
    from verifier.model.transcript import OtherAgents, TranscriptFollower


class Copilot(HostDefaults):
    name = option = "copilot"
    title = "Copilot CLI"
    config_folder = ".github/hooks"
    signs: tuple[str, ...] = (
        ".github/copilot-instructions.md",
        ".github/instructions",
        ".github/agents",
        config_folder,
    )
    instruction_files: tuple[str, ...] = (".github/copilot-instructions.md", ".github/instructions/*.instructions.md")
    project_variable = "COPILOT_PROJECT_DIR"
    variable_prefix = "COPILOT"
    default_agent_type = "general-purpose"
    # An agent that fails fires no stop.
    polls_results = True

    def parse(self, project: Project, payload: Json, environment: Mapping[str, str], role: str) -> Event | None:
        from verifier.hosts.copilot.events import parse

        return parse(project, payload, environment, role)

    def respond(self, project: Project, event: Event, answer: Answer) -> HookOutput:
        from verifier.hosts.copilot.events import respond

        return respond(event, answer)

    def report_fault(self, message: str) -> HookOutput:
        return HookOutput(body={"type": "progress", "message": message})

    def was_interrupted(self, event: Event) -> bool:
        from verifier.hosts.copilot.agents import was_interrupted

        return was_interrupted(event)

    def permissions(self, project: Project, run: RunRecord, environment: Mapping[str, str]) -> Permissions:
        from verifier.hosts.copilot.permissions import permissions

        return permissions(project, run, environment)

    def asker(self) -> Asker:
        from verifier.hosts.copilot import asking

        return asking

    def locate_agent(self, run: RunRecord, named_transcript: str | None) -> AgentInfo:
        from verifier.model.run import AgentInfo

        return AgentInfo(transcript=run.transcript or run.main_transcript or "")

    def silent_end(self, run: RunRecord) -> str | None:
        from verifier.hosts.copilot.agents import silent_end

        return silent_end(run)

    def follow_transcript(self, path: str, agent_id: str | None) -> TranscriptFollower:
        from verifier.hosts.copilot.session_log import follow

        return follow(path, agent_id)

    def other_agents(self, transcript: str, agent_id: str | None, main_transcript: str | None) -> OtherAgents:
        from verifier.hosts.copilot.other_agents import NearbySessions

        return NearbySessions(transcript, agent_id)

    def agent_id_of(self, transcript: Path) -> str | None:
        from verifier.hosts.copilot.agents import last_agent

        return last_agent(transcript)

    def settings_files(self, roots: Sequence[str], environment: Mapping[str, str]) -> list[str]:
        from verifier.hosts.copilot.agents import user_config_folder

        names = ("hooks/verifier.json", "copilot/settings.json", "copilot/settings.local.json")
        folder = user_config_folder(environment)
        own = []
        for root in roots:
            own += [f"{root}/.github/{name}" for name in names]
        return [*own, f"{folder}/config.json", f"{folder}/settings.json"]

    def agent_file(self, name: str) -> str:
        return f".github/agents/{name}.agent.md"

    def is_registered(self, root: Path) -> bool:
        from verifier.hosts.copilot.registration import hooks_in

        return bool(hooks_in(root))

    def install(self, project: Project, *, shared: bool, mcp: bool, fail_closed: bool | None) -> list[str]:
        from verifier.hosts.copilot.registration import install

        return install(project, mcp=mcp, fail_closed=fail_closed)

    def uninstall(self, project: Project) -> list[str]:
        from verifier.hosts.copilot.registration import uninstall

        return uninstall(project)

    def diagnose_hooks(self, project: Project, budget: float, start: Path) -> Iterator[Diagnosis]:
        from verifier.hosts.copilot.diagnosis import diagnose_hooks

        return diagnose_hooks(project, start)

    def agent_types(self, root: Path) -> tuple[set[str], list[Diagnosis]]:
        from verifier.hosts.copilot.roles import agent_types

        return agent_types(root)

    def writing_agents(self, root: Path, *, personal: bool) -> list[str]:
        from verifier.hosts.copilot.roles import writing_agents

        return writing_agents(root, personal=personal)
