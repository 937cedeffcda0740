"""Orders for a running agent, kept until its next tool call."""

from __future__ import annotations

from verifier.errors import ConfigError
from verifier.model.limits import MAX_REDIRECT
from verifier.store import evidence
from verifier.store.files import remove
from verifier.store.runs import Run, resolve_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.store.project import Project

MAX_WAITING = 2 * MAX_REDIRECT


def steer(project: Project, prefix: str, action: str, text: str = "") -> Run:
    run = Run.load(project, resolve_id(project, prefix))
    if action == "redirect" and not text.strip():
        raise ConfigError("a redirect needs a message")
    if len(text) > MAX_REDIRECT:
        raise ConfigError(f"the message has {len(text)} characters, and the limit is {MAX_REDIRECT}")
    if run is None:
        raise ConfigError(f"{prefix} is not a running subagent, so it cannot be steered")
    with run.lock():
        run.refresh()
        if run["state"] == "finished":
            raise ConfigError(f"{run.id} has finished, so it cannot be steered")
        messages = [*(run["messages"] or []), text]
        if action == "redirect" and sum(map(len, messages)) > MAX_WAITING:
            raise ConfigError(f"{run.id} has yet to read {len(messages) - 1} messages, and there is no room for more")
        orders: dict[str, dict[str, object]] = {
            "pause": {"paused": True},
            "resume": {"paused": False},
            "redirect": {"messages": messages},
            "halt": {"halted": text or "halted on request"},
        }
        run.save(steered=True, **orders[action])
        remove(f"{project.free}/{run.id}")
    evidence.note(run, "steer", action=action)
    return run


def take_messages(run: Run) -> list[str]:
    if not run["messages"]:
        return []
    with run.lock():
        run.refresh()
        messages: list[str] = run["messages"] or []
        run.save(messages=[])
    return messages
