"""Tells in which work trees an agent wrote and committed."""

import os
from functools import cached_property, partial

from verifier.analysis.attribution.programs import folder_of, git_action
from verifier.analysis.attribution.writing_calls import WritingCall
from verifier.analysis.shell.model import UNKNOWN
from verifier.analysis.shell.options import Arguments
from verifier.workspace import locate
from verifier.workspace.incoming import Authorship, LoggedCommit
from verifier.workspace.location import work_trees_above

_COMMITTING = ("am", "cherry-pick", "commit", "commit-tree", "revert")


class Whereabouts:
    def __init__(self, root: str, writers: list[WritingCall]) -> None:
        self._root, self._writers = root, writers

    @cached_property
    def worktrees(self) -> list[str]:
        """Return the workspace's folder in each other work tree of its repository that the agent may have changed."""
        places = self._written.union(*(writer.folders for writer in self._writers))
        roots = {locate(self._root, place) for place in places if _is_known(place)}
        return sorted(root for root in roots - {self._root} if os.path.isdir(root))

    @cached_property
    def other_repositories(self) -> list[str]:
        """Return the repositories that the agent wrote or committed in, and that no snapshot holds."""
        places = self._written | {folder for folder, _ in self._commits}
        tops = {_top(place) for place in places if _is_known(place) and os.path.isdir(os.path.dirname(place))}
        judged = {_top(root) for root in (self._root, *self.worktrees)}
        held = tuple(f"{top}/" for top in judged if top)
        return sorted(top for top in tops - judged if top and not top.startswith((*held, f"{self._root}/")))

    @cached_property
    def authorship(self) -> Authorship:
        tops = {_top(folder) for folder, _ in self._commits if _is_known(folder) and os.path.isdir(folder)}
        return Authorship(frozenset(tops), partial(_made_by, self._unlogged), self._squashed())

    @property
    def has_committed(self) -> bool:
        return bool(self._commits)

    def has_made(self, commit: LoggedCommit, made_here: set[str]) -> bool:
        """Tell whether the agent made the commit. One that was made in its work tree may come from a script."""
        if commit.name in made_here:
            return _made_by(self._writers, commit)
        return _made_by([writer for _, writer in self._commits], commit)

    def _squashed(self) -> tuple[str, ...]:
        committed: list[str] = []
        staged: list[str] = []
        for action, rest in (git_action(command) for writer in self._writers for command in writer.commands):
            if action == "merge" and "--squash" in rest:
                staged += Arguments(rest, "-m -s -X").operands
            elif action == "pull" and "--squash" in rest:
                staged.append("FETCH_HEAD")
            elif action == "commit":
                committed, staged = committed + staged, []
            elif action == "reset" and Arguments(rest).has("--hard", "--merge"):
                staged = []
        return tuple(filter(_is_known, committed + staged))

    @cached_property
    def _unlogged(self) -> list[WritingCall]:
        """Return the calls that committed where no reflog of this repository tells of it.

        That is in a clone, or in a worktree that is now gone.
        """
        logged = {_top(root) for root in (self._root, *self.worktrees)}
        return [writer for folder, writer in self._commits if not os.path.isdir(folder) or _top(folder) not in logged]

    @cached_property
    def _commits(self) -> list[tuple[str, WritingCall]]:
        commits = []
        for writer in self._writers:
            for command in writer.commands:
                if git_action(command)[0] in _COMMITTING:
                    commits.append((folder_of(command, writer.folder), writer))
        return commits

    @cached_property
    def _written(self) -> set[str]:
        return {place for writer in self._writers for place in writer.places_written}


def _made_by(writers: list[WritingCall], commit: LoggedCommit) -> bool:
    return any(
        int(writer.started) <= commit.time <= writer.ended or _gives_subject(writer, commit.subject)
        for writer in writers
    )


def _gives_subject(writer: WritingCall, subject: str) -> bool:
    texts = [word for command in writer.commands if command.program == "git" for word in command.words]
    return any(subject in text.splitlines() for text in (writer.line, *texts))


def _is_known(place: str) -> bool:
    return UNKNOWN not in place and "\0" not in place


def _top(place: str) -> str:
    return next(work_trees_above(os.path.realpath(place)), "")
