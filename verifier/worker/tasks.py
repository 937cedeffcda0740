"""Finds which task an agent was given."""

from verifier.contract.tasks import find_task
from verifier.errors import CannotJudge, ConfigError
from verifier.model.run import Spawn
from verifier.model.task import Task
from verifier.model.transcript import Transcript
from verifier.store import spawns, verdicts
from verifier.store.runs import AgentRun, session_runs
from verifier.views.wording.outcomes import outcome_of


def task_of(run: AgentRun, transcript: Transcript) -> Task | None:
    """Return the task in the parent's latest block, else in the spawning call, else in the transcript's prompt."""
    if run.task:
        return Task.model_validate(run.task)
    if run.is_team_check or run.is_turn:
        return None
    spawn = None
    if run.spawn_call_id:
        spawn = spawns.of_call(run.project, run.session_id, run.spawn_call_id)
    if spawn is None and transcript.prompt:
        try:
            return find_task(transcript.prompt, run.project.root)
        except ConfigError as error:
            raise CannotJudge(f"the agent's task cannot be checked: {error}") from None
    if spawn is None and not run.workflow and not run.is_polled:
        spawn = _likely_spawn(run)
    if spawn and spawn.task:
        return Task.model_validate(spawn.task)
    return None


def tree_before(run: AgentRun, task: Task | None) -> str | None:
    """Return the tree that the agent handed in for an earlier task, if that was not rejected.

    Unproven work counts, or the new task would have the agent undo changes in which no check found a fault.
    """
    if task is None or run.is_turn or run.resumed_at <= run.started_at:
        return None
    block = task.model_dump(exclude_unset=True)
    stored_forms = (block, verdicts.redactor_of(run).json(block))
    for verdict in reversed(verdicts.attempts(run.project, run.id, verdicts.Sealer(run.user_folder))):
        earlier, evidence = verdict.get("task"), verdict["evidence"]
        has_ended_well = verdict["final"] and outcome_of(verdict) != "rejected"
        if has_ended_well and (earlier is None or earlier["block"] not in stored_forms):
            return evidence["tree"] if evidence["workspace"] == run.workspace else None
    return None


def _likely_spawn(run: AgentRun) -> Spawn | None:
    """Guess which call spawned the agent, for a host that keeps no transcript and so never says."""
    made = spawns.of_session(run.project, run.session_id)
    if linked := next((spawn for spawn in made if spawn.agent_id == run.id), None):
        return linked
    alike = [spawn for spawn in made if spawn.agent_type == run.agent_type and spawn.time <= run.started_at]
    candidates = [spawn for spawn in alike if not spawn.agent_id]
    if not candidates:
        return None
    peers = [other for other in session_runs(run.project, run.session_id) if other.agent_type == run.agent_type]
    # A call that was made before an earlier agent of this type both started and ended was not this agent's.
    ended = [other.started_at for other in peers if other.finished_at and other.finished_at < run.started_at]
    candidates = [spawn for spawn in candidates if spawn.time > max(ended, default=0)] or candidates
    if any(spawn.task != candidates[0].task for spawn in candidates):
        raise CannotJudge(
            "several agents were started at once with different tasks, and the host keeps no transcript that says"
            " which is this agent's; start them one at a time, or in the background"
        )
    return candidates[0]
