"""Finds which task an agent was given."""

from verifier.errors import CannotJudge, ConfigError
from verifier.lifecycle.delegation import has_only_examples, task_in, updated_task
from verifier.model.aliases import Json
from verifier.model.run import Spawn
from verifier.model.task import Task
from verifier.model.transcript import Transcript
from verifier.store import spawns, verdicts
from verifier.store.prompts import as_stored
from verifier.store.runs import AgentRun, session_runs
from verifier.views.wording.outcomes import outcome_of


def task_of(run: AgentRun, transcript: Transcript) -> Task | None:
    """Return the task in the parent's latest blocks, else in the spawning call, else in the transcript's prompt."""
    task = run.task
    if not (run.is_team_check or run.is_turn) and (task is None or has_only_examples(task)):
        task = updated_task(_first_task(run, transcript), task)
    return Task.model_validate(task) if task else None


def _first_task(run: AgentRun, transcript: Transcript) -> Json | None:
    made = _possible_spawns(run, transcript)
    if any(spawn.task != made[0].task for spawn in made):
        raise CannotJudge(
            "several agents were started at once with different tasks, and the host keeps no transcript that says"
            " which is this agent's; start them one at a time, or in the background"
        )
    if made:
        return made[0].task
    try:
        return task_in(transcript.prompt, run.project.root)
    except ConfigError as error:
        raise CannotJudge(f"the agent's task cannot be checked: {error}") from None


def words_of(run: AgentRun, transcript: Transcript) -> str:
    """Return all that the agent was asked, in order, or nothing if its first prompt is not known.

    That prompt is pinned once it is known, because other words would have a model asked again.
    """
    if not run.asks_models:
        return ""
    if run.is_turn:
        return "\n\n".join(run.prompts)
    if not run.first_prompt:
        with run.editing():
            run.first_prompt = run.first_prompt or _first_prompt(run, transcript)
    return run.first_prompt and "\n\n".join([run.first_prompt, *run.prompts])


def _first_prompt(run: AgentRun, transcript: Transcript) -> str:
    prompts = {spawn.prompt for spawn in _possible_spawns(run, transcript)}
    if len(prompts) == 1 and (prompt := prompts.pop()) is not None:
        return prompt
    return as_stored(transcript.prompt)


def tree_before(run: AgentRun, task: Task | None) -> str | None:
    """Return the tree that the agent handed in for an earlier task, if that was not rejected.

    Unproven work counts, or the new task would have the agent undo changes in which no check found a fault.
    """
    if task is None or run.is_turn or run.resumed_at <= run.started_at:
        return None
    # New examples alone leave the done-when block in force, and the work that has met it.
    block = _done_when(task.model_dump(exclude_unset=True))
    stored_forms = (block, verdicts.redactor_of(run).json(block))
    for verdict in reversed(verdicts.attempts_of(run)):
        earlier, evidence = verdict.get("task"), verdict["evidence"]
        has_ended_well = verdict["final"] and outcome_of(verdict) != "rejected"
        if has_ended_well and (earlier is None or _done_when(earlier["block"]) not in stored_forms):
            return evidence["tree"] if evidence["workspace"] == run.workspace else None
    return None


def _done_when(task: Json) -> Json:
    return {key: value for key, value in task.items() if key != "examples"} or task


def _possible_spawns(run: AgentRun, transcript: Transcript) -> list[Spawn]:
    """Return the call that spawned the agent. If the host keeps no transcript and so never says, several may have."""
    if run.spawn_call_id and (spawn := spawns.of_call(run.project, run.session_id, run.spawn_call_id)):
        return [spawn]
    if transcript.prompt or run.workflow or run.is_polled:
        return []
    made = spawns.of_session(run.project, run.session_id)
    if linked := next((spawn for spawn in made if spawn.agent_id == run.id), None):
        return [linked]
    alike = [spawn for spawn in made if spawn.agent_type == run.agent_type and spawn.time <= run.started_at]
    candidates = [spawn for spawn in alike if not spawn.agent_id]
    if not candidates:
        return []
    peers = [other for other in session_runs(run.project, run.session_id) if other.agent_type == run.agent_type]
    # A call that was made before an earlier agent of this type both started and ended was not this agent's.
    ended = [other.started_at for other in peers if other.finished_at and other.finished_at < run.started_at]
    return [spawn for spawn in candidates if spawn.time > max(ended, default=0)] or candidates
