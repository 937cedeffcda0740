"""Copilot's agent types: the built-in ones, and those that Markdown files define."""

import os
from pathlib import Path

from verifier.hosts.copilot.agents import user_config_folder
from verifier.hosts.frontmatter import names_in_field, read_frontmatter
from verifier.model.aliases import Json
from verifier.model.contract import MAIN
from verifier.model.diagnosis import Diagnosis

# `task` has a shell to run builds and tests with, and is not meant to edit.
BUILT_IN = ("general-purpose", "task", "explore", "code-review", "research")
_READING_TOOLS = {"read", "view", "search", "grep", "glob", "web", "webfetch", "websearch", "todo", "notebookread"}


def agent_types(root: Path) -> tuple[set[str], list[Diagnosis]]:
    roles, unreadable = _roles(root, personal=True)
    return {*BUILT_IN, *roles}, unreadable


def writing_agents(root: Path, *, personal: bool) -> list[str]:
    roles, _ = _roles(root, personal=personal)
    own = (name for name, fields in sorted(roles.items()) if name != MAIN and _can_write(fields))
    return list(dict.fromkeys([BUILT_IN[0], *own]))


def _can_write(fields: Json) -> bool:
    return "tools" not in fields or not {name.lower() for name in names_in_field(fields["tools"])} <= _READING_TOOLS


def _roles(root: Path, *, personal: bool) -> tuple[dict[str, Json], list[Diagnosis]]:
    folders = [Path(user_config_folder(os.environ))] if personal else []
    roles, unreadable = {}, []
    for folder in (*folders, root / ".claude", root / ".github"):
        for file in sorted(folder.glob("agents/*.md")):
            fields = read_frontmatter(file)
            if isinstance(fields, Diagnosis):
                unreadable.append(fields)
                fields = {"name": ""}
            if fields:
                roles[str(fields.get("name") or file.stem.removesuffix(".agent"))] = fields
    return roles, unreadable
