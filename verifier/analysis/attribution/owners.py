"""Sorting changes into the agent's own, other people's, and those that could be either."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from verifier import hosts
from verifier.analysis.attribution.change_times import ChangeTime, ChangeTimes
from verifier.analysis.attribution.concurrent_agents import ConcurrentAgents
from verifier.analysis.attribution.writing_calls import CLOCK_SLACK, WriteEvidence, WritingCall
from verifier.model.changes import Change, Changes
from verifier.model.snapshot import Snapshot
from verifier.model.transcript import OtherAgents, Transcript
from verifier.workspace import Workspace

Owner = Literal["own", "unclear", "others"]

_WRITTEN_BY_HOSTS = {path for host in hosts.ALL for path in host.self_written_files}


def attribute(
    workspace: Workspace,
    start: Snapshot,
    end: Snapshot,
    transcript: Transcript,
    others: OtherAgents,
    *,
    isolated: bool = False,
) -> Changes:
    changes = workspace.diff(start["tree"], end["tree"])
    has_times = transcript.started is not None and all(call.started for call in transcript.calls)
    if isolated or not has_times:
        return Changes(own=tuple(changes))
    since = start["time"] or transcript.started or 0
    resolver = _OwnerResolver(
        ConcurrentAgents(workspace.root, transcript, others, since), ChangeTimes(workspace.root, since, end["time"])
    )
    found: dict[Owner, list[Change]] = {"own": [], "unclear": [], "others": []}
    for change in changes:
        owners = [resolver.owner(path) for path in change.paths]
        if change.old_path and set(owners) == {"own", "others"}:  # two files that only look alike
            found[owners[0]].append(Change(change.path, "added"))
            found[owners[1]].append(Change(change.old_path, "deleted"))
        else:
            found[next((owner for owner in owners if owner != "unclear"), "unclear")].append(change)
    return Changes(tuple(found["own"]), tuple(found["unclear"]), tuple(found["others"]))


class _OwnerResolver:
    def __init__(self, agents: ConcurrentAgents, times: ChangeTimes) -> None:
        self._agents, self._times = agents, times

    def owner(self, path: str) -> Owner:
        if path in self._by_file_tools:
            return "own"
        moment = self._times.of(path)
        mine, mine_ever = _evidence(self._agents.own, path, moment)
        if path in _WRITTEN_BY_HOSTS and mine_ever < WriteEvidence.LIKELY:
            return "others"
        if mine == WriteEvidence.BY_NAME and moment.is_own_time:
            return "own"
        if not mine_ever:
            return "others"
        theirs, theirs_ever = _evidence(self._agents.others, path, moment)
        if not moment.is_own_time or mine == WriteEvidence.FAINT:
            # The time says little, so what the calls say goes first.
            if mine_ever != theirs_ever and max(mine_ever, theirs_ever) >= WriteEvidence.LIKELY:
                return "own" if mine_ever > theirs_ever else "others"
            if not moment.is_likely or mine_ever >= WriteEvidence.LIKELY:
                return "unclear"
        if mine_ever == WriteEvidence.BY_NAME:
            # Where it was not the last to write, what it wrote may or may not remain.
            return "own" if mine >= WriteEvidence.POSSIBLE and mine > theirs else "unclear"
        if not mine or (theirs >= WriteEvidence.LIKELY and theirs > mine):
            return "others"
        is_alone = mine >= WriteEvidence.POSSIBLE and not theirs and theirs_ever < WriteEvidence.LIKELY
        is_likelier = mine == WriteEvidence.LIKELY and theirs_ever < WriteEvidence.LIKELY
        return "own" if is_alone or is_likelier else "unclear"

    @cached_property
    def _by_file_tools(self) -> set[str]:
        return {path for writer in self._agents.own if writer.call.kind == "write" for path in writer.written}


def _evidence(writers: Iterable[WritingCall], path: str, moment: ChangeTime) -> tuple[WriteEvidence, WriteEvidence]:
    """How plainly the writers point at the path: those under way at the moment, and all up to then."""
    then = ever = WriteEvidence.NONE
    for writer in writers:
        is_under_way = writer.spans(moment.time)
        if not is_under_way and writer.started > moment.time + CLOCK_SLACK:
            continue
        evidence = writer.evidence_for(path)
        ever = max(ever, evidence)
        if is_under_way:
            then = max(then, evidence)
        elif writer.leaves_a_process:
            then = max(then, evidence if evidence >= WriteEvidence.LIKELY else min(evidence, WriteEvidence.FAINT))
    return then, ever
