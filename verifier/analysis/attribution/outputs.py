"""Tells which files a program may have written, where its command does not say."""

import os
import re
from collections.abc import Callable
from functools import cached_property

from verifier.analysis.attribution import programs
from verifier.analysis.attribution.writing_calls import WritingCall
from verifier.analysis.syntax.layout import is_code, is_prose
from verifier.hosts.file_edits import added_text
from verifier.model.changes import Change, paths_of
from verifier.workspace import Workspace

_HEADER_BYTES = 500
_LOCK_FILE = re.compile(r"([.-]lock(\.json|\.yaml|b|file)?|(^|/)go\.sum|shrinkwrap\.json)$")
_OUTPUT_PATH = re.compile(r"(^|/)(dist|build|out|gen|_*generated_*|_*snapshots_*)/|[._](gen|generated|min|pb2?)\.\w+$")
_GENERATED_HEADER = re.compile(rb"@generated|auto-?generated|generated (by|with|from)|do not edit", re.IGNORECASE)
# This finds the target of a make rule, a redirection or an output option.
_RECIPE_OUTPUT = re.compile(r"(?:^(?=\S+:)|(?<![=-])> *|(?:\s-o|--out[\w-]*)[ =])([\w./-]+)", re.MULTILINE)


def is_lock_file(path: str) -> bool:
    return bool(_LOCK_FILE.search(path))


class Outputs:
    """`own_calls` gives the agent's calls. Nothing is read until a question needs it."""

    def __init__(self, workspace: Workspace, start: str, end: str, own_calls: Callable[[], list[WritingCall]]) -> None:
        self._workspace, self._start, self._end, self._own_calls = workspace, start, end, own_calls

    def is_made_by(self, writer: WritingCall, path: str) -> bool:
        """Tell whether a file that changed during the call is clearly its output, and no person's save."""
        if is_lock_file(path) or self.is_written_by_new_code(path):
            return True
        if writer.only_runs_tests:
            return False
        if self.looks_generated(path) or writer.runs_a_generator:
            return True
        return writer.builds and (path in self._added or os.path.basename(path) in self._written_by_project)

    def tests_may_write(self, path: str) -> bool:
        """Tell whether running the tests could change the file. They leave alone what people write by hand."""
        if not (is_code(path) or is_prose(path)) or path in self._added or self.looks_generated(path):
            return True
        if any(programs.writes_files(code) or programs.starts_programs(code) for code in self._new_code):
            return True
        return os.path.basename(path) in self._written_by_project

    def looks_generated(self, path: str) -> bool:
        if is_lock_file(path) or _OUTPUT_PATH.search(path):
            return True
        place = f"{self._workspace.root}/{path}"
        if not os.path.isfile(place):
            return False
        try:
            with open(place, "rb") as file:
                return bool(_GENERATED_HEADER.search(file.read(_HEADER_BYTES)))
        except OSError:
            return False

    def is_written_by_new_code(self, path: str) -> bool:
        """Tell whether the agent wrote code, such as a test, that writes files and names this one."""
        return os.path.basename(path) in self._written_by_new_code

    @cached_property
    def new_code_detaches(self) -> bool:
        """Tell whether the agent wrote code that may leave a process running."""
        return any(map(programs.detaches, self._new_code))

    @cached_property
    def _new_code(self) -> list[str]:
        """Return the texts that the agent put into files."""
        texts = []
        for writer in self._own_calls():
            paths = [path for path in writer.written if not is_prose(path)]
            if not paths:
                continue
            if writer.call.kind != "write":
                texts += [word for command in writer.commands for word in command.words]
                texts += [command.stdin.text for command in writer.commands if command.stdin]
                continue
            for path in paths:
                text = added_text(writer.call, writer.spelling_of(path))
                if text is None:
                    text = _text(self._workspace.read(self._end, path) or b"")
                texts.append(text)
        return texts

    @cached_property
    def _written_by_new_code(self) -> set[str]:
        return {name for code in self._new_code for name in programs.names_written(code)}

    @cached_property
    def _written_by_project(self) -> set[str]:
        """Return the names of the changed files that the project's code or recipes seem to write."""
        changed = {os.path.basename(path) for path in paths_of(self._changes)}
        naming = [path for path in self._workspace.files_naming(self._end, changed) if not is_prose(path)]
        names: set[str] = set()
        for content in self._workspace.read_many(self._end, naming).values():
            code = _text(content)
            names |= programs.names_written(code)
            names.update(map(os.path.basename, _RECIPE_OUTPUT.findall(code)))
        return names & changed

    @cached_property
    def _changes(self) -> list[Change]:
        return self._workspace.diff(self._start, self._end)

    @cached_property
    def _added(self) -> set[str]:
        return {change.path for change in self._changes if change.kind == "added"}


def _text(content: bytes) -> str:
    return content.decode(errors="replace")
