"""Parses permission rules of the form `Tool` or `Tool(argument)`, as Claude Code and Copilot CLI write them."""

import re
from collections.abc import Iterable

from verifier.model.permissions import prefix_patterns

_RULE = re.compile(r"[^\s,(]+(?:\(.*?\)(?=[\s,]|$))?")
_RUN_NO_CODE = {"git", "gh", "ls", "cat", "head", "tail", "wc", "grep", "rg", "find", "echo", "jq", "mkdir"}


def split_rules(values: Iterable[str]) -> list[str]:
    """Split the values of an option at the commas and spaces outside parentheses."""
    rules = []
    for value in values:
        rules += _RULE.findall(value)
    return rules


def parse_rule(rule: str) -> tuple[str, str | None]:
    """Return the tool, and the argument if the rule has one."""
    tool, has_argument, rest = rule.strip().partition("(")
    if not has_argument:
        return tool, None
    return tool, rest.removesuffix(")")


def may_run_code(argument: str | None) -> bool:
    """Return whether a rule that allows this shell command may let an agent run code of its own."""
    return re.split(r"[ :]", argument or "")[0] not in _RUN_NO_CODE


def command_patterns(argument: str) -> list[str]:
    if argument.endswith((":*", " *")):
        return prefix_patterns(argument[:-2])
    return [re.sub(r"\*+", "*", argument)]
