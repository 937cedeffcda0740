"""Defines the record of one agent, from its start to its verdict, and the jobs that judge it."""

from __future__ import annotations

from verifier.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Literal

    from verifier.model.aliases import JobKind, Json
    from verifier.model.snapshot import Snapshot


class RunRecord(Record):
    version: int = 1
    agent_id: str = ""
    agent_type: str = ""
    contract_name: str | None = None
    state: Literal["running", "judging", "finished"] = "running"
    """The state is `judging` while a job for the run is queued, then `running` again if the agent is sent back."""

    # Where it runs
    host: str | None = None
    host_pid: int | None = None
    registration: str | None = None
    """This says which way of registering the hooks saw the agent start. A project may have several at once."""
    session_id: str = ""
    user_folder: str = ""
    permission_mode: str | None = None
    transcript: str = ""
    main_transcript: str | None = None
    parent_agent_id: str | None = None
    depth: int = 0
    """The depth is 1 under the main thread, and 0 until the host has said."""
    spawn_call_id: str | None = None
    workflow: str | None = None
    """This is the id of the workflow that started the agent."""
    may_be_in_workflow: bool = False
    """A workflow has run in its session, and the host has yet to say what started this agent."""
    is_turn: bool = False
    """The run is one turn of the main agent."""
    is_teammate: bool = False
    teammate_name: str | None = None
    is_team_check: bool = False
    """The run is no agent's: it holds the verdicts of a team check."""
    is_for_lead: bool = False
    """The run is a team check on the whole tree, whoever changed it."""

    # What it started from
    workspace: str = ""
    isolated: bool = False
    """Nobody else works in the agent's workspace."""
    adopted: bool = False
    """No hook saw the agent start, so its snapshot is the last commit."""
    start: Snapshot | None = None
    rule_digests: Mapping[str, str] = {}
    permissions: Json | None = None
    """These are the `Permissions` that the host gave the agent."""
    fault: str | None = None
    """This says why the start could not be recorded."""
    started_at: float = 0
    resumed_at: float = 0
    """This is when the agent last started or was resumed."""
    messaged_at: float = 0
    """This is when another agent last wrote to it. A report from before that is no answer."""

    # Judging
    task: Json | None = None
    """This is the latest block that the parent sent after spawning the agent."""
    task_problem: str | None = None
    """This says why the block in a person's prompt cannot be used."""
    first_prompt: str = ""
    """The agent was spawned with this. It is empty until it is known, and if no check asks a model."""
    prompts: Sequence[str] = ()
    """These are the messages that its parent or the person has sent since. For a turn they are all of its prompts."""
    replies_of: str = ""
    """This names an earlier run with the same task, whose folder holds what models replied."""
    needs_task: bool = False
    """The parent's contract requires a block, and there was no spawning call to refuse."""
    attempt: int = 0
    job: str = ""
    """This is the id of the run's latest job."""
    is_trying: bool = False
    """The latest job is a try, whose verdict only the agent gets."""
    check: str | None = None
    """This names the check that is running."""
    message_checksum: int | None = None
    """This checksum of the agent's last message is used to detect a repeated stop event."""
    finished_at: float | None = None
    awaited_commands: Sequence[str] = ()
    """The agent has stopped to wait for these background commands."""
    hold: Literal["waiting", "outdated"] | None = None
    """The agent was told to wait for the latest job. That is `outdated` once it makes a call that may write."""
    holds: int = 0
    """It was told to wait for this many jobs."""
    has_left: bool = False
    """The agent has ended before the latest job, so it cannot be sent back."""
    interruption: str | None = None
    """This says why the latest job's checks are to be stopped, or were."""

    # Delivery
    is_polled: bool = False
    """The host has no event for the agent's result."""
    is_ending: bool = False
    """The latest job will end the run as `incomplete`."""
    handed_back: bool = False
    """The verdict has replaced the message that the agent handed back."""
    gave_output: bool = False
    """The agent was judged at its structured output, so its stop hands in nothing."""
    has_report_in_prose: bool = False
    """The agent's last message holds the report that was judged."""
    delivered: bool = False
    reminded: bool = False
    has_stale_notification: bool = False
    """The agent was resumed before its parent was told of its last result."""
    background_agents: Sequence[str] = ()
    """The agent spawned these, and has yet to be given their verdicts."""

    # Steering
    steered: bool = False
    paused: bool = False
    halted: str | None = None
    """This says why the agent was halted."""
    messages: Sequence[str] = ()


class AgentInfo(Record):
    """A host tells these facts about an agent only some time after its start."""

    transcript: str
    parent_agent_id: str | None = None
    depth: int = 0
    """This is 0 if the host has yet to say. The parent and the call are then unknown too."""
    spawn_call_id: str | None = None
    agent_type: str = ""
    workflow: str | None = None
    session_has_workflows: bool = False
    spawn_name: str = ""
    """This is the name that the parent gave the agent, for a host that does not say which call spawned it."""


class Turn(Record):
    """This records what the main agent's turn started from."""

    version: int = 1
    run_id: str
    contract: Json
    registration: str | None = None
    host_pid: int | None = None
    started_at: float
    workspace: str = ""
    """This is empty until the start has been recorded."""
    start: Snapshot | None = None
    rule_digests: Mapping[str, str] = {}
    permissions: Json | None = None
    fault: str | None = None
    task: Json | None = None
    task_problem: str | None = None
    prompts: Sequence[str] = ()
    replies_of: str = ""
    sent_back: str = ""
    """This is the first line of our latest reason for sending the agent back."""
    writes: int = 0
    """This is the session's count of calls that could write, when the turn began or was closed."""
    closed_at: float | None = None
    broke_off: bool = False
    """The turn did not reach its end, and has work or a task that was not judged."""
    unfinished: Json | None = None
    """This is the `UnfinishedWork` of an earlier turn, which this one has not taken up."""
    changed_nothing: bool = False
    """The turn has a task and has ended so. That task may be for the next."""
    awaits_answer: bool = False
    """It has ended so with a question."""
    has_met_task: bool = False

    @property
    def has_task(self) -> bool:
        return bool(self.task or self.prompts)


class UnfinishedWork(Record):
    """This records what a turn that broke off started from, and which paths it changed."""

    started_at: float
    workspace: str = ""
    start: Snapshot | None = None
    paths: Sequence[str] = ()
    task: Json | None = None
    prompts: Sequence[str] = ()
    is_set_aside: bool = False
    """The person has since asked for something else."""


class Spawn(Record):
    """This records a call that starts an agent which will get a verdict."""

    call_id: str
    agent_type: str
    time: float
    name: str = ""
    parent_agent_id: str | None = None
    task: Json | None = None
    prompt: str | None = None
    """This is None if no check asks a model, and empty if the host hides it."""
    agent_id: str | None = None
    """This is set once the call's result has named the agent."""


class Job(Record):
    version: int = 1
    id: str
    agent_id: str
    kind: JobKind
    queued_at: float
    environment: dict[str, str]
    """This is the environment of the hook that queued the job."""
    message: str = ""
    """This is what the event says that the agent handed in."""
    cause: str = ""
    """This says why an `incomplete` agent ended."""
    last_call: str | None = None
    """This is the id of the agent's last tool call, by which we know that the transcript has caught up."""
    end: Snapshot | None = None
    """This is the workspace as the agent left it, if nobody waits for the verdict."""
    command: str = ""
    """This is the shell line that gave cause to `examine`, which is needless if the line only reads."""
    turn: Json | None = None
    """This is the `RunRecord` of a turn to `examine`, which may not be stored yet."""

    @property
    def hands_in(self) -> bool:
        return self.kind not in ("team_check", "try")
