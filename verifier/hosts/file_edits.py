"""Reads what the hosts' file tools say about a file's text."""

import re
from dataclasses import dataclass

from verifier.hosts.clipping import MARK
from verifier.model.tool_call import ToolCall

_NUMBERED_LINE = re.compile(r"^ *\d+(?:\t|→|\. )(.*)$", re.MULTILINE)
_PATCH_SECTION = re.compile(r"^\*\*\* (Add|Update|Delete) File: *(.*?) *$", re.MULTILINE)


@dataclass(frozen=True)
class Replacement:
    old: str | None
    """None stands for the whole file."""
    new: str
    everywhere: bool = False


def replacements(call: ToolCall, path: str) -> list[Replacement] | None:
    """Return what a writing call did to one of its `paths`, or None if its record does not tell."""
    arguments = call.inputs[0] if call.inputs else call.input
    if call.name == "apply_patch":
        patch = arguments.get("command") or arguments.get("input") or arguments.get("patch")
        return _patch_replacements(str(patch), path)
    edits = arguments.get("edits", [arguments])
    if not isinstance(edits, list):
        return None
    found = []
    for edit in edits:
        replacement = _replacement(edit)
        if replacement is None or MARK in f"{replacement.old}{replacement.new}":
            return None
        found.append(replacement)
    return found


def added_text(call: ToolCall, path: str) -> str | None:
    """Return all that a writing call put into one of its `paths`, or None if its record does not tell."""
    edits = replacements(call, path)
    if edits is None:
        return None
    return "\n".join(edit.new for edit in edits)


def writes_whole_files(call: ToolCall) -> bool:
    return call.kind == "write" and call.contract_name == "Write"


def lines_read(call: ToolCall) -> list[str]:
    """Return the whole lines of a file that a call showed to the agent."""
    if call.contract_name != "Read" or not call.succeeded:
        return []
    return _NUMBERED_LINE.findall(call.output.partition(MARK)[0])


def _replacement(edit: object) -> Replacement | None:
    match edit:
        case {"content": str(content)}:
            return Replacement(None, content)
        case {"old_string": str(old), "new_string": str(new), **options}:
            return Replacement(old or None, new, options.get("replace_all") is True)
    return None


def _patch_replacements(patch: str, path: str) -> list[Replacement] | None:
    if MARK in patch:
        return None
    _, *parts = _PATCH_SECTION.split(patch)
    found = []
    for action, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if name != path:
            continue
        if action == "Update":
            hunks = [Replacement(_side(hunk, "-"), _side(hunk, "+")) for hunk in body.split("\n@@")]
            found += [hunk for hunk in hunks if hunk.old != hunk.new]
        else:
            found.append(Replacement(None, _side(body, "+") + "\n"))
    return found or None


def _side(hunk: str, sign: str) -> str:
    """Return a hunk's text before or after the change. Its first line is the rest of its header."""
    lines = hunk.rstrip("\n").split("\n")[1:]
    return "\n".join(line[1:] for line in lines if line[:1] in ("", " ", sign))
