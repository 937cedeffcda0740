"""Describes what a host tells a hook, and what the hook answers, in terms that are the same for every host."""

from __future__ import annotations

from verifier.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Literal

    from verifier.model.aliases import EventKind, Json, Permission
    from verifier.model.policy import Hiding
    from verifier.model.tool_call import ToolCall


class AgentResult(Record):
    """This is news of a subagent, on its way to the agent that the event is about."""

    route: Literal["launch", "call", "failed_call", "poll", "notification", "hand_back", "found"]
    """A `launch` says only that the subagent began in the background. A `poll` may come before it has ended.
    No event brought a result that was `found`."""
    agent_id: str = ""
    """This is empty for a `failed_call`."""
    workflow: str = ""
    """This is set in place of `agent_id` for the news of a whole workflow."""
    agent_type: str = ""
    failure: str | None = None
    """This says why the subagent did not finish."""
    was_interrupted: bool = False
    """Somebody ended the subagent on purpose."""
    is_interim: bool = False
    """The subagent has only stopped to wait, and will be woken."""
    mentioned_ids: tuple[str, ...] = ()
    """Any of these words from a failure's text may be the agent's id."""


class Event(Record):
    kind: EventKind
    payload: Json
    """This is the event as the host sent it. Only that host's adapter reads it."""
    session_id: str
    agent_id: str | None = None
    """This is None for the main thread."""
    agent_type: str = ""
    parent_agent_id: str | None = None
    depth: int = 0
    """This and `parent_agent_id` are set only by a host whose events say where the agent stands."""
    cwd: str | None = None
    main_transcript: str | None = None
    agent_transcript: str | None = None
    permission_mode: str | None = None
    host_pid: int | None = None
    is_interactive: bool = False
    """A person is at a terminal, so an agent that stops to wait is woken again."""
    message: str = ""
    """This is the agent's last message, or the error that it ended on."""
    prompt: str = ""
    """This is what a person wrote to the main agent. It is empty for a prompt that the host made."""
    call: ToolCall | None = None
    duration_ms: int | None = None
    results: tuple[AgentResult, ...] = ()
    room: int = 0
    """The host can put this many characters in place of an agent's prose. With 0 it can only attach a verdict."""
    patience: float | None = None
    """The hook must answer within this many seconds, or the host ends the agent. No tool call has such a limit."""
    background_ids: list[str] | None = None
    """These are the session's background tasks that are still at work, if the host says."""
    awaits_agents: bool = False
    """Agents are at work whose results will wake the main agent."""
    ends_wait: bool = False
    """The call waited for the caller's agents, and may have run out of time."""
    teammate: str | None = None
    """This is the name of the teammate that the event is about."""
    task_id: str = ""
    task_subject: str = ""
    task_description: str = ""


class Answer(Record):
    context: str | None = None
    """This is added to what the agent sees."""
    notice: str | None = None
    """This is shown to the person."""
    send_back: str | None = None
    """This refuses a stop, a hand-back or a task, and gives the reason."""
    halt: str | None = None
    """This ends the agent, and gives the reason."""
    permission: Permission | None = None
    """None leaves a tool call to the host."""
    reason: str | None = None
    path: str | None = None
    """The tool is given this path in place of its own."""
    forbids_typing: bool = False
    """The command must take no typed input that a hook would not see."""
    hiding: Hiding | None = None
    """The command's output must not reach the agent with this in it, by a route that no hook can change."""
    foreground: bool = False
    """The agent that is being spawned will get a verdict, so its result should take a route that can be replaced."""
    replacement: str | None = None
    """This takes the place of an agent's prose."""
    fallback: str | None = None
    """This is attached to the prose if it turns out that the prose cannot be replaced."""
    redact: Callable[[str], str] | None = None
    """This is applied to each text in the tool's output."""
    wake: bool = False
    """In the answer to a `wake` event, this says that the matching `prompt` event will get a replacement."""


class HookOutput(Record):
    """This is an answer in the host's own terms."""

    body: Json
    preface: Sequence[Json] = ()
    """These lines are printed before the body."""
    status: int = 0
    stderr: str = ""
