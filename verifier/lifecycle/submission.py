"""Queues the job that gives an agent its verdict, and waits for it."""

from __future__ import annotations

from verifier.errors import VerifierError
from verifier.lifecycle import runs, shell_environment
from verifier.lifecycle.tally import Tally
from verifier.store import evidence, queue, workers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook
    from verifier.model.aliases import JobKind
    from verifier.model.snapshot import Snapshot
    from verifier.model.verdict import StoredVerdict
    from verifier.store.runs import AgentRun


def submit(hook: Hook, run: AgentRun, kind: JobKind, message: str = "", *, last_call: str | None = None) -> str:
    runs.record_metadata(hook, run)
    cause = ""
    if run.halted:
        kind, message, cause = "incomplete", "", f"The agent was halted: {run.halted}"
    # Nobody waits for an observed agent's verdict, so its parent may change the workspace before it is judged.
    end = None if run.enforced else _snapshot(hook, run)
    if not hook.host.shares_call_ids:
        last_call = None
    elif not last_call:
        last_call = Tally.read(run).last_call
    environment = shell_environment.for_checks(hook, run)
    job_id = queue.submit(run, kind, environment, message=message, cause=cause, last_call=last_call, end=end)
    workers.ensure(hook.project, hook.environment)
    evidence.note(run, "stop", attempt=run.attempt)
    if end and run.start and run.isolated and end["tree"] == run.start["tree"]:
        # The host removes a worktree in which nothing changed as soon as this hook ends.
        await_verdict(hook, run, job_id)
    return job_id


def await_verdict(hook: Hook, run: AgentRun, job_id: str) -> StoredVerdict:
    return workers.await_verdict(run, job_id, hook.environment, hook.abandoned, hook.deadline)


def end_early(hook: Hook, run: AgentRun, cause: str) -> None:
    runs.record_metadata(hook, run)
    queue.abandon(run, cause)
    if run.verifies:
        workers.ensure(hook.project, hook.environment)


def _snapshot(hook: Hook, run: AgentRun) -> Snapshot | None:
    from verifier.workspace import Workspace

    if not run.start:
        return None
    try:
        return Workspace(run.workspace, run.project.snapshots, run.project.generated, hook.environment).snapshot()
    except (VerifierError, OSError):  # The worker meets the same fault, and reports it.
        return None
