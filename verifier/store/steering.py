"""Keeps the orders for a running agent until its next tool call."""

from __future__ import annotations

from verifier.errors import ConfigError
from verifier.model.limits import MAX_REDIRECT
from verifier.store import evidence
from verifier.store.prompts import with_prompt
from verifier.store.runs import AgentRun, resolve_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.project import Project

MAX_WAITING = 2 * MAX_REDIRECT


def steer(project: Project, prefix: str, action: str, text: str = "") -> AgentRun:
    """Give an order to the agent whose id starts with `prefix`. `action` is pause, resume, redirect or halt."""
    run = AgentRun.load(project, resolve_id(project, prefix))
    if action == "redirect" and not text.strip():
        raise ConfigError("a redirect needs a message")
    if len(text) > MAX_REDIRECT:
        raise ConfigError(f"the message has {len(text)} characters, and the limit is {MAX_REDIRECT}")
    if run is None:
        raise ConfigError(f"{prefix} is not a running subagent, so it cannot be steered")
    with run.editing():
        if run.state == "finished":
            raise ConfigError(f"{run.id} has finished, so it cannot be steered")
        if action == "redirect":
            if sum(map(len, run.messages)) + len(text) > MAX_WAITING:
                raise ConfigError(
                    f"{run.id} has yet to read {len(run.messages)} messages, and there is no room for more"
                )
            run.messages = [*run.messages, text]
            if run.asks_models:
                run.prompts = with_prompt(run.prompts, text)
        elif action == "halt":
            run.halted = text or "halted on request"
        else:
            run.paused = action == "pause"
        run.steered = True
        run.watch_calls()
    evidence.note(run, "steer", action=action)
    return run


def take_messages(run: AgentRun) -> list[str]:
    if not run.messages:
        return []
    with run.editing():
        messages = list(run.messages)
        run.messages = []
    return messages
