"""Carries the work of a turn that broke off, or the task of one that only asked, into the turn that continues it."""

import os
import re
from collections.abc import Sequence

from verifier.analysis.attribution import attribute
from verifier.analysis.attribution.change_times import ChangeTimes
from verifier.analysis.attribution.concurrent_agents import ConcurrentAgents
from verifier.lifecycle.delegation import updated_task
from verifier.lifecycle.hook import Hook
from verifier.model.changes import paths_of
from verifier.model.run import Turn, UnfinishedWork
from verifier.model.snapshot import Snapshot
from verifier.model.transcript import Transcript
from verifier.workspace import Workspace

MAX_EARLIER_PROMPTS = 3

_GOES_ON = re.compile(
    r"(?:^|[.,;:!?\n]|\b(?:please|and|then|now|just|ok|okay|yes|let's|you (?:can|may)|(?:can|could) you) ) {0,3}"
    r"(?:go(?: on| ahead|\W*$)|continue|carry on|keep going|proceed|resume|finish|pick (?:it )?up|try again|retry)"
    r"(?![\w(])",
    re.IGNORECASE,
)
_SETS_ASIDE = re.compile(
    r"\b(?:never ?mind|(?:leave|forget|drop|skip|scrap|park|ignore) (?:about )?(?:it|that|this)|instead|unrelated"
    r"|something else|(?:different|another|new) (?:task|thing|question))\b",
    re.IGNORECASE,
)


def carry_over(hook: Hook, earlier: Turn, turn: Turn) -> None:
    """Give a new turn what the earlier one left unjudged. If the prompt says to go on, that is its work at once."""
    if earlier.broke_off and earlier.start and earlier.workspace == turn.workspace:
        take_up_if_continued(hook, earlier)
    left = UnfinishedWork.from_json(earlier.unfinished or {})
    if earlier.broke_off and not earlier.unfinished:
        left = UnfinishedWork(started_at=earlier.started_at, task=earlier.task)
        if earlier.start and turn.start and earlier.workspace == turn.workspace:
            left.workspace, left.start = earlier.workspace, earlier.start
            left.paths = _written_in(hook, earlier, earlier.start, turn.start)
    # What the person has said since may have changed the task.
    left.prompts = _joined(left.prompts, earlier.prompts)
    left.is_set_aside = left.is_set_aside or bool(_SETS_ASIDE.search(hook.event.prompt))
    turn.unfinished = left.to_json()
    if _GOES_ON.search(hook.event.prompt):
        _take_up(hook, turn, left, with_task=True)


def keep_task_if_answered(prompt: str, earlier: Turn, turn: Turn) -> None:
    """Give a new turn the task of one that changed nothing, if the prompt answers its question or says to go on."""
    if (earlier.awaits_answer or _GOES_ON.search(prompt)) and not _SETS_ASIDE.search(prompt):
        turn.prompts = earlier.prompts[-MAX_EARLIER_PROMPTS:]
        if not earlier.has_met_task:
            turn.task = earlier.task


def take_up_if_continued(hook: Hook, turn: Turn) -> None:
    """Decide by what the turn has changed. One that changed nothing leaves the work for the next."""
    if not (turn.unfinished and turn.start):
        return
    left, workspace = UnfinishedWork.from_json(turn.unfinished), _workspace(hook, turn)
    if changed := _written_in(hook, turn, turn.start, workspace.snapshot()):
        turn.unfinished = None
        is_same_work = not set(changed).isdisjoint(left.paths)
        if is_same_work or not left.is_set_aside:
            _take_up(hook, turn, left, with_task=is_same_work)


def _take_up(hook: Hook, turn: Turn, left: UnfinishedWork, *, with_task: bool) -> None:
    turn.unfinished = None
    if with_task:
        turn.task = updated_task(left.task, turn.task)
        turn.prompts = _joined(left.prompts, turn.prompts)
    if left.start and turn.start and left.workspace == turn.workspace:
        # Only the agent's files are taken back to the earlier start, so what the person has changed since is no change.
        workspace = _workspace(hook, turn)
        turn.start = {**left.start, "tree": workspace.overlay(turn.start["tree"], left.start["tree"], left.paths)}
        workspace.pin(turn.start["tree"])
        # No count is negative, so the turn has written.
        turn.started_at, turn.writes = left.started_at, -1


def _joined(earlier: Sequence[str], later: Sequence[str]) -> list[str]:
    """Return each prompt once, since a turn that the host woke repeats those of the one before."""
    return list(dict.fromkeys([*earlier, *later]))


def _written_in(hook: Hook, turn: Turn, start: Snapshot, end: Snapshot) -> list[str]:
    """Return the turn's own paths, and those in doubt that changed while one of its calls ran."""
    workspace, path = _workspace(hook, turn), hook.event.main_transcript or ""
    transcript = Transcript("")
    if os.path.exists(path):
        transcript = hook.host.follow_transcript(path, None).catch_up().since(turn.started_at)
    others = hook.host.other_agents(path, None, path)
    changes = attribute(workspace, start, end, transcript, others)
    calls = ConcurrentAgents(workspace.root, transcript, others, start["time"]).own
    times = ChangeTimes(workspace.root, start["time"], end["time"])
    written = paths_of(changes.own)
    for doubtful in paths_of(changes.unclear):
        if any(call.spans(times.of(doubtful).time) for call in calls):
            written.append(doubtful)
    return written


def _workspace(hook: Hook, turn: Turn) -> Workspace:
    return Workspace(turn.workspace, hook.project.snapshots, hook.project.generated, hook.environment)
