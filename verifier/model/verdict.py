"""Describes a verdict as it is sealed and stored. `public_verdict` reads the same JSON for SDK programs."""

import time
from collections.abc import Iterable
from typing import Literal, NotRequired, TypedDict

from verifier.model.aliases import Json, Mode
from verifier.model.contract import CompiledContract

Reason = Literal["no_report", "schema", "check_failed", "blocked", "incomplete", "error", "unproven"]
CheckStatus = Literal["passed", "failed", "warned", "skipped", "error", "unproven"]
RequirementStatus = Literal["met", "claimed", "unmet", "unchecked"]
ExampleStatus = Literal["passed", "failed", "skipped", "not_loaded", "not_collected"]


class StoredLocation(TypedDict):
    path: str
    line: int
    message: str


class StoredExample(TypedDict):
    """This is the result of a test that the agent did not write, or of its file if none of that file's tests ran."""

    test: str
    file: str
    status: ExampleStatus
    at_start: ExampleStatus
    message: str
    dispute: NotRequired[str]
    """This is the agent's reason for holding it to be wrong."""
    quote: NotRequired[str]
    """The examiner took the test from these words of the task."""
    kind: NotRequired[Literal["stated", "inferred"]]


class StoredUsage(TypedDict):
    model: str | None
    cost: float | None


class StoredCheck(TypedDict):
    type: str
    name: str
    status: CheckStatus
    message: str
    claims: list[str]
    counts: dict[str, int] | None
    seconds: float
    started_at: float | None
    log: str | None
    ran_on: str
    runs_programs: bool
    locations: NotRequired[list[StoredLocation]]
    needs_test: NotRequired[bool]
    """An unproven check has this if a test from the agent would settle it."""
    examples: NotRequired[list[StoredExample]]
    test_files: NotRequired[dict[str, str]]
    """This has the source of the examples, by path."""
    usage: NotRequired[StoredUsage]


class StoredContract(TypedDict):
    name: str
    digest: str
    version: int
    mode: Mode


class StoredTree(TypedDict):
    """This records what an agent changed in one work tree."""

    workspace: str
    start_tree: str
    tree: str
    changed: list[str]
    perhaps_changed: list[str]
    branch: NotRequired[str]


class StoredRestore(TypedDict, total=False):
    """This is what `verifier restore` must know about one work tree, besides the changes that snapshots show."""

    ignored: list[str]
    """These are the ignored files of the start that the agent changed, moved or removed."""
    perhaps_ignored: list[str]
    """These ignored files changed in some other way, as a database does in a test run."""
    ignored_files: str
    """This names the manifest of the ignored files as the agent left them."""
    moved: dict[str, str]
    """This maps the new path of each ignored file that the agent moved to its path at the start."""
    shared: dict[str, str]
    """This maps each of the agent's files that someone else edited too to what shows that."""


class StoredChange(TypedDict):
    path: str
    kind: str
    old_path: NotRequired[str]
    lines: list[int] | None
    """These are the lines added and removed, if the file is text."""


class StoredEvidence(TypedDict):
    """Verdicts of release 0.1 that never reached the checks lack some of the keys."""

    transcript: str | None
    tool_calls: int
    workspace: str | None
    start_tree: NotRequired[str | None]
    tree: str | None
    changed: NotRequired[list[str] | None]
    perhaps_changed: NotRequired[list[str]]
    changes: NotRequired[list[StoredChange]]
    diff: NotRequired[str]
    branch: NotRequired[str]
    """This is set if `tree` is that of a branch which the agent left."""
    other_trees: NotRequired[list[StoredTree]]
    restore: NotRequired[dict[str, StoredRestore]]
    """The keys are the roots of the work trees."""
    files: dict[str, str]
    message: str | None
    withheld: NotRequired[int | None]
    permission_mode: NotRequired[str | None]


class StoredTests(TypedDict):
    passed: int
    failed: int
    skipped: int
    counted: bool
    exit_status: int
    partial: NotRequired[Literal["stopped", "affected"]]
    failed_with_others: NotRequired[int]


class StoredRequirement(TypedDict):
    key: str
    subject: str
    status: RequirementStatus
    message: str
    own_test: NotRequired[bool]
    """The requirement is met by a test that the agent wrote or could edit."""


class StoredTask(TypedDict):
    block: Json
    requirements: list[StoredRequirement]


class StoredVerdict(TypedDict):
    version: int
    status: Literal["verified", "rejected"]
    reason: Reason | None
    message: str
    agent_id: str
    agent_type: str
    session_id: str | None
    parent_agent_id: str | None
    attempt: int
    final: bool
    contract: StoredContract
    report: Json | None
    checks: list[StoredCheck]
    unchecked: list[str]
    tests: NotRequired[StoredTests | None]
    task: NotRequired[StoredTask | None]
    answer: NotRequired[str | None]
    answer_unchecked: NotRequired[bool]
    unfinished: NotRequired[bool]
    declared_tests: NotRequired[list[str]]
    host: NotRequired[str | None]
    task_may_be_hidden: NotRequired[bool]
    redacted: NotRequired[bool]
    evidence: StoredEvidence
    job: str | None
    started_at: float | None
    judged_at: float
    seal: str | None


def new_verdict(
    contract: CompiledContract | None,
    reason: Reason | None,
    message: str = "",
    *,
    report: Json | None = None,
    checks: Iterable[StoredCheck] = (),
) -> StoredVerdict:
    """Return a verdict that has no evidence yet, and names no agent yet."""
    named: StoredContract = {"name": "", "digest": "", "version": 1, "mode": "enforce"}
    if contract:
        named = {"name": contract.name, "digest": contract.digest, "version": contract.version, "mode": contract.mode}
    return {
        "version": 1,
        "status": "rejected" if reason else "verified",
        "reason": reason,
        "message": message,
        "agent_id": "",
        "agent_type": "",
        "session_id": None,
        "parent_agent_id": None,
        "attempt": 1,
        "final": True,
        "contract": named,
        "report": report,
        "checks": list(checks),
        "unchecked": [],
        "tests": None,
        "task": None,
        "answer": None,
        "evidence": {
            "transcript": None,
            "tool_calls": 0,
            "workspace": None,
            "start_tree": None,
            "tree": None,
            "changed": None,
            "perhaps_changed": [],
            "files": {},
            "message": None,
            "withheld": None,
            "permission_mode": None,
        },
        "job": None,
        "started_at": None,
        "judged_at": time.time(),
        "seal": None,
    }


def new_check(check_type: str, status: CheckStatus, message: str, *, name: str | None = None) -> StoredCheck:
    return {
        "type": check_type,
        "name": name or check_type,
        "status": status,
        "message": message,
        "claims": [],
        "counts": None,
        "seconds": 0,
        "started_at": None,
        "log": None,
        "ran_on": "local",
        "runs_programs": False,
    }
