"""Reads the words, assignments and redirections of one stage."""

from __future__ import annotations

from verifier.analysis.shell.chains import REDIRECTS, Stage
from verifier.analysis.shell.grammar import text_of
from verifier.analysis.shell.model import UNKNOWN, Command, Stream, Unreadable, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

    from verifier.analysis.shell.words import Expander

SIMPLE = ("command", "declaration_command", "unset_command", "variable_assignment", "variable_assignments")


def fill(command: Command, stage: Stage, expander: Expander) -> None:
    """Give the command the words, assignments and redirections of the stage.

    A compound command gets only its redirections.
    """
    node = stage.node
    parts: list[Node] = []
    if node is not None and node.type in SIMPLE:
        parts = [node] if node.type == "variable_assignment" else node.children
    words: list[Node] = []
    for part in (*parts, *stage.redirects):
        if part.type in REDIRECTS:
            words += _redirect(command, part, expander)
        elif part.type == "variable_assignment":
            command.assignments.append(_assignment(part, expander))
        elif part.type == "subshell":
            raise Unreadable("it has a parenthesis where a word belongs")
        elif part.type != "comment":
            words.append(part)
    for group in _grouped(words):
        expanded = expander.words(group)
        if not command.words and not _names_program(group):
            expanded = [UNKNOWN]
        command.words += expanded


def _names_program(group: list[Node]) -> bool:
    """Tell whether the word shows the name of its program. `$VENV/bin/python` does; `$cmd` and `/bin/r?` do not."""
    name = "".join(map(text_of, group)).rpartition("/")[2]
    return name == "[" or not any(special in name for special in "$`*?[)}")


def _grouped(nodes: list[Node]) -> list[list[Node]]:
    """Group the nodes that touch, because the grammar ends a word at some characters that do not end one."""
    groups: list[list[Node]] = []
    for node in nodes:
        if not groups or groups[-1][-1].end_byte != node.start_byte:
            groups.append([])
        groups[-1].append(node)
    return groups


def _assignment(node: Node, expander: Expander) -> str:
    name, operator, *value = node.children
    expander.scan(name)
    text = "".join(expander.value(part) for part in value)
    if operator.type != "=":
        text = UNKNOWN
    return f"{text_of(name)}={text}"


def _redirect(command: Command, node: Node, expander: Expander) -> list[Node]:
    """Apply a redirection to the command, and return the command's arguments that the grammar put inside it."""
    if node.type == "heredoc_redirect":
        raise Unreadable("a here-document in it cannot be read")
    operator = next(child.type for child in node.children if not child.is_named)
    groups = _grouped([child for child in node.named_children if child.type != "file_descriptor"])
    if operator.endswith("&-") or not groups:
        return [part for group in groups for part in group]
    if operator == "<<<":
        command.stdin = Stream("".join(map(expander.value, groups[0])) + "\n")
    else:
        for target in expander.words(groups[0]):
            if operator == "<" and target in expander.documents:
                command.stdin = Stream(expander.here_document(target))
            elif operator == "<":
                command.stdin = Stream(files=(joined(command.folder, target),))
            elif operator != "<&" and not (operator == ">&" and (target.isdigit() or target == "-")):
                command.outputs.append(target)
    return [part for group in groups[1:] for part in group]
