"""Supplies what an adapter need not say if its host has nothing special there."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from pathlib import Path

    from verifier.model.aliases import Json
    from verifier.model.diagnosis import Diagnosis, ToolNeed
    from verifier.model.event import Event
    from verifier.model.permissions import Sandbox, SandboxedRun
    from verifier.model.policy import CompiledPolicy
    from verifier.model.project import Project
    from verifier.model.run import RunRecord
    from verifier.model.tool_call import ToolCall

_SUMMARY_KEYS = ("command", "file_path", "notebook_path", "url", "query", "pattern", "subagent_type", "subject")


class HostDefaults:
    worktree_folders: tuple[str, ...] = ()
    self_written_files: tuple[str, ...] = ()
    project_variable = ""
    strips_otel_variables = False
    replaces_results = True
    polls_results = False
    may_hide_prompts = False
    shares_call_ids = False

    def working_folder(self, payload: Json) -> str | None:
        return str(payload.get("cwd") or "") or None

    def was_interrupted(self, event: Event) -> bool:
        return False

    def silent_end(self, run: RunRecord) -> str | None:
        return None

    def summarize(self, call: ToolCall) -> str:
        if call.kind == "write":
            return ", ".join(call.paths)
        arguments = call.inputs[0] if call.inputs else call.input
        return next((str(arguments[key]) for key in _SUMMARY_KEYS if key in arguments), "")

    def essential_input(self, call: ToolCall) -> Json:
        return {key: value for key, value in call.input.items() if key not in ("description", "timeout")}

    def shell_setup(self, session_id: str, environment: Mapping[str, str]) -> str:
        return ""

    def keep_registration(self, project: Project) -> None:
        pass

    def restore_registration(self, project: Project) -> str | None:
        return None

    def left_after_uninstall(self, root: Path) -> str | None:
        return None

    def sandbox_command(self, sandbox: Sandbox, run: SandboxedRun) -> list[str]:
        raise NotImplementedError("a host with no sandbox tool gives each Sandbox a problem")

    def is_own_worktree(self, folder: str, agent_id: str) -> bool:
        return False

    def diagnose_agents(
        self, root: Path, is_bound: Callable[[str], bool], needs: list[ToolNeed], policy: CompiledPolicy | None
    ) -> Iterator[Diagnosis]:
        return iter(())
