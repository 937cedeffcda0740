"""Applies a policy to a PowerShell line. It is split into words, not parsed, so what is unclear becomes a doubt."""

from __future__ import annotations

import os
import re
from glob import glob

from verifier.analysis.shell.clients import ADMINISTRATORS, CLIENTS
from verifier.analysis.shell.model import MAX_COMMANDS, MAX_NESTING, UNKNOWN, Command, Unreadable, shown
from verifier.analysis.shell.wrappers import SHELLS, wrapped
from verifier.analysis.shell.writes import writes
from verifier.policy.commands import matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.policy import CompiledRule
    from verifier.policy.paths import WritablePaths

MAX_LINE = 100_000

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)|(?P<merge>[\d*]?>&\d)|(?P<redirect>[\d*]?>>?)|(?P<end>&&|[;|\n(){}])|(?P<invoke>&)"""
    r"""|(?P<word>(?:'[^']*'|"(?:[^"`]|`.)*"|`.|[^\s;|&(){}>,])+)""",
    re.DOTALL,
)
_REMOVING = ("rm", "remove-item", "ri", "del", "erase", "rd", "rmdir")
_MOVING = ("mv", "move-item", "mi", "move", "rename-item", "ren", "rni")
_COPYING = ("cp", "copy-item", "cpi", "copy")
_FETCHING = ("curl", "wget", "invoke-webrequest", "iwr", "invoke-restmethod", "irm")
_SYNONYMS = (_REMOVING, _MOVING, _COPYING, _FETCHING)
# These write the first path that they are given.
_FILLING = (
    *("set-content", "add-content", "ac", "clear-content", "clc", "out-file", "tee-object", "new-item", "ni"),
    *("mkdir", "md", "export-csv", "export-clixml"),
)
_CHANGING_FOLDER = ("cd", "chdir", "set-location", "sl", "pushd", "push-location")
_RUNNING_TEXT = ("invoke-expression", "iex", "pwsh", "powershell", "cmd", "start-process", "saps", "start", *SHELLS)
_WRITING_METHOD = re.compile(r"(::|\.)(write(all|line)|append|delete|create|move|copy)", re.IGNORECASE)
_PATH_OPTIONS = ("-path", "-literalpath", "-filepath")
_OUTPUT_OPTIONS = ("-destination", "-destinationpath", "-outfile")
_OTHER_OPTIONS = ("-value", "-encoding", "-itemtype", "-type", "-erroraction", "-ea", "-inputobject", "-filter")


class PowerShellLine:
    """This splits a line into commands, or raises Unreadable. What cannot be known about it is noted in `doubts`."""

    def __init__(self, text: str, cwd: str) -> None:
        if len(text) > MAX_LINE:
            raise Unreadable(f"it is longer than {MAX_LINE} characters")
        self._text, self._cwd = text, cwd
        self._commands: list[Command] = []
        self.doubts: list[str] = []
        self._read(text, 0)

    def meets(self, rule: CompiledRule) -> str | None:
        """Return what in the line a rule with `command` or `sql` applies to."""
        programs = {words[0] for words in rule["commands"]}
        synonyms: set[str] = set()
        for names in _SYNONYMS:
            if programs.intersection(names):
                synonyms.update(names)
        synonyms -= programs
        for command in self._commands:
            named = _is_named_by(rule, command)
            if named and not rule["sql"] and UNKNOWN not in command.program:
                return shown(" ".join(command.words))
            # PowerShell spells options in its own way, under any of these names.
            is_respelled = command.program in synonyms or (
                command.program in programs and synonyms and _has_long_option(command)
            )
            if named is not False or is_respelled or UNKNOWN in command.program:
                self.doubts.append(f"what `{shown(' '.join(command.words))}` does in PowerShell cannot be known")
        return None

    def forbidden_write(self, paths: WritablePaths) -> str | None:
        """Return why a path that the line writes is refused, or None if none is."""
        folder = self._cwd
        for command in self._commands:
            if command.program in _CHANGING_FOLDER:
                folder = _located(folder, next(iter(_operands(command)), UNKNOWN))
            whole_tree = command.program in (*_REMOVING, *_MOVING)
            for target in _targets(command, folder):
                path = _located(folder, target)
                for written in (path, *glob(path)):
                    if written.startswith(UNKNOWN):
                        continue
                    if reason := paths.protection(written, whole_tree=whole_tree):
                        return reason.replace(UNKNOWN, "$…")
                if UNKNOWN in path:
                    self._doubt_path(paths)
                elif not paths.permits(paths.resolve(path)):
                    return paths.not_permitted(path)
        if _WRITING_METHOD.search(self._text):
            self._doubt_path(paths)
            return self._named_protection(paths, folder)
        return None

    def _named_protection(self, paths: WritablePaths, folder: str) -> str | None:
        """Return why a path that any word of the line names is protected, or None if none is."""
        for command in self._commands:
            for word in command.words:
                path = _located(folder, word)
                if UNKNOWN not in path and (reason := paths.protection(path)):
                    return reason
        return None

    def _doubt_path(self, paths: WritablePaths) -> None:
        if paths.globs is not None:
            self.doubts.append("what this PowerShell line writes cannot be known beforehand")

    def _read(self, text: str, depth: int) -> None:
        command, previous, is_invoked = Command([]), "", False
        for token in _TOKEN.finditer(text.replace("`\n", " ") + "\n"):
            kind = token.lastgroup or ""
            if kind == "end":
                if token[0] == "(" and (command.words or is_invoked):
                    command.words.append(UNKNOWN)
                self._add(command, depth, is_invoked=is_invoked)
                command, is_invoked = Command([]), False
            elif kind == "invoke":
                self._add(command, depth, is_invoked=is_invoked)
                command, is_invoked = Command([]), True
            elif kind == "word" and previous == "redirect":
                if token[0].lower() not in ("$null", "/dev/null"):
                    command.outputs.append(_value(token[0]))
            elif kind == "word":
                if token[0].startswith('"') and "$(" in token[0]:
                    self._read(token[0][token[0].index("$(") + 2 : -1], depth + 1)
                command.words.append(_value(token[0]))
            previous = kind

    def _add(self, command: Command, depth: int, *, is_invoked: bool = True) -> None:
        if depth > MAX_NESTING or len(self._commands) > MAX_COMMANDS:
            raise Unreadable(f"it has more than {MAX_COMMANDS} commands or {MAX_NESTING} levels")
        words = command.words
        if words and words[0].startswith(UNKNOWN) and not is_invoked:
            # It is an expression, and runs only what it assigns.
            words = " ".join(words).partition("=")[2].split()
            if words and words[0].startswith(UNKNOWN):
                words = []
        command.words = list(words)
        if words:
            command.words[0] = words[0].lower().replace("\\", "/").removesuffix(".exe")
        self._commands.append(command)
        if command.program in _RUNNING_TEXT:
            is_encoded = any(word.lower() in ("-e", "-ec", "-enc", "-encodedcommand") for word in command.arguments)
            script = "$"
            if not is_encoded:
                script = " ".join(_operands(command)).removeprefix("/c ")
            self._read(f"& {script or '$'}", depth + 1)
            return
        for inner in wrapped(command):
            if isinstance(inner, str):
                self._read(inner, depth + 1)
            else:
                self._add(inner, depth + 1)


def _is_named_by(rule: CompiledRule, command: Command) -> bool | None:
    """Tell whether the rule names the command. One with only `sql` names every database program."""
    if rule["commands"]:
        return matches(rule, command)
    return command.program in (*CLIENTS, *ADMINISTRATORS)


def _value(word: str) -> str:
    if word.startswith("'"):
        return word.replace("'", "")
    word = re.sub(r"(?i)^\$pwd\b", ".", word.replace('"', "").replace("`", ""))
    return re.sub(r"(^@|\$)[\w:.]*", UNKNOWN, word)


def _has_long_option(command: Command) -> bool:
    return any(word.lower().startswith(("-rec", "-fo")) for word in command.arguments)


def _located(folder: str, path: str) -> str:
    path = os.path.expanduser(path.replace("\\", "/").replace("\0", ""))
    if path.startswith(UNKNOWN):
        return path
    return os.path.join(folder, path)


def _values(command: Command, options: tuple[str, ...]) -> list[str]:
    return [value for name, value in zip(command.words, command.arguments, strict=False) if name.lower() in options]


def _operands(command: Command) -> list[str]:
    pairs = zip(command.words, command.arguments, strict=False)
    taken = (*_OTHER_OPTIONS, *_OUTPUT_OPTIONS)
    return [word for before, word in pairs if not word.startswith("-") and before.lower() not in taken]


def _targets(command: Command, folder: str) -> list[str]:
    """Return the paths that the command writes. One that comes through a pipe is unknown."""
    operands, outputs = _operands(command), _values(command, _OUTPUT_OPTIONS)
    if command.program in (*_REMOVING, *_MOVING):
        named = operands or [UNKNOWN]
    elif command.program in _COPYING and outputs:
        named = []
    elif command.program in _COPYING:
        named = operands[-1:] or [UNKNOWN]
    elif command.program in _FILLING:
        named = _values(command, _PATH_OPTIONS) or operands[:1] or [UNKNOWN]
    else:
        named = [write.path for write in writes(Command(command.words), folder)]
    return [*command.outputs, *outputs, *named]
