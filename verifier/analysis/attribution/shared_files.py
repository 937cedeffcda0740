"""Finds the agent's files that hold someone else's edit too, which putting the file back would undo."""

import os
import re
from functools import cached_property

from verifier.analysis.attribution.call_index import CallIndex
from verifier.analysis.attribution.change_times import ChangeTimes
from verifier.analysis.attribution.concurrent_agents import ConcurrentAgents
from verifier.analysis.attribution.writing_calls import WritingCall
from verifier.hosts.file_edits import Replacement, lines_read, replacements
from verifier.model.transcript import OtherAgents, Transcript

UNEXPLAINED_EDIT = "it holds an edit that the agent's own calls do not explain, by a person or a tool"
LATER_EDIT = "it changed again after the agent last wrote it"
OTHER_AGENT = "another agent wrote it too"

# A formatter, which a hook may run after each edit, adds and removes these.
_LAYOUT = str.maketrans("", "", " \t\r\n\ufeff'\"\u2018\u2019\u201c\u201d,;()")
_SPACING = str.maketrans("", "", " \t\r\n\ufeff")
_WORD = re.compile(r"[^\W_]+")
_ESCAPE = re.compile(r"\\.")
# A host cuts long lines short when it shows them.
_SHOWN_LENGTH = 200
# Transcripts keep whole milliseconds. A file's time may lag behind its write, but is never ahead of it.
_ROUNDING_SECONDS = 0.002


class SharedFiles:
    def __init__(self, root: str, transcript: Transcript, others: OtherAgents, since: float, until: float) -> None:
        self._root, self._transcript, self._since, self._until = root, transcript, since, until
        self._agents = ConcurrentAgents(root, transcript, others, since)
        self._mine = CallIndex(self._agents.own)
        self._times = ChangeTimes(root, since, until)

    def was_edited_by_tool(self, path: str) -> bool:
        return any(writer.call.kind == "write" for writer in self._mine.naming(path))

    def reason(self, path: str, before: bytes | None, after: bytes | None) -> str | None:
        """Return what shows that someone else changed the file. A content that is not known is None."""
        if not os.path.lexists(f"{self._root}/{path}"):
            return None
        if after is not None and self.was_edited_by_tool(path):
            replay = self._replay(path, before)
            if replay.text == _text(after) and not replay.met_other_text:
                return None
            if replay.contradicts(_text(after)):
                return UNEXPLAINED_EDIT
        if self._changed_later(path):
            return LATER_EDIT
        for writer in self._theirs.naming(path):
            if writer.call.succeeded and self._since <= writer.started <= self._until:
                return OTHER_AGENT
        return None

    def _replay(self, path: str, before: bytes | None) -> "_Replay":
        start = None if before is None else _text(before)
        replay = _Replay(start)
        naming = self._mine.naming(path)
        programs = [writer for writer in self._mine.programs if writer.may_rewrite(path)]
        calls = {*naming, *self._mine.pointing_at(path), *programs, *self._reads.get(path, ())}
        for writer in sorted(calls, key=lambda writer: (writer.started, writer.ended)):
            if writer.call.kind == "read":
                replay.read(lines_read(writer.call))
            elif writer.call.kind == "write" and writer.call.succeeded and writer in naming:
                replay.apply(replacements(writer.call, writer.spelling_of(path)))
            else:
                line = writer.line if writer.spells_out(path) else None
                replay.run(line)
        return replay

    def _changed_later(self, path: str) -> bool:
        moment = self._times.of(path)
        if not moment.is_own_time or not all(call.started for call in self._transcript.calls):
            return False
        naming = self._mine.naming(path)
        writers = naming + self._mine.pointing_at(path)
        if any(writer.leaves_a_process for writer in writers):
            return False
        for writer in self._mine.under_way(moment.time):
            if moment.time > writer.ended + _ROUNDING_SECONDS:
                continue
            # A file that no call names must be the work of some program.
            if writer in writers or writer.may_rewrite(path) or (writer.may_write_anything and not naming):
                return False
        return bool(writers) or not any(writer.leaves_a_process for writer in self._mine.programs)

    @cached_property
    def _reads(self) -> dict[str, list[WritingCall]]:
        reads: dict[str, list[WritingCall]] = {}
        for call in self._transcript.calls:
            if call.kind == "read" and call.paths:
                reader = WritingCall(call, self._root)
                path = os.path.relpath(os.path.join(reader.folder, call.paths[0]), self._root)
                reads.setdefault(path, []).append(reader)
        return reads

    @cached_property
    def _theirs(self) -> CallIndex:
        return CallIndex(self._agents.others)


class _Replay:
    """Tracks the text that a file would have if only the agent had edited it. It is None while that is not known."""

    def __init__(self, text: str | None) -> None:
        self.text = text
        self.met_other_text = False
        """This is True if the agent edited or replaced text that neither its start nor its own edits had put there."""
        self._has_read_other_text = self._is_written = False
        self._words: set[str] | None = _words(text or "")
        """These are all the words that the file may hold, which are known for longer than its text."""
        self._pieces: set[str] = set()

    def read(self, lines: list[str]) -> None:
        if self.text is None:
            return
        # Until the agent writes the file, no formatter of its own has had a reason to.
        ignored = _LAYOUT if self._is_written else _SPACING
        known = self.text.translate(ignored)
        self._has_read_other_text = any(line[:_SHOWN_LENGTH].translate(ignored) not in known for line in lines)

    def apply(self, edits: list[Replacement] | None) -> None:
        if edits is None:
            self.run(None)
            return
        for edit in edits:
            self.text = self._edited(edit)
            # An edit of part of a word makes a word that only the whole text shows.
            self._note_write(f"{edit.new} {self.text or ''}")

    def run(self, line: str | None) -> None:
        """Take in a call whose result is not known. Its `line`, if given, has each word that it may add."""
        self._note_write(line and f"{line} {_ESCAPE.sub(' ', line)}")
        self._pieces.update(word for word in _words(line or "") if len(word) > 1)
        self.text = None

    def _note_write(self, added: str | None) -> None:
        self.met_other_text |= self._has_read_other_text
        self._is_written = True
        if added is None or self._words is None:
            self._words = None
        else:
            self._words |= _words(added)

    def contradicts(self, actual: str) -> bool:
        if self.met_other_text:
            return True
        if self.text is None:
            return self._words is not None and not all(map(self._has_own_piece, _words(actual) - self._words))
        # Order is left out, since a patch may apply in several places, and a formatter sorts imports.
        return sorted(self.text.translate(_LAYOUT)) != sorted(actual.translate(_LAYOUT))

    def _has_own_piece(self, word: str) -> bool:
        """Tell whether the word holds a piece of one of the agent's lines, since `sed` may replace a part of a word."""
        return any(piece in word for piece in self._pieces)

    def _edited(self, edit: Replacement) -> str | None:
        new = edit.new.replace("\r\n", "\n")
        if edit.old is None:
            return new
        if self.text is None:
            return None
        old = edit.old.replace("\r\n", "\n")
        if old in self.text and edit.everywhere:
            return self.text.replace(old, new)
        if old in self.text:
            return self.text.replace(old, new, 1)
        self.met_other_text |= old.translate(_LAYOUT) not in self.text.translate(_LAYOUT)
        return None


def differ_only_in_layout(first: bytes, second: bytes) -> bool:
    return _text(first).translate(_LAYOUT) == _text(second).translate(_LAYOUT)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
