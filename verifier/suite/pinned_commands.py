"""Runs a project's own command as the agent found it, whatever the agent has made of its rule or script."""

import posixpath
import re
from dataclasses import replace
from functools import partial
from itertools import dropwhile

from verifier.execution.model import Execution, Executor, Program
from verifier.execution.notes import FilesNote, RestoredCommandNote, notes_of, with_notes
from verifier.model.changes import paths_of
from verifier.runners.detection.folders import MAKEFILES
from verifier.runners.registry import runner_of
from verifier.runners.steps.definitions import with_definitions_of, without_new_variables
from verifier.suite.overlay import texts_at, with_files
from verifier.suite.trees import Trees

_SUBCOMMANDS = {"test", "build", "check", "run", "lint", "format"}


class PinnedCommands:
    def __init__(self, executor: Executor, trees: Trees) -> None:
        self._executor, self._trees, self._workspace = executor, trees, trees.workspace

    def run(self, program: Program, tree: str | None = None) -> Execution:
        judged = tree or self._trees.handed_in
        if judged == self._trees.start or not (program.defined_in or program.look_up):
            return self._executor.run(program, tree)
        moves = self._moves(judged)
        if moves and not program.defined_in:
            program = replace(program, argv=_with_moved_paths(program, moves))
        edits = self._edits(program, judged, moves)
        restored = {path: text.encode() for path, text in edits.items() if text is not None}
        if restored:
            execution = self._executor.run(program, with_files(self._workspace, judged, restored))
            text = f"The command was changed in {', '.join(restored)}, and ran as it was at the start"
            note: FilesNote = RestoredCommandNote(text, is_warning=True)
        else:
            execution = self._executor.run(program, tree)
            text = f"The command ran with the variables that were added to it in {', '.join(edits)}"
            note = FilesNote(text, is_warning=True)
        if tree or not edits:
            return execution
        return with_notes(execution, [*notes_of(execution), note])

    def _edits(self, program: Program, tree: str, moves: dict[str, str]) -> dict[str, str | None]:
        """Return each file in which the command was changed, with the text that makes it do what it did.

        There is no such text for a file that only sets more variables: a new test may need them to run safely.
        """
        names: dict[str, list[str]] = {}
        for place in program.defined_in:
            path, _, name = place.partition("#")
            names.setdefault(path, []).extend(filter(None, [name]))
        origins = self._changed_files(list(names), tree, moves)
        if not origins:
            return {}
        then = texts_at(self._workspace, self._trees.start, [_origin(path, moves) for path in names])
        now = texts_at(self._workspace, tree, list(origins))
        edits: dict[str, str | None] = {}
        for path, old in origins.items():
            if old not in then or (path in moves and path not in now):
                continue
            related = "\n".join(text for other, text in then.items() if other != old)
            put_back = partial(with_definitions_of, path, names=names.get(path, ()), related=related)
            # An edit that only follows a moved path leaves the command as it was.
            back = partial(_with_moves, moves={new: old for old, new in moves.items()}, folder=posixpath.dirname(path))
            text, earlier = back(now.get(path, "")), back(then[old])
            if put_back(text, earlier) == text:
                continue
            plain = without_new_variables(text, earlier + related)
            edits[path] = None if put_back(plain, earlier) == plain else put_back(now.get(path, ""), then[old])
        return edits

    def _changed_files(self, paths: list[str], tree: str, moves: dict[str, str]) -> dict[str, str]:
        """Return those of the paths that changed, each with its path at the start."""
        changed = set(paths_of(self._workspace.diff(self._trees.start, tree)))
        origins = {path: _origin(path, moves) for path in paths}
        # make reads the first of its files that it finds, so a new one would hide the old.
        for path in changed:
            folder, name = posixpath.split(path)
            hidden = (posixpath.join(folder, later) for later in MAKEFILES[1:] if name in MAKEFILES and later != name)
            if old := next(filter(paths.__contains__, hidden), None):
                origins[path] = old
        return {path: old for path, old in origins.items() if path in changed}

    def _moves(self, tree: str) -> dict[str, str]:
        """Return the new path of each file or folder that was moved, and is no longer in its place."""
        moves = {}
        for change in self._workspace.diff(self._trees.start, tree):
            old, new = change.old_path, change.path
            while old and new and old != new:
                moves[old] = new
                if posixpath.basename(old) != posixpath.basename(new):
                    break
                old, new = posixpath.dirname(old), posixpath.dirname(new)
        paths = self._workspace.paths(tree) if moves else []
        folders = {path[:at] for path in paths for at, character in enumerate(path) if character == "/"}
        return {old: new for old, new in moves.items() if old not in folders}


def _with_moved_paths(program: Program, moves: dict[str, str]) -> tuple[str, ...]:
    arguments = runner_of(program.argv).arguments_in(program.argv)
    if arguments is None:
        arguments = list(dropwhile(_SUBCOMMANDS.__contains__, program.argv[1:]))
    start = len(program.argv) - len(arguments)
    return (*program.argv[:start], *(_with_moves(word, moves, program.cwd) for word in program.argv[start:]))


def _with_moves(text: str, moves: dict[str, str], folder: str) -> str:
    """Return a text with the paths in it, which are named from `folder`, as they are after the moves."""

    def follow(word: re.Match[str]) -> str:
        path = word[0].rstrip("/")
        new = moves.get(posixpath.normpath(posixpath.join(folder, path)))
        if new is None:
            return word[0]
        start = "./" if path.startswith("./") else ""
        return start + posixpath.relpath(f"/{new}", f"/{folder}") + word[0].removeprefix(path)

    return re.sub(r"[\w./-]+", follow, text)


def _origin(path: str, moves: dict[str, str]) -> str:
    for old, new in moves.items():
        if f"{path}/".startswith(f"{new}/"):
            return old + path.removeprefix(new)
    return path
