"""Lists Copilot's agent types: the built-in ones, and those that Markdown files define."""

import os
from collections.abc import Mapping
from pathlib import Path

from verifier.hosts.copilot.agents import user_config_folder
from verifier.hosts.frontmatter import names_in_field, read_frontmatter
from verifier.model.aliases import Json
from verifier.model.contract import MAIN
from verifier.model.diagnosis import Diagnosis

# `task` has a shell to run builds and tests with, and is not meant to edit.
BUILT_IN = ("general-purpose", "task", "explore", "code-review", "research")
_READING_TOOLS = {"read", "view", "search", "grep", "glob", "web", "webfetch", "websearch", "todo", "notebookread"}
_SHELL_TOOLS = {"*", "execute", "shell", "bash", "powershell", "runcommands"}


def agent_types(root: Path) -> tuple[set[str], list[Diagnosis]]:
    roles, unreadable = _roles(root, os.environ)
    return {*BUILT_IN, *roles}, unreadable


def writing_agents(root: Path, *, personal: bool) -> list[str]:
    environment = os.environ if personal else None
    roles, _ = _roles(root, environment)
    own = (name for name, fields in sorted(roles.items()) if name != MAIN and _can_write(fields))
    return list(dict.fromkeys([BUILT_IN[0], *own]))


def lacks_shell(root: Path, name: str, environment: Mapping[str, str]) -> bool:
    tools = _roles(root, environment)[0].get(name, {}).get("tools")
    if tools is None:
        return False
    # A tool may be named with its set, as in `execute/runInTerminal`.
    return _SHELL_TOOLS.isdisjoint(tool.lower().partition("/")[0] for tool in names_in_field(tools))


def _can_write(fields: Json) -> bool:
    return "tools" not in fields or not {name.lower() for name in names_in_field(fields["tools"])} <= _READING_TOOLS


def _roles(root: Path, environment: Mapping[str, str] | None) -> tuple[dict[str, Json], list[Diagnosis]]:
    """Return each role's fields by its name, and a diagnosis for each file that cannot be read.

    The user's own are included if there is an `environment` to find them by.
    """
    folders = [root / ".claude", root / ".github"]
    if environment is not None:
        folders.insert(0, Path(user_config_folder(environment)))
    roles, unreadable = {}, []
    for folder in folders:
        for file in sorted(folder.glob("agents/*.md")):
            fields = read_frontmatter(file)
            if isinstance(fields, Diagnosis):
                unreadable.append(fields)
                fields = {"name": ""}
            if fields:
                roles[str(fields.get("name") or file.stem.removesuffix(".agent"))] = fields
    return roles, unreadable
