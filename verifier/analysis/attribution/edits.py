"""Tells what an agent edited after it ran some command."""

from collections.abc import Iterable
from functools import cached_property
from heapq import merge

from verifier.analysis.attribution.call_index import CallIndex
from verifier.analysis.attribution.change_times import ChangeTimes
from verifier.analysis.attribution.programs import stash_step
from verifier.analysis.attribution.writing_calls import WritingCall
from verifier.analysis.shell.model import Command
from verifier.model.changes import Changes, paths_of
from verifier.model.snapshot import Snapshot
from verifier.model.transcript import Transcript
from verifier.workspace import Workspace


class Edits:
    """Finds an agent's edits to files that a snapshot holds, so scratch files and ignored ones do not count."""

    def __init__(
        self,
        workspace: Workspace,
        start: Snapshot,
        end: Snapshot,
        transcript: Transcript,
        writers: list[WritingCall],
        changes: Changes,
    ) -> None:
        self._workspace, self._end, self._transcript = workspace, end, transcript
        self._changed = set(paths_of(changes.own))
        self._times = ChangeTimes(workspace.root, start["time"], end["time"])
        self.writers = writers

    def after(self, writer: WritingCall, command: Command) -> str | None:
        """Return a path that was edited after that command of that writer, if there is one."""
        return self._edit_after[command] or self._edit_shown_by_time(writer)

    @cached_property
    def _edit_after(self) -> dict[Command, str | None]:
        """Map each command to something that a later one says it writes, in one pass from the last to the first."""
        found: dict[Command, str | None] = {}
        later: str | None = None
        stashed = popped = 0
        for writer in reversed(self._in_order):
            in_this_call = None
            for command in reversed(writer.commands):
                by_stash = None
                if popped:
                    by_stash = "what `git stash pop` brought back"
                elif stashed:
                    by_stash = "what `git stash` took away"
                found[command] = in_this_call or later or by_stash
                # `pytest | tee log` only keeps what was printed.
                if writer.call.succeeded and command.program != "tee":
                    in_this_call = self._first(writer.written_by(command)) or in_this_call
                step = stash_step(command)
                stashed, popped = stashed + step, max(0, popped - step)
            if writer.call.succeeded or writer.call.kind == "write":
                later = self._first(writer.written) or later
        return found

    def _edit_shown_by_time(self, writer: WritingCall) -> str | None:
        if not self._last_timed_edit:
            return None
        time, path, maker = self._last_timed_edit
        if time > writer.ended and maker is not writer:
            return path
        return None

    @cached_property
    def _last_timed_edit(self) -> tuple[float, str, WritingCall] | None:
        """Return the time, path and call of the last edit that the times of the files show.

        This finds programs that do not name what they write. One that undid an edit leaves no change to look at.
        """
        calls = CallIndex(self._in_order)
        once_written = {path for writer in self.writers for path in writer.written if self._counts(path)}
        edits = []
        for path in sorted(self._changed | once_written):
            moment = self._times.of(path)
            if not moment.is_likely:
                continue
            pointing = calls.pointing_at(path)
            makers = []
            for writer in calls.under_way(moment.time):
                if (writer.may_write_anything or path in writer.written or writer in pointing) and not writer.stashes:
                    makers.append(writer)
            if makers:
                edits.append((moment.time, path, max(makers, key=lambda writer: writer.started)))
        return max(edits, key=lambda edit: edit[0], default=None)

    @cached_property
    def _in_order(self) -> list[WritingCall]:
        """Return the calls in order: the agent's own as its transcript has them, and its descendants' by time."""
        own = {id(call) for call in self._transcript.calls}
        descendants = [writer for writer in self.writers if id(writer.call) not in own]
        descendants.sort(key=lambda writer: writer.started)
        mine = (writer for writer in self.writers if id(writer.call) in own)
        return list(merge(descendants, mine, key=lambda writer: writer.started))

    def _first(self, paths: Iterable[str]) -> str | None:
        return min(filter(self._counts, paths), default=None)

    def _counts(self, path: str) -> bool:
        return path in self._changed or path in self._recorded

    @cached_property
    def _recorded(self) -> set[str]:
        return set(self._workspace.paths(self._end["tree"]))
