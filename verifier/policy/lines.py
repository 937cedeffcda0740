"""Applies a policy to a shell line."""

from __future__ import annotations

import os

from verifier.analysis.shell.model import UNKNOWN, Command, Unreadable, joined, shown
from verifier.analysis.shell.parsing import parse
from verifier.analysis.shell.writes import is_device, writes
from verifier.policy.commands import matches, surely_is

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.policy import CompiledRule
    from verifier.policy.paths import WritablePaths


class Line:
    """This parses a shell line, or raises Unreadable. What cannot be known about the line is noted in `doubts`."""

    def __init__(self, text: str, cwd: str) -> None:
        self.commands = parse(text)
        self.cwd = cwd
        self.doubts: list[str] = []

    def meets(self, rule: CompiledRule) -> str | None:
        """Return what in the line a rule with `command` or `sql` applies to."""
        for command in self.commands:
            named: bool | None = True
            if rule["commands"]:
                named = matches(rule, command)
            if named is None or (named and UNKNOWN in command.program):
                self.doubts.append(f"what `{shown(' '.join(command.words))}` runs cannot be known beforehand")
            elif named:
                found = self._sql_write(command) if rule["sql"] else " ".join(command.words)
                if found:
                    return shown(found)
        return None

    def is_allowed(self, rules: list[CompiledRule]) -> bool:
        """Tell whether the allow rules name all the line's commands, and it redirects into no file."""
        return bool(self.commands) and all(
            all(map(is_device, command.outputs)) and any(self._vouches(rule, command) for rule in rules)
            for command in self.commands
        )

    def _vouches(self, rule: CompiledRule, command: Command) -> bool:
        if rule["sql"] and not self._sql_write(command):
            return False
        if rule["commands"]:
            return surely_is(rule, command)
        # A rule on `input` sees the line as text, so it can speak for only one command.
        return bool(rule["sql"]) or len(self.commands) == 1

    def _sql_write(self, command: Command) -> str | None:
        from verifier.analysis.shell.clients import ADMINISTRATORS, CLIENTS, dialect, scripts

        if command.program not in CLIENTS:
            if command.program in ADMINISTRATORS:
                return command.program
            return None
        from verifier.analysis.shell.effects import only_reads
        from verifier.analysis.shell.sql import first_write

        # An earlier command may write the very file that this one reads.
        earlier = self.commands[: self.commands.index(command)]
        settled = all(only_reads(other) or (other.wraps and not other.outputs) for other in earlier)
        folder = self.cwd if settled else None
        for script in scripts(command, folder):
            try:
                if found := first_write(script, dialect(command)):
                    return found
            except Unreadable as error:
                self.doubts.append(str(error))
        return None

    def forbidden_write(self, paths: WritablePaths) -> str | None:
        """Return why a path that the line writes is refused, or None if none is."""
        for command in self.commands:
            for write in writes(command, self.cwd) + writes(self._stranded(command), self.cwd):
                known, unknown, rest = write.path.partition(UNKNOWN)
                options = {"whole_tree": write.whole_tree and not unknown, "follows_link": write.follows_link}
                if known and (reason := paths.protection(write.path, **options)):
                    return reason.replace(UNKNOWN, "$…")
                if paths.globs is None:
                    continue
                if not known or ".." in rest.split("/"):
                    self.doubts.append(f"the path {shown(write.path)} cannot be known beforehand")
                elif not paths.permits(paths.resolve(write.path, follows_link=write.follows_link)):
                    if not unknown:
                        return paths.not_permitted(write.path)
                    self.doubts.append(f"the path {shown(write.path)} cannot be known beforehand")
        return None

    def _stranded(self, command: Command) -> Command:
        """Return the command as it runs if the `cd` before it fails."""
        stranded = Command([])
        if (
            command.folder != "."
            and UNKNOWN not in command.folder
            and not os.path.isdir(joined(self.cwd, command.folder))
        ):
            from verifier.analysis.shell.effects import only_reads

            if all(map(only_reads, self.commands[: self.commands.index(command)])) and not command.remote:
                stranded.words, stranded.outputs = command.words, command.outputs
        return stranded
