"""Presents a stored verdict as the model that SDK programs get."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from verifier.model.verdict import CheckStatus, ExampleStatus, Reason, RequirementStatus


class _Part(BaseModel):
    # Keys from a later release are kept, not refused.
    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)


class FindingLocation(_Part):
    path: str
    """From the top of the workspace."""
    line: int
    message: str


class ExampleState(_Part):
    test: str
    """The test's id, or the file's path if none of its tests ran."""
    file: str
    status: ExampleStatus
    at_start: ExampleStatus
    message: str
    dispute: str | None = None
    """The agent's reason for holding it to be wrong."""
    quote: str | None = None
    """The words of the task that the examiner took it from."""
    kind: Literal["stated", "inferred"] | None = None


class ModelUsage(_Part):
    model: str | None
    cost: float | None
    """In US dollars, if the host says."""


class CheckResult(_Part):
    type: str
    name: str
    status: CheckStatus
    message: str
    claims: list[str] = []
    """The selectors of the claims that it compares."""
    counts: dict[str, int] | None = None
    seconds: float = 0
    started_at: float | None = None
    log: str | None = None
    ran_on: str = "local"
    runs_programs: bool = False
    """Then it rests on every file, since a program may read any."""
    locations: list[FindingLocation] = []
    needs_test: bool = False
    """It is unproven, and a test from the agent would settle it."""
    examples: list[ExampleState] = []
    """The results of tests that the agent did not write."""
    test_files: dict[str, str] = {}
    """The source of those tests, by path."""
    usage: ModelUsage | None = None
    """Set if it asked a model."""


class ContractName(_Part):
    name: str
    digest: str
    version: int = 1
    mode: Literal["enforce", "observe"] = "enforce"


class Evidence(_Part):
    transcript: str | None = None
    tool_calls: int = 0
    workspace: str | None = None
    start_tree: str | None = None
    tree: str | None = None
    """The git tree of the workspace that was judged."""
    branch: str | None = None
    """The work was judged on this branch, which is not checked out."""
    changed: list[str] | None = None
    """The paths that the agent changed, or None if that is not known."""
    perhaps_changed: list[str] = []
    """The paths that either the agent or a concurrent one changed."""
    changes: list[dict[str, Any]] = []
    """The `path`, `kind`, `old_path` and added and removed `lines` of a subagent's first 50 changes."""
    diff: str = ""
    """The whole diff of those, if it is short."""
    other_trees: list[dict[str, Any]] = []
    """The workspace, trees and changed paths of each other work tree that the agent changed."""
    restore: dict[str, dict[str, Any]] = {}
    """What `verifier restore` must know besides, by the root of each work tree."""
    files: dict[str, str] = {}
    """The SHA-256 of each file that a check read."""
    message: str | None = None
    """The path of the agent's own last words, which are unverified."""
    withheld: int | None = None
    """How many characters of those, outside the report, its parent was not shown."""
    permission_mode: str | None = None


class SuiteState(_Part):
    passed: int
    failed: int
    skipped: int
    counted: bool
    """False if a test command gives only an exit status."""
    exit_status: int
    partial: Literal["stopped", "affected"] | None = None
    """The counts are of a part of the suite: the run stopped at a failure, or the contract runs only affected tests."""
    failed_with_others: int = 0
    """How many of the failed tests do not fail without someone else's changes."""


class Requirement(_Part):
    key: str
    subject: str
    status: RequirementStatus
    """An item is at best `claimed`. Earlier releases stored that as `met`."""
    message: str
    own_test: bool = False
    """It is met by a test that the agent wrote or could edit."""


class TaskState(_Part):
    block: dict[str, Any]
    requirements: list[Requirement]


class Verdict(_Part):
    version: int = 1
    status: Literal["verified", "rejected"]
    reason: Reason | None = None
    message: str = ""
    """Why, in a sentence, when no check says it."""
    agent_id: str = ""
    agent_type: str = ""
    session_id: str | None = None
    parent_agent_id: str | None = None
    attempt: int = 1
    final: bool = True
    """False while the agent has been sent back to repair its work."""
    contract: ContractName
    report: dict[str, Any] | None = None
    checks: list[CheckResult] = []
    unchecked: list[str] = []
    """The fields of the report that are only the agent's word."""
    tests: SuiteState | None = None
    """None if no suite ran."""
    task: TaskState | None = None
    """None if the prompt had no `done-when` block."""
    task_may_be_hidden: bool = False
    """No block was seen, and the host may have hidden one."""
    answer: str | None = None
    """The unverified words of an agent that changed nothing, under `show_answer`."""
    answer_unchecked: bool = False
    """The agent changed nothing, and no check confirmed anything that it said."""
    unfinished: bool = False
    """A check failed, and the main agent said so or stood by its work. It misled nobody, and was not sent back."""
    declared_tests: list[str] = []
    """The tests that it declared as removed or changed."""
    host: str | None = None
    """The host that the agent ran on. None for a branch, and in verdicts of the first release."""
    redacted: bool = False
    """Secrets were hidden before it was sealed."""
    evidence: Evidence = Evidence()
    job: str | None = None
    started_at: float | None = None
    judged_at: float | None = None
    seal: str | None = None

    @property
    def verified(self) -> bool:
        return self.status == "verified"

    @property
    def unproven(self) -> bool:
        """Tell whether no check failed, and nothing shows that the work runs. The status is then `rejected`."""
        return self.reason == "unproven"
