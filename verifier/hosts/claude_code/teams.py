"""The host gives a teammate's name as its type, so the type is noted when the teammate is spawned."""

from __future__ import annotations

from verifier.store.files import read_bytes, write_bytes
from verifier.store.project import safe_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Invocation


def note_type(hook: Invocation) -> None:
    if not (name := hook.tool_input.get("name")):
        return
    try:
        hook.project.prepare()
        write_bytes(_path(hook, str(name)), hook.spawned_type.encode(errors="replace"))
    except OSError:  # The agent's start meets the same fault, and reports it. The policy's answer must not be lost.
        pass


def type_of(hook: Invocation) -> str | None:
    """The type that the starting agent was spawned as, if it is a teammate."""
    if not str(hook.event["agent_id"]).startswith(f"a{hook.agent_type}-"):
        return None
    # A contract for the teammate's own name goes before one for its type.
    noted = None if hook.contract_for(hook.agent_type, globs=False) else read_bytes(_path(hook, hook.agent_type))
    return noted.decode() if noted else hook.agent_type


def _path(hook: Invocation, name: str) -> str:
    return f"{hook.project.sessions}/{hook.session_id}.{safe_name(name)}.type"
