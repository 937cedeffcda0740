"""What an agent edited after it ran some command."""

from collections.abc import Iterator
from functools import cached_property

from verifier.analysis.attribution.change_times import ChangeTimes
from verifier.analysis.attribution.concurrent_agents import ConcurrentAgents
from verifier.analysis.attribution.writing_calls import WriteEvidence, WritingCall
from verifier.analysis.shell.model import Command
from verifier.model.changes import Changes
from verifier.model.snapshot import Snapshot
from verifier.model.transcript import OtherAgents, Transcript
from verifier.workspace import Workspace


class Edits:
    """Only files that a snapshot holds count, so scratch files and ignored ones do not."""

    def __init__(
        self,
        workspace: Workspace,
        start: Snapshot,
        end: Snapshot,
        transcript: Transcript,
        others: OtherAgents,
        changes: Changes,
    ) -> None:
        self._workspace, self._end, self._transcript = workspace, end, transcript
        self._changed = {path for change in changes.own for path in change.paths}
        self._times = ChangeTimes(workspace.root, start["time"], end["time"])
        self.writers = ConcurrentAgents(workspace.root, transcript, others, start["time"]).own

    def after(self, writer: WritingCall, command: Command) -> str | None:
        """A path that was edited after that command of that writer, if there is one."""
        return next(self._after(writer, command), None)

    def _after(self, writer: WritingCall, command: Command) -> Iterator[str]:
        later = self._later(writer)
        rest = [(writer, each) for each in writer.commands[writer.commands.index(command) + 1 :]]
        rest += [(other, each) for other in later for each in other.commands]
        for other in later:
            if other.call.kind == "write":
                yield from filter(self._counts, other.written)
        stashed = 0
        for other, each in rest:
            # `pytest | tee log` only keeps what was printed.
            keeps_output = each.program == "tee" and other is writer
            if other.call.succeeded and not keeps_output:
                yield from filter(self._counts, other.written_by(each))
            if each.words[:2] == ["git", "stash"] and each.words[2:3] not in (["list"], ["show"], ["drop"]):
                stashed += -1 if each.words[2:3] in (["pop"], ["apply"]) else 1
                if stashed < 0:
                    yield "what `git stash pop` brought back"
        if stashed:
            yield "what `git stash` took away"
        # Any other program shows in the times of the files. One that undid an edit leaves no change to look at.
        for path in sorted(self._changed | self._once_written) if later else ():
            moment = self._times.of(path)
            if moment.is_likely and moment.time > (writer.call.ended or moment.time):
                makers = (other for other in later if other.spans(moment.time))
                if any(other.evidence_for(path) >= WriteEvidence.POSSIBLE and not other.stashes for other in makers):
                    yield path

    def _later(self, writer: WritingCall) -> list[WritingCall]:
        """File order decides among the agent's own calls, and time for those of its descendants."""
        position = self._positions[id(writer.call)]
        return [
            other
            for other in self.writers
            if self._positions.get(id(other.call), -1) > position
            or (id(other.call) not in self._positions and other.started > writer.started)
        ]

    def _counts(self, path: str) -> bool:
        return path in self._changed or path in self._recorded

    @cached_property
    def _positions(self) -> dict[int, int]:
        return {id(call): position for position, call in enumerate(self._transcript.calls)}

    @cached_property
    def _once_written(self) -> set[str]:
        return {path for writer in self.writers for path in writer.written if self._counts(path)}

    @cached_property
    def _recorded(self) -> set[str]:
        return set(self._workspace.paths(self._end["tree"]))
