"""Holds the `commands_ran` check."""

import os
import re
from typing import Literal

from verifier.analysis.attribution.writing_calls import WritingCall
from verifier.analysis.selectors import BadClaim, Values
from verifier.analysis.shell.effects import only_reads
from verifier.analysis.shell.model import UNKNOWN, Command, Unreadable, joined, shown
from verifier.analysis.shell.parsing import parse
from verifier.analysis.shell.wrappers import DETACHING
from verifier.checks.base import Check, Finding, listed
from verifier.checks.context import Context
from verifier.runners.commands import without_presentation
from verifier.runners.registry import OPTION_VARIABLES

_PYTHON = re.compile(r"python[\d.]*")
_HIDDEN_OPTIONS = tuple(f"{name}=" for name in OPTION_VARIABLES)
_ECHOED_STATUS = re.compile(r"""(?P<line>.+)[;\n]\s*echo +"?(?P<text>[\w :=-]*\$\?)"?\s*""", re.DOTALL)
_SETTING_UP = ("", "source", ".")
_MAX_SHOWN = 200


class CommandsRan(Check):
    """You must have run each command after your last edit, and it must have succeeded with no pipe or `||` after it."""

    type: Literal["commands_ran"]
    commands: Values
    """Shell lines."""

    def needs_transcript(self, context: Context) -> bool:
        return bool(context.texts(self.commands))

    def evaluate(self, context: Context) -> Finding:
        claimed = list(dict.fromkeys(context.texts(self.commands)))
        if not claimed:
            return Finding("skipped", "no commands to look for")
        history = CommandHistory(context)
        problems = []
        for line in claimed:
            try:
                for command in substance(line):
                    history.confirm(command)
            except BadClaim as error:
                problems.append(str(error))
        if problems:
            return Finding("failed", listed(problems))
        return Finding("passed", f"succeeded after the last edit: {listed(map(_quoted, claimed), ', ')}")


class HiddenStatus(BadClaim):
    """The agent ran the command after its last edit, in `folder` of the workspace, and nothing says how it ended."""

    def __init__(self, message: str, folder: str, output: str) -> None:
        super().__init__(message)
        self.folder, self.output = folder, output


class CommandHistory:
    def __init__(self, context: Context) -> None:
        self._workspace = context.workspace
        self._edits = context.edits
        own = {id(call) for call in context.transcript.calls}
        self._runs: list[tuple[WritingCall, Command]] = []
        for writer in self._edits.writers:
            if id(writer.call) in own:
                self._runs += [(writer, command) for command in writer.commands]

    def confirm(self, wanted: Command, whole_line: str | None = None) -> None:
        """Raise BadClaim unless a run, with no failed one since, proves that the command succeeds.

        `whole_line` is given if a parent wrote it, so that a `!`, `|` or `||` in it is meant.
        """
        name, words = _quoted(" ".join(wanted.words)), _essence(wanted)
        objections = []
        hidden_in, output = None, ""
        for writer, command in reversed(self._runs):
            if _essence(command) != words:
                continue
            objection = self._elsewhere(wanted, writer, command)
            if not objection and not (whole_line and _ended_with_success(writer, whole_line)):
                objection = _unproven(writer, command)
                is_latest_hidden = objection and not hidden_in and _is_hidden(writer, command)
                if is_latest_hidden and not self._edits.after(writer, command):
                    hidden_in, output = _folder_of(writer, command), writer.call.output
            if not objection and (path := self._edits.after(writer, command)):
                objection = f"last succeeded before your edit of {path}. Run it again"
            if not objection:
                return
            objections.append(objection)
            may_have_failed = writer.call.succeeded is not None and writer.call.exit_status != 0
            if may_have_failed and not (writer.call.background or command.masked) and command is writer.commands[-1]:
                break
        if hidden_in:
            raise HiddenStatus(f"{name} {objections[0]}", os.path.relpath(hidden_in, self._workspace.root), output)
        if objections:
            raise BadClaim(f"{name} {objections[0]}")
        similar = [command for _, command in self._runs if _essence(command)[:1] == words[:1]]
        nearest = ""
        if similar:
            last_line = " ".join(similar[-1].words)
            nearest = f" (you ran {_quoted(last_line)})"
        raise BadClaim(f"{name} was never run{nearest}. Run it, or report the command that you did run")

    def _elsewhere(self, wanted: Command, writer: WritingCall, command: Command) -> str | None:
        root = self._workspace.root
        folder = _folder_of(writer, command)
        if wanted.folder != ".":
            is_right = folder in (os.path.realpath(joined(base, wanted.folder)) for base in (root, writer.folder))
        else:
            is_right = UNKNOWN in folder or f"{folder}/".startswith(f"{self._workspace.top}/")
        if not is_right:
            return f"was run in another folder, {shown(folder)}"
        before = writer.commands[: writer.commands.index(command) + 1]
        settings: set[str] = set()
        for earlier in before:
            settings.update(earlier.assignments, earlier.arguments)
        if lacking := [word for word in wanted.assignments if word not in settings]:
            return f"was run without {shown(lacking[0])}"
        hidden = [word for word in settings if word.startswith(_HIDDEN_OPTIONS) and word not in wanted.assignments]
        if hidden:
            return f"was run with {shown(min(hidden))}, which the report leaves out"
        return None


def _folder_of(writer: WritingCall, command: Command) -> str:
    return os.path.realpath(joined(writer.folder, command.folder))


def _is_hidden(writer: WritingCall, command: Command) -> bool:
    """Tell whether the call's exit status, if it has one, may be that of another command."""
    call = writer.call
    is_unreported = call.background or (bool(call.succeeded) and call.exit_status is None)
    return is_unreported or command.masked or command is not writer.commands[-1]


def _ended_with_success(writer: WritingCall, line: str) -> bool:
    before, found, after = writer.line.rpartition(line)
    is_last = bool(found) and not after.strip() and (not before.strip() or before.rstrip().endswith("&&"))
    return is_last and writer.call.exit_status == 0 and not writer.call.background


def _unproven(writer: WritingCall, command: Command) -> str | None:
    call = writer.call
    if call.background:
        return "ran in the background, so its exit status is not known. Run it in the foreground"
    if call.succeeded is None:
        return "has not finished"
    if not call.succeeded:
        return f"did not succeed: {_quoted(call.command)} ended with {call.output.strip()[-_MAX_SHOWN:]!r}"
    if call.exit_status:
        return f"did not succeed: {_quoted(call.command)} ended with status {call.exit_status}"
    if call.exit_status is None and not command.masked:
        doubt = f"may have failed: the host does not report status 1 for {_quoted(call.command)}"
        return f"{doubt}. Run it again with `&& echo ok` at the end"
    if command.masked and not _echoed_success(writer, command):
        hidden = f"had its exit status hidden in {_quoted(call.command)}"
        return f"{hidden}. Run it alone, with no pipe, `||`, `;` or `&` after it"
    return None


def _echoed_success(writer: WritingCall, command: Command) -> bool:
    """Tell whether the line printed a status of 0, as `pytest; echo "exit: $?"` does while hiding it from the host."""
    match = _ECHOED_STATUS.fullmatch(writer.line)
    if not match or writer.call.output.strip().rpartition("\n")[2] != match["text"].replace("$?", "0"):
        return False
    try:
        return any(parsed.words == command.words and not parsed.masked for parsed in parse(match["line"]))
    except Unreadable:
        return False


def substance(line: str) -> list[Command]:
    """Return the commands that a claimed line is about, without a `cd`, `timeout` or `tail` round them."""
    try:
        commands = [command for command in parse(line) if command.words and not command.remote]
    except Unreadable as error:
        raise BadClaim(f"{_quoted(line)} is not a command: {error}. Report the line exactly as you ran it") from None
    direct = [command for command in commands if not command.wraps or command.program in DETACHING]
    if not direct:
        raise BadClaim(f"{_quoted(line)} is not a command")
    if known := [command for command in direct if not (command.masked and UNKNOWN in command.words)]:
        direct = known
    if working := [command for command in direct if command.program not in _SETTING_UP and not _only_looks(command)]:
        return working
    if others := [command for command in direct if command.program not in ("cd", "set")]:
        return others
    return direct


def _only_looks(command: Command) -> bool:
    """Tell whether the command is a filter or a step on the way.

    `grep -q` and `test` are neither: their status is their point.
    """
    is_probe = command.program in ("test", "[", "diff", "cmp") or (command.program == "grep" and not command.stdin)
    return not is_probe and (command.program == "tee" or only_reads(Command(command.words)))


def _essence(command: Command) -> list[str]:
    """Return the command's words, without what differs between honest spellings of one command."""
    if not command.words:
        return []
    words = [command.program, *(word.removeprefix("./").rstrip("/") or "." for word in command.arguments)]
    if _PYTHON.fullmatch(words[0]):
        if len(words) > 2 and words[1] == "-m":
            words = words[2:]
        else:
            words[0] = "python"
    return without_presentation(words)


def _quoted(line: str) -> str:
    return f"`{shown(line.strip())}`"
