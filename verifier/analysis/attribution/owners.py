"""Sorts changes into the agent's own, other people's, and those that could be either. See docs/attribution.md."""

from functools import cached_property
from typing import Literal

from verifier import hosts
from verifier.analysis.attribution.call_index import CallIndex
from verifier.analysis.attribution.change_times import ChangeTime, ChangeTimes
from verifier.analysis.attribution.concurrent_agents import ConcurrentAgents
from verifier.analysis.attribution.outputs import Outputs, is_lock_file
from verifier.analysis.attribution.own_versions import own_version
from verifier.analysis.attribution.writing_calls import WritingCall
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
        if owners == ["others", "unclear"]:  # A move leaves its time only on the new name.
            found["others"].append(change)
        elif change.old_path and len(set(owners)) == 2 and "others" in owners:  # two files that only look alike
            found[owners[0]].append(Change(change.path, "added"))
            found[owners[1]].append(Change(change.old_path, "deleted"))
        elif "own" in owners:
            found["own"].append(change)
        else:
            found[owners[0]].append(change)
    edited_later = resolver.edited_later(paths_of(found["own"] + found["unclear"]))
    return Changes(
        own=tuple(found["own"]),
        unclear=tuple(found["unclear"]),
        others=tuple(found["others"]),
        generated=frozenset(filter(resolver.is_generated, paths_of(found["own"]))),
        by_siblings=frozenset(filter(resolver.is_by_sibling, [*paths_of(found["others"]), *edited_later])),
        edited_later=edited_later,
    )


class OwnerResolver:
    def __init__(
        self, workspace: Workspace, start: Snapshot, end: Snapshot, transcript: Transcript, others: OtherAgents
    ) -> None:
        since = start["time"] or transcript.started or 0
        self._workspace, self._start, self._end = workspace, start, end
        self._agents = ConcurrentAgents(workspace.root, transcript, others, since)
        self._times = ChangeTimes(workspace.root, since, end["time"])
        self._outputs = Outputs(workspace, start["tree"], end["tree"], lambda: self._agents.own)

    def owner(self, path: str) -> Owner:
        named = self._mine.naming(path)
        if any(writer.call.kind == "write" for writer in named):
            return "own"
        moment = self._times.of(path)
        if moment.is_own_time and any(writer.spans(moment.time) for writer in named):
            return "own"
        is_plain = self._plainly_wrote(self._mine, path, moment)
        if not (is_plain or named or self._mine.pointing_at(path)):
            return self._owner_of_unnamed(path, moment)
        if is_plain and not self._plainly_wrote(self._theirs, path, moment):
            return "own"
        return "unclear"

    def is_generated(self, path: str) -> bool:
        """Tell whether one of the agent's files is the output of a program, and no edit of its own."""
        moment = self._times.of(path)
        if not moment.is_own_time or self._mine.naming(path):
            return False
        running = self._mine.programs_at(moment.time)
        if not running:
            return False
        if is_lock_file(path):  # A build writes it even in a call that edits other files.
            pointing = self._mine.pointing_at(path)
            return not any(writer.edits_unnamed(path) or writer in pointing for writer in running)
        return not any(writer.edits_on_purpose for writer in running)

    def is_by_sibling(self, path: str) -> bool:
        moment = self._times.of(path)
        named = self._siblings.naming(path) + self._siblings.pointing_at(path)
        if any(not moment.is_own_time or writer.spans(moment.time) for writer in named):
            return True
        return bool(self._able_to_write(self._siblings.programs_at(moment.time), path))

    def edited_later(self, paths: list[str]) -> dict[str, bytes | None]:
        """Return the files that someone else changed after the agent wrote them, each with the agent's version."""
        later = []
        for path in paths:
            moment = self._times.of(path)
            if moment.is_own_time and self._mine.naming(path) and self._was_idle(path, moment):
                later.append(path)
        if not later:
            return {}
        before, after = (self._workspace.read_many(snapshot["tree"], later) for snapshot in (self._start, self._end))
        versions = {path: own_version(path, before.get(path), self._mine) for path in later}
        return {path: version for path, version in versions.items() if path in after and version != after[path]}

    def _owner_of_unnamed(self, path: str, moment: ChangeTime) -> Owner:
        """Return the owner of a file that none of the agent's calls names or points at."""
        if path in WRITTEN_BY_HOSTS:
            return "others"
        suspects = self._able_to_write(self._mine.programs, path)
        if not (suspects or self._left_running(path)):
            return "others"
        if any(writer.call.succeeded for writer in self._theirs.naming(path)):
            return "others"
        if self._was_idle(path, moment):
            # A later touch, as by a person's `git stash pop`, does not make a program's edit or output theirs.
            if any(writer.started <= moment.time and writer.edits_unnamed(path) for writer in suspects):
                return "unclear"
            may_be_output = self._outputs.looks_generated(path) or self._outputs.is_written_by_new_code(path)
            return "unclear" if may_be_output else "others"
        return "own" if self._is_own_output(path, moment) else "unclear"

    def _was_idle(self, path: str, moment: ChangeTime) -> bool:
        """Tell whether nothing of the agent's that could write the file was running when it last changed."""
        # Without a starting snapshot, the times may be those of a later checkout.
        if not (moment.is_likely and self._start["time"]) or self._left_running(path):
            return False
        writers = self._mine.naming(path) + self._mine.pointing_at(path)
        programs = self._able_to_write(self._mine.programs, path)
        # Another agent's stash gives every changed file a new time, which hides that of the agent's own command.
        is_hidden = self._theirs.stashes_at(moment.time) and not self._theirs.naming(path)
        for writer in writers + programs:
            if is_hidden and writer.started <= moment.time and writer.call.kind != "write":
                return False
            if writer.spans(moment.time) or (writer.started <= moment.time and writer.leaves_a_process):
                return False
            if writer.started > moment.time and writer.moves_into(path):  # A file keeps its time when its folder moves.
                return False
        return not (programs and self._outputs.new_code_detaches)

    def _is_own_output(self, path: str, moment: ChangeTime) -> bool:
        running = self._able_to_write(self._mine.programs_at(moment.time), path)
        if not moment.is_own_time or not running or any(writer.stashes for writer in running):
            return False
        if self._theirs.pointing_at(path) or self._able_to_write(self._theirs.programs_at(moment.time), path):
            return False
        return any(self._outputs.is_made_by(writer, path) for writer in running)

    def _able_to_write(self, programs: list[WritingCall], path: str) -> list[WritingCall]:
        if any(writer.only_runs_tests for writer in programs) and not self._outputs.tests_may_write(path):
            return [writer for writer in programs if not writer.only_runs_tests]
        return programs

    def _left_running(self, path: str) -> bool:
        earlier = self._earlier
        return bool(earlier.naming(path) or earlier.pointing_at(path) or self._able_to_write(earlier.programs, path))

    def _plainly_wrote(self, calls: CallIndex, path: str, moment: ChangeTime) -> bool:
        if calls.discards_work and path in self._discarded:
            return True
        if writers := calls.naming(path) + calls.pointing_at(path):
            # The time of a folder, or of `git stash pop`, says little.
            if not moment.is_own_time or calls.stashes_at(moment.time) or self._theirs.stashes_at(moment.time):
                return True
            if any(writer.spans(moment.time) or writer.leaves_a_process for writer in writers):
                return True
        return moment.is_likely and any(writer.sweeps(path) for writer in calls.under_way(moment.time))

    @cached_property
    def _mine(self) -> CallIndex:
        return CallIndex(self._agents.own)

    @cached_property
    def _theirs(self) -> CallIndex:
        return CallIndex(self._agents.others)

    @cached_property
    def _siblings(self) -> CallIndex:
        return CallIndex(self._agents.siblings)

    @cached_property
    def _earlier(self) -> CallIndex:
        return CallIndex(self._agents.left_running)

    @cached_property
    def _discarded(self) -> set[str]:
        """Return the paths that held uncommitted work at the start, and are now as they were committed, or gone."""
        if not self._start["head"]:
            return set()
        diff, end = self._workspace.diff, self._end["tree"]
        committed = self._workspace.committed_tree(self._start)
        return set(paths_of(diff(self._start["tree"], end))) - set(paths_of(diff(committed, end)))
