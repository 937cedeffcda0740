"""The coding agents that we work with. Each has a folder here that implements `model.host.HostAdapter`.

Nothing outside this package knows a host's tools, payloads or paths.
"""

from __future__ import annotations

from verifier.errors import ConfigError
from verifier.hosts.claude_code import ClaudeCode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.host import HostAdapter

ALL: tuple[HostAdapter, ...] = (ClaudeCode(),)
DEFAULT = ALL[0]
"""Contracts name tools and permission modes as this host does."""

CONFIG_FOLDERS = tuple(host.config_folder for host in ALL)
WORKTREE_FOLDERS = tuple(folder for host in ALL for folder in host.worktree_folders)


def named(name: str | None) -> HostAdapter:
    """Hook commands and run records that name no host are the default one's."""
    for host in ALL:
        if host.name == (name or DEFAULT.name):
            return host
    raise ConfigError(f"{name!r} is not a host; the hosts are {', '.join(host.name for host in ALL)}")
