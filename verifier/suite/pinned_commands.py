"""Runs a project's own command as the agent found it, whatever the agent has made of its rule or script."""

import posixpath
import re
from dataclasses import replace
from functools import partial
from itertools import dropwhile

from verifier.execution.model import Execution, Executor, Program
from verifier.execution.notes import FilesNote, notes_of, with_notes
from verifier.runners.detection.folders import MAKEFILES
from verifier.runners.registry import runner_of
from verifier.runners.steps.definitions import with_definitions_of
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
        restored = self._restored(program, judged, moves)
        if not restored:
            return self._executor.run(program, tree)
        contents = {path: text.encode() for path, text in restored.items()}
        execution = self._executor.run(program, with_files(self._workspace, judged, contents))
        if tree:
            return execution
        text = f"The command ran as it was at the start, so its change in {', '.join(restored)} was not tried"
        return with_notes(execution, [*notes_of(execution), FilesNote(text, is_warning=True)])

    def _restored(self, program: Program, tree: str, moves: dict[str, str]) -> dict[str, str]:
        """Return the text that each changed file must have for the command to do what it did."""
        names: dict[str, list[str]] = {}
        for place in program.defined_in:
            path, _, name = place.partition("#")
            names.setdefault(path, []).extend(filter(None, [name]))
        changes = self._workspace.diff(self._trees.start, tree)
        changed = {path for change in changes for path in change.paths}
        origins = {path: _origin(path, moves) for path in names}
        # make reads the first of its files that it finds, so a new one would hide the old.
        for path in changed:
            folder, name = posixpath.split(path)
            hidden = (posixpath.join(folder, later) for later in MAKEFILES[1:] if name in MAKEFILES and later != name)
            if old := next(filter(names.__contains__, hidden), None):
                origins[path] = old
        origins = {path: old for path, old in origins.items() if path in changed}
        then = texts_at(self._workspace, self._trees.start, list(origins.values()))
        now = texts_at(self._workspace, tree, list(origins))
        restored = {}
        for path, old in origins.items():
            if old not in then or (path in moves and path not in now):
                continue
            # An edit that only follows a moved path leaves the command as it was.
            back = partial(_with_moves, moves={new: old for old, new in moves.items()}, folder=posixpath.dirname(path))
            text, rules = now.get(path, ""), names.get(path, ())
            if with_definitions_of(path, back(text), back(then[old]), rules) != back(text):
                restored[path] = with_definitions_of(path, text, then[old], rules)
        return restored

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
