"""Defines the protocol behind which a host stands. A new host is one folder under `hosts/` that implements it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from verifier.model.aliases import Json
from verifier.model.asking import Asker
from verifier.model.diagnosis import Diagnosis, ToolNeed
from verifier.model.event import Answer, Event, HookOutput
from verifier.model.permissions import Permissions, Sandbox, SandboxedRun
from verifier.model.policy import CompiledPolicy
from verifier.model.project import Project
from verifier.model.run import AgentInfo, RunRecord
from verifier.model.tool_call import ToolCall
from verifier.model.transcript import OtherAgents, TranscriptFollower


class HostAdapter(Protocol):
    name: str
    """This is the name of the host's folder under `hosts/`."""
    option: str
    """This is what `init --host` calls the host."""
    title: str
    signs: tuple[str, ...]
    """These paths show that a project is worked on with this host."""
    instruction_files: tuple[str, ...]
    """Files that match these globs hold a project's rules for agents, for the folder from which they are named."""
    config_folder: str
    """A project keeps this host's settings here."""
    worktree_folders: tuple[str, ...]
    """The host makes worktrees in these folders of a project."""
    self_written_files: tuple[str, ...]
    """The host changes these files of a project by itself while a tool runs."""
    project_variable: str
    """This variable names the project to a hook."""
    variable_prefix: str
    """The variables that differ from one hook to the next start with this."""
    default_agent_type: str
    strips_otel_variables: bool
    replaces_results: bool
    """This is False if a verdict can only be attached to an agent's prose."""
    polls_results: bool
    """No event says that a result has reached a parent, or that an agent has failed, so each event must look."""
    may_hide_prompts: bool
    """What a parent tells an agent may be unreadable to hooks."""
    shares_call_ids: bool
    """Every call that a hook sees is in the transcript under the same id, which shows when that has caught up."""

    # Events and answers

    def parse(self, project: Project, payload: Json, environment: Mapping[str, str], role: str) -> Event | None:
        """Return the event, or None if it does not concern us. `role` is what the hook was registered with."""

    def respond(self, project: Project, event: Event, answer: Answer) -> HookOutput: ...

    def report_fault(self, message: str) -> HookOutput:
        """Return an output that tells the person of the fault, and blocks nothing."""

    def working_folder(self, payload: Json) -> str | None: ...

    def was_interrupted(self, event: Event) -> bool:
        """Tell, at a prompt, whether the person broke off the main agent's last turn."""

    # Tools

    def summarize(self, call: ToolCall) -> str:
        """Return the argument that best tells a person what the call does."""

    def essential_input(self, call: ToolCall) -> Json:
        """Return the arguments without those that only describe the call."""

    def shell_setup(self, session_id: str, environment: Mapping[str, str]) -> str:
        """Return the script that the host runs before each of an agent's shell lines, and not before a hook."""

    # Permissions

    def permissions(self, project: Project, run: RunRecord, environment: Mapping[str, str]) -> Permissions:
        """Return what the host lets the agent run, or raise ConfigError. A run with no id stands for any session."""

    def sandbox_command(self, sandbox: Sandbox, run: SandboxedRun) -> list[str]:
        """Return the words that run the command after them inside the sandbox."""

    # Models

    def asker(self) -> Asker:
        """Return what puts a question to a model through this host. No hook may call this."""

    # Agents and their transcripts

    def locate_agent(self, run: RunRecord, named_transcript: str | None) -> AgentInfo: ...

    def silent_end(self, run: RunRecord) -> str | None:
        """Return why an agent ended with no stop, "" if it only ended, or None while it works.

        Only a host with `polls_results` is asked.
        """

    def is_own_worktree(self, folder: str, agent_id: str) -> bool: ...

    def follow_transcript(self, path: str, agent_id: str | None) -> TranscriptFollower:
        """Return a follower of the agent's transcript, or of the main thread's if `agent_id` is None."""

    def other_agents(self, transcript: str, agent_id: str | None, main_transcript: str | None) -> OtherAgents: ...

    def agent_id_of(self, transcript: Path) -> str | None:
        """Return the id of the transcript's agent, or None if the transcript is another host's."""

    # Registration

    def settings_files(self, roots: Sequence[str], environment: Mapping[str, str]) -> list[str]:
        """Return the files in which our hooks could be switched off, or the environment of checks be changed."""

    def agent_file(self, name: str) -> str:
        """Return the path at which a project defines the agent."""

    def is_registered(self, root: Path) -> bool: ...

    def install(self, project: Project, *, shared: bool, mcp: bool, fail_closed: bool | None) -> list[str]:
        """Register the hooks, and return what was done. Write nothing unless everything can be written."""

    def keep_registration(self, project: Project) -> None:
        """Save what is needed to put the hooks back after a `git clean`."""

    def restore_registration(self, project: Project) -> str | None:
        """Put the hooks back if their file is gone, and return a notice that says so. Every event calls it."""

    def uninstall(self, project: Project) -> list[str]:
        """Remove the hooks, and return the files that changed."""

    def left_after_uninstall(self, root: Path) -> str | None:
        """Say what may keep verifier on that `uninstall` cannot remove."""

    # Diagnosis

    def diagnose_hooks(self, project: Project, budget: float, start: Path) -> Iterator[Diagnosis]:
        """Check that the hooks are on for a session started in `start`, and can wait `budget` seconds for checks."""

    def agent_types(self, root: Path) -> tuple[set[str], list[Diagnosis]]:
        """Return the built-in and the defined types, and a diagnosis for each definition that cannot be read."""

    def writing_agents(self, root: Path, *, personal: bool) -> list[str]:
        """Return the built-in and the project's types that can change its files. `personal` adds this user's own."""

    def diagnose_agents(
        self, root: Path, is_bound: Callable[[str], bool], needs: list[ToolNeed], policy: CompiledPolicy | None
    ) -> Iterator[Diagnosis]:
        """Check that the policy and the definitions of a contract's agents give them the tools that it needs."""
