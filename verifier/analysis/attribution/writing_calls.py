"""Reads the tool calls that could have changed the workspace, and what each says of the files that it writes."""

import copy
import math
import os
import re
from collections.abc import Iterable
from functools import cached_property

from verifier.analysis.attribution import programs
from verifier.analysis.attribution.recipes import recipe_lines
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

_MAX_NESTING = 3

# These change nothing but the paths that they are given.
_FILE_PROGRAMS = ("rm", "rmdir", "unlink", "mv", "cp", "ln", "mkdir", "touch", "tee", "chmod", "truncate")
_LITERAL_WRITERS = ("sed", "echo", "printf")
_GIT_BY_NAME = ("add", "branch", "config", "fetch", "mv", "push", "remote", "rm", "tag", "worktree")
_WRITING_TOOL = re.compile(r"write|save|(?<!out)put|edit|patch|create|remove|delete|rename|move|replace", re.IGNORECASE)
_IN_BACKGROUND = re.compile(r"(?<![&>|<])&(?![&>])\s*($|[\n)]|\s\w)")


class WritingCall:
    def __init__(self, call: ToolCall, root: str, *, reads_scripts: bool = True) -> None:
        self.call, self._root, self._reads_scripts = call, root, reads_scripts
        self.folder = os.path.join(root, call.cwd or "")
        self.line = call.command
        self.started = call.started or 0.0
        self.ended = call.ended or math.inf

    def spans(self, moment: float) -> bool:
        """Tell whether the call itself was under way at that moment, whatever it left running."""
        return self.started - slack_at(moment) <= moment <= self.ended + CLOCK_SLACK

    @cached_property
    def leaves_a_process(self) -> bool:
        if self.call.background or _IN_BACKGROUND.search(self.line):
            return True
        texts = [self.line, self.call.powershell, *self.script_texts]
        return self.may_write_anything and any(map(programs.detaches, texts))

    @cached_property
    def commands(self) -> list[Command]:
        if not self.line:
            return []
        try:
            return parse(self.line)
        except Unreadable:
            return [Command([UNKNOWN])]

    @cached_property
    def written(self) -> set[str]:
        """Return the files, folders and globs in the workspace that the call writes by name."""
        return {path for place in self.places_written for path in self._inside(place)}

    @cached_property
    def places_written(self) -> set[str]:
        """Return the absolute paths that the call writes by name, in the workspace or not."""
        if self.call.kind == "write":
            return {place for named in self.call.paths for place in self._places(os.path.expanduser(named))}
        return {place for command in self.commands for place in self._places_written_by(command)}

    def written_by(self, command: Command) -> set[str]:
        return {path for place in self._places_written_by(command) for path in self._inside(place)}

    @cached_property
    def mentioned(self) -> set[str]:
        """Return the names, with no folder, of the files that the call's scripts or its tool seem to write."""
        if self.call.kind == "other":
            if not _WRITING_TOOL.search(self.call.name):
                return set()
            return programs.file_names(str(self.call.input))
        names: set[str] = set()
        for script in self._scripts.values():
            if isinstance(script, str):
                names |= programs.names_written(script)
            else:
                names |= script.mentioned | {os.path.basename(path) for path in script.written}
        return names

    @cached_property
    def may_write_anything(self) -> bool:
        return self.call.kind in ("other", "spawn") or bool(self._open_ended or self._targets) or "." in self.written

    @cached_property
    def script_texts(self) -> list[str]:
        """Return the code of the scripts that the call runs."""
        return [script if isinstance(script, str) else script.line for script in self._scripts.values()]

    @cached_property
    def only_runs_tests(self) -> bool:
        """Tell whether a plain run of tests is all in the call that may write files without naming them."""
        commands = [command for command in self._open_ended if not command.wraps]
        is_all = not self._targets and "." not in self.written
        return bool(commands) and is_all and all(map(programs.is_plain_test_run, commands))

    @cached_property
    def builds(self) -> bool:
        return any(map(programs.builds, self._open_ended))

    @cached_property
    def only_reformats(self) -> bool:
        commands = [command for command in self._open_ended if not command.wraps]
        rewriters = [command for command in commands if self._suffixes_swept(command)]
        return bool(rewriters) and not self.stashes and all(map(programs.reformats, rewriters))

    @cached_property
    def edits_on_purpose(self) -> bool:
        """Tell whether the call is a way to edit files, as a formatter or a codemod is, and no generator or build."""
        if self.call.kind != "shell" or self._targets or any(map(programs.edits_text, self.script_texts)):
            return True
        for command in self._open_ended:
            is_editor = _is_file_program(command) or programs.git_action(command)[0] or programs.reformats(command)
            if is_editor or programs.is_inline_script(command) or programs.is_codemod(command):
                return True
        return False

    @cached_property
    def runs_a_generator(self) -> bool:
        """Tell whether the call starts a script that writes files, itself or through a recipe. Tests do not count."""
        return self._starts_generator(_MAX_NESTING)

    def edits_unnamed(self, path: str) -> bool:
        """Tell whether the call is there to edit such files without naming them, as `xargs sed -i` is."""
        return path.endswith(self._suffixes_edited)

    def changes_dependencies(self, path: str) -> bool:
        """Tell whether the call adds, removes or upgrades a package of this manifest or lock file."""
        commands = filter(programs.changes_dependencies, self._open_ended)
        return any(path.endswith(programs.rewritten_suffixes(command)) for command in commands)

    def folder_of(self, command: Command) -> str:
        return os.path.realpath(programs.folder_of(command, self.folder).replace("\0", UNKNOWN))

    def sweeps(self, path: str) -> bool:
        """Tell whether the call is there to rewrite such files, and runs nothing else.

        While something else runs, such as tests, someone could save the file.
        """
        if self.moves_into(path):
            return True
        swept = [self._suffixes_swept(command) for command in self._open_ended if not command.wraps]
        return all(swept) and any(path.endswith(suffixes) for suffixes in swept)

    def moves_into(self, path: str) -> bool:
        """Tell whether the call moves or copies something to a folder above the path."""
        return any(path.startswith(f"{target}/") for target in self._targets)

    def may_rewrite(self, path: str) -> bool:
        """Tell whether any part of the call is there to rewrite such files, whatever else it runs."""
        if self.call.kind == "spawn" or self.discards_work or self.stashes:
            return True
        return path.endswith(self._all_suffixes_swept) or self.moves_into(path)

    def spells_out(self, path: str) -> bool:
        """Return whether each word that it may have added to the file stands in its own line."""
        for command in self.commands:
            writes_it = path in self.written_by(command)
            if writes_it and command.program not in _LITERAL_WRITERS:
                return False
            is_sweep = command in self._open_ended and path.endswith(self._suffixes_swept(command))
            if is_sweep and not command.wraps and not programs.reformats(command):
                return False
        has_other_text = "$" in self.line or self.discards_work or self.stashes or self.mentioned or self._targets
        return self.call.kind == "shell" and not has_other_text

    def spelling_of(self, path: str) -> str:
        """Return the name that a file tool's call gives to one of the paths that it writes."""
        place = f"{self._root}/{path}"
        return next(named for named in self.call.paths if place in self._places(os.path.expanduser(named)))

    @cached_property
    def _all_suffixes_swept(self) -> tuple[str, ...]:
        return sum(map(self._suffixes_swept, self._open_ended), ())

    @cached_property
    def _suffixes_edited(self) -> tuple[str, ...]:
        if any(programs.edits_text(code) and programs.starts_programs(code) for code in self.script_texts):
            return ("",)
        editors = (command for command in self._open_ended if not (command.wraps or programs.only_maintains(command)))
        return sum(map(self._suffixes_swept, editors), ())

    @cached_property
    def discards_work(self) -> bool:
        return any(map(programs.discards_work, self._open_ended))

    @cached_property
    def stashes(self) -> bool:
        return any(self.stash_steps)

    @cached_property
    def stash_steps(self) -> list[int]:
        return [programs.stash_step(command) for command in self._open_ended]

    @cached_property
    def folders(self) -> set[str]:
        """Return the folders in which the call runs programs that may write anything."""
        return {
            programs.folder_of(command, self.folder) for command in self.commands if not _writes_only_by_name(command)
        }

    @cached_property
    def _open_ended(self) -> list[Command]:
        """Return the call's commands that may write files of this workspace without naming them."""
        return [
            command
            for command in self.commands
            if not _writes_only_by_name(command) and self._reaches_workspace(command)
        ]

    def _reaches_workspace(self, command: Command) -> bool:
        folder = programs.folder_of(command, self.folder)
        if UNKNOWN in folder or "\0" in folder or locate(self._root, folder) == self._root:
            return True
        # It runs in another work tree, so it must be pointed here.
        words = [*command.words, *programs.quoted_texts(programs.script_of(command, folder)[0])]
        named = (joined(folder, word) for word in words if "/" in word and "\0" not in word)
        return any(self._inside(os.path.normpath(path)) and locate(self._root, path) == self._root for path in named)

    @cached_property
    def _scripts(self) -> "dict[Command, str | WritingCall]":
        scripts: dict[Command, str | WritingCall] = {}
        for command in self._open_ended:
            folder = programs.folder_of(command, self.folder)
            code, is_shell = programs.script_of(command, folder)
            if not is_shell:
                scripts[command] = code
            elif self._reads_scripts:
                scripts[command] = self._inner_call(code, folder)
        return scripts

    def _inner_call(self, line: str, folder: str) -> "WritingCall":
        call = ToolCall(id="", name="", input={}, kind="shell", command=line, cwd=folder)
        return WritingCall(call, self._root, reads_scripts=False)

    def _starts_generator(self, depth: int) -> bool:
        for command in self._open_ended:
            if programs.is_named_for_tests(command):
                continue
            folder = self.folder_of(command)
            code, is_shell = programs.script_of(command, folder)
            if programs.writes_files(code):
                return True
            lines = [code] if is_shell else recipe_lines(command, folder)
            if depth and any(self._inner_call(line, folder)._starts_generator(depth - 1) for line in lines):
                return True
        return False

    def _suffixes_swept(self, command: Command) -> tuple[str, ...]:
        script = self._scripts.get(command, "")
        if not isinstance(script, str):
            inner = [script._suffixes_swept(step) for step in script._open_ended if not step.wraps]
            if not all(inner):
                return ()
            return sum(inner, ())
        if _is_file_program(command):  # Its operands are only known at run time.
            return ("",)
        suffixes = programs.suffixes_written(script) or programs.rewritten_suffixes(command)
        if script or not suffixes or command.program in ("git", "patch"):
            return suffixes
        folder = programs.folder_of(command, self.folder)
        given = [joined(folder, word) for word in command.arguments if os.path.exists(joined(folder, word))]
        files = tuple(os.path.basename(path) for path in given if path.endswith(suffixes) and os.path.isfile(path))
        has_options = any(word.startswith("--c") for word in command.arguments)  # such as `--config FILE`
        if files and len(files) == len(given) and not has_options:
            return files
        return suffixes

    @cached_property
    def _targets(self) -> set[str]:
        """Return the folders of the workspace that the call moves or copies to.

        Where `mv` and `cp` put things in them depends on what was there at the time.
        """
        targets: set[str] = set()
        for command in self.commands:
            if command.program in ("mv", "cp") or "mv" in command.words[:2]:
                for place in self._places(joined(command.folder, command.words[-1])):
                    if os.path.isdir(place):
                        targets.update(self._inside(place))
        return targets

    def _places_written_by(self, command: Command) -> set[str]:
        try:
            found = writes(command, self.folder)
        except (Unreadable, ValueError):
            return set()
        return {place for write in found for place in self._places(write.path, write.follows_link)}

    def _places(self, path: str, follows_link: bool = True) -> set[str]:
        """Return the absolute path and, with `follows_link`, that of its target. An unknown path gives none."""
        if UNKNOWN in path or "\0" in path:
            return set()
        folder, name = os.path.split(os.path.join(self.folder, path).rstrip("/"))
        place = os.path.normpath(os.path.join(os.path.realpath(folder), name))
        if follows_link:
            return {place, os.path.realpath(place)}
        return {place}

    def _inside(self, place: str) -> list[str]:
        if not f"{place}/".startswith(f"{self._root}/"):
            return []
        return [place[len(self._root) + 1 :] or "."]


def slack_at(moment: float) -> float:
    """Return how far a file's time may lag behind its write. Some file systems keep whole seconds."""
    return CLOCK_SLACK if moment % 1 else 2


def writing_calls(calls: Iterable[ToolCall], root: str, *, with_spawning: bool = False) -> list[WritingCall]:
    """Return the calls that could have written files.

    A spawning call stands for its agent's calls only where those cannot be read.
    """
    kinds = ["shell", "write", "other"]
    if with_spawning:
        kinds.append("spawn")
    made = (call for call in calls if not (call.kind == "write" and call.succeeded is False))
    return [WritingCall(call, root) for call in made if call.kind in kinds]


def written_by_name(workspace: Workspace, transcript: Transcript) -> set[str]:
    """Return what the agent's successful calls plainly wrote or removed, whether or not snapshots hold it."""
    root = workspace.root
    writers = writing_calls((call for call in transcript.calls if call.succeeded), root)
    written = {path for writer in writers for path in writer.written if locate(root, f"{root}/{path}") == root}
    return {path for path in written if not is_generated(path, workspace.excluded) and not path.startswith(".git/")}


def _is_file_program(command: Command) -> bool:
    if command.program in ("sed", "perl"):
        return any(re.match(r"-[a-zE]*i|--in-place", word) for word in command.arguments)
    bare = copy.copy(command)
    bare.outputs = []
    is_git = programs.git_action(command)[0] in _GIT_BY_NAME
    return is_git or command.program in (*_FILE_PROGRAMS, "find") or only_reads(bare)


def _writes_only_by_name(command: Command) -> bool:
    if only_reads(command):
        return True
    named = [command.folder, *command.outputs]
    # Snapshots hold no folders, so it does not matter which ones `mkdir` makes.
    if command.program in (*_FILE_PROGRAMS, "sed", "perl", "git") and command.program != "mkdir":
        named += command.arguments
    is_search = command.program == "find" and not only_reads(Command(command.words))
    return _is_file_program(command) and not is_search and not any(UNKNOWN in word for word in named)
