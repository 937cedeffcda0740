"""Lists the coding agents that we work with. Each has a folder here that implements `model.host.HostAdapter`.

Nothing outside this package knows a host's tools, payloads or paths.
"""

from __future__ import annotations

from verifier.errors import ConfigError
from verifier.hosts.claude_code import ClaudeCode
from verifier.hosts.codex import Codex
from verifier.hosts.copilot import Copilot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from pathlib import Path

    from verifier.model.host import HostAdapter

DEFAULT = ClaudeCode()
"""Contracts name tools and permission modes as this host does."""
ALL: tuple[HostAdapter, ...] = (DEFAULT, Codex(), Copilot())

CONFIG_FOLDERS = tuple(host.config_folder for host in ALL)
INSTRUCTION_FILES = tuple(glob for host in ALL for glob in host.instruction_files)
WORKTREE_FOLDERS = tuple(folder for host in ALL for folder in host.worktree_folders)


def registered(root: Path, among: Iterable[HostAdapter] = ALL) -> list[HostAdapter]:
    """Return the hosts that have our hooks.

    A host whose settings cannot be read counts, so that `init` and `doctor` say what is wrong with them.
    """
    found = []
    for host in among:
        try:
            if host.is_registered(root):
                found.append(host)
        except ConfigError:
            found.append(host)
    return found


def in_use(root: Path) -> list[HostAdapter]:
    return registered(root) or [DEFAULT]


def named(name: str | None) -> HostAdapter:
    """Return the host of that name. Hook commands and run records that name no host are the default one's."""
    for host in ALL:
        if host.name == (name or DEFAULT.name):
            return host
    raise ConfigError(f"{name!r} is not a host; the hosts are {', '.join(host.name for host in ALL)}")
