"""Gathers what the engine needs for a job, from the run's record and the world."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Literal

from verifier import hosts
from verifier.analysis.statements import read_statements
from verifier.checks.base import Check
from verifier.contract.model import Contract
from verifier.engine import HandIn, Work, judge
from verifier.engine.models import HostModels
from verifier.engine.work import local_executor
from verifier.errors import CannotJudge, VerifierError
from verifier.execution.model import Executor
from verifier.execution.remote.settings import without_credentials
from verifier.lifecycle.permissions import strictest_permissions
from verifier.model.aliases import JobKind
from verifier.model.declarations import Declarations
from verifier.model.limits import MAX_WORDS_READ, RESULT_LIMIT
from verifier.model.run import Job
from verifier.model.transcript import Transcript
from verifier.model.verdict import StoredVerdict, new_check
from verifier.redaction.patterns import redact
from verifier.store import verdicts
from verifier.store.files import write_bytes
from verifier.store.runs import AgentRun
from verifier.suite.pool import RemoteExecutor
from verifier.suite.sharing import SharedRuns, ignored_state
from verifier.suite.unread_prose import UnreadProse
from verifier.views.wording.outcomes import outcome_of
from verifier.worker.earlier_reports import earlier_answers, with_last_report
from verifier.worker.final_message import FinalMessage, await_final_message
from verifier.worker.last_write import last_write
from verifier.worker.rejections import rejected_before
from verifier.worker.remote_jobs import RemoteJobBuilder
from verifier.worker.tasks import task_of, tree_before, words_of
from verifier.worker.words import WORDS_SUFFIX, declared_by_undoing, declared_earlier, standing_words
from verifier.workspace import Workspace
from verifier.workspace.installed import read_installed

_FORMS: dict[JobKind, Literal["words", "output"]] = {"turn": "words", "output": "output"}
MAX_FAREWELL_WORDS = 2
LAGGING = "the host had not written all of the transcript, so its last tool calls may not have been seen"


def judge_job(run: AgentRun, job: Job, shared: SharedRuns) -> StoredVerdict:
    message = await_final_message(run, job)
    try:
        work = _work_with_task(run, job, message)
        latest, message = message.text, _with_last_report(run, job, message, work)
        verdict = _judge(run, job, message, work, shared)
        # The parent must read what an agent adds to a report that it does not repeat.
        if latest and latest != message.text and len(latest.split()) > MAX_FAREWELL_WORDS and not verdict["answer"]:
            verdict["answer"] = latest[:MAX_WORDS_READ]
    except VerifierError as error:
        handed_in_nothing = message.text is None and not message.problem and job.hands_in
        if job.kind == "incomplete" or handed_in_nothing:
            verdict = verdicts.unjudged(run, "incomplete", f"The agent ended without handing in a report, and {error}")
        else:
            verdict = verdicts.unjudged(run, "error", str(error))
    if job.kind == "incomplete":
        verdict["message"] = job.cause
    verdict["evidence"]["message"] = _keep_last_words(run, job, message.last_words)
    return verdicts.assign(verdict, run)


def _work_with_task(run: AgentRun, job: Job, message: FinalMessage) -> Work:
    assert run.contract
    if problem := run.contract.problem or run.fault or message.problem:
        raise CannotJudge(problem)
    task = task_of(run, message.transcript)
    work = replace(work_of(run, job, message.transcript), task=task, tree_before_task=tree_before(run, task))
    if work.task is None and run.workflow and run.enforced and (run.needs_task or run.contract.task_required):
        raise CannotJudge("a contract requires a done-when block in this agent's prompt, and the workflow gave none")
    return work


def _with_last_report(run: AgentRun, job: Job, message: FinalMessage, work: Work) -> FinalMessage:
    text = message.text
    if job.kind in ("stop", "late") and not message.transcript.api_error:
        text = with_last_report(run, work, message.transcript, text)
    with run.editing():
        # A host may cut long prose, and the report is at its end.
        run.has_report_in_prose = job.kind == "stop" and text == message.text and len(job.message) <= RESULT_LIMIT
    if text is None or text == message.text:
        return message
    return replace(message, text=text, last_words=text)


def _judge(run: AgentRun, job: Job, message: FinalMessage, work: Work, shared: SharedRuns) -> StoredVerdict:
    assert run.contract
    text, earlier = message.text, earlier_answers(run, work)
    if job.kind in _FORMS or run.is_turn:
        work = replace(work, declarations=declared_earlier(run))
    work = replace(work, declarations=work.declarations.joined(Declarations(tests=tuple(earlier.tests))))
    if job.kind == "turn" and text is not None:
        work = replace(work, declarations=work.declarations.joined(declared_by_undoing(work, text)))
        text = standing_words(run, text)
    if not message.transcript.path:  # Nothing shows that a change was someone else's.
        work = replace(work, owns_every_change=True)
    last_action, last_repair = _last_actions(run, job, message, work)
    work = replace(work, make_executor=partial(shared_executor, job, last_action, shared, last_repair=last_repair))
    hand_in = HandIn(text, _FORMS.get(job.kind, "report"), earlier) if job.hands_in else None
    verdict = judge(run.contract, work, hand_in, message.transcript, partial(_show_progress, run))
    if work.task is None and not run.is_turn and hosts.named(run.host).may_hide_prompts:
        verdict["task_may_be_hidden"] = True
    if run.task_problem:
        verdict["checks"].insert(0, new_check("task", "warned", f"the block was not checked: {run.task_problem}"))
    if message.lags:
        verdict["checks"].append(new_check("transcript", "warned", LAGGING))
    is_answer = outcome_of(verdict) != "rejected" and not verdict["evidence"]["changed"]
    if hand_in and run.contract.show_answer and is_answer:
        _keep_first_answer(run, verdict, message.text or "")
    return verdict


def _keep_first_answer(run: AgentRun, verdict: StoredVerdict, handed_in: str) -> None:
    """Keep an earlier answer. An agent that was sent back for a report often hands in the report alone."""
    earlier = verdicts.attempts_of(run) if run.attempt > 1 else []
    answer = earlier[-1].get("answer") if earlier else None
    if not answer or answer in handed_in:
        return
    # No check has read those words, so short ones are passed on only if they claim nothing.
    if len(answer) > len(handed_in) or not read_statements(answer[:MAX_WORDS_READ]):
        verdict["answer"] = "\n\n".join(filter(None, (answer, verdict["answer"])))


def work_of(run: AgentRun, job: Job, transcript: Transcript) -> Work:
    assert run.start
    if not os.path.isdir(run.workspace):
        raise CannotJudge(f"the agent's workspace, {run.workspace}, is gone")
    workspace = Workspace(run.workspace, run.project.snapshots, run.project.generated, job.environment)
    knows_nobody_else = not run.start["time"] and not run.main_transcript
    environment = without_credentials(job.environment)
    models = None
    if run.asks_models:
        models = HostModels(hosts.named(run.host), environment, run.host_pid, run.replies_folder)
    has_attempts_left = run.contract is not None and run.attempt < run.contract.max_attempts
    return Work(
        project=run.project,
        workspace=workspace,
        agent_id=run.id,
        start=run.start,
        end=job.end or workspace.snapshot(),
        environment=environment,
        permissions=strictest_permissions(run, job.environment),
        rejected_before=cache(partial(rejected_before, run)),
        others=hosts.named(run.host).other_agents(run.transcript, run.transcript_id, run.main_transcript),
        may_change_rules=run.is_turn,
        answers_for_merges=run.is_turn,
        owns_every_change=run.isolated or knows_nobody_else,
        whole_tree=run.is_for_lead,
        is_try=job.kind == "try",
        is_last_attempt=job.kind != "try" and not (has_attempts_left and run.enforced),
        task_words=words_of(run, transcript),
        models=models,
        rule_digests=run.rule_digests,
        logs=Path(run.folder, "logs", job.id),
    )


def shared_executor(
    job: Job, last_action: float, shared: SharedRuns, work: Work, contract: Contract, *, last_repair: float = 0
) -> Executor:
    """Return an executor that shares its runs with the worker's other jobs, and uses the pool if there is one."""
    assert work.start and work.logs
    project, workspace = work.project, work.workspace
    ignored = read_installed(workspace.store, work.start.get("installed"))["ignored"]
    local = shared.executor(
        partial(local_executor, work),
        workspace=workspace.root,
        tree=work.end["tree"],
        environment=work.environment,
        last_action=last_action,
        last_repair=last_repair,
        queued_at=job.queued_at,
        read_ignored=partial(ignored_state, workspace, ignored),
        tree_read_by=UnreadProse(workspace, work.start["tree"], work.end["tree"]).tree_read_by,
    )
    if not project.has_broker(job.environment):
        return local
    return RemoteExecutor(
        settings=project.settings,
        environment=job.environment,
        workspace=workspace,
        start=work.start["tree"],
        tree=work.end["tree"],
        build_job=RemoteJobBuilder(contract, workspace, work.end["head"], work.environment, Path(project.root)).job,
        local=local,
        logs=work.logs,
        last_action=last_action,
        last_repair=last_repair,
        queued_at=job.queued_at,
    )


def _last_actions(run: AgentRun, job: Job, message: FinalMessage, work: Work) -> tuple[float, float]:
    """Return when the agent last did something that may change any run's result, and when a failed run's."""
    if message.lags or not message.transcript.path:  # It may have written anything, at any time.
        return job.queued_at, job.queued_at
    calls = message.transcript.calls
    if run.is_turn and (descendants := work.others.descendant_calls(run.started_at)):
        calls = [call for call in (*calls, *descendants) if call.kind != "spawn"]
    root = work.workspace.root
    files = cache(lambda: {f"{root}/{path}" for path in work.workspace.paths(work.end["tree"])})
    find = partial(last_write, calls, root, lambda place: place in files())
    # Whoever resumes an agent may have repaired something for it.
    return max(run.started_at, find()), max(run.resumed_at, find(or_repair=True))


def _show_progress(run: AgentRun, check: Check) -> None:
    with suppress(OSError), run.editing():
        run.check = check.label


def _keep_last_words(run: AgentRun, job: Job, words: str) -> str | None:
    if not words:
        return None
    path = f"{run.folder}/{job.id}{WORDS_SUFFIX}"
    text = f"UNVERIFIED: the agent's own last words, which nothing has checked.\n\n{redact(words)}\n"
    write_bytes(path, text.encode(errors="replace"))
    return path
