"""Rebuilds a file as the agent left it, from its starting text and the agent's calls."""

import os
import re

from verifier.analysis.attribution.call_index import CallIndex
from verifier.analysis.attribution.writing_calls import WritingCall
from verifier.analysis.shell.effects import only_reads
from verifier.analysis.shell.model import UNKNOWN, Command
from verifier.analysis.shell.options import Arguments
from verifier.analysis.shell.printing import predicted_output
from verifier.hosts.clipping import MARK
from verifier.hosts.file_edits import replacements

_BRANCHES = re.compile(r"\|\||[;\n]\s*(do|then)\s")
_NEVER_FAILING = ("cat", "cd", "dirname", "echo", "mkdir", "printf", "sed")
# Neither side has a character that sed gives a meaning, unless it is escaped.
_LITERAL_SUBSTITUTION = re.compile(r"s/((?:[^\\/.*\[^$\n]|\\[/.*\[\]^$])+)/((?:[^\\/&\n]|\\[/&*.])*)/(g?)")
_ESCAPE = re.compile(r"\\(.)")


def own_version(path: str, before: bytes | None, calls: CallIndex) -> bytes | None:
    """Return the file's content after the agent's last write, or None if its calls do not determine that."""
    text: str | None = (before or b"").decode(errors="surrogateescape")
    naming = calls.naming(path)
    # A formatter changes nothing that a test sees.
    rewriting = [writer for writer in calls.programs if writer.may_rewrite(path) and not writer.only_reformats]
    editing = [writer for writer in calls.programs if writer.edits_unnamed(path)]
    unknown = {*calls.pointing_at(path), *rewriting, *editing}
    for writer in sorted({*naming, *unknown}, key=lambda writer: (writer.started, writer.ended)):
        if writer in unknown:
            text = None
        elif writer.call.kind == "write":
            text = _after_tool(writer, path, text)
        else:
            text = _after_line(writer, path, text)
    if text is None:
        return None
    return text.encode(errors="surrogateescape")


def _after_tool(writer: WritingCall, path: str, text: str | None) -> str | None:
    edits = replacements(writer.call, writer.spelling_of(path))
    if edits is None or not writer.call.succeeded:
        return None
    for edit in edits:
        if edit.old is None:
            text = edit.new
            continue
        if text is None:
            return None
        old, new = edit.old, edit.new
        if "\r\n" in text and "\r" not in old + new:  # The host keeps a file's line ends.
            old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
        if old not in text or (text.count(old) > 1 and not edit.everywhere):
            return None
        text = text.replace(old, new)
    return text


def _after_line(writer: WritingCall, path: str, text: str | None) -> str | None:
    if MARK in writer.line or _BRANCHES.search(writer.line):
        return None
    surely_runs = True
    for command in writer.commands:
        if path in writer.written_by(command):
            has_run = surely_runs or (writer.call.succeeded and not command.masked)
            if not has_run:
                return None
            text = _after_command(command, writer.line, os.path.basename(path), text)
        surely_runs = surely_runs and command.program in _NEVER_FAILING
    return text


def _after_command(command: Command, line: str, name: str, text: str | None) -> str | None:
    if command.program == "sed" and not command.outputs and not only_reads(command):
        return text and _after_sed(command, text)
    printed = predicted_output(command)
    is_plain = command.program in ("cat", "echo", "printf") and len(command.outputs) == 1
    if not is_plain or printed.files or UNKNOWN in printed.text or command.words[:2] == ["echo", "-n"]:
        return None
    # The parser does not keep which redirections append.
    arrows = set(re.findall(rf"(?<![\d>])(>>?) *['\"]?[^\s>]*{re.escape(name)}", line))
    if arrows == {">"}:
        return printed.text
    if arrows == {">>"} and text is not None:
        return text + printed.text
    return None


def _after_sed(command: Command, text: str) -> str | None:
    arguments = Arguments(command.arguments)
    if [name for name, _ in arguments.options] != ["-i"] or not arguments.operands:
        return None
    found = _LITERAL_SUBSTITUTION.fullmatch(arguments.operands[0])
    if found is None or UNKNOWN in found[0]:
        return None
    old, new = _ESCAPE.sub(r"\1", found[1]), _ESCAPE.sub(r"\1", found[2])
    count = -1 if found[3] else 1
    return "\n".join(line.replace(old, new, count) for line in text.split("\n"))
