"""Finds what still stands of an agent's earlier reports, so that it need not say it again."""

import json
import re
from pathlib import Path

from verifier.analysis.report import holds_report
from verifier.checks.task.items import done_items
from verifier.engine import Work
from verifier.engine.work import EarlierAnswers
from verifier.lifecycle.holding import may_write
from verifier.model.changes import paths_of
from verifier.model.transcript import Transcript
from verifier.model.verdict import StoredVerdict
from verifier.store import queue, verdicts
from verifier.store.runs import AgentRun
from verifier.views.wording.outcomes import outcome_of
from verifier.worker.words import stored_words

_TAKES_BACK = re.compile(
    r"\b(withdr[ae]w|retract|disregard|wrong|mistake|incorrect|correction|(?<!no )fail|broke|unfinished|incomplete)"
    r"|(\bnot|n't) (\w+ )?(done|fixed|finished|work|pass|use|right|correct)",
    re.IGNORECASE,
)


def with_last_report(run: AgentRun, work: Work, transcript: Transcript, message: str | None) -> str | None:
    """Return the message, after the agent's last report unless it has one, takes that back or follows more work.

    Another plugin's stop hook can make an agent speak again. The old words are judged again, with the new.
    """
    assert run.contract
    if message and (_TAKES_BACK.search(message) or holds_report(message, json.loads(run.contract.schema))):
        return message
    last = next(reversed(verdicts.attempts_of(run)), None)
    if last is None or last["report"] is None or not (last["final"] or outcome_of(last) == "unproven"):
        return message
    evidence = last["evidence"]
    if not evidence["message"] or queue.time_of(last["job"] or "") < max(run.resumed_at, run.messaged_at):
        return message
    has_only_read = bool(transcript.path) and not any(map(may_write, transcript.calls[evidence["tool_calls"] :]))
    if evidence["tree"] != work.end["tree"] and not has_only_read:
        return message
    try:
        words = stored_words(Path(evidence["message"]))
    except FileNotFoundError:
        return message
    return f"{words}\n{message or ''}"


def earlier_answers(run: AgentRun, work: Work) -> EarlierAnswers:
    """Return what a resumed agent said in its last report that no check refuted, as far as it still applies."""
    before_resuming = [verdict for verdict in verdicts.attempts_of(run) if verdict["judged_at"] < run.resumed_at]
    accepted = next(filter(_was_accepted, reversed(before_resuming)), None)
    if accepted is None or accepted["evidence"]["workspace"] != work.workspace.root:
        return EarlierAnswers()
    evidence, task = accepted["evidence"], accepted.get("task")
    items = []
    if task and work.task:
        # An answer names its item by number, so it holds only while the list begins as it did.
        old_items = task["block"].get("items", [])
        if verdicts.redactor_of(run).json(work.task.items[: len(old_items)]) == old_items:
            items = done_items(accepted["report"] or {}, len(old_items))
    changed_since = set(paths_of(work.workspace.diff(evidence["tree"] or work.end["tree"], work.end["tree"])))
    files = [path for path in evidence.get("changed") or () if path not in changed_since]
    tests = [test for test in accepted.get("declared_tests", ()) if test not in changed_since]
    return EarlierAnswers(items, files, tests)


def _was_accepted(verdict: StoredVerdict) -> bool:
    task = verdict.get("task")
    has_done_item = task is not None and any(found["status"] == "claimed" for found in task["requirements"])
    has_passed = outcome_of(verdict) != "rejected" or (verdict["reason"] == "blocked" and has_done_item)
    return verdict["final"] and verdict["report"] is not None and has_passed
