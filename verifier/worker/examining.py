"""Has the examiner write its tests, and try them on the starting snapshot, while the agent works."""

import os
from dataclasses import replace
from functools import partial

from verifier.analysis.shell.effects import is_read_only
from verifier.checks.examiner import Examiner
from verifier.engine.preparing import prepare
from verifier.lifecycle import shell_environment
from verifier.model.contract import CompiledContract
from verifier.model.project import Project
from verifier.model.run import Job, RunRecord
from verifier.model.transcript import Transcript
from verifier.store import queue, turns
from verifier.store.files import append, read_bytes
from verifier.store.runs import AgentRun
from verifier.suite.sharing import SharedRuns
from verifier.worker.final_message import await_first_prompt
from verifier.worker.judging import shared_executor, work_of

MOST_TRIES = 2


def examine(project: Project, job: Job, shared: SharedRuns) -> None:
    """Leave the model's replies where the verdict will find them. If this fails, the verdict asks."""
    if queue.tries(project, job.id) >= MOST_TRIES or (job.command and is_read_only(job.command)):
        return
    queue.count_try(project, job.id)
    run = _working_run(project, job)
    if run is None or run.contract is None or not _is_first(run, job):
        return
    job.end = run.start
    if run.is_turn:
        job.environment = shell_environment.set_up(run, job.environment, run.workspace)
    work = work_of(run, job, await_first_prompt(run, job))
    work = replace(work, make_executor=partial(shared_executor, job, job.queued_at, shared))
    # With no transcript, nothing leads to a tree that holds the agent's work.
    prepared = prepare(run.contract, work, None, Transcript(""))
    for check in prepared.trees[0].checks:
        # A check for some folders may turn out to be needless, so it waits for the verdict.
        if isinstance(check, Examiner) and not check.under:
            check.example_files(prepared.context)


def _working_run(project: Project, job: Job) -> AgentRun | None:
    """Return the job's run, unless that has ended while the job waited."""
    if job.turn is None:
        run = AgentRun.load(project, job.agent_id)
        return run if run and run.state != "finished" else None
    record = RunRecord.from_json(job.turn)
    turn = turns.load(project, record.session_id)
    if turn is None or turn.run_id != job.agent_id or turn.closed_at or turn.broke_off:
        return None
    return AgentRun(project, record, CompiledContract.from_json(turn.contract))


def _is_first(run: AgentRun, job: Job) -> bool:
    """Tell the hooks to queue no more jobs for this task, and return whether this job was the first to do so."""
    os.makedirs(run.replies_folder, 0o700, exist_ok=True)
    line = f"{job.id}\n".encode()
    append(run.examiner_marker, line)
    return (read_bytes(run.examiner_marker) or b"").startswith(line)
