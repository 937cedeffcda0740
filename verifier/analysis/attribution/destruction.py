"""Tells which of an agent's commands can destroy work that is in a file, a commit or a stash."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from verifier.analysis.attribution import programs
from verifier.analysis.attribution.writing_calls import WritingCall
from verifier.analysis.shell.model import UNKNOWN, Command, joined
from verifier.analysis.shell.options import Arguments
from verifier.model.tool_call import ToolCall
from verifier.workspace import locate

_REMOVERS = ("rm", "unlink", "shred", "trash", "find", "rimraf")
_REWRITE_HISTORY = ("reset", "rebase", "update-ref", "filter-branch", "filter-repo")


class Destruction:
    """Tells what some calls could have destroyed.

    `calls` are the agent's and its descendants'. Paths are relative to `root`.
    """

    def __init__(self, root: str, calls: list[WritingCall], *, has_new_stash: bool) -> None:
        calls = [writer for writer in calls if not _was_refused(writer.call)]
        self._root, self._calls, self._has_new_stash = root, calls, has_new_stash
        self._commands = [(call, command) for call in calls for command in call.commands if not command.remote]
        self._git = [programs.git_action(command) for _, command in self._commands if command.program == "git"]

    def sweep_of(self, path: str, *, is_tracked: bool) -> str | None:
        """Return the git command that would have discarded the file's uncommitted work without naming it."""
        for command, folder in self._here:
            action, rest = programs.git_action(command)
            if not programs.discards_work(command) or is_tracked == (action == "clean"):
                continue
            named = []
            if action not in ("reset", "switch"):
                named = Arguments(rest, "-e --exclude -s --source").operands
            if action == "clean" and not any(self._covers(folder, word, path) for word in named or ["."]):
                continue
            if "." in named and not self._covers(folder, ".", path):
                continue
            if path not in (self._relative(folder, word) for word in named):
                return f"git {action}"
        if self._stashes_for_good and (is_tracked or self._stashes_untracked):
            return "git stash"
        return None

    def discards_by_name(self, path: str) -> bool:
        """Tell whether a command removes the file, or puts its committed version in its place."""
        for command, folder in self._here:
            action, rest = programs.git_action(command)
            if action == "show":
                named = command.outputs
            elif action in ("checkout", "restore", "rm", "clean"):
                options = Arguments(rest)
                keeps_file = options.has("--staged", "-S", "--cached", "-n") and not options.has("--worktree", "-W")
                if keeps_file:
                    continue
                named = options.operands
            elif command.program == "rm":
                named = command.arguments
            else:
                continue
            if any(self._covers(folder, word, path) for word in named):
                return True
        return False

    def overwrites_unread(self, path: str) -> bool:
        """Tell whether the first command to name the file writes over it."""
        name = os.path.basename(path)
        for call, command in self._commands:
            if not any(name in word for word in (*command.words, *command.outputs)):
                continue
            is_output = any(self._relative(call.folder, joined(command.folder, out)) == path for out in command.outputs)
            is_target = command.program in ("cp", "mv") and os.path.basename(command.words[-1]) == name
            return (is_output and ">>" not in call.line) or is_target
        return False

    def cleans_ignored(self, path: str) -> bool:
        """Tell whether a `git clean` removes the file even though git ignores it."""
        for command, folder in self._here:
            action, rest = programs.git_action(command)
            options = Arguments(rest, "-e --exclude")
            if action != "clean" or not programs.discards_work(command) or not options.has("-x", "-X"):
                continue
            spared = (pattern.strip("/") for pattern in options.values("-e", "--exclude"))
            names = (path, *path.split("/"))
            if not options.has("-X") and any(fnmatchcase(name, pattern) for pattern in spared for name in names):
                continue
            if any(self._covers(folder, word, path) for word in options.operands or ["."]):
                return True
        return False

    def removes_ignored(self, path: str) -> bool:
        """Tell whether a command could have removed an ignored file that is gone."""
        for command, folder in self._here:
            action, rest = programs.git_action(command)
            if action == "clean" and programs.discards_work(command) and Arguments(rest).has("-x", "-X"):
                return True
            if action == "stash" and Arguments(rest).has("-a", "--all") and self._stashes_for_good:
                return True
            if command.program not in _REMOVERS or (command.program == "find" and "-delete" not in command.words):
                continue
            if any(
                UNKNOWN in word or self._covers(folder, word, path) for word in Arguments(command.arguments).operands
            ):
                return True
        if any("clean" in command.arguments for _, command in self._commands if command.program != "git"):
            return True
        names = set(path.split("/"))
        return any(not names.isdisjoint(call.mentioned) for call in self._calls)

    def drops_commits(self, branches: tuple[str, ...], *, was_head: bool) -> bool:
        for action, rest in self._git:
            options = Arguments(rest)
            forces = action in ("branch", "checkout", "switch") and options.has("-B", "-C", "-M", "-f", "--force")
            if was_head and (action in _REWRITE_HISTORY or forces or options.has("--amend", "--rebase")):
                return True
            if was_head and not branches and action in ("checkout", "switch"):
                return True
            names_it = any(UNKNOWN in word or word.removeprefix("refs/heads/") in branches for word in rest)
            if names_it and action in (*_REWRITE_HISTORY, "branch", "checkout", "switch"):
                return True
        return was_head and self.discards_by_name(".git")

    @property
    def worktrees_removed_by_force(self) -> list[str]:
        folders = []
        for action, rest in self._git:
            if action == "worktree" and rest[:1] == ["remove"]:
                options = Arguments(rest[1:])
                if options.has("-f", "--force"):
                    folders += options.operands
        return folders

    @property
    def commits_before_discarding(self) -> bool:
        for command, _ in self._here:
            action, rest = programs.git_action(command)
            if action == "commit":
                return True
            if programs.discards_work(command) or action in ("stash", "restore"):
                return False
            if action == "checkout" and not Arguments(rest).has("-b"):
                return False
        return False

    @property
    def drops_stashes(self) -> bool:
        """Tell whether a command drops a stash. One that is popped is lost only if the files are then discarded."""
        steps = {rest[0] for action, rest in self._git if action == "stash" and rest}
        discards = any(programs.discards_work(command) for command, _ in self._here)
        return bool(steps & {"drop", "clear"}) or ("pop" in steps and discards)

    @property
    def _stashes_for_good(self) -> bool:
        steps = [programs.stash_step(command) for command, _ in self._here]
        applies = any(action == "stash" and rest[:1] == ["apply"] for action, rest in self._git)
        has_failed_pop = 1 in steps and self._has_new_stash and not applies
        return sum(steps) > 0 or has_failed_pop

    @property
    def _stashes_untracked(self) -> bool:
        options = ("-u", "--include-untracked", "-a", "--all")
        return any(action == "stash" and Arguments(rest).has(*options) for action, rest in self._git)

    @cached_property
    def _here(self) -> list[tuple[Command, str]]:
        return list(self._commands_here())

    def _commands_here(self) -> Iterator[tuple[Command, str]]:
        """Yield each command with its folder, except git commands that act on another work tree or repository."""
        for call, command in self._commands:
            folder = programs.folder_of(command, call.folder)
            if command.program != "git" or UNKNOWN in folder or "\0" in folder:
                yield command, folder
                continue
            place = os.path.realpath(folder)
            is_near = f"{place}/".startswith(f"{self._root}/") or self._root.startswith(f"{place}/")
            if is_near and locate(self._root, place) == self._root:
                yield command, folder

    def _relative(self, folder: str, word: str) -> str:
        return os.path.relpath(joined(folder, word) or ".", self._root)

    def _covers(self, folder: str, word: str, path: str) -> bool:
        named = self._relative(folder, word)
        if set(named.split("/")) <= {".", ".."}:
            return bool(word)
        parts = named.split("/")
        is_match = len(parts) <= path.count("/") + 1 and all(map(fnmatchcase, path.split("/"), parts))
        return is_match or f"{path}/".startswith(f"{named}/")


def _was_refused(call: ToolCall) -> bool:
    """Tell whether the call failed without running. A command that ran and failed has an exit status."""
    return call.succeeded is False and call.exit_status is None and not call.interrupted
