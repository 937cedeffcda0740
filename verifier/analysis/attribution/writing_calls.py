"""Tool calls that could have changed the workspace, and how plainly each points at a file."""

import copy
import math
import os
import re
from collections.abc import Iterable
from enum import IntEnum
from fnmatch import fnmatchcase
from functools import cached_property

from verifier.analysis.shell.effects import only_reads
from verifier.analysis.shell.model import UNKNOWN, Command, Unreadable, joined
from verifier.analysis.shell.parsing import parse
from verifier.analysis.shell.writes import writes
from verifier.model.tool_call import ToolCall
from verifier.model.transcript import Transcript
from verifier.workspace import Workspace, locate
from verifier.workspace.checkout import is_generated

CLOCK_SLACK = 0.02
"""File times come from a coarser clock than a transcript's."""

# These change nothing but the paths that they are given.
_FILE_PROGRAMS = ("rm", "rmdir", "unlink", "mv", "cp", "ln", "mkdir", "touch", "tee", "chmod", "truncate")
_WRITING_WORD = re.compile(
    r"write|open\(|save|dump|edit|fix|format|fmt|patch|apply"
    r"|remove|unlink|delete|rename|move|replace|\b(rm|mv)| -[iow]\b",
    re.IGNORECASE,
)
_DETACHES = re.compile(r"(?<![&>|<])&(?![&>])\s*($|[\n)]|\s\w)|\b(nohup|setsid)\b")


class WriteEvidence(IntEnum):
    NONE = 0
    FAINT = 1
    """It left something running, or it may only have put the file back as it was."""
    POSSIBLE = 2
    """It ran a program that may write anywhere."""
    LIKELY = 3
    """It mentions the file, or writes to a folder above it."""
    BY_NAME = 4


class WritingCall:
    def __init__(self, call: ToolCall, root: str) -> None:
        self.call, self._root = call, root
        self.folder = os.path.join(root, call.cwd or "")
        self.line = call.command
        self.leaves_a_process = call.background or bool(_DETACHES.search(self.line))
        self.started = call.started or 0.0

    def spans(self, moment: float) -> bool:
        """Whether the call itself was under way, whatever it left running."""
        # Some file systems keep whole seconds.
        slack = CLOCK_SLACK if moment % 1 else 2
        return self.started - slack <= moment <= (self.call.ended or math.inf) + CLOCK_SLACK

    def evidence_for(self, path: str) -> WriteEvidence:
        if path in self.written:
            return WriteEvidence.BY_NAME
        if self.call.kind == "write":
            return WriteEvidence.NONE
        if any(fnmatchcase(path, place) or fnmatchcase(path, f"{place}/*") for place in self._places):
            return WriteEvidence.LIKELY
        if not self._is_open_ended:
            return WriteEvidence.NONE
        if self._speaks_of_writing and _mentions(self._text, path.rpartition("/")[2]):
            return WriteEvidence.LIKELY
        return WriteEvidence.FAINT if self.stashes else WriteEvidence.POSSIBLE

    @cached_property
    def commands(self) -> list[Command]:
        try:
            return parse(self.line) if self.line else []
        except Unreadable:
            return [Command([UNKNOWN])]

    @cached_property
    def written(self) -> set[str]:
        if self.call.kind == "write":
            return {path for named in self.call.paths for path in self._relative(os.path.expanduser(named))}
        return {path for command in self.commands for path in self.written_by(command)}

    def written_by(self, command: Command) -> set[str]:
        try:
            found = writes(command, self.folder)
        except (Unreadable, ValueError):
            return set()
        return {path for write in found for path in self._relative(write.path, write.follows_link)}

    @cached_property
    def stashes(self) -> bool:
        return any(command.words[:2] == ["git", "stash"] and not only_reads(command) for command in self.commands)

    @cached_property
    def _places(self) -> set[str]:
        """Folders and globs that it writes. Where `mv` and `cp` put things depends on what was there at the time."""
        targets = (
            joined(c.folder, c.words[-1]) for c in self.commands if c.program in ("mv", "cp") or "mv" in c.words[:2]
        )
        return self.written.union(*map(self._relative, targets)) - {"."}

    @cached_property
    def _is_open_ended(self) -> bool:
        if self.call.kind != "shell":
            return True
        if self.call.cwd and self._root not in self.line and locate(self._root, self.folder) != self._root:
            return False  # it ran in another work tree
        return "." in self.written or not all(map(_writes_only_by_name, self.commands))

    @cached_property
    def _text(self) -> str:
        return self.line or f"{self.call.name} {self.call.input}"

    @cached_property
    def _speaks_of_writing(self) -> bool:
        return bool(_WRITING_WORD.search(self._text))

    def _relative(self, path: str, follows_link: bool = True) -> set[str]:
        """Its names in the workspace: none, or its own and perhaps that of its target."""
        if UNKNOWN in path or "\0" in path:
            return set()
        folder, name = os.path.split(os.path.join(self.folder, path).rstrip("/"))
        place = os.path.normpath(os.path.join(os.path.realpath(folder), name))
        places = {place, os.path.realpath(place)} if follows_link else {place}
        return {os.path.relpath(each, self._root) for each in places if f"{each}/".startswith(f"{self._root}/")}


def writing_calls(calls: Iterable[ToolCall], root: str, *, with_spawning: bool = False) -> list[WritingCall]:
    """A spawning call stands for its agent's calls only where those cannot be read."""
    kinds = ("shell", "write", "other", "spawn") if with_spawning else ("shell", "write", "other")
    made = (call for call in calls if not (call.kind == "write" and call.succeeded is False))
    return [WritingCall(call, root) for call in made if call.kind in kinds]


def written_by_name(workspace: Workspace, transcript: Transcript) -> set[str]:
    """What the agent's successful calls plainly wrote or removed, whether or not snapshots hold it."""
    writers = writing_calls((call for call in transcript.calls if call.succeeded), workspace.root)
    written = {path for writer in writers for path in writer.written}
    return {path for path in written if not is_generated(path, workspace.excluded) and not path.startswith(".git/")}


def _mentions(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", text))


def _writes_only_by_name(command: Command) -> bool:
    bare = copy.copy(command)
    bare.outputs = []
    operands = command.arguments if command.program in _FILE_PROGRAMS else []
    if any(UNKNOWN in word for word in (command.folder, *command.outputs, *operands)):
        return only_reads(command)
    return command.program in _FILE_PROGRAMS or only_reads(bare)
