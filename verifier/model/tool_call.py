"""Describes a tool call, in terms that are the same for every host."""

from __future__ import annotations

from verifier.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.aliases import Json, ToolKind


class ToolCall(Record):
    """This is a call and its result. A transcript's long texts are clipped, so that memory does not follow its size."""

    id: str
    name: str
    """This is the host's name for the tool."""
    input: Json
    """These are the host's own arguments. Only a contract's rules and checks know their keys."""
    inputs: tuple[Json, ...] = ()
    """If contracts use other keys, these are the arguments with those keys added, once for each file of a patch."""
    kind: ToolKind = "other"
    is_bookkeeping: bool = False
    """The tool only plans, waits or looks something up. A list of permitted tools may omit it."""
    contract_name: str = ""
    """This is what contracts call the tool."""
    mcp: tuple[str, str] | None = None
    """This gives the server, and its name for the tool."""
    cwd: str | None = None

    command: str = ""
    """This is the line that a POSIX shell runs."""
    powershell: str = ""
    """This is the line that PowerShell runs. Such a call is of the kind `other`: it may do anything."""
    types_input: bool = False
    """The call types into a command that is running."""
    reads_shell_output: bool = False
    """The call shows what an earlier command printed."""
    instead_of_streaming: str = ""
    """This says what to do instead, if the output would reach the agent by a route that no hook can change."""
    paths: tuple[str, ...] = ()
    """These are the files that the call names, as the agent wrote them."""
    spawned_type: str = ""
    prompt: str = ""
    """This is what a spawn, or a message to another agent, tells that agent."""
    prompt_is_hidden: bool = False
    """The host has encrypted the prompt."""
    recipient: str = ""
    """This is the name or id of the agent that gets the prompt, if the call gives one."""
    message: str | None = None
    """This is the text that a hand-back gives the parent. It is None if structured output is handed back."""
    requested_urls: tuple[str, ...] = ()

    started: float | None = None
    """All times are in seconds since the epoch."""
    ended: float | None = None
    succeeded: bool | None = None
    """This is what the host says. It is None while the call has no result."""
    exit_status: int | None = None
    """This is None if the status is not known, as when the host may have called a failure a success."""
    interrupted: bool = False
    background: bool = False
    """The call only launched its work, so its success says nothing about how that work ended."""
    background_id: str | None = None
    """This is what the host calls the command that it left running."""
    output: str = ""
    urls: tuple[str, ...] = ()
    """For a tool that fetches or searches, this holds every URL in the result, taken before clipping."""
    fetched_urls: tuple[str, ...] = ()
    """These are the pages that the call brought, or that its search returned. The links on a page are not included."""
    redirect_url: str | None = None
    """This is where a fetch was sent on to, in place of a page."""
