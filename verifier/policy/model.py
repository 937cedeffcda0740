"""What goes into a decision, and what comes out."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from verifier.store.codec import Json


class Site:
    """Where an agent works."""

    def __init__(
        self, project: str, workspace: str, protected: list[str], depth: int, has_contract: Callable[[str], bool]
    ) -> None:
        self.project = project
        self.workspace = workspace
        self.protected = protected
        """Absolute files and folders that it may never write. The last part may hold a `*`."""
        self.depth = depth
        """0 for the main thread."""
        self.has_contract = has_contract


class Decision:
    def __init__(self, decision: str | None, reason: str | None = None, updated_input: Json | None = None) -> None:
        self.decision = decision
        """allow, deny, ask or defer. None leaves it to the host."""
        self.reason = reason
        self.updated_input = updated_input


class Call:
    def __init__(self, event: Json) -> None:
        self.tool = str(event.get("tool_name") or "")
        self.input: Json = event["tool_input"] if isinstance(event.get("tool_input"), dict) else {}
        self.line = str(self.input.get("command") or "") if self.tool in ("Bash", "Monitor") else None
        """The shell line, if the tool runs one."""
