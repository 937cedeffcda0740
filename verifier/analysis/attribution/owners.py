"""Sorts changes into the agent's own, other people's, and those that could be either. See docs/attribution.md."""

from functools import cached_property
from typing import Literal

from verifier import hosts
from verifier.analysis.attribution.call_index import CallIndex
from verifier.analysis.attribution.change_times import ChangeTime, ChangeTimes
from verifier.analysis.attribution.concurrent_agents import ConcurrentAgents
from verifier.model.changes import Change, Changes, paths_of
from verifier.model.snapshot import Snapshot
from verifier.model.transcript import OtherAgents, Transcript
from verifier.workspace import Workspace

Owner = Literal["own", "unclear", "others"]

WRITTEN_BY_HOSTS = {path for host in hosts.ALL for path in host.self_written_files}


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
    resolver = OwnerResolver(workspace, start, end, transcript, others)
    found: dict[Owner, list[Change]] = {"own": [], "unclear": [], "others": []}
    for change in changes:
        owners = [resolver.owner(path) for path in change.paths]
        if change.old_path and len(set(owners)) == 2 and "others" in owners:  # two files that only look alike
            found[owners[0]].append(Change(change.path, "added"))
            found[owners[1]].append(Change(change.old_path, "deleted"))
        elif "own" in owners:
            found["own"].append(change)
        else:
            found[owners[0]].append(change)
    return Changes(tuple(found["own"]), tuple(found["unclear"]), tuple(found["others"]))


class OwnerResolver:
    def __init__(
        self, workspace: Workspace, start: Snapshot, end: Snapshot, transcript: Transcript, others: OtherAgents
    ) -> None:
        since = start["time"] or transcript.started or 0
        self._workspace, self._start, self._end = workspace, start, end
        self._agents = ConcurrentAgents(workspace.root, transcript, others, since)
        self._times = ChangeTimes(workspace.root, since, end["time"])

    def owner(self, path: str) -> Owner:
        named = self._mine.naming(path)
        if any(writer.call.kind == "write" for writer in named):
            return "own"
        moment = self._times.of(path)
        is_plain = self._plainly_wrote(self._mine, path, moment)
        if not (is_plain or named or self._mine.pointing_at(path)):
            if not self._mine.may_write_anything or path in WRITTEN_BY_HOSTS:
                return "others"
            if any(writer.call.succeeded for writer in self._theirs.naming(path)):
                return "others"
            return "unclear"
        if moment.is_own_time and any(writer.spans(moment.time) for writer in named):
            return "own"
        if is_plain and not self._plainly_wrote(self._theirs, path, moment):
            return "own"
        return "unclear"

    def _plainly_wrote(self, calls: CallIndex, path: str, moment: ChangeTime) -> bool:
        named, pointing = calls.naming(path), calls.pointing_at(path)
        if calls.discards_work and path in self._discarded:
            return True
        running = calls.under_way(moment.time)
        if not moment.is_own_time or any(writer.stashes for writer in running):
            # The time is a folder's or that of `git stash pop`, and says little.
            if named or pointing:
                return True
        elif any(writer.spans(moment.time) or writer.leaves_a_process for writer in named + pointing):
            return True
        return moment.is_likely and any(writer.sweeps(path) for writer in running)

    @cached_property
    def _mine(self) -> CallIndex:
        return CallIndex(self._agents.own)

    @cached_property
    def _theirs(self) -> CallIndex:
        return CallIndex(self._agents.others)

    @cached_property
    def _discarded(self) -> set[str]:
        """Return the paths that held uncommitted work at the start, and are now as they were committed, or gone."""
        if not self._start["head"]:
            return set()
        diff, end = self._workspace.diff, self._end["tree"]
        committed = self._workspace.committed_tree(self._start)
        return set(paths_of(diff(self._start["tree"], end))) - set(paths_of(diff(committed, end)))
