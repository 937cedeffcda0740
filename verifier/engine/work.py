"""Defines what the engine is given to judge."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from verifier.checks.inherited import RejectedWork
from verifier.contract.model import Contract
from verifier.execution.local import LocalExecutor
from verifier.execution.model import Executor
from verifier.model.aliases import Json
from verifier.model.asking import Models
from verifier.model.declarations import Declarations
from verifier.model.permissions import Permissions
from verifier.model.project import Project
from verifier.model.snapshot import Snapshot
from verifier.model.task import Task
from verifier.model.transcript import NoOtherAgents, OtherAgents
from verifier.suite.sharing import SharedRuns
from verifier.suite.time_limits import TimeLimits
from verifier.workspace import Workspace


@dataclass(frozen=True)
class EarlierAnswers:
    """Holds what a resumed agent has already reported, and need not repeat."""

    items: Sequence[Json] = ()
    files: Sequence[str] = ()
    """It listed these, and they have not changed since."""
    tests: Sequence[str] = ()
    """It declared these as removed or changed."""


@dataclass(frozen=True)
class HandIn:
    text: str | None
    """This is None if the agent ended without handing anything in."""
    form: Literal["report", "words", "output"] = "report"
    """`words` owe no report, and are the claims. `output` is JSON in a schema of the agent's own."""
    earlier: EarlierAnswers = field(default_factory=EarlierAnswers)


@dataclass(frozen=True, kw_only=True)
class Work:
    project: Project
    """Its contracts and settings are the rules, which the agent may not change."""
    workspace: Workspace
    start: Snapshot | None
    """This is None if it is not known. Checks that need it then cannot judge."""
    end: Snapshot
    environment: dict[str, str]
    """The programs that checks run get these variables."""
    permissions: Permissions = field(default_factory=Permissions)
    """These say what the agent's host lets it run. By default there is no limit, as for a person's own command."""
    agent_id: str | None = None
    """This is None if no run of the agent is stored."""
    task: Task | None = None
    task_words: str = ""
    """This is what the agent was asked to do, as far as that can be read."""
    models: Models | None = None
    tree_before_task: str | None = None
    """The agent handed this in for an earlier task that was verified, if it was then resumed with this one."""
    rejected_before: Callable[[], list[RejectedWork]] = list
    """This returns the work of earlier agents that was rejected, newest first."""
    others: OtherAgents = field(default_factory=NoOtherAgents)
    owns_every_change: bool = False
    """Nobody else worked in the workspace, or nobody can say who did."""
    whole_tree: bool = False
    """The tree is judged and not a change to it, as for a team's lead. Every check runs, and nobody is blamed."""
    is_branch: bool = False
    """No agent is there: a check that reads a transcript is skipped."""
    may_change_rules: bool = False
    """A person has a say in this work, so a change to the rules only warns. It is judged by the old ones."""
    answers_for_merges: bool = False
    """A test that fails since it merged a branch counts against it."""
    declarations: Declarations = field(default_factory=Declarations)
    is_try: bool = False
    """The agent is still at work, and wants every check's result."""
    is_last_attempt: bool = False
    """The agent cannot be sent back."""
    rule_digests: Mapping[str, str] | None = None
    """These were taken when the agent started."""
    code_root: Path | None = None
    """The files of `python` checks are named from this folder, if not from the project."""
    logs: Path | None = None
    make_executor: Callable[["Work", Contract], Executor] | None = None
    """By default, programs run here and are shared with nobody."""


def unshared_executor(work: Work) -> Executor:
    """Return an executor for one verdict, whose runs keep out of each other's way."""
    runs, make = SharedRuns(work.project.settings.concurrency, 0), partial(local_executor, work)
    root, tree = work.workspace.root, work.end["tree"]
    return runs.executor(make, workspace=root, tree=tree, environment={}, last_action=0, queued_at=0)


def local_executor(work: Work, pinned: bool = False) -> Executor:
    start, project = work.start or work.end, Path(work.project.root)
    local = LocalExecutor(work.workspace, start, work.end, work.environment, work.logs, project=project, pinned=pinned)
    return TimeLimits(local, work.workspace.store, start["tree"])
