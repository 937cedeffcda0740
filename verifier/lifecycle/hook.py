"""One host event, with all that a hook may know about it."""

from __future__ import annotations

from verifier.contract.catalog import choose, load_contracts, open_project
from verifier.store.project import safe_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from verifier.store.codec import Json
    from verifier.store.runs import Run


class Invocation:
    def __init__(
        self,
        root: str,
        event: Json,
        environment: Mapping[str, str],
        registration: str | None = None,
        abandoned: Callable[[], bool] = bool,
    ) -> None:
        self.project = open_project(root)
        self.event = event
        self.environment = environment
        self.registration = registration
        """Which of the ways to register brought the event. A project may have several at once."""
        self.abandoned = abandoned
        """Whether the host has stopped waiting for the answer."""
        self.name: str = event.get("hook_event_name", "")
        self.agent_id = safe_name(event["agent_id"]) if event.get("agent_id") else None
        self.agent_type = str(event.get("agent_type") or "")
        self.session_id = safe_name(event.get("session_id") or "unknown")
        self.tool = str(event.get("tool_name") or "")
        self.tool_input: Json = event["tool_input"] if isinstance(event.get("tool_input"), dict) else {}

    @property
    def on_terminal(self) -> bool:
        return self.environment.get("CLAUDE_CODE_ENTRYPOINT") == "cli"

    @property
    def spawned_type(self) -> str:
        return str(self.tool_input.get("subagent_type") or "general-purpose")

    def contract_for(self, agent_type: str, *, globs: bool = True) -> Json | None:
        return choose(load_contracts(self.project), agent_type, globs=globs)

    def owns(self, run: Run) -> bool:
        """Only the registration that saw an agent start acts for it, so that nothing is counted twice."""
        return self.registration is None or run["registration"] in (None, self.registration)

    def answer(self, **fields: object) -> Json:
        """The part of an answer that is particular to this kind of event."""
        given = {key: value for key, value in fields.items() if value is not None}
        return {"hookSpecificOutput": {"hookEventName": self.name, **given}} if given else {}

    def deny(self, reason: str) -> Json:
        return self.answer(permissionDecision="deny", permissionDecisionReason=reason)
